"""Fitting a search to its class and its time: how long a run is, and how many there can be."""

import logging
import math
import time
from dataclasses import replace
from typing import Any

import numpy as np

from metaopt.commands.job import USUAL_ALLOWANCE, Job, Options
from metaopt.errors import InputError
from metaopt.experiments.cores import Cores
from metaopt.machine.compiler import load_instructions
from metaopt.parameters import Parameter, rounded
from metaopt.problems import tally
from metaopt.problems.splits import Pool, Trial
from metaopt.solvers.interface import Budget
from metaopt.tuning.tuner import known_starts

_LONGEST_USUAL_RUN = 0.005  # nominal seconds
_LENGTHS = (1, 1 / 4, 1 / 16)  # the shares of the longest run that are tried
_PILOTED = 8  # instances that they are tried on

_PACING_SECONDS, _PACERS = 0.1, 6  # how long the machine's speed is measured; on how many operators
_FEWEST_RUNS, _LEAST_BUDGET = 500, 10
_FEWEST_COUNTED_RUNS = 160  # of a length that the user chose, within --max-evaluations
_PATIENCE = 900.0  # seconds that a search with a slow objective is planned to take
_MAX_EVALUATIONS = Parameter("max evaluations", 1, limits=(1, 10**15))
_log = logging.getLogger("metaopt")


def with_call_limit(options: Options, max_evaluations: Any) -> tuple[Options, int | None]:
    """The options and the checked limit. A limit needs runs that are budgeted in evaluations."""
    if max_evaluations is None:
        return options, None
    if options.get("cost") == "work":
        raise InputError("--max-evaluations needs runs that are counted by --cost evaluations")
    cost: Options = {"cost": options.get("cost") or "evaluations"}
    return options | cost, _MAX_EVALUATIONS.check(max_evaluations)


def check_calls(job: Job, limit: int | None) -> None:
    """Raises InputError if `limit` allows too few calls for any search."""
    if limit and job.problems.levels > 1:
        raise InputError("--max-evaluations needs runs of one length; give --time, or levels=1")
    if limit and limit < (needed := _fewest_calls(job)):
        remedy = "raise --max-evaluations" + ", or shorten the runs" * job.is_budget_given
        raise InputError(f"the shortest search of this class takes {needed:,} calls; {remedy}")


def _fewest_calls(job: Job) -> int:
    job = job if job.is_budget_given else _with_budget(job, _LEAST_BUDGET)
    return tally.current().charged + _FEWEST_COUNTED_RUNS * job.race(Pool()).run_calls


def _usual_limit(job: Job) -> float:
    """A round limit on calls where a slow objective would make the search take hours."""
    race, seconds = job.race(Pool()), job.problems.family.call_seconds / job.evaluator.workers
    if race.affordable * race.run_calls * seconds < 2 * _PATIENCE:
        return math.inf
    return max(rounded(_PATIENCE / seconds, 1), rounded(2 * _fewest_calls(job), 1))


def _within_calls(job: Job, seconds: float | None) -> Job:
    """The job with its limit on calls, and with shorter runs if too few would fit in it."""
    count, family, journal = tally.current(), job.problems.family, job.evaluator.journal
    is_open = count.limit == math.inf and seconds is None and "effort" not in job.settings
    if is_open and family.black_box and job.budget.cost == "evaluations":
        assert journal
        count.limit = journal.measured("calls", lambda: _usual_limit(job))
    if count.limit == math.inf:
        return job
    count.limit = int(count.limit)
    job, whole = replace(job, most_calls=count.limit), job.budget.for_size(job.solver.size)
    amount = int(count.left / _FEWEST_RUNS) + whole - job.race(Pool()).run_calls
    if job.is_budget_given or amount >= whole:
        return job
    return _with_budget(job, max(amount, _LEAST_BUDGET))


def measure_slowness(job: Job, limit: float | None) -> float:
    """The time that passes for each nominal second of runs. Everything is compiled on the way.

    Raises InputError if `limit` is too short for any search.
    """
    if limit is None:
        return 1.0
    with tally.current().uncharged():
        return _slowness(job, limit)


def _slowness(job: Job, limit: float) -> float:
    solver = replace(job.solver, searching=True)
    evaluator = replace(job.evaluator, solver=solver, where=Cores(1))
    load_instructions(solver.alphabet(expert=True).definitions)
    trials = [Trial(each, 0) for each in job.problems.examples()[: job.problems.levels]]
    whole = job.budget.for_size(solver.size)
    panel, amount = [job.candidate(each) for each in solver.panel()], 1
    race = job.race(Pool([trials[0].instance]))
    starts = known_starts(race, panel[0].operator)
    evaluator.score([*panel, *starts], trials, Budget(2, job.budget.cost), 0)
    while True:
        budget, began = (
            Budget(amount := min(4 * amount, whole), job.budget.cost),
            time.perf_counter(),
        )
        found = evaluator.score(panel[:_PACERS], trials, budget, 0)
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
            job, settings={**job.settings, "effort": rounded(seconds / USUAL_ALLOWANCE, 2)}
        )
        share = seconds / _FEWEST_RUNS / job.solver.nominal_seconds(job.budget)
        if share < 1 and not job.is_budget_given:
            job = _with_budget(job, job.budget.times(share).for_size(job.solver.size))
    job, family = _within_calls(job, limit), job.problems.family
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


def _rough(number: float) -> str:
    return f"{float(f'{number:.2g}'):,.10g}"


def _announce(job: Job, limit: float | None, slowness: float) -> None:
    solver, workers, race = job.solver, job.evaluator.workers, job.race(Pool())
    runs, each, calls = race.affordable, solver.nominal_seconds(job.budget), ""
    whole = 1.8 * runs * each / workers
    if solver.family.black_box and job.budget.cost == "evaluations":
        each = max(each, solver.family.call_seconds * race.run_calls)
        whole = max(whole, runs * each / workers)
        calls = f" That is about {_rough(runs * race.run_calls)} calls of the objective."
    elif limit and not solver.in_process:
        each *= slowness * workers
    if job.most_calls < math.inf:
        calls += f" The limit, --max-evaluations, is {job.most_calls:,}."
    _log.info(
        "The plan: about %s runs with a budget of %s (roughly %s ms each), in %s.%s",
        _rough(runs),
        f"{job.budget.for_size(solver.size):,}",
        _rough(1000 * each),
        f"at most {limit:g} s" if limit else f"roughly {_rough(whole)} s",
        calls,
    )


def _with_budget(job: Job, amount: int) -> Job:
    return replace(job, budget=Budget(amount, job.budget.cost), is_budget_given=True)


def _with_hard_runs(job: Job) -> Job:
    """The longest usual run in which the best expert does not always reach the same value."""
    race = job.race(job.split().training)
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
