"""Filling a batch's block. Exports fill theirs here too."""

from functools import cache
from typing import Any

import numpy as np

from metaopt.native.lanes import LANES
from metaopt.solvers.ga.settings import GENERATIONAL
from metaopt.solvers.ga.state import NOISE_QUANTILES, Batch

_RESULTS = "totals excesses children looks moves steps trace_lengths found_at found_steps at_bound"


@cache
def _quantiles() -> Any:
    return -np.log((np.arange(NOISE_QUANTILES) + 0.5) / NOISE_QUANTILES).astype(np.float32)


def slot_count(population: int, model: int) -> int:
    """The number of members, including the spare ones that children are made in."""
    return population + (population if model == GENERATIONAL else 1) * (population > 1)


def new_batch(settings: dict[str, Any], slots: Any, runs: int, **fields: Any) -> Batch:
    """`settings` are the GA's parameters, with each choice as its index."""
    population = settings["population"]
    return Batch(
        **settings | dict.fromkeys(_RESULTS.split(), runs) | fields,
        runs=runs,
        slots=slots,
        fitness=len(slots) + LANES,
        leaves=1 << (population - 1).bit_length(),
        ranking=4 * population,
        noise=_quantiles(),
    )
