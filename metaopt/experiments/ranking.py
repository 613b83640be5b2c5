"""Comparing candidates by the ranks of their runs, which no instance's scale sways."""

import math

import numpy as np

from metaopt.native.blocks import Float64s, Int64s
from metaopt.solvers.interface import Outcomes

_EARLINESS = 0.35  # the weight of finding an equal result sooner
_USUAL_SHORTFALL = 0.75  # a quantile, among the runs that fall short of the best
_DISASTER, _WORST_LOSS = 3, 100  # usual shortfalls


def normal_scores(outcomes: Outcomes, instances: object) -> Float64s:
    """For a matrix of candidates by runs: each run's rank among all on its instance, as a
    quantile of the standard normal law. `instances` has a key for each column.

    Runs that end at a solution rank by how soon. Between other equal results that counts for less.
    """
    groups = np.unique(np.asarray(instances), return_inverse=True)[1]
    quality, found = outcomes["quality"].round(12), outcomes["found"]
    plain, fine = (
        _quantiles(groups, quality, -each) for each in (found * outcomes["solved"], found)
    )
    return plain + _EARLINESS * (fine - plain) - _disasters(groups, quality)


def _disasters(groups: Int64s, quality: Float64s) -> Float64s:
    """What a run loses by falling far short. By ranks alone, tuning would trade a rare run that
    finds nothing feasible for a slight gain in all the others."""
    best = np.full(len(groups), -np.inf)
    np.maximum.at(best, groups, quality.max(axis=0, initial=-np.inf))
    shortfalls = best[groups] - quality
    if not (short := shortfalls[shortfalls > 0]).size:
        return np.zeros_like(quality)
    usual = np.quantile(short, _USUAL_SHORTFALL, method="lower")
    return np.asarray((shortfalls / usual - _DISASTER).clip(0, _WORST_LOSS))


def _quantiles(groups: Int64s, first: Float64s, second: Float64s) -> Float64s:
    """By the first key, and among equals by the second."""
    from scipy.special import ndtri  # slow to import, and `solve` ranks nothing

    groups = np.broadcast_to(groups, first.shape).ravel()
    keys = np.c_[groups, first.ravel(), second.ravel()] + 0.0
    _, level, ties = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    sizes = np.bincount(groups)
    ranks = (ties.cumsum() - ties / 2)[level] - (sizes.cumsum() - sizes)[groups]
    return np.asarray(ndtri(ranks / sizes[groups])).reshape(first.shape)


def standard_error(differences: Float64s) -> float:
    """Infinite where one difference leaves it unknown."""
    count = len(differences)
    return float(differences.std(ddof=1) / math.sqrt(count)) if count > 1 else math.inf


def is_clear(leads: Float64s, errors: float) -> bool:
    """Whether the mean of paired leads is above so many standard errors.

    A few runs can agree by chance, so their spread is not taken at its word.
    """
    least = float(np.sqrt(np.mean(leads**2))) / len(leads)
    return bool(leads.mean() > errors * math.hypot(standard_error(leads), least))
