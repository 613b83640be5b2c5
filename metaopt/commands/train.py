"""`train`: design an operator for a class, and test it on unseen instances."""

import math
import os
import re
import shlex
import time as clock
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from metaopt.commands.job import Job, Options, prepare
from metaopt.errors import InputError
from metaopt.evaluation import Candidate
from metaopt.operator_file import LISTING_NAME, Operator
from metaopt.parameters import Parameter, belonging, defaults
from metaopt.problems.splits import Split, split_for_training
from metaopt.reporting.progress import Progress
from metaopt.training import settings as outer
from metaopt.training.folder import TrainingFolder
from metaopt.training.trainer import Trainer
from metaopt.validation.proof import Proof
from metaopt.validation.results import Validation

_GENERATIONS = Parameter("generations", 0, limits=(0, 10**6))
_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}


@dataclass(frozen=True)
class Training(Validation):
    operator: Path  # the champion's listing
    folder: Path
    listing: str
    generations: int
    command: str  # that repeats the run
    inner_runs: int
    evolution_runs: int  # those among them that the generations made

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"operator": str(self.operator), "folder": str(self.folder)}


def train(
    problem_class: Any,
    out: str | os.PathLike[str] | None = None,
    *,
    generations: int | None = None,
    time: float | str | None = None,
    **options: Unpack[Options],
) -> Training:
    """Evolve an operator and its parameters, store them in `out`, and give the held-out verdict.

    `time` is in seconds, or text such as "90s" or "5m". Evolution stops at the end of the
    generation in which it runs out, and the final race and the test follow.
    """
    deadline = math.inf if time is None else clock.monotonic() + _seconds(time)
    generations = None if generations is None else _GENERATIONS.check(generations)
    job = prepare(problem_class, options, extra=outer.PARAMETERS)
    settings = defaults(outer.PARAMETERS) | (
        dict(job.solver.outer_preset) if job.solver.published else {}
    )
    settings |= belonging(outer.PARAMETERS, job.settings)
    split = split_for_training(job.problems, job.seed, job.generated_tests)
    arena, maximise = job.arena(split.training), split.test[0].maximise
    command = _command(problem_class, options, job)
    run = {"class": job.problems.name, "command": command, "seed": job.seed, "settings": settings}
    folder = TrainingFolder(Path(out) if out else None, job.problems.name, run)

    with Progress(options.get("progress", False)) as progress:
        progress.stage("Tuning baselines and screening programs")
        trainer = Trainer(arena, settings)
        if generations is None and time is None:
            generations = trainer.search.generations
        progress.stage("Evolving", generations)
        for last in trainer.evolve(math.inf if generations is None else generations, deadline):
            best = _stored(job, split, last.best, f"{command} --generations {last.number}")
            folder.add_generation(last, best, arena.space, maximise)
            progress.reach(last.number, f"best {last.mean:.6g}, baseline {last.baseline_mean:.6g}")
        progress.stage("Racing the finalists")
        champion = trainer.finish(split.validation)
        operator = _stored(job, split, champion, best.command)
        folder.save_champion(operator, split)
        progress.stage("Testing on unseen instances")
        proof = Proof(arena, split.test, champion, trainer.panel.finalists, trainer.panel.everyone)
        result = Training(
            **vars(proof.conclude(job.solver.size)),
            operator=folder.path / LISTING_NAME,
            folder=folder.path,
            listing=operator.listing,
            generations=last.number,
            command=operator.command,
            evolution_runs=last.runs,
            inner_runs=job.evaluator.runs_made,
        )
    folder.save_result(result)
    return result


def _seconds(given: float | str) -> float:
    found = re.fullmatch(r"(\d+\.?\d*)\s*([a-z]*)", str(given).strip().lower())
    if not found or found[2] not in _SECONDS:
        raise InputError(f"time must be like 90s, 5m or 2h, not {given!r}")
    return float(found[1]) * _SECONDS[found[2]]


def _command(problem_class: Any, options: Options, job: Job) -> str:
    is_text = isinstance(problem_class, str | os.PathLike)
    words = ["metaopt", "train", str(problem_class) if is_text else job.problems.name]
    for name in ("problem", "test", "optima", "target", "solver", "preset", "budget", "cost"):
        if value := options.get(name):
            words += [f"--{name}", *map(str, value if isinstance(value, list) else [value])]
    for name, value in job.settings.items():
        words += ["--set", f"{name}={str(value).lower()}"]
    return shlex.join([*words, "--seed", str(job.seed)])


def _stored(job: Job, split: Split, candidate: Candidate, command: str) -> Operator:
    origin = f"{candidate.operator.name}, tuned" if candidate.operator.tier else "Trained"
    return candidate.bound(
        job.solver.parameters,
        description=f"{origin} on {job.problems.name}.",
        problems=(job.problems.family.name,),
        command=command,
        solver=job.solver.name,
        budget_per_bit=job.budget.for_size(job.solver.size) / job.solver.size,
        cost=job.budget.cost,
        trained_on=split.seen(),
    )
