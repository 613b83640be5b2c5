"""What `train`, `tune` and `validate` share when they keep their work in a folder."""

import hashlib
import math
import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from metaopt.catalogue import COSTS
from metaopt.commands.job import Job, Options
from metaopt.core.family import Instance
from metaopt.experiments.cores import Cores
from metaopt.experiments.race import Race
from metaopt.experiments.tasks import program_text
from metaopt.explaining.ablation import SAMPLES, Ablation, ablate
from metaopt.explaining.pseudocode import pseudocode
from metaopt.files import GivenPath, printable
from metaopt.machine.listing import format_listing
from metaopt.operator_file import Operator, format_fingerprint
from metaopt.parameters import Values, defaults
from metaopt.problems import tally
from metaopt.problems.folders import RUN_FILE
from metaopt.problems.splits import Pool, Trial
from metaopt.reporting.findings import REPORT_FILE, Example, Findings, History, Search
from metaopt.training.folder import Folder, claimed, read_json
from metaopt.training.request import CODE, PROBE
from metaopt.validation.held_out import HeldOutTest
from metaopt.validation.results import Validation

_REPEATED = ("problem", "test", "optima", "target", "solver", "preset", "budget", "cost")
_REVISION = 3  # it rises when a seed comes to give another training
_HURRIED_PROBE = 10


@dataclass(frozen=True)
class Recorded(Validation):
    """A verdict that is kept in a folder."""

    folder: Path
    command: str  # that repeats the run

    @property
    def report(self) -> Path:
        return self.folder / REPORT_FILE

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"folder": str(self.folder)}


def command_line(
    start: Sequence[str], problem_class: Any, options: Options, job: Job, more: Sequence[str] = ()
) -> str:
    is_given = isinstance(problem_class, str | os.PathLike | Sequence)
    words = ["metaopt", *start, *_words(problem_class if is_given else job.problems.name), *more]
    for name in _REPEATED:
        if value := options.get(name):
            words += [f"--{name}", *_words(value)]
    if job.is_budget_given and not options.get("budget"):
        words += ["--budget", str(job.budget.for_size(job.solver.size))]
    if _speed_decides_cost(job, options):
        words += ["--cost", job.budget.cost]
    if job.most_calls < math.inf:
        words += ["--max-evaluations", str(job.most_calls)]
    for name, value in job.settings.items():
        words += ["--set", f"{name}={str(value).lower() if isinstance(value, bool) else value}"]
    return printable(shlex.join([*words, "--seed", str(job.seed)]))


def _speed_decides_cost(job: Job, options: Options) -> bool:
    """Whether the cost may depend on how fast the user's objective was measured to be."""
    family = job.problems.family
    return family.black_box and family.compiled and not options.get("cost")


def _words(value: Any) -> list[str]:
    return list(map(str, value if isinstance(value, list | tuple) else [value]))


@contextmanager
def recording(out: GivenPath | None, job: Job, asked: Values, notes: Values) -> Iterator[Folder]:
    """The job's folder, whose journal its runs go through.

    `asked` is the verb's own part of the request. `notes` are for whoever reads the folder.
    """
    run = {"version": version("metaopt-operators"), "class": job.problems.name, "seed": job.seed}
    is_hurried = bool(asked.get("time") or asked.get("max evaluations"))
    request = {**asked, **run, **_request(job), PROBE: _probe(job, is_hurried)}
    if job.problems.code:
        request[CODE] = job.problems.code
    described = {
        **run,
        **notes,
        "fingerprints": job.problems.fingerprint_format,
        "revision": _REVISION,
        "request": request,
    }
    with claimed(Path(out) if out else None, described) as folder:
        if folder.result is None:
            job.evaluator.journal = folder.journal
        yield folder


