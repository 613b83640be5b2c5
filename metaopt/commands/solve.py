"""`solve`: apply an operator to instances."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from itertools import cycle, islice
from pathlib import Path
from typing import Any, Unpack

from metaopt.commands.job import Job, Options, prepare
from metaopt.commands.portfolio import is_open_choice, shortfall, solve_by_favourites
from metaopt.commands.solution_files import SolutionFiles
from metaopt.commands.solutions import Solutions
from metaopt.core import prices
from metaopt.core.family import Family
from metaopt.errors import InputError, located, mention
from metaopt.experiments.cores import Cores
from metaopt.experiments.evaluation import Candidate
from metaopt.files import GivenPath, check_unused, write_new
from metaopt.operator_file import Operator, load_operator
from metaopt.parameters import Parameter, seconds_in
from metaopt.problems.classes import BUDGET
from metaopt.problems.splits import Trial, generated
from metaopt.reporting.iohanalyzer import write_log
from metaopt.reporting.progress import RunsProgress
from metaopt.solvers.interface import Budget, Run
from metaopt.tables.writing import csv_text

_RUNS = Parameter("runs", 1, limits=(1, 10**8))
_TIME = Parameter("time", 1.0, limits=(1e-6, 1e8))
_NEAR = 3  # an operator's range is taken to reach this many times beyond its tests
_BATCH_WORK = 1_000_000  # enough to hide a task's overhead, and little enough to share out evenly
_BATCH_POSITIONS = 1 << 20
_HELD_POSITIONS = 1 << 19  # of the generated instances that are in memory at once
_FILE_BUDGET = round(0.2 * prices.STEPS_PER_SECOND / prices.UNIT)


@dataclass
class RescaledRun(Run):
    """On a benchmark that rescales its values from instance to instance, as `best` is."""

    raw_best: float


def solve(
    problem_class: object,
    operator: GivenPath | Operator | None = None,
    *,
    runs: int | None = None,
    time: float | str | None = None,
    start: GivenPath | None = None,
    save: GivenPath | None = None,
    ioh_log: GivenPath | None = None,
    log: GivenPath | None = None,
    **options: Unpack[Options],
) -> Solutions:
    """Make `runs` runs in all; by default, one on each instance.

    `time` is each run's CPU time: seconds, or text such as "20ms". `save` is a new file for the
    best solution, or a folder for several instances' solutions, and `start` is the same to go on
    from. `ioh_log` is a new folder for the runs' histories, in IOHanalyzer's format. `log` is a
    new CSV file with a row for each generation of PushGP.
    """
    seconds = None if time is None else _TIME.check(seconds_in(time))
    named = load_operator(operator) if operator else None
    job = prepare(problem_class, options, named, solving=True)
    family, is_open = job.problems.family, not named and is_open_choice(job)
    candidate = job.candidate(named or load_operator(job.solver.default_operator))
    count = (len(job.problems.instances) or 1) if runs is None else _RUNS.check(runs)
    job = replace(job, budget=_budget(job, seconds, is_open, options.get("cost")))
    _check_paths(job, start, save, ioh_log)
    if log is not None:
        if job.solver.name != "push" or family.has_classes:
            raise InputError("--log records the generations of PushGP, but not on classes")
        check_unused(Path(log))
    if named:
        _mention_range(job, named)
    if family.has_classes:
        from metaopt.commands.classify import classify

        repeats, kept = runs and count, Path(save) if save else None
        return classify(job, candidate, repeats, kept, options.get("progress", False))
    instances = len(job.problems.instances) or count
    files = SolutionFiles(save, family, instances) if save and family.kind else None
    if files:
        files.check_unused(job.problems.instances[:count])
    trials = _trials(job, count, SolutionFiles(start, family, instances) if start else None)
    results = list[Run]()
    with RunsProgress(options.get("progress", False), count, family.measure) as progress:
        runner = _Runner(job, count, bool(ioh_log or log), progress)
        # Each instance's runs are together in one lot, so that its best can be saved.
        lot = (
            count
            if job.problems.instances
            else max(_HELD_POSITIONS // job.solver.size, job.evaluator.workers)
        )
        while held := list(islice(trials, lot)):
            if is_open:
                made = list(solve_by_favourites(job, held, runner.solve, tries_out=not ioh_log))
            else:
                made = list(runner.solve(candidate, held, job.budget))
            results += made
            if files:
                _save_bests(files, held, made)
    solutions = Solutions.of([_in_suites_units(run, family) for run in results], job)
    if ioh_log:
        write_log(Path(ioh_log), results, job.problems, solutions.operator)
    if log:
        _write_generations(Path(log), results)
    if save and not files:
        best = min(results, key=lambda run: run.rank)
        job.solver.save(best, job.problems.instances[0], candidate.values, Path(save))
    return solutions


def _budget(job: Job, seconds: float | None, is_open: bool, cost: str | None) -> Budget:
    """With a time and a budget, a run ends at whichever comes first."""
    budget = replace(job.budget, seconds=seconds)
    if job.is_budget_given:
        return budget
    if seconds:
        return Budget(BUDGET.limits[1], cost or job.solver.usual_cost, seconds=seconds)
    if is_open and job.problems.instances and budget.cost == "work":
        return Budget(max(budget.for_size(job.solver.size), _FILE_BUDGET), "work")
    return budget


def _mention_range(job: Job, operator: Operator) -> None:
    sizes, solver = [each.size for each in job.problems.examples()], job.solver
    if operator.sizes:
        least, greatest = operator.sizes
        if not least / _NEAR <= min(sizes) <= max(sizes) <= greatest * _NEAR:
            tested = f"{least:,}" + f" to {greatest:,}" * (greatest > least)
            mention(operator.name, f"outside its range: it was tested at a size of {tested} only")
    if operator.holds_up_to and operator.budget_per_bit and operator.cost:
        own = Budget(operator.budget_per_bit * operator.holds_up_to, operator.cost, per_bit=True)
        longest, asked = (solver.nominal_seconds(each) for each in (own, job.budget))
        if min(asked, job.budget.seconds or asked) > longest * _NEAR:
            cause = f"it is known to keep up with the baselines in runs of up to {longest:.2g} s"
            mention(operator.name, f"outside its range: {cause}")


def _check_paths(
    job: Job, start: GivenPath | None, save: GivenPath | None, ioh_log: GivenPath | None
) -> None:
    family = job.problems.family
    if "" in (start, save):
        raise InputError("--start and --save cannot be empty")
    if save and not family.kind:
        check_unused(Path(save))
        if not family.with_test or len(job.problems.instances) != 1:
            raise InputError("--save keeps a program or formula for one file of cases or one table")
    if start and job.solver.name != "ga":
        raise InputError("--start gives a solution to the ga solver only")
    if ioh_log and job.solver.name != "ga":
        raise InputError("--ioh-log records the runs of the ga solver only")
    if ioh_log and Path(ioh_log).exists() and any(Path(ioh_log).iterdir()):
        raise located(ioh_log, None, "exists and is not empty; give a new folder for the log")


def _trials(job: Job, count: int, starts: SolutionFiles | None) -> Iterator[Trial]:
    problems = job.problems
    instances = problems.instances[:count] or generated(problems, job.seed, "run")
    pairs = ((instance, starts.read(instance) if starts else None) for instance in instances)
    going_round = cycle(pairs) if problems.instances else pairs
    return (
        Trial(one, repeat, start)
        for repeat, (one, start) in zip(range(count), going_round, strict=False)
    )


class _Runner:
    """Shares runs out among the workers, and shows how far they have got."""

    def __init__(self, job: Job, count: int, traced: bool, progress: RunsProgress) -> None:
        self._job, self._progress, where = job, progress, job.evaluator.where
        if count == 1 and isinstance(where, Cores):
            where = Cores(1)
        is_here = isinstance(where, Cores) and (job.solver.in_process or where.count == 1)
        solver = replace(
            job.solver,
            traced=traced,
            thorough=count * job.budget.for_size(job.solver.size) >= _FILE_BUDGET,
            watcher=progress.watch if is_here and progress.is_shown else None,
        )
        self._evaluator = replace(job.evaluator, solver=solver, where=where)

    def solve(self, candidate: Candidate, trials: Sequence[Trial], budget: Budget) -> Iterator[Run]:
        size, whole = self._job.solver.size, self._job.budget.amount
        shared_out = len(trials) // (4 * self._evaluator.workers)
        length = (
            min(_BATCH_WORK // budget.for_size(size), _BATCH_POSITIONS // size, shared_out) or 1
        )
        batches = (trials[first : first + length] for first in range(0, len(trials), length))
        self._progress.begin(budget.amount / whole, trials[0].instance.maximise)
        for runs in self._evaluator.solve(candidate, batches, budget, self._job.seed):
            for run in runs:
                run.operator = candidate.operator.name
            self._progress.finish(len(runs), [run.best for run in runs])
            yield from runs


def _save_bests(files: SolutionFiles, trials: Iterable[Trial], runs: Iterable[Run]) -> None:
    ranked = sorted(zip(runs, trials, strict=True), key=lambda pair: shortfall(*pair))
    for instance, run in {trial.instance: run for run, trial in reversed(ranked)}.items():
        if run.best is None:
            mention(instance.name, "nothing feasible was found, so nothing is saved")
        else:
            files.write(instance, run)


def _write_generations(path: Path, runs: Sequence[Any]) -> None:
    rows = [(at, run.instance, *each) for at, run in enumerate(runs) for each in run.generations]
    write_new(path, csv_text([("run", "instance", *runs[0].generations[0]._fields), *rows]))


def _in_suites_units(run: Run, family: Family) -> Run:
    if not (family.suite_entry and run.solution):
        return run
    value = family.suite_entry(run.instance, run.solution).value
    shared: dict[str, Any] = {
        each.name: getattr(run, each.name) for each in fields(Run) if each.init
    }
    return RescaledRun(**{**shared, "best": value}, raw_best=run.best or 0.0)
