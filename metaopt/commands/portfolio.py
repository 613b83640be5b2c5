"""`solve` without an operator: choosing among the shipped ones, inside each run's budget."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from metaopt.commands.job import Job
from metaopt.core import prices
from metaopt.core.family import Instance
from metaopt.experiments.evaluation import Candidate
from metaopt.operator_file import load_operator
from metaopt.parameters import belonging
from metaopt.problems.splits import Trial
from metaopt.solvers.interface import Budget, Run

_TRYOUT_SHARE = 0.06  # of the budget, for each contender
_LEAST_FOR_TRYOUTS = 2000  # units of budget for each position; shorter tryouts tell too little

Solve = Callable[[Candidate, Sequence[Trial], Budget], Iterable[Run]]


def is_open_choice(job: Job) -> bool:
    """A user who sets a parameter, or the class that does, means the usual operator."""
    solver = job.solver
    if not solver.family.favourites or solver.name != solver.family.solvers[0] or solver.published:
        return False
    space = solver.parameters + load_operator(solver.default_operator).constants
    return not belonging(space, job.settings) and solver.class_settings.keys() <= {"budget"}


def _contenders(job: Job, instance: Instance) -> Sequence[str]:
    assert job.solver.family.favourites
    timed = (job.budget.seconds or math.inf) * prices.STEPS_PER_SECOND / prices.UNIT
    work = min(job.budget.for_size(instance.size), timed) / instance.size
    names = job.solver.family.favourites(instance, work)
    return names if work >= _LEAST_FOR_TRYOUTS else names[:1]


def solve_by_favourites(
    job: Job, trials: Sequence[Trial], solve: Solve, *, tries_out: bool
) -> Iterator[Run]:
    """Where an instance has several, each gets a short run, and the best goes on from there."""
    budget, candidate = job.budget, cache(lambda name: job.candidate(load_operator(name)))
    names = [_contenders(job, trial.instance)[: None if tries_out else 1] for trial in trials]
    made: list[list[Any]] = [[] for _ in trials]

    def run(plans: dict[int, tuple[str, float, Trial]]) -> None:
        groups = defaultdict(list)
        for at, (name, share, _) in plans.items():
            if not any(each.is_optimal for each in made[at]):
                groups[name, share].append(at)
        for (name, share), rows in groups.items():
            runs = solve(candidate(name), [plans[at][2] for at in rows], budget.times(share))
            for at, result in zip(rows, runs, strict=True):
                made[at].append(result)

    contested = [at for at, own in enumerate(names) if len(own) > 1]
    for turn in range(max(map(len, names))):
        run(
            {
                at: (names[at][turn], _TRYOUT_SHARE, trials[at])
                for at in contested
                if turn < len(names[at])
            }
        )
    finals = {at: (names[at][0], 1.0, trial) for at, trial in enumerate(trials)}
    for at in contested:
        winner = min(made[at], key=lambda each: shortfall(each, trials[at]))
        going_on = trials[at]._replace(start=winner.solution or trials[at].start)
        finals[at] = winner.operator, 1 - _TRYOUT_SHARE * len(names[at]), going_on
    run(finals)
    return map(_joined, made, trials)


def shortfall(run: Run, trial: Trial) -> tuple[bool, float]:
    """Lower is better."""
    return run.best is None, (run.best or 0) * -trial.instance.sign


def _joined(parts: list[Any], trial: Trial) -> Run:
    """As one run. Its operator is the one that found the best first."""
    if len(parts) == 1:
        return parts[0]  # type: ignore[no-any-return]
    at = min(range(len(parts)), key=lambda index: shortfall(parts[index], trial))
    sums = {
        name: sum(getattr(part, name) for part in parts)
        for name in ("evaluations", "moves", "looks", "seconds")
    }
    return replace(  # type: ignore[no-any-return]
        parts[at],
        **sums,
        found_at=parts[at].found_at + sum(part.evaluations for part in parts[:at]),
        seconds_to_best=parts[at].seconds_to_best + sum(part.seconds for part in parts[:at]),
    )
