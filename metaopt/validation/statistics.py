"""Paired tests in which the instance is the unit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from metaopt.native.blocks import Float64s

ALPHA = 0.05
_LARGEST_EXACT = 200
_RESAMPLES = 2000


class PairedTest(NamedTuple):
    p_value: float
    effect_size: float  # the rank-biserial correlation, from -1 to 1


def signed_rank_test(differences: Float64s) -> PairedTest:
    """Wilcoxon's two-sided test, without the instances that tie."""
    untied = differences[differences != 0]
    if not len(untied):
        return PairedTest(1.0, 0.0)
    ranks = stats.rankdata(np.abs(untied))
    if len(untied) <= _LARGEST_EXACT:
        p_value = _permutation_p_value(ranks, ranks[untied > 0].sum())
    else:
        p_value = float(stats.wilcoxon(untied, method="asymptotic").pvalue)
    return PairedTest(p_value, float(ranks @ np.sign(untied) / ranks.sum()))


def _permutation_p_value(ranks: Float64s, positive_sum: float) -> float:
    """Over every assignment of signs, as SciPy's permutation method, which takes seconds for 13.

    SciPy's "exact" table is wrong where ranks tie. Those may end in a half, so all are doubled.
    """
    chances = np.ones(1)  # of each sum of the positive ranks
    for rank in (2 * ranks).astype(int):
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    lesser = round(2 * min(positive_sum, ranks.sum() - positive_sum))
    return min(2 * float(chances[: lesser + 1].sum()), 1.0)


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return [float(p_value) for p_value in np.minimum(stepped, 1)[np.argsort(order)]]


def fewest_instances(comparisons: int) -> int:
    """With fewer, not even a win on every instance would be significant."""
    return int(np.log2(2 * comparisons / ALPHA)) + 1


def mean_interval(differences: Float64s, rng: np.random.Generator) -> tuple[float, float]:
    if np.ptp(differences) == 0:
        return float(differences[0]), float(differences[0])
    found = stats.bootstrap(
        (differences,), np.mean, n_resamples=_RESAMPLES, method="percentile", batch=100, rng=rng
    )
    return float(found.confidence_interval.low), float(found.confidence_interval.high)
