"""Linear GP's variation of programs: insert, delete, change and two-point crossover."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from numpy.random import Generator

from metaopt.machine.program import REGISTERS, Line, Program, inserted, without
from metaopt.machine.table import INSTRUCTIONS, LITERALS, WRITES, Definition, Operand, Trait
from metaopt.parameters import rounded

Item = TypeVar("Item")
_COUNTS = (1, 2, 2, 3, 4, 6, 8, 16)
_CELL_CHANCE = 0.02


def one_of(rng: Generator, items: Sequence[Item]) -> Item:
    return items[int(rng.integers(len(items)))]


@dataclass(frozen=True)
class Alphabet:
    definitions: tuple[Definition, ...]
    features: tuple[str, ...] = ()
    # If set, every operand is a whole number up to this size, of either sign, as in the paper.
    literal_range: int = 0
    cells: bool = True  # whether addresses may be negative

    @cached_property
    def readings(self) -> tuple[Definition, ...]:
        """The instructions that give a weighted number, which can be added to a score."""
        return tuple(each for each in self.definitions if Operand.WEIGHT in each.operands)

    def operand(self, rng: Generator, kind: Operand, registers: Sequence[int] = ()) -> Any:
        """A random operand. An address that is read is most often one of `registers`."""
        if self.literal_range:
            return int(rng.integers(-self.literal_range, self.literal_range + 1))
        match kind:
            case Operand.FEATURE:
                return one_of(rng, self.features)
            case Operand.SPAN:
                return int(rng.integers(1, 7))
            case Operand.COUNT:
                return one_of(rng, _COUNTS)
            case Operand.PERCENT:
                return float(rng.integers(1, 100))
            case Operand.REAL | Operand.WEIGHT:
                return rounded(one_of(rng, (-1, 1)) * 10 ** rng.uniform(-1.5, 1.3))
        if self.cells and rng.random() < _CELL_CHANCE:
            return -int(rng.integers(1, REGISTERS + 1))
        if registers and rng.random() < (0.5 if kind is Operand.OUT else 0.85):
            return one_of(rng, registers)
        return int(rng.integers(REGISTERS))

    def line(self, rng: Generator, before: Program = (), kind: Definition | None = None) -> Line:
        """A random line to follow `before`, whose results it is likely to use."""
        kind = kind or one_of(rng, self.definitions)
        positions, numbers = _written(before, picks=True), _written(before, picks=False)
        operands = []
        for operand in kind.operands:
            picked = operand is Operand.OUT and Trait.PICKS in kind.traits
            wanted = positions if picked or operand is Operand.POSITION else numbers
            operands.append(self.operand(rng, operand, wanted))
        return Line(kind, tuple(operands))


def _written(lines: Program, *, picks: bool) -> list[int]:
    chosen = [line for line in lines if line.has(Trait.PICKS) == picks]
    return [address for line in chosen for address in line.of_kind(WRITES) if address >= 0][-3:]


def _with_line(program: Program, at: int, line: Line) -> Program:
    return (*program[:at], line, *program[at + 1 :])


def _insert(rng: Generator, alphabet: Alphabet, program: Program) -> Program:
    at = int(rng.integers(len(program) + 1))
    return inserted(program, at, (alphabet.line(rng, program[:at]),))


def _delete(rng: Generator, alphabet: Alphabet, program: Program) -> Program:
    at = int(rng.integers(len(program)))
    covered = (program[at].span or 0) if rng.random() < 0.5 else 0
    return without(program, range(at, at + 1 + covered))


def replace_line(rng: Generator, alphabet: Alphabet, program: Program) -> Program:
    at = int(rng.integers(len(program)))
    return _with_line(program, at, alphabet.line(rng, program[:at]))


def _change_instruction(rng: Generator, alphabet: Alphabet, program: Program) -> Program:
    """Swap an instruction for one of its sort, keeping the operands that still fit."""
    at = int(rng.integers(len(program)))
    old = program[at]

    def sort_of(definition: Definition) -> tuple[object, ...]:
        roles = definition.traits & (Trait.PICKS | Trait.MOVES | Trait.SKIPS | Trait.LOOPS)
        return roles, Operand.WEIGHT in definition.operands, Operand.OUT in definition.operands

    alike = [each for each in alphabet.definitions if sort_of(each) == sort_of(old.definition)]
    new = alphabet.line(rng, program[:at], one_of(rng, alike or alphabet.definitions))
    for index, kind in enumerate(new.definition.operands):
        if kind not in (Operand.FEATURE, Operand.REAL) and (kept := old.of_kind([kind])):
            new = new.with_operand(
                index, kept[new.definition.operands[:index].count(kind) % len(kept)]
            )
    return _with_line(program, at, new)


def _slots(program: Program, literal: bool) -> list[tuple[int, int, Operand]]:
    return [
        (at, index, kind)
        for at, line in enumerate(program)
        for index, kind in enumerate(line.definition.operands)
        if (kind in LITERALS) == literal
    ]


def _change_operand(rng: Generator, alphabet: Alphabet, program: Program) -> Program:
    if not (slots := _slots(program, literal=False)):
        return program
    at, index, kind = one_of(rng, slots)
    value = alphabet.operand(rng, kind)
    if kind is Operand.SPAN:
        value = abs(program[at].operands[index] + one_of(rng, (-2, -1, 1, 2)))
    return _with_line(program, at, program[at].with_operand(index, value))


def nudge_number(rng: Generator, alphabet: Alphabet, program: Program) -> Program:
    """Scale one literal. The program's compiled code stays the same."""
    if not (slots := _slots(program, literal=True)):
        return program
    at, index, kind = one_of(rng, slots)
    old = program[at].operands[index]
    value = (old or 0.1) * 2 ** rng.normal(0, one_of(rng, (0.3, 1)))
    if kind is Operand.COUNT or alphabet.literal_range:
        value = round(value) if round(value) != old else old + one_of(rng, (-1, 1))
        value = max(min(value, 1 << 20), -(1 << 20))
    else:
        value = rounded(-value if kind is not Operand.PERCENT and rng.random() < 0.1 else value)
    return _with_line(program, at, program[at].with_operand(index, value))


