"""`explain`: what an operator does."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Unpack

from metaopt import catalogue
from metaopt.commands.job import Options, home_family, prepare, stand_in_for
from metaopt.errors import InputError
from metaopt.explaining.ablation import Ablation, ablate
from metaopt.explaining.pseudocode import pseudocode
from metaopt.files import GivenPath
from metaopt.machine.listing import format_listing
from metaopt.operator_file import Operator, load_operator
from metaopt.parameters import Parameter
from metaopt.problems.classes import ProblemClass, family_named
from metaopt.problems.splits import Pool, generated
from metaopt.reporting.progress import Progress
from metaopt.solvers.interface import Profile
from metaopt.training.settings import EFFORT

_BITS = Parameter("bits", 64, limits=(2, 100_000))


@dataclass(frozen=True)
class Explanation:
    listing: str  # simplified
    pseudocode: str
    definitions: dict[str, str]  # of the calls in it
    parameters: dict[str, Any]
    problem_class: str
    ablation: Ablation | None  # None without a class to run on
    profile: Profile  # its fields can be read from the explanation itself

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("profile"), name)

    def to_json(self) -> dict[str, Any]:
        fields = asdict(self)
        return {**fields.pop("profile"), **fields}


def explain(
    operator: GivenPath | Operator,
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
        if not family and chosen.solver != "ga":
            family = home_family(chosen := replace(chosen, problems=()))
        is_stand_in, family = family is None, family or stand_in_for(chosen, size)
        is_listed = not family.kind and family.name in catalogue.class_files()
        problems = f"catalogue:{family.name}" if is_listed else ProblemClass(family.name, family)
        chosen = replace(chosen, problems=()) if is_stand_in else chosen
    if bits is not None and not is_stand_in and chosen.solver == "ga":
        options["settings"] = {"size": size, **(options.get("settings") or {})}
    job = prepare(problems, options, chosen, (EFFORT,))
    candidate, problems = job.candidate(chosen), job.problems
    if bits is not None and not problems.family.kind:
        raise InputError("--bits is for operators of the ga solver")
    supply = None if problems.instances else generated(problems, job.seed, "explain")
    race, ablation = job.race(Pool(problems.instances, supply)), None
    with Progress(options.get("progress", False)) as progress:
        progress.stage("Sampling children")
        profile = job.solver.profile(
            candidate.program, candidate.values, race.pool, race.budget, race.seed
        )
        if not is_stand_in:
            progress.stage("Running without each part")
            ablation = ablate(race, candidate)
    written = pseudocode(candidate.program)
    return Explanation(
        profile=profile,
        listing=format_listing(candidate.program),
        pseudocode=written.text,
        definitions=written.definitions,
        parameters=candidate.settings(race.space),
        problem_class=problems.name,
        ablation=ablation,
    )
