"""What `train` and `tune` share: how long they search, and the way from a champion to a verdict."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

from optuna.trial import FrozenTrial

from metaopt.commands.job import Job, Options, prepare
from metaopt.commands.planning import check_calls, measure_slowness, planned
from metaopt.commands.recording import Recorded, command_line, for_folder, recording, write_findings
from metaopt.errors import counted
from metaopt.experiments.evaluation import EVOLVED, Candidate
from metaopt.experiments.race import Race
from metaopt.explaining.pseudocode import pseudocode
from metaopt.files import GivenPath
from metaopt.operator_file import LISTING_NAME, Operator, format_fingerprint, format_operator
from metaopt.parameters import Space, Values, belonging, defaults
from metaopt.problems import tally
from metaopt.problems.splits import Pool, Split
from metaopt.reporting.findings import History, Search
from metaopt.reporting.progress import Progress
from metaopt.training import settings as outer
from metaopt.training.folder import LATEST_FILE, Folder
from metaopt.training.phases import Phase, Timetable
from metaopt.training.study import StudyFile
from metaopt.tuning.panel import Panel
from metaopt.validation.curves import history_curve, leads
from metaopt.validation.held_out import HeldOutTest


@dataclass(frozen=True)
class Design(Recorded):
    operator: Path  # the champion's listing
    listing: str
    inner_runs: int
    # The calls of a user's objective, or else the scores that runs computed. Format 1 lacks it.
    evaluations: int | None = field(default=None, kw_only=True)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"operator": str(self.operator)}

    @classmethod
    def stored_in(cls, folder: Folder) -> Self:
        """With the paths that the folder has now."""
        paths = {"folder": folder.path, "operator": folder.path / LISTING_NAME}
        return folder.stored(lambda result: cls.from_json(result | paths))


Result = TypeVar("Result", bound=Design)


class Length(NamedTuple):
    """A search ends with the step that reaches any limit."""

    unit: str  # generation or trial
    steps: int | None
    seconds: float | None
    calls: int | None = None  # of the objective

    @property
    def asked(self) -> dict[str, Any]:
        asked = {f"{self.unit}s": self.steps, "time": self.seconds}
        return asked | ({"max evaluations": self.calls} if self.calls else {})


class Invocation(NamedTuple):
    """How a user called `train` or `tune`."""

    verb: str
    problem_class: Any
    out: GivenPath | None
    length: Length
    options: Options
    more: Sequence[str] = ()  # the verb's own words in the command line

    def job(self, extra: Space, operator: Operator | None = None) -> Job:
        job = prepare(self.problem_class, self.options, operator, extra)
        return for_folder(job, self.out, self.options)

    def command(self, job: Job) -> str:
        return command_line([self.verb], self.problem_class, self.options, job, self.more)

    def in_folder(
        self,
        kind: type[Result],
        job: Job,
        design: Callable[[Job, Folder], Result],
        asked: Values,
        notes: Values,
        *,
        keep_journal: bool = False,
    ) -> Result:
        """The result that the folder holds, or else that of `design` for the job as planned.

        `asked` and `notes` are the verb's own; see `recording`.
        """
        length = self.length
        check_calls(job, length.calls)
        slowness = measure_slowness(job, length.seconds)
        asked, notes = {**asked, **length.asked}, {"command": self.command(job), **notes}
        with recording(self.out, job, asked, notes) as folder:
            if folder.result is not None:
                return kind.stored_in(folder)
            result = design(planned(job, length.seconds, slowness), folder)
            folder.finish(result.to_json(), keep_journal=keep_journal)
        return result


def outer_settings(job: Job) -> dict[str, Any]:
    preset = job.solver.outer_preset if job.solver.published else {}
    return {**defaults(outer.PARAMETERS), **preset, **belonging(outer.PARAMETERS, job.settings)}


class Designer:
    """Keeps the record of one search, step by step, and tests its champion."""

    def __init__(
        self,
        job: Job,
        split: Split,
        folder: Folder,
        study: StudyFile,
        command: str,
        length: Length,
        seen: frozenset[int] = frozenset(),  # by the operator that the search starts from
        left_out: int = 0,  # of the test set, for that reason
    ) -> None:
        self._job, self._split, self._folder, self.study = job, split, folder, study
        self._command, self._seen, self.length, self._steps = command, seen, length, 0
        self._left_out, self._share_left = left_out, 0.0
        self.race, self.validation = job.race(split.training), split.validation
        self.timetable = Timetable(self.race, length.seconds)
        self.bests: list[Candidate] = []  # after each step

    def record(self, trial: FrozenTrial, best: Candidate, steps: int) -> bool:
        """Whether the search is over. `steps` is the count that would repeat it up to here."""
        self._steps, number, length = steps, len(self.bests), self.length
        self.bests.append(best)
        if self.study.lacks(number):
            self._folder.write_text(LATEST_FILE, format_operator(self._stored(best)))
        self.study.record(number, trial)
        if length.steps is not None and steps >= length.steps:
            return True
        # It also ends if another step as long as the last would pass the limit.
        before, self._share_left = self._share_left, self.timetable.left_to_search()
        return self._share_left < max(before - self._share_left, 0)

    def conclude(
        self,
        kind: type[Result],
        champion: Candidate,
        panel: Panel,
        progress: Progress,
        founder: Candidate | None = None,
        challenger: Candidate | None = None,
        **more: Any,
    ) -> Result:
        job, split, operator = self._job, self._split, self._stored(champion)
        self._save(operator)
        progress.stage("Testing on unseen instances")
        race, looks = self.timetable.race_for(Phase.VERDICT), self._folder.looks
        held_out = HeldOutTest(
            race, split.test, champion, panel.finalists, panel.everyone, looks, founder
        )
        found = held_out.conclude(self._left_out)
        sizes = [each.size for each in (*split.training.instances, *split.test)]
        tested = replace(operator, sizes=(min(sizes), max(sizes)), holds_up_to=found.holds_up_to)
        self._folder.write_text(LISTING_NAME, format_operator(tested))
        result = kind(
            **vars(found),
            folder=self._folder.path,
            command=operator.command,
            operator=self._folder.path / LISTING_NAME,
            listing=operator.listing,
            inner_runs=job.evaluator.runs_made,
            **more,
        )
        progress.stage("Writing the report")
        baseline = next(each for each in panel.finalists if each.operator.name == result.baseline)
        race = self.timetable.race_for(Phase.REPORT)
        with job.evaluator.searching():
            points = history_curve(race.share(0.5), split.validation, self.bests, baseline)
            search = self._search(race.share(0.1), champion, challenger)
        is_flat = not any(point.training.mean or point.validation.mean for point in points)
        history = None if is_flat else History(self.length.unit, points)
        findings = write_findings(self._folder, job, race, held_out, result, history, search)
        self.study.note_importances(findings.ablation.importances if findings.ablation else {})
        return replace(result, evaluations=tally.current().calls)

    def _search(self, race: Race, champion: Candidate, challenger: Candidate | None) -> Search:
        steps, runs = counted(self._steps, self.length.unit), self._job.evaluator.runs_made
        if not (challenger and champion.operator.tier and race.has_calls_for(race.affordable + 12)):
            return Search(steps, runs, None, None)
        (lead,) = leads(replace(race, pool=self.validation), [challenger], champion)
        return Search(steps, runs, pseudocode(challenger.program), lead)

    def _stored(self, candidate: Candidate) -> Operator:
        job, name = self._job, candidate.operator.name
        origin = f"{name}, tuned" if candidate.operator.tier else name
        origin = "Trained" if origin == EVOLVED else origin
        return candidate.bound(
            job.solver.parameters,
            description=f"{origin} on {job.problems.name}.",
            problems=(job.problems.family.name,),
            command=f"{self._command} --{self.length.unit}s {self._steps}",
            solver=job.solver.name,
            budget_per_bit=job.budget.for_size(job.solver.size) / job.solver.size,
            cost=job.budget.cost,
            trained_on=self._split.seen() | self._seen,
        )

    def _save(self, operator: Operator) -> None:
        folder, split = self._folder, self._split
        folder.write_text(LISTING_NAME, format_operator(operator))
        (folder.path / LATEST_FILE).unlink(missing_ok=True)
        folder.write_json("parameters.json", {"parameters": dict(operator.parameters)})
        sides = {"training": split.training, "validation": split.validation}
        sides["test"] = Pool(split.test)
        folder.write_json("split.json", {name: _members(pool) for name, pool in sides.items()})


def _members(pool: Pool) -> dict[str, Any]:
    if pool.instances:
        return {each.name: format_fingerprint(each.fingerprint) for each in pool.instances}
    return {"generated": len(pool.drawn)}
