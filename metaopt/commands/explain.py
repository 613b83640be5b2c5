"""`explain`: what an operator does."""

import os
from dataclasses import asdict, dataclass
from typing import Any, Unpack

from metaopt.commands.job import Options, home_family, prepare
from metaopt.errors import InputError
from metaopt.explaining.ablation import Ablation, ablate
from metaopt.explaining.flips import FlipProfile, profile_flips
from metaopt.exporting.translation import translate
from metaopt.machine.listing import format_listing
from metaopt.machine.program import features_of
from metaopt.operator_file import Operator, load_operator
from metaopt.parameters import Parameter
from metaopt.problems.classes import ProblemClass, family_named
from metaopt.problems.splits import Pool, generated
from metaopt.problems.user_class import stand_in
from metaopt.reporting.progress import Progress
from metaopt.solvers.ga.solver import GeneticAlgorithm
from metaopt.training.settings import EFFORT

_BITS = Parameter("bits", 64, limits=(2, 100_000))


@dataclass(frozen=True)
class Explanation(FlipProfile):
    listing: str  # simplified
    pseudocode: str
    parameters: dict[str, Any]
    problem_class: str
    ablation: Ablation | None  # None without a class to run on

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def explain(
    operator: str | os.PathLike[str] | Operator,
    problem_class: Any = None,
    *,
    bits: int | None = None,
    **options: Unpack[Options],
) -> Explanation:
    """Measure an operator on a class; by default, on the generator of its own family."""
    chosen, problems, is_stand_in = load_operator(operator), problem_class, False
    size = _BITS.check(_BITS.default if bits is None else bits)
    if problem_class is None:
        name = options.get("problem")
        family = family_named(name) if name else home_family(chosen)
        is_stand_in, family = family is None, family or stand_in(features_of(chosen.program), size)
        problems = ProblemClass(family.name, family)
    if bits is not None and not is_stand_in:
        options["settings"] = {"size": size, **(options.get("settings") or {})}
    job = prepare(problems, options, chosen, (EFFORT,))
    candidate, problems = job.candidate(chosen), job.problems
    assert isinstance(job.solver, GeneticAlgorithm)
    if job.solver.size > _BITS.limits[1]:
        raise InputError(f"explain takes instances of at most {_BITS.limits[1]:,} bits")
    supply = None if problems.instances else generated(problems, job.seed, "explain")
    arena, ablation = job.arena(Pool(problems.instances, supply)), None
    with Progress(options.get("progress", False)) as progress:
        progress.stage("Sampling children")
        flips = profile_flips(job.solver, candidate, arena.pool, job.seed)
        if not is_stand_in:
            progress.stage("Running without each part")
            ablation = ablate(arena, candidate)
    return Explanation(
        **vars(flips),
        listing=format_listing(candidate.program),
        pseudocode="\n".join(translate(candidate.program)),
        parameters=candidate.settings(arena.space),
        problem_class=problems.name,
        ablation=ablation,
    )
