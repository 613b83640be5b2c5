"""Programs: sequences of lines, and edits that keep their blocks intact."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from metaopt.machine.instructions.control import do_nothing
from metaopt.machine.table import (
    ADDRESSES,
    INSTRUCTIONS,
    LITERALS,
    Definition,
    Operand,
    Trait,
)

REGISTERS = 5
MAX_LINES = 256
PASSES_PER_CELL = 8


@dataclass(frozen=True, slots=True)
class Line:
    """An operand is a number, a feature's name, or the name of a constant that stands for one."""

    definition: Definition
    operands: tuple[Any, ...] = ()
    number: int = field(default=0, compare=False)  # in the listing that it was read from

    def has(self, traits: Trait) -> bool:
        return bool(self.definition.traits.value & traits.value)

    def typed(self) -> "zip[tuple[Operand, Any]]":
        return zip(self.definition.operands, self.operands, strict=True)

    def of_kind(self, kinds: Collection[Operand]) -> list[Any]:
        return [operand for kind, operand in self.typed() if kind in kinds]

    @property
    def span(self) -> int | None:
        """How many of the following lines it skips or repeats, if it does either."""
        return abs(self.operands[-1]) if self.definition.operands[-1:] == _SPAN else None

    def with_operand(self, index: int, value: Any) -> "Line":
        operands = list(self.operands)
        operands[index] = value
        return Line(self.definition, tuple(operands), self.number)


_SPAN = (Operand.SPAN,)
Program = tuple[Line, ...]
NOP = Line(next(each for each in INSTRUCTIONS.values() if each.function is do_nothing))


def register_of(address: int) -> int:
    """A negative address is the cell that this register points to."""
    return abs(address) % REGISTERS


def has_trait(program: Program, traits: Trait) -> bool:
    return any(line.has(traits) for line in program)


def uses_cells(program: Program) -> bool:
    return any(address < 0 for line in program for address in line.of_kind(ADDRESSES))


def upkeep_of(program: Program) -> frozenset[str]:
    return frozenset(name for line in program for name in line.definition.upkeep)


def features_of(program: Program) -> list[str]:
    return sorted({name for line in program for name in line.of_kind([Operand.FEATURE])})


def shape_of(program: Program) -> tuple[object, ...]:
    """Equal for programs that differ only in numbers other than 0, 1 and -1."""
    return tuple(
        (line.definition, operand if kind not in LITERALS or operand in (-1, 0, 1) else None)
        for line in program
        for kind, operand in ((None, None), *line.typed())
    )


def bind(program: Program, constants: Mapping[str, Any]) -> Program:
    """Replace named constants by their values."""

    def bound(line: Line) -> Line:
        operands = tuple(
            constants[operand] if kind in LITERALS and isinstance(operand, str) else operand
            for kind, operand in line.typed()
        )
        return replace(line, operands=operands)

    return tuple(bound(line) if str in map(type, line.operands) else line for line in program)


def with_operands(program: Program, changes: Mapping[tuple[int, int], Any]) -> Program:
    """Each change is keyed by a line's place and an operand's."""
    lines = list(program)
    for (at, index), value in changes.items():
        lines[at] = lines[at].with_operand(index, value)
    return tuple(lines)


def without(program: Program, dropped: Collection[int]) -> Program:
    """Delete lines, and shorten the spans that covered them."""
    kept = []
    for index, line in enumerate(program):
        if index not in dropped:
            if line.span is not None:
                covered = range(index + 1, min(index + 1 + line.span, len(program)))
                line = line.with_operand(-1, sum(other not in dropped for other in covered))
            kept.append(line)
    return tuple(kept)


def inserted(program: Program, at: int, lines: Program) -> Program:
    """Insert lines before line `at`, and lengthen the spans that cover it."""
    before = tuple(
        line.with_operand(-1, line.span + len(lines))
        if line.span is not None and at <= index + line.span
        else line
        for index, line in enumerate(program[:at])
    )
    return before + lines + program[at:]
