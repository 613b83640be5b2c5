"""What the verbs share: from a user's options to a class, a solver and a budget."""

import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median_low
from typing import Any, TypedDict

from metaopt import catalogue
from metaopt.core.family import Family, all_families
from metaopt.errors import InputError, locating, mention, unknown
from metaopt.experiments.evaluation import Candidate, Evaluator, workers_for
from metaopt.experiments.race import Race
from metaopt.files import line_of_key, read_text
from metaopt.machine.program import features_of
from metaopt.operator_file import Operator, load_operator
from metaopt.parameters import Parameter, Space, Values, belonging, checked, seconds_in
from metaopt.problems.classes import BUDGET, SOLVER, Paths, ProblemClass, load_class
from metaopt.problems.splits import Pool, Split, split_for_training, stream
from metaopt.problems.user_class import stand_in
from metaopt.solvers.interface import NOT_PARAMETERS, Budget, Solver, solver_class
from metaopt.tuning.tuner import bound_candidate

_OPTIONS = (
    BUDGET,
    Parameter("cost", "work", choices=catalogue.COSTS),
    SOLVER,
    Parameter("preset", "published", choices=("published",)),
    Parameter("seed", 0, limits=(0, 2**53)),
    Parameter("jobs", 1, limits=(1, 4096)),
)
_RUN_TIME = Parameter("run time", 1.0, limits=(1e-6, 1e5))
_GENERATED_TESTS, _PLENTY_OF_RUNS = 100, 100_000
# Where the calls of the objective are limited:
_FEWEST_TESTS = 10
_RUNS_FOR_A_TEST = 25  # there is one test instance for so many runs of the whole command
_PLANNED_SHARE = 0.9  # of the calls; the rest is a margin
USUAL_ALLOWANCE = 160.0  # two to three minutes on two cores


class Options(TypedDict, total=False):
    """The keywords that every verb with a class takes. None means the default."""

    problem: str | None
    test: Paths | None
    optima: Paths | None
    target: str | None
    solver: str | None
    budget: int | None
    run_time: float | str | None  # in place of a budget: seconds, or text such as "20ms"
    cost: str | None
    preset: str | None
    settings: Values | None  # as `--set` gives them
    seed: int | None
    jobs: int | None
    scheduler: str | None  # the address of a Dask scheduler, whose workers then make the runs
    progress: bool


