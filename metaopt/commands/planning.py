"""Fitting a search to its class and its time: how long a run is, and how many there can be."""

import logging
import time
from dataclasses import replace

import numpy as np

from metaopt.commands.job import USUAL_ALLOWANCE, Job
from metaopt.errors import InputError
from metaopt.experiments.cores import Cores
from metaopt.machine.compiler import load_instructions
from metaopt.problems.splits import Pool, Trial, split_for_training
from metaopt.solvers.interface import Budget
from metaopt.tuning.tuner import known_starts

_LONGEST_USUAL_RUN = 0.005
_LENGTHS, _PILOTED = (1, 1 / 4, 1 / 16), 8  # of that; and the instances that choose among them

_PACING_SECONDS, _PACERS = 0.1, 6
_FEWEST_RUNS, _LEAST_BUDGET = 500, 10
_log = logging.getLogger("metaopt")


def measure_slowness(job: Job, limit: float | None) -> float:
    """The time that passes for each nominal second of runs. Everything is compiled on the way.

    Raises InputError if `limit` is too short for any search.
    """
    if limit is None:
        return 1.0
    solver = replace(job.solver, searching=True)
    evaluator = replace(job.evaluator, solver=solver, where=Cores(1))
    load_instructions(solver.alphabet(expert=True).definitions)
    trial, whole = Trial(job.problems.examples()[0], 0), job.budget.for_size(solver.size)
    panel, amount = [job.candidate(each) for each in solver.panel()], 1
    race = job.race(Pool([trial.instance]))
    starts = known_starts(race, panel[0].operator)
    evaluator.score([*panel, *starts], [trial], Budget(2, job.budget.cost), 0)
    while True:
        budget, began = (
            Budget(amount := min(4 * amount, whole), job.budget.cost),
            time.perf_counter(),
        )
        found = evaluator.score(panel[:_PACERS], [trial], budget, 0)
        if time.perf_counter() - began > _PACING_SECONDS or amount == whole:
            break
    measured = found["seconds"].sum() * whole / amount
    slowness = max(measured / race.spent_on(found, 0), 1) / job.evaluator.workers
    shortest = job.budget if job.is_budget_given else Budget(min(_LEAST_BUDGET, whole), budget.cost)
    if (needed := _FEWEST_RUNS * solver.nominal_seconds(shortest) * slowness) > limit:
        remedy = "give more --time" + ", or a shorter run" * job.is_budget_given
        raise InputError(f"the shortest search of this class takes about {needed:.0f} s; {remedy}")
    return float(slowness)


def planned(job: Job, limit: float | None, slowness: float) -> Job:
    """With the budget and the effort that the user left open."""
    if limit is not None and "effort" not in job.settings:
        assert job.evaluator.journal
        seconds = limit / job.evaluator.journal.measured("slowness", lambda: slowness)
        job = replace(
            job, settings={**job.settings, "effort": float(f"{seconds / USUAL_ALLOWANCE:.2g}")}
        )
        share = seconds / _FEWEST_RUNS / job.solver.nominal_seconds(job.budget)
        if share < 1 and not job.is_budget_given:
            job = _with_budget(job, job.budget.times(share).for_size(job.solver.size))
    family = job.problems.family
    is_open = not (job.is_budget_given or job.problems.budget or job.solver.published)
    if (
        is_open
        and family.favourites
        and job.solver.name == family.solvers[0]
        and job.budget.cost == "work"
    ):
        job = _with_hard_runs(job)
    _announce(job, limit, slowness)
    return job


def _announce(job: Job, limit: float | None, slowness: float) -> None:
    workers, run = job.evaluator.workers, job.race(Pool()).run_seconds
    each = run * slowness * workers if limit and not job.solver.in_process else run
    _log.info(
        "The plan: about %s runs with a budget of %s (roughly %s ms each), in %s.",
        f"{float(f'{job.allowance / run:.2g}'):,.0f}",
        f"{job.budget.for_size(job.solver.size):,}",
        f"{float(f'{1000 * each:.2g}'):g}",
        f"at most {limit:g} s" if limit else f"roughly {1.8 * job.allowance / workers:.0f} s",
    )


def _with_budget(job: Job, amount: int) -> Job:
    return replace(job, budget=Budget(amount, job.budget.cost), is_budget_given=True)


def _with_hard_runs(job: Job) -> Job:
    """The longest usual run in which the best expert does not always reach the same value."""
    race = job.race(split_for_training(job.problems, job.seed, job.generated_tests).training)
    trials = [one._replace(repeat=at) for one in race.pool.take(_PILOTED) for at in range(2)]
    experts = [job.candidate(each) for each in job.solver.panel() if each.tier == "expert"]
    longest = min(_LONGEST_USUAL_RUN, job.allowance / (20 * _FEWEST_RUNS))
    for length in _LENGTHS if experts else ():
        amount = job.solver.budget_for(length * longest, "work")
        if amount <= job.budget.for_size(job.solver.size):
            break
        found = job.evaluator.score(experts, trials, Budget(amount, "work"), job.seed)
        best = found[found["quality"].mean(axis=1).argmax()].reshape(-1, 2)
        if np.mean((np.ptp(best["value"], axis=1) > 0) | best["solved"].any(axis=1)) >= 1 / 3:
            return _with_budget(job, amount)
    return job
