"""What an instruction declares about itself."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, Flag, auto
from importlib import import_module
from typing import Any, TypeVar

from metaopt.core import prices
from metaopt.native.blocks import Block

Function = TypeVar("Function", bound=Callable[..., Any])


FRAME_WORDS = 16


class Frame(Block):
    """What lasts for one call of the operator, and starts at 0. It lives in the CPU's registers.

    A kind's subclass may add numbers, up to FRAME_WORDS in all.
    """

    random: int
    offered: int  # the position of the best offer plus 1, or 0
    offered_score: float
    offered_tried_at: int
    raffled: float  # the sum of the weights so far
    partner: int  # in the move that PickPair chose, plus 1


class Operand(Enum):
    """The letters stand for the kinds in an instruction's declaration."""

    OUT = "o"  # an address that is written
    IN = "i"  # an address that is read
    POSITION = "p"  # an address that is read and holds a position
    UPDATE = "u"  # an address that is read and written
    REAL = "r"
    WEIGHT = "w"  # a real that multiplies the result; it is 1 if left out
    PERCENT = "%"
    COUNT = "c"
    SPAN = "k"  # a number of lines
    FEATURE = "f"


READS = (Operand.IN, Operand.POSITION, Operand.UPDATE)
WRITES = (Operand.OUT, Operand.UPDATE)
ADDRESSES = (Operand.OUT, *READS)
LITERALS = (Operand.REAL, Operand.WEIGHT, Operand.PERCENT, Operand.COUNT)


class Trait(Flag):
    PLAIN = 0
    PUBLISHED = auto()  # one of Woodward and Swan's twelve
    SKIPS = auto()  # skips its span when its function gives more than 0
    LOOPS = auto()  # repeats its span as often as its function says
    STOPS = auto()
    MOVES = auto()  # changes the child
    REMEMBERS = auto()  # changes something that outlasts the call
    SEES_MOVES = auto()  # depends on the moves made so far
    SCORES = auto()  # reads the objective
    DRAWS = auto()  # gives a random number
    PICKS = auto()  # gives a position
    EXPERT = auto()  # is a family's hand-designed heuristic

    # For instructions that work on the child as the moves so far have left it
    PICKS_IN_CHILD = PICKS | SEES_MOVES
    SCORES_CHILD = SCORES | SEES_MOVES
    EDITS_CHILD = MOVES | SEES_MOVES


@dataclass(frozen=True, eq=False)
class Definition:
    """An instruction. Its function takes the operands that are read and gives the one written."""

    name: str
    operands: tuple[Operand, ...]
    traits: Trait
    group: str  # a kind or a solver names the groups that it can run
    needs: str | None  # the kernel that the problem's family must have
    upkeep: frozenset[str]  # what a run must keep up to date for it
    uses: frozenset[str]  # hidden state of the call that it reads
    sets: frozenset[str]  # and that it writes
    read_by: str | None  # the instruction that reads what this one remembers
    function: Callable[..., float]
    guard: Callable[..., float] | None  # a loop ends when this gives 0
    each: Callable[..., float] | None  # what a loop writes before the pass of that number

    @property
    def steps(self) -> int:
        return prices.INSTRUCTIONS.get(self.name, 1)

    @property
    def functions(self) -> list[Callable[..., float]]:
        """Its own function, and those of its loop if it has any."""
        return [one for one in (self.function, self.guard, self.each) if one]

    @property
    def summary(self) -> str:
        return " ".join((inspect.getdoc(self.function) or "").split())

    def __reduce__(self) -> tuple[Any, ...]:
        return _defined_in, (self.function.__module__, self.name)


INSTRUCTIONS: dict[str, Definition] = {}  # see `catalogue.load_instructions`


def _defined_in(module: str, name: str) -> Definition:
    import_module(module)
    return INSTRUCTIONS[name]


@dataclass(frozen=True)
class Group:
    """A decorator that enters a function in the table. The function is the instruction's one
    meaning: it is compiled for runs, and its source goes into exports."""

    name: str

    def __call__(
        self,
        name: str,
        operands: str,
        traits: Trait = Trait.PLAIN,
        *,
        needs: str | None = None,
        upkeep: str = "",
        uses: str = "",
        sets: str = "",
        read_by: str | None = None,
        guard: Callable[..., float] | None = None,
        each: Callable[..., float] | None = None,
    ) -> Callable[[Function], Function]:
        def register(function: Function) -> Function:
            if name in INSTRUCTIONS and INSTRUCTIONS[name].group != self.name:
                raise ValueError(f"there is already an instruction {name}")
            kinds = tuple(map(Operand, operands))
            kept, used, changed = (frozenset(one.split()) for one in (upkeep, uses, sets))
            state = kept, used, changed, read_by
            INSTRUCTIONS[name] = Definition(
                name, kinds, traits, self.name, needs, *state, function, guard, each
            )
            return function

        return register


on_anything = Group("common")  # in any Context
on_positions = Group("positions")
on_flips = Group("flips")  # where a move is a position
on_runs = Group("runs")  # in a Search
on_pairs = Group("pairs")  # where a position has a place or a value
