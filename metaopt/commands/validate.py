"""`validate`: test an operator against baselines on instances that it has not seen."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

from metaopt.commands.job import Job, Options, prepare
from metaopt.commands.recording import (
    Recorded,
    command_line,
    for_folder,
    operator_digest,
    recording,
    write_findings,
)
from metaopt.files import GivenPath
from metaopt.operator_file import Operator, load_operator
from metaopt.problems.splits import split_for_validation
from metaopt.reporting.progress import Progress
from metaopt.training.phases import Phase, Timetable
from metaopt.training.settings import EFFORT
from metaopt.tuning.panel import Panel, tune_panel
from metaopt.validation.held_out import HeldOutTest
from metaopt.validation.results import Validation

GivenOperator = GivenPath | Operator


def validate(
    operator: GivenOperator,
    problem_class: Any,
    *,
    against: GivenOperator | Sequence[GivenOperator] = (),
    out: GivenPath | None = None,
    **options: Unpack[Options],
) -> Validation:
    """Compare the operator with the tuned hand-designed panel, or with `against`.

    Rivals in `against` run as they are. The exception is a hand-designed operator from the
    catalogue that faces a trained one: it is tuned first, as the trained one was.

    `out` is a folder for a report. The result then has `folder`, `report` and `command` too.
    """
    subject = replace(load_operator(operator), tier=None)
    job = for_folder(prepare(problem_class, options, subject, (EFFORT,)), out, options)
    candidate = job.candidate(subject)
    rivals = _rivals(job, subject, against)
    tunable = [rival for rival in rivals if rival.tier]
    fixed = [job.candidate(rival) for rival in rivals if not rival.tier]
    seen = subject.trained_on.union(*(rival.trained_on for rival in rivals))
    tuning = bool(tunable)
    pool, test = split_for_validation(
        job.problems, job.seed, job.generated_tests, seen, tuning=tuning
    )
    offered = job.problems.test or job.problems.instances
    left_out = sum(instance.is_among(seen) for instance in offered)
    progress = Progress(options.get("progress", False))

    timetable, job.evaluator.watcher = Timetable(job.race(pool), None), progress.count_runs

    def prove() -> HeldOutTest:
        race, panel = timetable.race_for(Phase.BASELINES), Panel([], [])
        if tuning:
            progress.stage("Tuning baselines")
            with job.evaluator.searching():
                panel = tune_panel(race, tunable).retuned(race.share(0.2), [candidate.values])
        progress.stage("Testing on unseen instances")
        baselines = fixed + (panel.everyone if against else panel.finalists)
        race = timetable.race_for(Phase.VERDICT)
        return HeldOutTest(race, test, candidate, baselines, panel.everyone)

    if not out:
        with progress:
            return prove().conclude(left_out)
    named = rivals if against else []
    more = ["--against", ",".join(rival.name for rival in named)] if named else []
    command = command_line(["validate", subject.name], problem_class, options, job, more)
    operators = {each.name: operator_digest(each) for each in (subject, *named)}
    asked = {"verb": "validate", "operators": operators}
    with recording(out, job, asked, {"command": command}) as folder, progress:
        if folder.result is not None:
            return folder.stored(lambda found: Recorded.from_json(found | {"folder": folder.path}))
        held_out = prove()
        found = held_out.conclude(left_out)
        result = Recorded(**vars(found), folder=folder.path, command=command)
        progress.stage("Writing the report")
        write_findings(folder, job, timetable.race_for(Phase.REPORT), held_out, result)
        folder.finish(result.to_json())
    return result


def _rivals(
    job: Job, subject: Operator, against: GivenOperator | Sequence[GivenOperator]
) -> list[Operator]:
    """Those with a tier are to be tuned."""
    if not against:
        return job.solver.panel()
    if isinstance(against, str) and not os.path.exists(against):  # noqa: PTH110
        against = [name.strip() for name in against.split(",") if name.strip()] or [against]
    given = [against] if isinstance(against, str | os.PathLike | Operator) else against
    rivals = [load_operator(each) for each in given]
    for rival in rivals:
        job.solver.check(rival)
    return rivals if subject.command else [replace(rival, tier=None) for rival in rivals]
