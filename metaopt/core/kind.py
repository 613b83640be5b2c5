"""What a kind of solution provides, so that the GA and everything above it can work on it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from metaopt.core.state import Member, Search
from metaopt.errors import InputError

if TYPE_CHECKING:
    from metaopt.core.family import Family, Instance
    from metaopt.problems.documents import Document
    from metaopt.solvers.interface import Solver

Kernels = Mapping[str, Callable[..., Any]]  # by their fields in the kind's `Search`


class Cells(NamedTuple):
    """What negative addresses mean: functions like instructions, and one that ends the call."""

    read: Callable[..., float]
    write: Callable[..., float]
    collect: Callable[..., float]


class Kind(ABC):
    """`kernels` has these roles. Each takes the kind's `Search` first, and works on its member.

    create(search, start): make and score a first solution, by an index in `starts` or GIVEN.
    apply_moves(search, count): make the member reflect so many logged moves, and set `applied`.
    score(search): put the child's score in `search`. Moves may be left unapplied.
    undo(search): take back the moves that were applied.
    record(search): keep the child as the best solution of `search.run`.

    These are optional:

    begin(search): forget the last run.
    learn(search, accepted, recorded): note what became of the child.
    cross(search, mate, crossover): log moves towards a mate, by an index in `crossovers`.
    is_twin(search, other) -> whether another member is the same solution.
    violation(search, problem, member) -> the child's, where its total hides it. It is a family's.
    bulk(search, member) -> its size, for selection that favours small solutions.

    A kernel adds the work that it does beyond a few operations to `search.steps`.
    """

    name: ClassVar[str]
    groups: ClassVar[tuple[str, ...]]  # of the instructions that operators may use
    kernels: ClassVar[Kernels]
    usual_operator: ClassVar[str]  # a catalogue name or a path
    starts: ClassVar[tuple[str, ...]] = ("random",)
    crossovers: ClassVar[tuple[str, ...]] = ()
    cells: ClassVar[Cells | None] = None
    # Family kernels that the kind's own call. Others are linked if an instruction needs them.
    family_roles: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def new_search(
        self, problem: Any, upkeep: frozenset[str], runs: int, given: Sequence[Any], **fields: Any
    ) -> Search:
        """A block with room for the best solutions of `runs`, and with any `given` starts."""

    @abstractmethod
    def new_member(self, family: "Family", problem: Any, upkeep: frozenset[str]) -> Member:
        """A member whose arrays are all 0."""

    @abstractmethod
    def solutions(self, search: Any) -> list[str]:
        """The best solution of each run, as text."""

    @abstractmethod
    def parse(self, solution: str) -> Any:
        """Turn one of `solutions` into a start that `new_search` can be given."""

    def read_solution(self, document: "Document", instance: "Instance") -> str:
        """What `solve --save` wrote, as one of `solutions`."""
        raise InputError(f"solutions that are {self.name} cannot be read from files")

    def solver_class(self, name: str) -> "type[Solver] | None":
        """The kind's own form of a solver, if it has one."""
        return None

    # For users' own problems; see metaopt.problems.user_class.

    move_numbers: ClassVar[int] = 2  # that describe a move to a `delta`

    called: Any = None
    """A module like each kind's `black_box`. It has the kernels that call a user's functions, and
    `new_problem(own, values, **fields)`, `new_member`, `random_solutions`, and the `FAVOURITE`
    operator where there is a `delta`."""

    def new_family(self, name: str, kernels: Any, **fields: Any) -> "Family":
        raise NotImplementedError

    def objective_family(
        self, name: str, has_neighbours: bool = False, has_constraints: bool = False, **fields: Any
    ) -> "Family":
        """A family for a user's objective. Unless `black_box`, it scores moves by their `delta`."""
        called = self.called
        kernels = called.KERNELS | (called.NEIGHBOUR_KERNELS if has_neighbours else {})
        kernels |= {"violation": called.violation} if has_constraints else {}
        if not fields.get("black_box", True):
            fields["favourites"] = lambda instance, work: (self.called.FAVOURITE,)
        return self.new_family(
            name, kernels, new_member=called.new_member, is_called=True, **fields
        )

    def random_move(self, rng: Any, solution: Any, values: int) -> tuple[Any, Any, Any] | None:
        """A random move's numbers, the child, and the numbers that undo it; None if no move."""
        raise NotImplementedError


class ShippedKind(Kind):
    """A kind of this package, which only names the modules that do the work."""

    # A module with `new_search` and `member_room(size, upkeep, features)`. Exports carry both.
    room: Any
    # Its solvers' classes, as "module:class". They import the kind, so they are loaded on use.
    solvers: ClassVar[Mapping[str, str]]

    def new_search(
        self, problem: Any, upkeep: frozenset[str], runs: int, given: Sequence[Any], **fields: Any
    ) -> Any:
        return self.room.new_search(problem, upkeep, runs, given, **fields)

    def new_member(self, family: "Family", problem: Any, upkeep: frozenset[str]) -> Any:
        assert family.new_member
        fields = self.room.member_room(problem.size, upkeep, len(family.features))
        return family.new_member(problem, upkeep, **fields)

    def solver_class(self, name: str) -> Any:
        return resolve_name(self.solvers[name]) if name in self.solvers else None


class NumberedKind(ShippedKind):
    """Its solutions are rows of numbers in the search's `best`. They are written from 1."""

    def spell(self, numbers: Any) -> str:
        return " ".join(map(str, (numbers + 1).tolist()))

    def solutions(self, search: Any) -> list[str]:
        return list(map(self.spell, search.best.reshape(-1, search.size)))

    def parse(self, solution: str) -> Any:
        return np.array(solution.split(), np.int32) - 1
