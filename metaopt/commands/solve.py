"""`solve`: apply an operator to instances."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path
from typing import Any, Unpack

from metaopt.commands.classify import classify
from metaopt.commands.job import Job, Options, prepare
from metaopt.commands.solutions import Solutions
from metaopt.errors import InputError, located
from metaopt.models import check_unused
from metaopt.operator_file import Operator, load_operator
from metaopt.parameters import Parameter
from metaopt.problems.family import Family
from metaopt.problems.splits import Trial, generated
from metaopt.reporting.iohanalyzer import write_log
from metaopt.reporting.progress import Progress
from metaopt.solvers.interface import Run

_RUNS = Parameter("runs", 1, limits=(1, 10**8))
_BATCH_WORK = 1_000_000  # enough to hide a task's overhead, and little enough to share out evenly
_BATCH_BITS = 1 << 20


@dataclass
class RescaledRun(Run):
    """On a benchmark that rescales its values from instance to instance, as `best` is."""

    raw_best: float


def solve(
    problem_class: Any,
    operator: str | os.PathLike[str] | Operator | None = None,
    *,
    runs: int | None = None,
    ioh_log: str | os.PathLike[str] | None = None,
    save: str | os.PathLike[str] | None = None,
    **options: Unpack[Options],
) -> Solutions:
    """Make `runs` runs in all; by default, one on each instance.

    `ioh_log` is a new folder for the runs' histories, in IOHanalyzer's format. `save` is a new
    file for the best program or formula, which `run` applies to new inputs.
    """
    chosen = load_operator(operator) if operator else None
    job = prepare(problem_class, options, chosen, solving=True)
    chosen = chosen or load_operator(job.solver.default_operator)
    candidate = job.candidate(chosen)
    if save:
        check_unused(Path(save))
        if not job.problems.family.with_test or len(job.problems.instances) != 1:
            raise InputError("--save keeps a program or formula for one file of cases or one table")
    if ioh_log and job.solver.subject != "bits":
        raise InputError("--ioh-log records the runs of the ga solver only")
    if ioh_log and Path(ioh_log).exists() and any(Path(ioh_log).iterdir()):
        raise located(ioh_log, None, "exists and is not empty; give a new folder for the log")
    count = (len(job.problems.instances) or 1) if runs is None else _RUNS.check(runs)
    if job.problems.family.name == "table":
        repeats, kept = runs and count, Path(save) if save else None
        return classify(job, candidate, repeats, kept, options.get("progress", False))
    evaluator = replace(job.evaluator, solver=replace(job.solver, traced=bool(ioh_log)))
    results: list[Run] = []
    with Progress(options.get("progress", False), delay=1) as progress:
        progress.stage("Solving", count)
        for batch in evaluator.solve(candidate, _batches(job, count), job.budget, job.seed):
            results += batch
            progress.reach(len(results))
    if ioh_log:
        write_log(Path(ioh_log), results, job.problems, chosen.name)
    if save:
        best = min(results, key=lambda run: run.rank)
        job.solver.save(best, job.problems.instances[0], candidate.values, Path(save))
    return Solutions.of(
        [_in_suites_units(run, job.problems.family) for run in results], job, chosen.name
    )


def _in_suites_units(run: Run, family: Family) -> Run:
    if not (family.suite_entry and run.solution):
        return run
    value = family.suite_entry(run.instance, run.solution).value
    return RescaledRun(**vars(replace(run, best=value)), raw_best=run.best or 0.0)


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
