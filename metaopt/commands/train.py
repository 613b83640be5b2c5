"""`train`: design an operator for a class, and test it on unseen instances."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Unpack

from optuna.trial import FrozenTrial, create_trial

from metaopt.commands.designing import Design, Designer, Length, outer_settings
from metaopt.commands.job import Options, prepare
from metaopt.commands.recording import command_line, for_folder, recording
from metaopt.parameters import Parameter, Space, Values, seconds_in
from metaopt.problems.splits import split_for_training
from metaopt.reporting.progress import Progress
from metaopt.training import settings as outer
from metaopt.training.baselines import Baselines
from metaopt.training.study import opened_study
from metaopt.training.trainer import Generation, Trainer
from metaopt.tuning.spaces import distribution

_GENERATIONS = Parameter("generations", 0, limits=(0, 10**6))


@dataclass(frozen=True)
class Training(Design):
    generations: int
    evolution_runs: int  # those of the inner runs that the generations made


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
    generation in which it runs out, and the final race and the test follow. The same call
    resumes a training that was interrupted.
    """
    count = None if generations is None else _GENERATIONS.check(generations)
    length = Length("generation", count, seconds_in(time))
    job = for_folder(prepare(problem_class, options, extra=outer.PARAMETERS), out)
    settings = outer_settings(job)
    split = split_for_training(job.problems, job.seed, job.generated_tests)
    command = command_line(["train"], problem_class, options, job)
    notes = {"command": command, "settings": settings}
    with recording(out, job, {"verb": "train", **length.asked}, notes) as folder:
        if folder.result is not None:
            return Training.stored_in(folder)
        with (
            opened_study(folder.path, "generations", split.test[0].maximise) as study,
            Progress(options.get("progress", False)) as progress,
        ):
            designer = Designer(job, split, folder, study, command)
            result = _train(designer, settings, length, progress)
        folder.finish(result.to_json())
    return result


def _train(designer: Designer, settings: Values, length: Length, progress: Progress) -> Training:
    progress.stage("Tuning baselines and screening programs")
    race, solver = designer.race, designer.race.evaluator.solver
    baselines = Baselines(race, settings["expert_start"])
    trainer = Trainer(race, baselines)
    search = trainer.new_search(settings)
    if length.steps is None and length.seconds is None:
        length = length._replace(steps=search.generations)
    known = [race.pinned, *solver.known_good, *(each.parameters for each in solver.panel())]
    progress.stage("Evolving", length.steps)
    for last in trainer.evolve(search):
        progress.reach(last.number, f"best {last.mean:.6g}, baseline {last.baseline_mean:.6g}")
        if designer.record(_as_trial(last, race.space, known), last.best, length, last.number):
            break
    progress.stage("Racing the finalists")
    champion = trainer.finish([*search.leaders, *designer.bests], designer.validation)
    final = last._replace(best=champion, mean=trainer.mean_of(champion))
    crowned = _as_trial(final, race.space, known)
    crowned.set_user_attr("champion", True)
    designer.study.crown(crowned)
    counts: dict[str, Any] = {"generations": last.number, "evolution_runs": last.runs}
    return designer.conclude(Training, champion, baselines.panel, progress, **counts)


def _as_trial(generation: Generation, space: Space, known: Sequence[Values]) -> FrozenTrial:
    best = generation.best.bound(space)
    ranges = {each.name: distribution(each, [*known, best.parameters]) for each in space}
    return create_trial(
        value=generation.mean,
        params=dict(best.parameters),
        distributions={name: ranges[name] for name in best.parameters},
        user_attrs={"listing": best.listing, "baseline_mean": generation.baseline_mean},
    )
