"""How many bits an operator flips in random parents, and which."""

from dataclasses import dataclass
from statistics import median_low

import numpy as np

from metaopt.evaluation import Candidate
from metaopt.problems.splits import Pool, Trial
from metaopt.solvers.ga.solver import GeneticAlgorithm

PARENTS = 100_000
_INSTANCES = 20
_BITS_AT_ONCE = 1 << 23


@dataclass(frozen=True)
class FlipProfile:
    bits: int
    mean_flips: float
    flip_distribution: dict[int, float]  # the share of children with each number of flips
    position_rates: list[float]  # the chance that each position flips
    share_set: float | None  # of flips that turn a 0 into a 1
    # For each feature, its mean over the positions that are "set" and over those "cleared".
    feature_bias: dict[str, dict[str, float | None]]


def profile_flips(
    solver: GeneticAlgorithm, candidate: Candidate, pool: Pool, seed: int
) -> FlipProfile:
    instances = pool.instances or [trial.instance for trial in pool.take(_INSTANCES)]
    size, names = median_low(each.size for each in instances), solver.family.features
    instances = [each for each in instances if each.size == size][:_INSTANCES]
    counts, moves = np.zeros(size + 1, int), np.zeros((2, size), int)
    feature_sums = np.zeros((2, len(names)))
    step = min(PARENTS // _INSTANCES, _BITS_AT_ONCE // size)
    for turn, first in enumerate(range(0, PARENTS, step)):
        instance = instances[turn % len(instances)]
        trials = [Trial(instance, repeat) for repeat in range(first, min(first + step, PARENTS))]
        parents, children = solver.sample(candidate.program, candidate.values, trials, seed)
        counts += np.bincount((parents != children).sum(axis=1), minlength=size + 1)
        these = np.array([(children > parents).sum(axis=0), (children < parents).sum(axis=0)])
        moves += these
        feature_sums += these @ instance.problem.features.reshape(-1, size)[: len(names)].T
    totals = moves.sum(axis=1).tolist()
    return FlipProfile(
        bits=size,
        mean_flips=sum(totals) / PARENTS,
        flip_distribution={int(k): float(counts[k] / PARENTS) for k in np.flatnonzero(counts)},
        position_rates=(moves.sum(axis=0) / PARENTS).tolist(),
        share_set=totals[0] / sum(totals) if any(totals) else None,
        feature_bias={
            name: {
                way: float(total / count) if count else None
                for way, total, count in zip(("set", "cleared"), sums, totals, strict=True)
            }
            for name, sums in zip(names, feature_sums.T, strict=True)
        },
    )
