"""A piece of work for one worker, and what a set of workers does with it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple, Protocol

from metaopt.machine.program import Program
from metaopt.parameters import Values
from metaopt.problems.splits import Trial
from metaopt.solvers.interface import Budget, Solver

Method = Literal["counted_score", "solve"]


class Task(NamedTuple):
    """The arguments of a solver's `score` and `solve`."""

    program: Program
    values: Values
    trials: Sequence[Trial]
    budget: Budget
    seed: int


class Workers(Protocol):
    @property
    def count(self) -> int: ...

    def map(self, solver: Solver, method: Method, tasks: Iterable[Task]) -> Iterator[Any]:
        """The tasks' results, in order. Tasks that are not in a list are drawn as needed."""


def program_text(program: Program) -> str:
    """Exact, and the same in every process."""
    return repr([(line.definition.name, *line.operands) for line in program])
