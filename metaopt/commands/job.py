"""What the verbs share: from a user's options to a class, a solver and a budget."""

from contextlib import suppress
from dataclasses import dataclass
from statistics import median_low
from typing import Any, TypedDict

from metaopt.errors import InputError, located, unknown
from metaopt.evaluation import Candidate, Evaluator
from metaopt.files import line_of_key
from metaopt.operator_file import Operator
from metaopt.parameters import Parameter, Space, Values, belonging, checked, defaults
from metaopt.problems.classes import BUDGET, Paths, ProblemClass, load_class
from metaopt.problems.family import Family, all_families
from metaopt.problems.splits import Pool, stream
from metaopt.solvers.ga import settings as ga_settings
from metaopt.solvers.ga.solver import GeneticAlgorithm
from metaopt.solvers.interface import COSTS, Budget
from metaopt.tuning.arena import Arena

_OPTIONS = (
    BUDGET,
    Parameter("cost", "work", choices=COSTS),
    Parameter("solver", "ga", choices=("ga",)),
    Parameter("preset", "published", choices=("published",)),
    Parameter("seed", 0, limits=(0, 2**53)),
    Parameter("jobs", 1, limits=(1, 4096)),
)
# A race's first stage spends about this much work on each candidate.
_STAGE_WORK = 100_000
_MOST_RUNS = 16
_WORK_PER_EVALUATION = 2  # roughly, for a compiled objective
_CHEAP_BITS = 250  # beyond this, copying and crossing strings outweigh that
_WORK_PER_PYTHON_CALL = 300
_BITS_PER_WORK = 8  # of a compiled objective that reads them all
_USUAL_POPULATION = 50
_GENERATED_TESTS = 100


class Options(TypedDict, total=False):
    """The keywords that every verb with a class takes. None means the default."""

    problem: str | None
    test: Paths | None
    optima: Paths | None
    solver: str | None
    budget: int | None
    cost: str | None
    preset: str | None
    settings: Values | None  # as `--set` gives them
    seed: int | None
    jobs: int | None
    progress: bool


@dataclass(frozen=True)
class Job:
    problems: ProblemClass
    solver: GeneticAlgorithm
    evaluator: Evaluator
    budget: Budget
    settings: Values  # all that the user set, checked
    pinned: Values  # the solver's parameters among them, with the preset's
    seed: int

    def candidate(self, operator: Operator) -> Candidate:
        return bound_candidate(self.solver, operator, {**self.settings, **self.pinned})

    @property
    def effort(self) -> float:
        """From the budget, not from measured time, so that a seed repeats."""
        work: float = self.budget.for_size(self.solver.size)
        if not self.problems.family.compiled:
            work *= _WORK_PER_PYTHON_CALL
        elif self.problems.family.black_box:
            work *= 1 + self.solver.size / _BITS_PER_WORK
        elif self.budget.cost != "work":
            work *= _WORK_PER_EVALUATION * max(self.solver.size / _CHEAP_BITS, 1)
        return float(min(_STAGE_WORK / work, _MOST_RUNS) * self.settings.get("effort", 1))

    @property
    def generated_tests(self) -> int:
        return _GENERATED_TESTS if self.effort >= 1 else _GENERATED_TESTS * 3 // 10

    def arena(self, pool: Pool) -> Arena:
        rng = stream(self.seed, "search")
        return Arena(self.evaluator, pool, self.budget, self.pinned, rng, self.seed, self.effort)


def bound_candidate(solver: GeneticAlgorithm, operator: Operator, settings: Values) -> Candidate:
    """The operator with its own parameters, except those that the user set."""
    solver.check(operator)
    own: dict[str, Any] = {}
    for name, value in operator.parameters.items():
        try:
            # A penalty means nothing without constraints, but is no mistake.
            own |= checked((*solver.parameters, ga_settings.PENALTY), {name: value})
        except InputError as error:
            raise located(operator.source, line_of_key(operator.header, name), str(error)) from None
    for name in defaults(operator.constants).keys() & defaults(solver.parameters).keys():
        line = line_of_key(operator.header, name)
        raise located(operator.source, line, f"{name} is a parameter, so not a constant")
    space = solver.parameters + operator.constants
    values = defaults(space) | belonging(space, own | dict(settings))
    solver.check_values(values)
    return Candidate(operator, values)


def home_family(operator: Operator) -> Family | None:
    """The family that the operator names, or else one that it runs on. None for a user's own."""
    families = all_families()
    for name in operator.problems or ("hamming", *families):
        with suppress(InputError, KeyError):
            GeneticAlgorithm(families[name], size=0).check(operator)
            return families[name]
    return None


def prepare(
    given: Any, options: Options, operator: Operator | None = None, extra: Space = ()
) -> Job:
    """`extra` holds the verb's own parameters. A trained operator brings its budget and cost."""
    for name in options.keys() - Options.__annotations__.keys():
        raise TypeError(unknown("keyword", name, Options.__annotations__))
    chosen = belonging(_OPTIONS, {key: one for key, one in options.items() if one is not None})
    settings, published = options.get("settings") or {}, "preset" in chosen
    paths = options.get("test"), options.get("optima")
    problems = load_class(given, options.get("problem"), *paths).with_options(settings)
    size = median_low(instance.size for instance in problems.examples())
    solver = GeneticAlgorithm(problems.family, size, published)
    constants = operator.constants if operator else ()
    settings = checked(problems.option_space + extra + constants + solver.parameters, settings)
    solver.check_values(settings)
    if "selection" in settings and "population" not in settings and not published:
        # One member would leave the scheme nothing to choose from.
        own = operator.parameters.get("population", 1) if operator else 1
        settings |= {"population": _USUAL_POPULATION} if own == 1 else {}
    pinned = belonging(solver.parameters, (ga_settings.PUBLISHED if published else {}) | settings)
    budget = _budget(problems, chosen, operator)
    evaluator = Evaluator(solver, chosen.get("jobs"))
    return Job(problems, solver, evaluator, budget, settings, pinned, chosen.get("seed", 0))


def _budget(problems: ProblemClass, chosen: Values, operator: Operator | None) -> Budget:
    published, family = "preset" in chosen, problems.family
    usual = "evaluations" if published or family.black_box else "work"
    cost = chosen.get("cost") or (not published and operator and operator.cost) or usual
    if "budget" in chosen or published:
        return Budget(chosen.get("budget", ga_settings.PUBLISHED_BUDGET), cost)
    if operator and operator.budget_per_bit:
        return Budget(operator.budget_per_bit, cost, per_bit=True)
    if problems.budget:
        return Budget(problems.budget, cost)
    return Budget(family.budget_per_bit, cost, per_bit=True)
