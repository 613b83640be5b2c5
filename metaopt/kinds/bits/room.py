"""The memory that a run on bit strings needs, given the upkeep that its program asks for."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from metaopt.core.room import search_room
from metaopt.kinds.bits.buckets import new_buckets
from metaopt.kinds.bits.ordering import words_per_set
from metaopt.kinds.bits.state import NEVER_FREE, NOISE, BitProblem, BitSearch
from metaopt.native.lanes import LANES


@cache
def _noise() -> Any:
    """Evenly spread quantiles in a fixed random order, going on for one more set of lanes."""
    order = np.random.RandomState(0).permutation(NOISE)
    return np.log((np.r_[order, order[:LANES]] + 0.5) / NOISE)


def new_search(
    problem: BitProblem, upkeep: frozenset[str], runs: int, given: Sequence[Any], **fields: Any
) -> BitSearch:
    size = problem.size
    if problem.is_bucketed and {"tabu", "alone"} <= upkeep:
        fields["buckets"] = new_buckets(size, problem.span)
    is_spare = np.arange(size + 1 if "cells" in upkeep else 0) == 0
    return BitSearch(
        **search_room(problem, upkeep - {"cells", "noise"}) | fields,
        unrest=size,
        trail=size,
        merged=size,
        cluster=size + 1,
        cells=1.0 - is_spare,
        is_touched=is_spare,
        touched=size + 1,
        free_at=np.full(size + LANES, NEVER_FREE) if "tabu" in upkeep else 0,
        noise=_noise() if "noise" in upkeep else 0,
        marks=size // 64 + 1,
        ordered_count=len(fields.get("ordered_features", ())),
        given=np.array(given),
        best=runs * size if "best" in upkeep else 0,
    )


def member_room(size: int, upkeep: frozenset[str], features: int) -> dict[str, int]:
    listed, improving = (size * (name in upkeep) for name in ("partition", "improving"))
    return {
        "bits": size + LANES,
        "order": listed,
        "place": listed,
        "ordered": 2 * features * words_per_set(size) * ("order" in upkeep),
        "scores": size * ("scores" in upkeep),
        "improving": improving,
        "improving_place": improving,
        # Any exclusive or of positions is an index here.
        "strains": (1 << (size - 1).bit_length()) * ("strains" in upkeep),
        "stirred": size * ("stirs" in upkeep),
    }