@dataclass(frozen=True)
class Job:
    problems: ProblemClass
    solver: Solver
    evaluator: Evaluator
    budget: Budget
    settings: Values  # all that the user set, checked
    pinned: Values  # the solver's parameters among them, with the preset's
    seed: int
    is_budget_given: bool  # by the user, in an option or a class file
    most_calls: float = math.inf  # of the objective, in the whole command

    def candidate(self, operator: Operator) -> Candidate:
        return bound_candidate(self.solver, operator, {**self.settings, **self.pinned})

    @property
    def allowance(self) -> float:
        """The nominal CPU time of a whole command."""
        return USUAL_ALLOWANCE * float(self.settings.get("effort", 1))

    @property
    def generated_tests(self) -> int:
        is_plenty = self.race(Pool()).affordable >= _PLENTY_OF_RUNS
        return min(_GENERATED_TESTS if is_plenty else _GENERATED_TESTS * 3 // 10, self._most_tests)

    @property
    def _most_tests(self) -> int:
        runs = min(self.most_calls / self.race(Pool()).run_calls, 1e12)
        return max(int(runs / _RUNS_FOR_A_TEST), _FEWEST_TESTS)

    def split(self) -> Split:
        split = split_for_training(self.problems, self.seed, self.generated_tests)
        return split._replace(test=split.test[: self._most_tests])

    def race(self, pool: Pool) -> Race:
        rng = stream(self.seed, "search")
        given = self.evaluator, pool, self.budget, self.pinned, rng, self.seed, self.allowance
        return Race(*given, call_price=self.allowance / (_PLANNED_SHARE * self.most_calls))


def home_family(operator: Operator) -> Family | None:
    """The family that the operator names, or else one that it runs on. None for a user's own."""
    families = all_families()
    for name in operator.problems or (catalogue.USUAL_FAMILIES[operator.solver], *families):
        with suppress(InputError, KeyError):
            if operator.solver in families[name].solvers and families[name].generate:
                solver_class(operator.solver, families[name])(families[name], size=0).check(
                    operator
                )
                return families[name]
    return None


def stand_in_for(operator: Operator, size: int) -> Family:
    """A made-up family, of the first kind that has all the operator's instructions."""
    groups = {line.definition.group for line in operator.program}
    kinds = catalogue.USER_KINDS.items()
    fitting = [name for name, kind in kinds if groups <= {*catalogue.kind_named(kind).groups}]
    return stand_in([*fitting, *catalogue.USER_KINDS][0], features_of(operator.program), size)


def prepare(
    given: Any,
    options: Options,
    operator: Operator | None = None,
    extra: Space = (),
    *,
    solving: bool = False,
) -> Job:
    """`extra` holds the verb's own parameters. A trained operator brings its budget and cost.

    When `solving` without an operator, the solver's default one is meant.
    """
    for key in options.keys() - Options.__annotations__.keys():
        raise TypeError(unknown("keyword", key, Options.__annotations__))
    chosen = belonging(_OPTIONS, {key: one for key, one in options.items() if one is not None})
    settings = options.get("settings") or {}
    name = chosen.get("solver") or (operator.solver if operator else None)
    paths, target = (options.get("test"), options.get("optima")), options.get("target")
    problems = load_class(
        given, options.get("problem"), *paths, target, name, settings, solving=solving
    )
    problems = problems.with_options(settings)
    solver = _solver(problems, name, "preset" in chosen)
    operator = operator or (load_operator(solver.default_operator) if solving else None)
    constants = operator.constants if operator else ()
    space = problems.option_space + problems.read_settings + extra + constants + solver.parameters
    asked = checked(space, settings)
    solver.check_values(asked)
    settings = solver.completed(asked, operator)
    pinned = belonging(
        solver.parameters, {**(solver.preset if solver.published else {}), **settings}
    )
    # Unless solving, what is not set may be tuned.
    fixed = bound_candidate(solver, operator, pinned).values if solving and operator else {}
    mention_idle(space, asked, {**settings, **pinned, **fixed})
    if operator and operator.name != solver.default_operator:
        _mention_foreign(operator, problems.family)
    if "jobs" in chosen and options.get("scheduler"):
        mention("--jobs", "it has no effect, because the scheduler's workers make the runs")
    if (run_time := seconds_in(options.get("run_time"))) is not None:
        if "budget" in chosen:
            raise InputError("--run-time sets the budget, so give one or the other")
        cost = _budget(problems, solver, chosen, operator, solving).cost
        chosen["budget"] = solver.budget_for(_RUN_TIME.check(run_time), cost)
    budget = _budget(problems, solver, chosen, operator, solving)
    evaluator = Evaluator(solver, workers_for(chosen.get("jobs"), options.get("scheduler")))
    is_given = "budget" in chosen or bool(_demanded_budget(problems, solver))
    return Job(
        problems, solver, evaluator, budget, settings, pinned, chosen.get("seed", 0), is_given
    )


def _mention_foreign(operator: Operator, family: Family) -> None:
    if operator.problems and not {family.name, family.known_as} & {*operator.problems}:
        cause = f"made for {', '.join(operator.problems)} problems, but these are {family.name}"
        mention(operator.name, f"{cause}, so it may do badly")


def mention_idle(space: Space, asked: Values, fixed: Values) -> None:
    for parameter in (each for each in space if each.name in asked):
        for name, allowed in parameter.when.items():
            if name in fixed and fixed[name] not in allowed:
                mention(parameter.name, f"it has no effect where {name} is {fixed[name]}")
                break


def _solver(problems: ProblemClass, name: str | None, published: bool) -> Solver:
    family = problems.family
    name = name or problems.solver or family.solvers[0]
    if name not in family.solvers:
        fitting = " or ".join(family.solvers)
        raise InputError(f"{family.name} problems need the {fitting} solver, not {name}")
    examples, own = problems.examples(), problems.settings.get(name, {})
    size, length = (
        median_low(one.size for one in examples),
        fmean(one.run_length for one in examples),
    )
    solver = solver_class(name, family)(
        family, size, published, class_settings=own, run_length=length
    )
    for key, value in own.items():
        if problems.path and (key == BUDGET.name or key not in NOT_PARAMETERS):
            _check_class_setting(solver, problems.path, key, value)
    return solver


def _check_class_setting(solver: Solver, path: Path, key: str, value: Any) -> None:
    with locating(path, lambda: line_of_key(read_text(path), key)):
        checked((*solver.declared, BUDGET), {key: value})


def _demanded_budget(problems: ProblemClass, solver: Solver) -> int | None:
    """The budget in a user's class file is a demand; one in the catalogue is only a default."""
    stated = solver.class_settings.get("budget") or problems.budget
    return stated if stated and problems.path not in catalogue.class_files().values() else None


def _budget(
    problems: ProblemClass, solver: Solver, chosen: Values, operator: Operator | None, solving: bool
) -> Budget:
    family = problems.family
    # Tasks have no size to scale by, so an operator's budget serves only the use it was made for.
    is_foreign = operator and family.budget and family.name not in operator.problems
    if solver.published or is_foreign or (solving and family.brief_budget):
        operator = None
    usual = solver.usual_cost if solving or "budget" in chosen else solver.judged_cost
    cost = chosen.get("cost") or (operator and operator.cost) or usual
    if amount := chosen.get("budget") or (solver.published and solver.preset.get("budget")):
        return Budget(amount, cost)
    stated = solver.class_settings.get("budget") or problems.budget
    if operator and operator.budget_per_bit and not _demanded_budget(problems, solver):
        return Budget(operator.budget_per_bit, cost, per_bit=True)
    if amount := stated or (not solving and family.brief_budget) or family.budget:
        return Budget(BUDGET.check(amount), cost)
    return solver.usual_budget(cost)
