"""`solve`: apply an operator to instances."""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from metaopt.commands.job import Job, Options, prepare
from metaopt.errors import located
from metaopt.operator_file import Operator, load_operator
from metaopt.parameters import Parameter
from metaopt.problems.splits import Trial, generated
from metaopt.reporting.iohanalyzer import write_log
from metaopt.reporting.progress import Progress
from metaopt.solvers.interface import Run

DEFAULT_OPERATOR = "standard"
_RUNS = Parameter("runs", 1, limits=(1, 10**8))
_BATCH_WORK = 1_000_000  # enough to hide a task's overhead, and little enough to share out evenly
_BATCH_BITS = 1 << 20
_CONFIDENCE = 0.99


@dataclass(frozen=True)
class Solutions:
    runs: list[Run]
    mean_best: float | None  # over the runs that found something feasible
    successes: int  # runs that reached a known optimum
    effort: int | None  # Koza's: the evaluations that give a 99% chance of a success
    operator: str
    budget: int
    cost: str

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"runs": [vars(run) for run in self.runs]}


def solve(
    problem_class: Any,
    operator: str | os.PathLike[str] | Operator | None = None,
    *,
    runs: int | None = None,
    ioh_log: str | os.PathLike[str] | None = None,
    **options: Unpack[Options],
) -> Solutions:
    """Make `runs` runs in all; by default, one on each instance.

    `ioh_log` is a new folder for the runs' histories, in IOHanalyzer's format.
    """
    chosen = load_operator(operator or DEFAULT_OPERATOR)
    job = prepare(problem_class, options, chosen)
    candidate = job.candidate(chosen)
    count = (len(job.problems.instances) or 1) if runs is None else _RUNS.check(runs)
    if ioh_log and Path(ioh_log).exists() and any(Path(ioh_log).iterdir()):
        raise located(ioh_log, None, "exists and is not empty; give a new folder for the log")
    evaluator = replace(job.evaluator, solver=replace(job.solver, traced=bool(ioh_log)))
    results: list[Run] = []
    with Progress(options.get("progress", False), delay=1) as progress:
        progress.stage("Solving", count)
        for batch in evaluator.solve(candidate, _batches(job, count), job.budget, job.seed):
            results += batch
            progress.reach(len(results))
    if ioh_log:
        maximise = job.problems.examples()[0].maximise
        write_log(Path(ioh_log), results, job.problems.name, chosen.name, maximise)
    bests = [run.best for run in results if run.best is not None]
    return Solutions(
        runs=results,
        mean_best=math.fsum(bests) / len(bests) if bests else None,
        successes=sum(run.solved for run in results),
        effort=koza_effort([run.found_at for run in results if run.solved], count),
        operator=chosen.name,
        budget=job.budget.for_size(job.solver.size),
        cost=job.budget.cost,
    )


def _batches(job: Job, count: int) -> Iterator[list[Trial]]:
    problems, size = job.problems, job.solver.size
    instances = (
        cycle(problems.instances) if problems.instances else generated(problems, job.seed, "run")
    )
    trials = map(Trial, instances, range(count))
    shared_out = count // (4 * job.evaluator.workers)
    length = max(min(_BATCH_WORK // job.budget.for_size(size), _BATCH_BITS // size, shared_out), 1)
    while batch := list(islice(trials, length)):
        yield batch


def koza_effort(solved_at: Sequence[int], runs: int) -> int | None:
    """The least cost, over all times to restart at, of enough runs for one to succeed."""
    if not solved_at:
        return None
    chances = np.arange(1, len(solved_at) + 1) / runs
    needed = math.log(1 - _CONFIDENCE) / np.log1p(-np.minimum(chances, _CONFIDENCE))
    return int((np.sort(solved_at) * np.ceil(needed - 1e-9)).min())