def _sample_a_set(rng: Generator, alphabet: Alphabet, program: Program) -> Program:
    """Where a loop goes through a whole set, draw a few of its members."""
    picks = {
        each.name.replace("Pick", "Each"): each
        for each in alphabet.definitions
        if each.name.startswith("Pick")
    }
    loops = [at for at, line in enumerate(program) if line.definition.name in picks]
    if not loops:
        return _change_instruction(rng, alphabet, program)
    line = program[at := one_of(rng, loops)]
    head = Line(INSTRUCTIONS["Rpt"], (int(2 ** rng.uniform(2, 6)), line.span))
    pick = Line(picks[line.definition.name], line.operands[:1])
    return inserted(_with_line(program, at, head), at + 1, (pick,))


def _change_pick(rng: Generator, alphabet: Alphabet, program: Program) -> Program:
    """Pick a position in another way, or take the best of several picks by some reading."""
    places = [at for at, line in enumerate(program) if line.has(Trait.PICKS)]
    local = [each for each in alphabet.readings if Operand.POSITION in each.operands]
    if not places or not local:
        return _change_instruction(rng, alphabet, program)
    pick = program[at := one_of(rng, places)]
    if rng.random() < 0.5 or INSTRUCTIONS["Winner"] not in alphabet.definitions:
        kind = one_of(rng, [each for each in alphabet.definitions if Trait.PICKS in each.traits])
        new = alphabet.line(rng, program[:at], kind).with_operand(0, pick.operands[0])
        return _with_line(program, at, new)
    position, spare = pick.operands[0], _spare_register(rng, program)
    reading = alphabet.line(rng, (), one_of(rng, local)).with_operand(0, spare)
    head = Line(INSTRUCTIONS["Rpt"], (one_of(rng, _COUNTS[2:]), 3))
    loop = (
        head,
        pick,
        reading.with_operand(1, position),
        Line(INSTRUCTIONS["Offer"], (position, spare)),
    )
    return inserted(_with_line(program, at, Line(INSTRUCTIONS["Winner"], (position,))), at, loop)


def _spare_register(rng: Generator, program: Program) -> int:
    written = {address for line in program for address in line.of_kind(WRITES)}
    return one_of(rng, sorted(set(range(REGISTERS)) - written) or range(REGISTERS))


def _wrap(rng: Generator, alphabet: Alphabet, program: Program) -> Program:
    """Put a stretch under a new skip or loop."""
    start, end = _stretch(rng, program)
    heads = [each for each in alphabet.definitions if Operand.SPAN in each.operands]
    head = alphabet.line(rng, program[:start], one_of(rng, heads)).with_operand(-1, end - start)
    lines: Program = (head,)
    if Operand.IN in head.definition.operands and alphabet.readings:
        spare = _spare_register(rng, program)
        reading = alphabet.line(rng, program[:start], one_of(rng, alphabet.readings))
        lines = (reading.with_operand(0, spare), head.with_operand(0, spare))
    return inserted(program, start, lines)


def _stretch(rng: Generator, program: Program) -> tuple[int, int]:
    """Two cut points, most often between whole moves, where a cut does the least harm."""
    cuts: Sequence[int] = range(len(program) + 1)
    if rng.random() < 0.75:
        after_moves = {at + 1 for at, line in enumerate(program) if line.has(Trait.MOVES)}
        cuts = sorted({0, len(program)} | after_moves)
    start, end = sorted(rng.choice(cuts, 2, replace=len(cuts) < 2).tolist())
    return start, end


def crossover(rng: Generator, program: Program, donor: Program) -> Program:
    """Replace a stretch, which may be empty, by a stretch of the donor."""
    (start, end), (first, last) = _stretch(rng, program), _stretch(rng, donor)
    piece = without(donor, {*range(first), *range(last, len(donor))})
    if rng.random() < 0.5:
        start = end = one_of(rng, (start, end))
    return inserted(without(program, range(start, end)), start, piece)


_EDITS = [_insert, replace_line, _change_operand, _wrap]
_EDITS += [_sample_a_set, _change_instruction, *2 * [_delete, _change_pick]]


def mutate(rng: Generator, alphabet: Alphabet, program: Program) -> Program:
    return (one_of(rng, _EDITS) if program else _insert)(rng, alphabet, program)
