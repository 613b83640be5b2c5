"""`explain`: what an operator does."""

import os
from dataclasses import asdict, dataclass, replace
from typing import Any, Unpack

from metaopt import catalogue
from metaopt.commands.job import Options, home_family, prepare
from metaopt.errors import InputError
from metaopt.evaluation import Candidate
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
from metaopt.solvers.interface import Solver
from metaopt.training.settings import EFFORT
from metaopt.tuning.arena import Arena

_BITS = Parameter("bits", 64, limits=(2, 100_000))
_INSTANCES = 4


@dataclass(frozen=True)
class Explanation:
    listing: str  # simplified
    pseudocode: str
    parameters: dict[str, Any]
    problem_class: str
    ablation: Ablation | None  # None without a class to run on

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class FlipExplanation(Explanation, FlipProfile):
    """Of an operator on bit strings."""


@dataclass(frozen=True)
class EditExplanation(Explanation):
    """Of an operator on Push genomes or MOSES knobs."""

    mean_flips: float | None  # tokens or knobs that a child changes
    children: dict[str, float]  # means, by name


def explain(
    operator: str | os.PathLike[str] | Operator,
    problem_class: Any = None,
    *,
    bits: int | None = None,
    **options: Unpack[Options],
) -> Explanation:
    """Measure an operator on a class; by default, on the generator of its own family."""
    if options.get("test"):
        raise InputError("explain takes no test set; give those instances as the class")
    chosen, problems, is_stand_in = load_operator(operator), problem_class, False
    size = _BITS.check(_BITS.default if bits is None else bits)
    if problem_class is None:
        name = options.get("problem")
        family = family_named(name) if name else home_family(chosen)
        is_stand_in, family = family is None, family or stand_in(features_of(chosen.program), size)
        is_listed = not family.kernels and family.name in catalogue.class_files()
        problems = f"catalogue:{family.name}" if is_listed else ProblemClass(family.name, family)
        chosen = replace(chosen, problems=()) if is_stand_in else chosen
    if bits is not None and not is_stand_in and chosen.solver == GeneticAlgorithm.name:
        options["settings"] = {"size": size, **(options.get("settings") or {})}
    job = prepare(problems, options, chosen, (EFFORT,))
    candidate, problems = job.candidate(chosen), job.problems
    if bits is not None and not problems.family.kernels:
        raise InputError("--bits is for operators on bit strings")
    if job.solver.size > _BITS.limits[1]:
        raise InputError(f"explain takes instances of at most {_BITS.limits[1]:,} bits")
    supply = None if problems.instances else generated(problems, job.seed, "explain")
    arena, ablation = job.arena(Pool(problems.instances, supply)), None
    with Progress(options.get("progress", False)) as progress:
        progress.stage("Sampling children")
        kind, measured = _measure(job.solver, arena, candidate)
        if not is_stand_in:
            progress.stage("Running without each part")
            ablation = ablate(arena, candidate)
    return kind(
        **measured,
        listing=format_listing(candidate.program),
        pseudocode="\n".join(translate(candidate.program)),
        parameters=candidate.settings(arena.space),
        problem_class=problems.name,
        ablation=ablation,
    )


def _measure(
    solver: Solver, arena: Arena, candidate: Candidate
) -> tuple[type[Explanation], dict[str, Any]]:
    if isinstance(solver, GeneticAlgorithm):
        return FlipExplanation, vars(profile_flips(solver, candidate, arena.pool, arena.seed))
    trials = arena.pool.take(_INSTANCES)
    means = solver.describe_children(
        candidate.program, candidate.values, trials, arena.budget, arena.seed
    )
    return EditExplanation, {"mean_flips": next(iter(means.values()), None), "children": means}
