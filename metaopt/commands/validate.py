"""`validate`: test an operator against baselines on instances that it has not seen."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

from metaopt.commands.job import Job, Options, prepare
from metaopt.operator_file import Operator, load_operator
from metaopt.problems.splits import split_for_validation
from metaopt.reporting.progress import Progress
from metaopt.training.settings import EFFORT
from metaopt.tuning.panel import Panel, tune_panel
from metaopt.validation.proof import Proof
from metaopt.validation.results import Validation

GivenOperator = str | os.PathLike[str] | Operator


def validate(
    operator: GivenOperator,
    problem_class: Any,
    *,
    against: GivenOperator | Sequence[GivenOperator] = (),
    **options: Unpack[Options],
) -> Validation:
    """Compare the operator with the tuned hand-designed panel, or with `against`.

    Rivals in `against` run as they are. The exception is a hand-designed operator from the
    catalogue that faces a trained one: it is tuned first, as the trained one was.
    """
    subject = replace(load_operator(operator), tier=None)
    job = prepare(problem_class, options, subject, (EFFORT,))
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
    left_out = sum(instance.fingerprint in seen for instance in offered)
    arena, panel = job.arena(pool), Panel([], [])
    with Progress(options.get("progress", False)) as progress:
        if tuning:
            progress.stage("Tuning baselines")
            panel = tune_panel(arena, tunable).retuned(arena, 2, [candidate.values])
        progress.stage("Testing on unseen instances")
        baselines = fixed + (panel.everyone if against else panel.finalists)
        proof = Proof(arena, test, candidate, baselines, panel.everyone)
        return proof.conclude(job.solver.size, left_out)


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
