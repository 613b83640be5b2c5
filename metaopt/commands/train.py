"""`train`: design an operator for a class, and test it on unseen instances."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Unpack

from optuna.trial import FrozenTrial, create_trial

from metaopt.commands.designing import Design, Designer, Invocation, Length, outer_settings
from metaopt.commands.job import Job, Options
from metaopt.commands.planning import with_call_limit
from metaopt.files import GivenPath
from metaopt.parameters import Parameter, Space, Values, seconds_in
from metaopt.problems import tally
from metaopt.problems.splits import split_for_training
from metaopt.reporting.progress import Progress
from metaopt.training import settings as outer
from metaopt.training.baselines import Baselines
from metaopt.training.folder import Folder
from metaopt.training.phases import USUAL_GENERATIONS, Phase
from metaopt.training.study import opened_study
from metaopt.training.trainer import Generation, Trainer
from metaopt.tuning.spaces import distribution

_GENERATIONS = Parameter("generations", 0, limits=(0, 10**6))
_RECENT = 4  # generations whose best get another chance at the end


@dataclass(frozen=True)
class Training(Design):
    generations: int
    evolution_runs: int  # those of the inner runs that the generations made


def train(
    problem_class: Any,
    out: GivenPath | None = None,
    *,
    generations: int | None = None,
    time: float | str | None = None,
    max_evaluations: int | None = None,
    **options: Unpack[Options],
) -> Training:
    """Evolve an operator and its parameters, store them in `out`, and give the held-out verdict.

    `time` limits the whole call, once its kernels are compiled: seconds, or text such as "5m".
    `max_evaluations` limits all its calls of the objective.
    The same call resumes a training that was interrupted.
    """
    count = None if generations is None else _GENERATIONS.check(generations)
    options, calls = with_call_limit(options, max_evaluations)
    with tally.counting(calls):
        length = Length("generation", count, seconds_in(time), calls)
        return _train_in_folder(Invocation("train", problem_class, out, length, options))


def _train_in_folder(call: Invocation) -> Training:
    job, length = call.job(outer.PARAMETERS), call.length
    split_for_training(job.problems, job.seed, 1)  # a class that cannot be split gets no folder
    settings = outer_settings(job)
    if length.steps is None and length.seconds is None:
        length = length._replace(steps=USUAL_GENERATIONS)

    def design(job: Job, folder: Folder) -> Training:
        split, measure = job.split(), f"mean {job.solver.measure(job.budget)}"
        with (
            opened_study(folder.path, "generations", split.test[0].maximise, measure) as study,
            Progress(call.options.get("progress", False)) as progress,
        ):
            job.evaluator.watcher = progress.count_runs
            designer = Designer(job, split, folder, study, call.command(job), length)
            return _train(designer, settings, progress)

    return call.in_folder(Training, job, design, {"verb": "train"}, {"settings": settings})


def _train(designer: Designer, settings: Values, progress: Progress) -> Training:
    race, solver = designer.race, designer.race.evaluator.solver
    known = [race.pinned, *solver.known_good, *(each.parameters for each in solver.panel())]
    with race.evaluator.searching():
        progress.stage("Tuning baselines")
        baselines = Baselines(
            designer.timetable.race_for(Phase.BASELINES), settings["expert_start"]
        )
        progress.stage("Screening starting programs")
        trainer = Trainer(designer.timetable, baselines)
        search = trainer.new_search(settings)
        progress.stage("Evolving", designer.length.steps)
        for last in trainer.evolve(search):
            note = (
                f"generation {last.number}, best {last.mean:.6g}, baseline {last.baseline_mean:.6g}"
            )
            progress.reach(last.number, note)
            if designer.record(_as_trial(last, race.space, known), last.best, last.number):
                break
        progress.stage("Racing the finalists")
        champion = trainer.finish(
            [*search.leaders, *designer.bests[-_RECENT:]], designer.validation
        )
        final = last._replace(best=champion, mean=trainer.mean_of(champion))
    crowned = _as_trial(final, race.space, known)
    crowned.set_user_attr("champion", True)
    designer.study.crown(crowned)
    counts: dict[str, Any] = {"generations": last.number, "evolution_runs": last.runs}
    # If the champion is hand-written, evolution has added nothing.
    panel, founder = baselines.panel, champion if champion.operator.tier else designer.bests[0]
    # The baseline may be the same program, and then its speed-up is measured only once.
    founder = next(
        (one for one in panel.finalists if one.key(race.space) == founder.key(race.space)), founder
    )
    challenger = next((each for each in search.leaders if not each.operator.tier), None)
    return designer.conclude(Training, champion, panel, progress, founder, challenger, **counts)


def _as_trial(generation: Generation, space: Space, known: Sequence[Values]) -> FrozenTrial:
    best = generation.best.bound(space)
    ranges = {each.name: distribution(each, [*known, best.parameters]) for each in space}
    return create_trial(
        value=generation.mean,
        params=dict(best.parameters),
        distributions={name: ranges[name] for name in best.parameters},
        user_attrs={"listing": best.listing, "baseline_mean": generation.baseline_mean},
    )
