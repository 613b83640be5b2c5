"""What an instruction declares about itself."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, Flag, auto
from typing import Any, TypeVar

from metaopt.native.blocks import Block

Function = TypeVar("Function", bound=Callable[..., Any])


class Frame(Block):
    """What lasts for one call of the operator. It lives in the CPU's registers."""

    random: int
    offered: int  # the position of the best offer plus 1, or 0
    offered_score: float
    touched: int  # how many cells were written


class Operand(Enum):
    """The letters stand for the kinds in an instruction's declaration."""

    OUT = "o"  # an address that is written
    IN = "i"  # an address that is read
    POSITION = "p"  # an address that is read and holds a position
    UPDATE = "u"  # an address that is read and written
    REAL = "r"
    WEIGHT = "w"  # a real that may be left out, and is then 1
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
    GUARDED = auto()  # a loop that also ends when nothing is violated, or no token is left
    STOPS = auto()
    MOVES = auto()  # changes the child
    REMEMBERS = auto()  # changes something that outlasts the call
    SEES_MOVES = auto()  # depends on the flips made so far
    PARTITION = auto()  # uses the lists of ones and zeros
    ORDERED = auto()  # uses them in the order of a feature
    HISTORY = auto()  # uses the record of earlier children
    SCORES = auto()  # reads the objective
    PICKS = auto()  # gives a position
    EXPERT = auto()  # is a family's hand-designed heuristic


@dataclass(frozen=True, eq=False)
class Definition:
    """An instruction. Its function takes the operands that are read and gives the one written."""

    name: str
    operands: tuple[Operand, ...]
    steps: int  # its price under `--cost work`
    python: str  # its meaning in exported code; a, b, c and d stand for the operands
    traits: Trait
    subjects: frozenset[str]  # what it can vary
    needs: str | None  # the kernel that the problem's family must have
    uses: frozenset[str]  # hidden state of the call that it reads
    sets: frozenset[str]  # and that it writes
    function: Callable[..., float]

    @property
    def summary(self) -> str:
        return " ".join((inspect.getdoc(self.function) or "").split())

    def __reduce__(self) -> tuple[Callable[[str], "Definition"], tuple[str]]:
        return definition_of, (self.name,)


INSTRUCTIONS: dict[str, Definition] = {}


def definition_of(name: str) -> Definition:
    return INSTRUCTIONS[name]


@dataclass(frozen=True)
class _Registrar:
    """A decorator that enters a function in the table."""

    subjects: frozenset[str]

    def __call__(
        self,
        name: str,
        operands: str,
        python: str,
        traits: Trait = Trait.PLAIN,
        *,
        steps: int = 1,
        needs: str | None = None,
        uses: str = "",
        sets: str = "",
    ) -> Callable[[Function], Function]:
        def register(function: Function) -> Function:
            kinds = tuple(map(Operand, operands))
            used, changed = frozenset(uses.split()), frozenset(sets.split())
            INSTRUCTIONS[name] = Definition(
                name, kinds, steps, python, traits, self.subjects, needs, used, changed, function
            )
            return function

        return register


on_anything = _Registrar(frozenset({"bits", "knobs", "tokens"}))
on_positions = _Registrar(frozenset({"bits", "knobs"}))
on_bits = _Registrar(frozenset({"bits"}))
on_knobs = _Registrar(frozenset({"knobs"}))
on_tokens = _Registrar(frozenset({"tokens"}))
