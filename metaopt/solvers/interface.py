"""What the outer loop and validation know of a solver."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from metaopt import catalogue
from metaopt.core.clock import Watcher
from metaopt.core.family import Family, Instance
from metaopt.errors import InputError, located, unknown
from metaopt.machine.program import Line, Program, uses_cells
from metaopt.machine.table import INSTRUCTIONS, Definition, Operand, Trait
from metaopt.machine.variation import Alphabet
from metaopt.native.blocks import Float64s
from metaopt.operator_file import Operator, catalogue_operators
from metaopt.parameters import Space, Values, checked, rounded
from metaopt.problems import tally
from metaopt.problems.noise import NOISY_SAMPLES
from metaopt.problems.own_problems import PROBES
from metaopt.problems.splits import Pool, Trial

NOT_PARAMETERS = ("operator", "budget", "published")  # among a class's settings for a solver
_MANY = 10**6
_PROFILED = 4  # instances


@dataclass(frozen=True)
class Budget:
    amount: float
    cost: str
    per_bit: bool = False  # each instance gets `amount` times its size
    work_cap: float = math.inf  # under `evaluations`, a run also ends at this many times the work
    seconds: float | None = field(default=None, repr=False)  # of CPU time, at which it also ends

    def for_size(self, size: int) -> int:
        return max(round(self.amount * size if self.per_bit else self.amount), 1)

    def times(self, factor: float) -> "Budget":
        return replace(
            self, amount=self.amount * factor, seconds=self.seconds and self.seconds * factor
        )


OUTCOME = np.dtype(
    [
        ("value", "f8"),  # the best found, in the problem's units; a bound if none was feasible
        ("quality", "f8"),  # the same, maximised and comparable between instances
        ("evaluations", "f8"),  # every score computed, those read inside children included
        ("found", "f8"),  # the share of the budget that was spent when the best was found
        ("steps", "f8"),  # the work done
        ("calls", "f8"),  # of a user's objective; one run of a task holds those of all
        ("seconds", "f8"),
        ("feature_seconds", "f8"),  # that the features which it reads took, once for the instance
        ("feasible", "?"),
        ("solved", "?"),  # it ended there, because nothing can be better
    ]
)
Outcomes = NDArray[np.void]


@dataclass
class Run:
    """One run's result. `best` and `solution` are None if it found nothing feasible."""

    instance: str
    best: float | None
    solution: str | None
    evaluations: int
    solved: bool
    found_at: int  # evaluations made when the best was found
    seconds: float = field(default=0.0, kw_only=True, compare=False)  # of CPU time
    seconds_to_best: float = field(default=0.0, kw_only=True, compare=False)
    operator: str = field(default="", kw_only=True)  # the name that `solve` knows it by
    # On request, the evaluations and value of each new best.
    improvements: Sequence[tuple[int, float]] = field(default=(), init=False, repr=False)

    def to_json(self) -> dict[str, Any]:
        return vars(self)

    @property
    def rank(self) -> tuple[float | None, int]:
        """Lowest for the run on a task to keep. Test cases have no say in it."""
        return self.best, len(self.solution or "")


@dataclass
class ProgramRun(Run):
    """A run on a task. `best` is the total training error, and `solution` the program's text."""

    size: int  # points of a Push program; literals or actions of a MOSES program
    training_accuracy: float  # the share of cases that are right
    test_accuracy: float | None
    # On a TruthTable with one output, the program's answer on each test row.
    answers: Any = field(default=None, repr=False, compare=False)

    @property
    def remarks(self) -> list[str]:
        """Lines to print, if it is the best run."""
        line = f"The best program has size {self.size} and is right on "
        line += f"{self.training_accuracy:.2%} of the training cases"
        if self.test_accuracy is not None:
            line += f" and {self.test_accuracy:.2%} of the test cases"
        return [f"{line}."]

    def to_json(self) -> dict[str, Any]:
        """Without the fields that the repr leaves out too."""
        return {each.name: getattr(self, each.name) for each in fields(self) if each.repr}


def censored_outcomes(spent: Float64s, errors: Float64s, limit: int) -> Outcomes:
    """For runs that end at a solution. An unsolved run counts as its whole budget, not as missing.

    `spent` and `limit` are in the budget's units, and `errors` is the share of cases left wrong,
    which orders the unsolved runs. The caller adds evaluations, steps and seconds.
    """
    outcomes = np.zeros(len(spent), OUTCOME)
    outcomes["value"] = np.where(errors > 0, limit, np.minimum(spent, limit))
    outcomes["found"] = outcomes["value"] / limit
    outcomes["quality"] = -outcomes["found"] - errors
    outcomes["feasible"], outcomes["solved"] = True, errors == 0
    return outcomes


