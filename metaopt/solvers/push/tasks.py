"""Tasks whose solutions are Push programs, as plain data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from metaopt.core.family import Instance, task_instance
from metaopt.native.blocks import Int64s
from metaopt.parameters import Parameter
from metaopt.tables.numerals import Notation

_SCALARS = {bool: "boolean", int: "integer", float: "float", str: "string"}
PRINTED = Parameter(
    "printed",
    "maybe",
    "whether the first string output is what a program prints; `maybe` if it prints anything",
    ("maybe", "always", "never"),
)


class Column(NamedTuple):
    name: str  # of its instruction
    type: str  # a Push type


class Source(NamedTuple):
    """A column of a user's file, and how it was written. New files are read in the same way."""

    title: str
    notation: Notation = Notation()
    escapes: bool | None = None  # whether \n is a line end; None if no cell showed


@dataclass(frozen=True, eq=False)
class Cases:
    """A row holds the inputs, then the outputs. The last `held_out` rows are the test cases."""

    inputs: tuple[Column, ...]
    outputs: tuple[Column, ...]
    rows: Sequence[tuple[Any, ...]]
    held_out: int = 0
    # Names of instructions, and of types whose instructions are all wanted. Inferred if empty.
    instructions: tuple[str, ...] = ()
    constants: tuple[tuple[str, tuple[Any, ...]], ...] | None = None  # pools; inferred if None
    penalty: float = 1e13  # the error of a missing output
    registers: bool = False  # instructions write the outputs; otherwise the stacks' tops are read
    printed: str = "never"  # see PRINTED
    preloaded: bool = False  # the inputs also start on their stacks
    squared: bool = False  # programs are ranked by their RMSE
    sources: tuple[Source, ...] = ()  # of the inputs and outputs, if they came from a file
    coding: Any = None  # for regression: how a table's columns became the inputs
    error: Callable[[Any, Any], float] | None = None  # the user's, of an answer and the right one

    @property
    def may_print(self) -> bool:
        return self.printed != "never" and any(each.type == "string" for each in self.outputs)

    @property
    def training(self) -> Sequence[tuple[Any, ...]]:
        return self.rows[: len(self.rows) - self.held_out]

    def instance(self) -> Instance:
        """Its fingerprint depends on the training cases, whatever their order."""
        return task_instance(self, bytearray(repr(sorted(map(repr, self.training))).encode()))


@dataclass(frozen=True, eq=False)
class Algebra:
    """Find a term in x, y and z that gives the targets."""

    table: Int64s  # the product of its row and its column
    arguments: Int64s
    targets: Int64s


@dataclass(frozen=True, eq=False)
class Keypad:
    """Sequences of keys, with the display and the error flag that each should leave."""

    tags: Mapping[str, int]  # by key
    sequences: Sequence[str]
    displays: Sequence[float]
    flags: Sequence[bool] | None  # None if the flag is not scored
    held_out: int = 0


def type_of(value: Any) -> str | None:
    """The Push type of a Python value, if it has one."""
    if not isinstance(value, list | tuple):
        return _SCALARS.get(type(value))
    kinds = {_SCALARS.get(type(each)) for each in value} or {"integer"}
    kinds = {"float"} if kinds == {"integer", "float"} else kinds
    return f"vector_{kinds.pop()}" if len(kinds) == 1 and None not in kinds else None
