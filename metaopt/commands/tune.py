"""`tune`: search a class's meta-parameters with Optuna, and test the result on unseen instances."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Unpack

from optuna.trial import TrialState

from metaopt.commands.designing import Design, Designer, Invocation, Length, outer_settings
from metaopt.commands.job import Job, Options
from metaopt.commands.planning import with_call_limit
from metaopt.commands.recording import operator_digest
from metaopt.errors import InputError
from metaopt.experiments.evaluation import Candidate
from metaopt.files import GivenPath
from metaopt.operator_file import Operator, load_operator
from metaopt.parameters import Parameter, seconds_in
from metaopt.problems import tally
from metaopt.problems.splits import Pool, Split, distinct, split_for_training
from metaopt.reporting.progress import Progress
from metaopt.training import settings as outer_loop
from metaopt.training.baselines import Baselines
from metaopt.training.folder import Folder
from metaopt.training.outer_space import OuterSpace
from metaopt.training.phases import Phase, Timetable
from metaopt.training.study import opened_study
from metaopt.training.trainer import Trainer
from metaopt.tuning.optuna_search import OptunaSearch, SearchSpace
from metaopt.tuning.spaces import OperatorSpace
from metaopt.tuning.tuner import adopt

_TRIALS = Parameter("trials", 100, limits=(1, 10**6))
_OUTER_TRIALS = 20
_FINALISTS = 3
_QUALITY = "quality: the mean over the instances' scale"

Finish = Callable[[Sequence[Candidate], Pool], Candidate]


@dataclass(frozen=True)
class Tuning(Design):
    trials: int
    pruned: int
    best_trial: int
    best_parameters: dict[str, Any]  # that trial's, whether or not it became the champion
    # Its value in the study. Format 1 lacks it.
    best_quality: float | None = field(default=None, kw_only=True)


def tune(
    problem_class: Any,
    out: GivenPath | None = None,
    *,
    trials: int | None = None,
    time: float | str | None = None,
    max_evaluations: int | None = None,
    operator: GivenPath | Operator | None = None,
    outer: bool = False,
    **options: Unpack[Options],
) -> Tuning:
    """Choose a hand-designed operator, its constants and the solver's parameters.

    With `operator`, only that one is tuned. With `outer`, each trial is a short training, and
    the outer loop's settings are searched. The same call resumes; with more trials, it goes on.
    """
    if outer and operator:
        raise InputError("--outer tunes how operators are evolved, so it takes no --operator")
    if trials is None and time is None:
        trials = _OUTER_TRIALS if outer else _TRIALS.default
    count = None if trials is None else _TRIALS.check(trials)
    own = load_operator(operator) if operator else None
    options, calls = with_call_limit(options, max_evaluations)
    with tally.counting(calls):
        length = Length("trial", count, seconds_in(time), calls)
        more = ["--outer"] if outer else ["--operator", own.name] if own else []
        call = Invocation("tune", problem_class, out, length, options, more)
        return _tune_in_folder(call, own, outer)


def _tune_in_folder(call: Invocation, own: Operator | None, outer: bool) -> Tuning:
    extra = outer_loop.PARAMETERS if outer else (outer_loop.EXPERT_START, outer_loop.EFFORT)
    job = call.job(extra, own)
    given = job.candidate(own) if own else None
    if given and _operator_space(job, [given], []).is_empty:
        raise InputError("every parameter is set, so there is nothing to tune")
    seen = own.trained_on if own else frozenset[int]()
    # A class that cannot be split gets no folder.
    _unseen(
        split_for_training(job.problems, job.seed, 1),
        seen if job.problems.instances else frozenset(),
    )

    def design(job: Job, folder: Folder) -> Tuning:
        (split, left_out), command = _unseen(job.split(), seen), call.command(job)
        with (
            opened_study(folder.path, "trials", True, _QUALITY) as study,
            Progress(call.options.get("progress", False)) as progress,
        ):
            designer = Designer(job, split, folder, study, command, call.length, seen, left_out)
            timetable, job.evaluator.watcher = designer.timetable, progress.count_runs
            with job.evaluator.searching():
                progress.stage("Tuning baselines")
                expert = outer_settings(job)["expert_start"]
                baselines = Baselines(timetable.race_for(Phase.BASELINES), expert)
                space, finish = (_outer_plan if outer else _plan)(job, timetable, baselines, given)
                search = OptunaSearch(designer.race, space)
                figures = _search(designer, search, progress)
                progress.stage("Racing the finalists")
                champion = finish(search.leaders, split.validation)
            own_key = champion.key(designer.race.space)
            others = (each for each in search.leaders if each.key(designer.race.space) != own_key)
            return designer.conclude(
                Tuning, champion, baselines.panel, progress, None, next(others, None), **figures
            )

    operators = {"operator": operator_digest(own)} if own else {}
    asked = {"verb": "tune --outer" if outer else "tune", "operators": operators}
    # The journal is kept so that trials can be added.
    return call.in_folder(Tuning, job, design, asked, {}, keep_journal=True)


def _unseen(split: Split, seen: frozenset[int]) -> tuple[Split, int]:
    """Without the test instances that the operator was trained on, and with their count."""
    if not (test := distinct(split.test, but=seen)):
        raise InputError("the operator was trained on every test instance; give others by --test")
    return split._replace(test=test), len(split.test) - len(test)


def _operator_space(job: Job, bases: list[Candidate], starts: list[Candidate]) -> OperatorSpace:
    pinned = {**job.settings, **job.pinned}
    return OperatorSpace(bases, starts, job.solver.searched(capped=False), pinned)


def _plan(
    job: Job, timetable: Timetable, baselines: Baselines, given: Candidate | None
) -> tuple[SearchSpace, Finish]:
    """The first trials are the tuned baselines' settings, and then the solver's known good ones."""
    tuned, race = baselines.finalists, timetable.race_for(Phase.CHAMPION)
    if given:
        bases, starts = [given], [given, *(adopt(race, given, each.values) for each in tuned)]
    else:
        bases, starts = baselines.allowed(baselines.panel.everyone), tuned
    untuned = given or job.candidate(tuned[0].operator)
    starts = [*starts, *(adopt(race, untuned, good) for good in job.solver.known_good)]

    def finish(leaders: Sequence[Candidate], validation: Pool) -> Candidate:
        best = race.share(0.5).run(leaders, _FINALISTS)[:_FINALISTS]
        return baselines.champion(race.share(0.5), list(map(_as_challenger, best)), validation)

    return _operator_space(job, bases, race.unique(starts)), finish


def _as_challenger(candidate: Candidate) -> Candidate:
    name = f"{candidate.operator.name}, tuned by Optuna"
    return Candidate(replace(candidate.operator, name=name, tier=None), candidate.values)


def _outer_plan(
    job: Job, timetable: Timetable, baselines: Baselines, given: Candidate | None
) -> tuple[SearchSpace, Finish]:
    trainer = Trainer(timetable, baselines)
    return OuterSpace(trainer, outer_settings(job), job.settings), trainer.finish


def _search(designer: Designer, search: OptunaSearch, progress: Progress) -> dict[str, Any]:
    progress.stage("Running trials", designer.length.steps)
    pruned, is_over = 0, False
    while not is_over:
        trial, best = search.step(), search.best_trial
        pruned += trial.state == TrialState.PRUNED
        is_over = designer.record(trial, search.leaders[0], trial.number + 1)
        progress.reach(trial.number + 1, f"best {best.user_attrs['mean']:.6g}, {pruned} pruned")
    figures = {"trials": trial.number + 1, "pruned": pruned, "best_quality": best.value}
    return figures | {"best_trial": best.number, "best_parameters": best.params}