class Profile(ABC):
    """What an operator does to a parent. It is a dataclass, whose fields `explain` reports."""

    @abstractmethod
    def sections(self, class_name: str) -> list[Any]:
        """Each is a text, or a table's header and rows."""


@dataclass(frozen=True)
class Edits(Profile):
    mean_flips: float | None  # the parts that a child changes
    children: dict[str, float]  # means, by name

    def sections(self, class_name: str) -> list[Any]:
        rows = [(name, f"{mean:.3g}") for name, mean in self.children.items()]
        return [([f"for a child ({class_name})", "mean"], rows)]


@dataclass(frozen=True)
class Solver(ABC):
    """A solver set up for one class of problems."""

    family: Family
    size: int  # of a typical instance
    published: bool = False  # the source's own settings
    traced: bool = False  # runs report their improvements
    class_settings: Values = field(default_factory=dict)  # see ProblemClass.settings
    run_length: float = 1.0  # the mean of its instances' run lengths
    thorough: bool = False  # there are runs enough to repay compiling the fastest code
    searching: bool = False  # times do not count, so compile the fastest code only where it pays
    watcher: Watcher | None = None  # of long runs, which must then be made in this process

    name: ClassVar[str]
    # Settings for tuning to start from, besides the defaults.
    known_good: ClassVar[Sequence[Values]] = ()

    # Parameters

    @property
    @abstractmethod
    def declared(self) -> Space:
        """The parameters with the solver's own defaults."""

    @cached_property
    def parameters(self) -> Space:
        """The parameters with the class's defaults."""
        given = {
            name: value for name, value in self.class_settings.items() if name not in NOT_PARAMETERS
        }
        own = checked(self.declared, given)
        return tuple(
            replace(each, default=own.get(each.name, each.default)) for each in self.declared
        )

    @property
    def tolerated(self) -> Space:
        """Parameters that mean nothing for this class, but are no mistake in an operator."""
        return ()

    @property
    def preset(self) -> Values:
        """The source's settings. The keys `operator` and `budget` are not parameters."""
        return dict(self.class_settings.get("published", {}))

    @property
    def outer_preset(self) -> Values:
        """The outer loop's settings under `--preset published`."""
        return {}

    @property
    @abstractmethod
    def usual_operator(self) -> str: ...

    @property
    def default_operator(self) -> str:
        chosen = {**self.class_settings, **(self.preset if self.published else {})}
        return str(chosen.get("operator", self.usual_operator))

    def completed(self, settings: Values, operator: Operator | None) -> Values:
        """The user's settings, with any that they imply."""
        return settings

    def searched(self, *, capped: bool) -> Space:
        """The parameters and choices to try, given whether runs have a cap on their work."""
        return self.parameters

    def check_values(self, values: Values) -> None:
        """Raise InputError if these parameters, which may be only some, cannot work here."""
        return

    # Budgets

    @property
    def usual_cost(self) -> str:
        return "evaluations"

    @property
    def judged_cost(self) -> str:
        """The usual cost where operators are compared, and no budget is given."""
        return self.usual_cost

    def usual_budget(self, cost: str) -> Budget:
        return Budget(self.family.budget_per_bit, cost, per_bit=True)

    @property
    def is_censored(self) -> bool:
        """Whether a run is scored by what it spends on finding a solution."""
        return not self.family.kind

    def measure(self, budget: Budget) -> str:
        """What a run's value is called."""
        return f"{budget.cost} to a solution"

    @abstractmethod
    def nominal_seconds(self, budget: Budget) -> float:
        """A whole run's CPU time at fixed rates. It is never measured, so that a seed repeats."""

    @property
    def extra_calls(self) -> int:
        """The calls of a noisy objective that score a run's best afresh."""
        return NOISY_SAMPLES * self.family.is_noisy

    def most_calls(self, budget: Budget, trials: Sequence[Trial]) -> int:
        """A bound on the objective's calls, with those that probe a changed instance again."""
        spare = self.extra_calls + 2 * PROBES * self.family.is_called
        return sum(budget.for_size(each.instance.size) + spare for each in trials)

    def budget_for(self, seconds: float, cost: str) -> int:
        """The budget of a run that takes so much nominal time, to three digits."""
        amount = seconds * _MANY / self.nominal_seconds(Budget(_MANY, cost))
        return max(round(rounded(amount)), 1)

    @property
    def least_budget(self) -> float:
        """Below this, a shortened run says too little about a long one."""
        return math.inf

    @property
    def in_process(self) -> bool:
        """Whether runs release the interpreter lock, so that threads can share them."""
        return self.family.compiled

    # Operators

    @property
    @abstractmethod
    def subject(self) -> str:
        """What its operators vary."""

    @property
    @abstractmethod
    def groups(self) -> tuple[str, ...]:
        """The groups of instructions that it can run."""

    @property
    def has_cells(self) -> bool:
        return False

    @property
    def features(self) -> tuple[str, ...]:
        return self.family.features

    def supports(self, definition: Definition) -> bool:
        has_features = bool(self.features) or Operand.FEATURE not in definition.operands
        has_kernel = definition.needs in (None, *self.family.kernels)
        return definition.group in self.groups and has_features and has_kernel

    def alphabet(self, *, expert: bool) -> Alphabet:
        """What evolved programs may be made of."""
        catalogue.load_instructions()
        usable = [
            each
            for each in INSTRUCTIONS.values()
            if self.supports(each) and (expert or Trait.EXPERT not in each.traits)
        ]
        # So that a seed's programs do not depend on the order of imports.
        usable.sort(key=lambda each: (self.groups.index(each.group), each.function.__module__))
        return Alphabet(tuple(usable), self.features, cells=self.has_cells)

    def panel(self) -> list[Operator]:
        """The hand-designed operators to beat."""
        family = self.family.known_as
        return [
            each
            for each in catalogue_operators()
            if each.solver == self.name
            and (each.tier == "general" or (each.tier == "expert" and family in each.problems))
            and self.can_run(each)
        ]

    def can_run(self, operator: Operator) -> bool:
        return not any(map(self._fault, operator.program))

    def sketches(self, *, expert: bool) -> list[Operator]:
        """Simple programs to screen for the first population."""
        return []

    def check(self, operator: Operator) -> None:
        """Raise InputError if the operator cannot run on this class."""
        for line in operator.program:
            if cause := self._fault(line):
                raise located(operator.source, line.number, cause)

    def _fault(self, line: Line) -> str | None:
        name = line.definition.name
        if line.definition.group not in self.groups:
            return f"{name} does not work on {self.subject}, which the {self.name} solver varies"
        if not self.supports(line.definition):
            return f"{name} does not work on {self.family.name} problems"
        if not self.has_cells and uses_cells((line,)):
            return f"negative addresses are cells, and {self.subject} have none"
        for feature in line.of_kind([Operand.FEATURE]):
            if feature not in self.features:
                return unknown(f"{self.family.name} feature", feature, self.features)
        return None

    # Runs

    @abstractmethod
    def score(
        self, program: Program, values: Values, trials: Sequence[Trial], budget: Budget, seed: int
    ) -> Outcomes: ...

    def counted_score(
        self, program: Program, values: Values, trials: Sequence[Trial], budget: Budget, seed: int
    ) -> Outcomes:
        """`score`, with the calls of a user's objective, which a worker may have made.

        The cost of a task with longer runs is scaled down, so that each task counts the same.
        """
        outcomes = np.empty(len(trials), OUTCOME)
        lengths = np.array([trial.instance.run_length for trial in trials])
        with tally.counting() as count:
            for length in set(lengths.tolist()):
                alike = np.flatnonzero(lengths == length).tolist()
                longer = budget.times(length) if length > 1 else budget
                part = self.score(program, values, [trials[at] for at in alike], longer, seed)
                part["value"] /= length
                outcomes[alike] = part
        outcomes["calls"][:1] = count.calls
        return outcomes

    @abstractmethod
    def solve(
        self, program: Program, values: Values, trials: Sequence[Trial], budget: Budget, seed: int
    ) -> list[Run]: ...

    def describe_children(
        self, program: Program, values: Values, trials: Sequence[Trial], budget: Budget, seed: int
    ) -> dict[str, float]:
        """Means over the operator's children, by name. The first counts changes."""
        return {}

    def profile(
        self, program: Program, values: Values, pool: Pool, budget: Budget, seed: int
    ) -> Profile:
        means = self.describe_children(program, values, pool.take(_PROFILED), budget, seed)
        return Edits(next(iter(means.values()), None), means)

    def export(self, program: Program, parameters: Values) -> str:
        """The operator as a standalone Python module."""
        raise InputError(f"operators for {self.subject} cannot be exported")

    def greedy_value(self, instance: Instance) -> float | None:
        """What a greedy construction reaches, where the family has one."""
        return None

    def save(self, run: Run, instance: Instance, values: Values, path: Path) -> None:
        """Write the run's solution as a file for `run`."""
        raise InputError(f"solutions of {self.family.name} problems cannot be saved as programs")


def solver_class(name: str, family: Family) -> type[Solver]:
    own = family.kind.solver_class(name) if family.kind else None
    return own or catalogue.solver_named(name)