def for_folder(job: Job, out: GivenPath | None, options: Options) -> Job:
    """A user's class goes on in a folder with what it began with: the fingerprints, which key its
    splits and runs, and the cost, if the objective's speed decides that."""
    problems, file = job.problems, Path(out or "") / RUN_FILE
    if not (out and problems.code and file.is_file()):
        return job
    described = read_json(file)
    request = described.get("request")
    cost = request.get("cost") if isinstance(request, dict) else None
    is_open = _speed_decides_cost(job, options) and not job.is_budget_given
    if is_open and cost in COSTS and cost != job.budget.cost:
        job = replace(job, budget=job.solver.usual_budget(cost))
    if described.get("fingerprints", 1) != 1:
        return job
    return replace(job, problems=problems.as_in_format_1())


def _request(job: Job) -> dict[str, Any]:
    problems, solver = job.problems, job.solver
    settings = {**defaults(solver.parameters), **problems.options, **job.settings}
    return {
        "problem": problems.family.name,
        "solver": solver.name,
        "preset": "published" if solver.published else None,
        "budget": job.budget.for_size(solver.size),
        "cost": job.budget.cost,
        **{f"setting {name}": value for name, value in settings.items()},
        "fixed parameters": dict(job.pinned),
        "instances": _contents(problems.instances),
        "test instances": _contents(problems.test),
    }


def _contents(instances: Sequence[Instance]) -> dict[str, str]:
    return {
        each.name: f"{format_fingerprint(each.fingerprint)} {each.optimum or ''}".strip()
        for each in instances
    }


def _probe(job: Job, is_hurried: bool) -> str:
    """One run, apart from the job's count of runs and from the cluster."""
    instance = min(job.problems.examples(), key=lambda each: each.fingerprint)
    evaluator = replace(job.evaluator, where=Cores(1))
    candidate = job.candidate(job.solver.panel()[0])
    budget = replace(job.budget, amount=_HURRIED_PROBE, per_bit=False) if is_hurried else job.budget
    with tally.current().uncharged():
        outcome = evaluator.score([candidate], [Trial(instance, 0)], budget, job.seed)[0, 0]
    return f"{outcome['value']:.12g} {outcome['quality']:.12g}"


def operator_digest(operator: Operator) -> str:
    """For a request: equal for operators that run alike and have seen the same instances."""
    parts = operator.parameters, operator.constants, sorted(operator.trained_on)
    return hashlib.sha256(f"{program_text(operator.program)} {parts}".encode()).hexdigest()[:16]


def write_findings(
    folder: Folder,
    job: Job,
    race: Race,
    held_out: HeldOutTest,
    result: Recorded,
    history: History | None = None,
    search: Search | None = None,
) -> Findings:
    """The report and its tables."""
    from metaopt.reporting.report import render, tables  # Matplotlib is slow to import

    program = held_out.candidate.program
    findings = Findings(
        problem_class=job.problems.name,
        command=result.command,
        validation=result,
        budget_curves=held_out.budget_curves(race.share(0.5)),
        time_curves=held_out.time_curves(),
        history=history,
        search=search,
        meanings={each.name: each.help for each in race.space} | held_out.descriptions,
        listing=format_listing(program),
        pseudocode=pseudocode(program),
        ablation=_ablation(job, race, held_out),
        example=_example(job, held_out),
    )
    for name, table in tables(findings).items():
        folder.write_csv(f"{name}.csv", table.header, table.rows)
    folder.write_text(REPORT_FILE, render(findings))
    return findings


def _example(job: Job, held_out: HeldOutTest) -> Example | None:
    draw, instance, candidate = job.problems.family.draw, held_out.instances[0], held_out.candidate
    if not draw:
        return None
    solver, trials = replace(job.solver, searching=True), [Trial(instance, 0)]
    (run,) = solver.solve(candidate.program, candidate.values, trials, job.budget, job.seed)
    return Example(run, lambda axes: draw(axes, instance, run.solution or ""))


def _ablation(job: Job, race: Race, held_out: HeldOutTest) -> Ablation | None:
    """None where it would be a large part of the command's work."""
    candidate, own = held_out.candidate, job.race(Pool(held_out.instances))
    runs = SAMPLES * own.runs * (len(candidate.program) + len(candidate.settings(race.space)))
    if runs * race.run_seconds > race.seconds or race.is_late() or not race.has_calls_for(runs):
        return None
    with job.evaluator.searching():
        return ablate(own, candidate)
