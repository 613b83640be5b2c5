"""How many bits an operator flips in random parents, and which."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median_low
from typing import Any

import numpy as np

from metaopt.core.moves import settle
from metaopt.errors import InputError
from metaopt.kinds.bits.state import BitSearch
from metaopt.machine.program import Program
from metaopt.native.blocks import Int8s
from metaopt.native.jit import inlined
from metaopt.parameters import Values, defaults
from metaopt.problems.objectives import check_runs
from metaopt.problems.splits import Pool, Trial
from metaopt.solvers.ga.child import begin_child, can_afford_child, mutate
from metaopt.solvers.ga.loops import begin_run
from metaopt.solvers.ga.population import fill_population
from metaopt.solvers.ga.solver import GeneticAlgorithm
from metaopt.solvers.ga.state import Batch
from metaopt.solvers.ga.workspace import Workspace
from metaopt.solvers.interface import Budget, Profile

_MOST_BITS = 100_000
PARENTS = 100_000
_INSTANCES = 20
_BITS_AT_ONCE = 1 << 23


@dataclass(frozen=True)
class FlipProfile(Profile):
    bits: int
    mean_flips: float
    flip_distribution: dict[int, float]  # the share of children with each number of flips
    position_rates: list[float]  # the chance that each position flips
    share_set: float | None  # of flips that turn a 0 into a 1
    # For each feature, its mean over the positions that are "set" and over those "cleared".
    feature_bias: dict[str, dict[str, float | None]]

    def sections(self, class_name: str) -> list[Any]:
        commonest = sorted(self.flip_distribution.items(), key=lambda item: -item[1])[:8]
        shares = ", ".join(f"{flips}: {share:.1%}" for flips, share in sorted(commonest))
        rates, step = self.position_rates, -(-self.bits // 8)
        places = " ".join(f"{fmean(rates[at : at + step]):.2%}" for at in range(0, self.bits, step))
        lines = [
            f"On random parents of {self.bits} bits ({class_name}), it flips "
            f"{self.mean_flips:.3f} on average.",
            f"  Children by number of flips: {shares}",
            f"  Chance of a flip, from the first positions to the last: {places}",
        ]
        if self.share_set is not None:
            lines.append(f"  Flips that set a bit: {self.share_set:.1%}")
        rows = [
            [name, *("" if mean is None else f"{mean:+.2f}" for mean in ways.values())]
            for name, ways in self.feature_bias.items()
        ]
        header = ["mean feature (-1..1)", "where it sets", "where it clears"]
        return ["\n".join(lines), (header, rows)]


@inlined
def _keep_sample(search: BitSearch, row: int) -> None:
    for position in range(search.size):
        search.samples[row * search.size + position] = search.member.bits[position]


def sample_children(batch: Batch, search: BitSearch) -> None:
    for run in range(batch.runs):
        begin_run(batch, search, run)
        search.sweep = batch.repeats[run] % search.size  # over a run, a sweep starts everywhere
        fill_population(batch, search)
        _keep_sample(search, 2 * run)
        can_afford_child(batch, search)
        begin_child(search, batch.fitness[0])
        mutate(batch, search)
        settle(search)
        _keep_sample(search, 2 * run + 1)


def sample(
    solver: GeneticAlgorithm, program: Program, values: Values, trials: Sequence[Trial], seed: int
) -> tuple[Int8s, Int8s]:
    """A random parent for each trial, and its child. The trials must have one instance."""
    values = defaults(solver.parameters) | dict(values) | {"population": 1, "start": "random"}
    instance, unlimited = trials[0].instance, Budget(1 << 50, "evaluations")
    room = 2 * len(trials) * instance.size
    space: Any = Workspace(solver, program, values, trials, unlimited, seed, False, samples=room)
    space.link(sample_children, is_whole=False, lasting=True)
    space.code.run(space.batch, space.search)
    check_runs([instance], space.search)
    pairs = space.search.samples.reshape(len(trials), 2, -1)
    return pairs[:, 0], pairs[:, 1]


def profile_flips(
    solver: GeneticAlgorithm, program: Program, values: Values, pool: Pool, seed: int
) -> FlipProfile:
    if solver.size > _MOST_BITS:
        raise InputError(f"explain takes instances of at most {_MOST_BITS:,} bits")
    instances = pool.instances or [trial.instance for trial in pool.take(_INSTANCES)]
    size, names = median_low(each.size for each in instances), solver.family.features
    instances = [each for each in instances if each.size == size][:_INSTANCES]
    counts, moves = np.zeros(size + 1, int), np.zeros((2, size), int)
    feature_sums = np.zeros((2, len(names)))
    step = min(PARENTS // _INSTANCES, _BITS_AT_ONCE // size)
    for turn, first in enumerate(range(0, PARENTS, step)):
        instance = instances[turn % len(instances)]
        trials = [Trial(instance, repeat) for repeat in range(first, min(first + step, PARENTS))]
        parents, children = sample(solver, program, values, trials, seed)
        counts += np.bincount((parents != children).sum(axis=1), minlength=size + 1)
        these = np.array([(children > parents).sum(axis=0), (children < parents).sum(axis=0)])
        moves += these
        feature_sums += these @ instance.features(names, names).block.values.reshape(-1, size).T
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
