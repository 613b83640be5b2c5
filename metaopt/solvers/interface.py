"""What the outer loop and validation know of a solver."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from metaopt.machine.program import Program
from metaopt.machine.variation import Alphabet
from metaopt.operator_file import Operator
from metaopt.parameters import Space, Values
from metaopt.problems.family import Instance
from metaopt.problems.splits import Trial

COSTS = ("work", "evaluations")


@dataclass(frozen=True)
class Budget:
    amount: float
    cost: str
    per_bit: bool = False  # each instance gets `amount` times its size
    work_cap: float = math.inf  # under `evaluations`, a run also ends at this many times the work

    def for_size(self, size: int) -> int:
        return max(round(self.amount * size if self.per_bit else self.amount), 1)

    def times(self, factor: float) -> "Budget":
        return replace(self, amount=self.amount * factor)


OUTCOME = np.dtype(
    [
        ("value", "f8"),  # the best found, in the problem's units; a bound if none was feasible
        ("quality", "f8"),  # the same, maximised and comparable between instances
        ("evaluations", "f8"),  # every score computed, those read inside children included
        ("found", "f8"),  # the share of the budget that was spent when the best was found
        ("steps", "f8"),  # the work done
        ("seconds", "f8"),
        ("feasible", "?"),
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
    # On request, the evaluations and value of each new best.
    improvements: Sequence[tuple[int, float]] = field(default=(), init=False, repr=False)


class Solver(Protocol):
    """A solver set up for one class of problems."""

    @property
    def parameters(self) -> Space: ...

    def searched(self, *, capped: bool) -> Space:
        """The parameters and choices to try, given whether runs have a cap on their work."""

    @property
    def known_good(self) -> Sequence[Values]:
        """Settings for tuning to start from."""

    @property
    def in_process(self) -> bool:
        """Whether runs release the interpreter lock, so that threads can share them."""

    def alphabet(self, *, expert: bool) -> Alphabet:
        """What evolved programs may be made of."""

    def panel(self) -> list[Operator]:
        """The hand-designed operators to beat."""

    def sketches(self, *, expert: bool) -> list[Operator]:
        """Simple programs to screen for the first population."""

    def check(self, operator: Operator) -> None:
        """Raise InputError if the operator cannot run on this class."""

    def score(
        self, program: Program, values: Values, trials: Sequence[Trial], budget: Budget, seed: int
    ) -> Outcomes: ...

    def solve(
        self, program: Program, values: Values, trials: Sequence[Trial], budget: Budget, seed: int
    ) -> list[Run]: ...

    def greedy_value(self, instance: Instance) -> float | None:
        """What a greedy construction reaches, where the family has one."""
