"""Programs as text, one instruction a line."""

import math
import re
from collections.abc import Collection, Mapping
from typing import Any

from metaopt import catalogue
from metaopt.errors import InputError, located, locating, unknown
from metaopt.machine.flow import unfold
from metaopt.machine.program import MAX_LINES, Line, Program
from metaopt.machine.table import INSTRUCTIONS, LITERALS, Definition, Operand

_REALS = (Operand.REAL, Operand.WEIGHT, Operand.PERCENT)
_LARGEST_WHOLE = 2**31 - 1


def parse_listing(
    text: str, source: object = "listing", constants: Collection[str] = ()
) -> Program:
    """Read a listing. A name in `constants` may stand for a number."""
    catalogue.load_instructions()
    known, lines = {name.lower(): each for name, each in INSTRUCTIONS.items()}, list[Line]()
    for number, row in enumerate(text.split("\n"), 1):
        code = row.partition("#")[0].replace("\u2212", "-")
        words = re.sub(r"-\s+(?=\d)", "-", code).replace(",", " ").replace(";", " ").split()
        if len(words) > 1 and re.fullmatch(r"\d+[.:)]?", words[0]):
            del words[0]
        if not words:
            continue
        if len(lines) == MAX_LINES:
            raise located(source, number, f"a program has at most {MAX_LINES} instructions")
        with locating(source, number):
            lines.append(_parse_line(known, words, number, constants))
    if not lines:
        raise located(source, 1, "the listing has no instruction")
    with locating(source, lines[0].number):
        unfold(tuple(lines))
    return tuple(lines)


def _parse_line(
    known: Mapping[str, Definition], words: list[str], number: int, constants: Collection[str]
) -> Line:
    name, *given = words
    if name.lower() not in known:
        raise InputError(unknown("instruction", name, INSTRUCTIONS))
    definition = known[name.lower()]
    kinds = definition.operands
    if kinds[len(given) :] == (Operand.WEIGHT,):
        given.append("1")
    if len(given) < len(kinds):
        raise InputError(f"{definition.name} takes {len(kinds)} operands, not {len(given)}")
    for surplus in given[len(kinds) :]:
        _parse_operand(Operand.REAL, surplus, constants)
    operands = (_parse_operand(*pair, constants) for pair in zip(kinds, given, strict=False))
    return Line(definition, tuple(operands), number)


def _parse_operand(kind: Operand, word: str, constants: Collection[str]) -> Any:
    if kind is Operand.FEATURE:
        if not word.isidentifier():
            raise InputError(f"{word[:40]!r} is not the name of a feature")
        return word.lower()
    if kind in LITERALS and word.lower() in constants:
        return word.lower()
    try:
        value = float(word)
    except ValueError:
        raise InputError(f"operand {word[:40]!r} is not a number") from None
    if not math.isfinite(value):
        raise InputError(f"operand {word[:40]!r} is not a finite number")
    if kind in _REALS:
        return value
    if not value.is_integer() or abs(value) > _LARGEST_WHOLE:
        raise InputError(f"operand {word[:40]!r} must be a whole number below 2^31 in size")
    return int(value)


def format_operand(operand: Any) -> str:
    return str(operand).removesuffix(".0") if isinstance(operand, float) else str(operand)


def format_line(line: Line) -> str:
    return " ".join([line.definition.name, *map(format_operand, line.operands)])


def format_listing(program: Program) -> str:
    """The listing, with each line indented under the skips and loops that cover it."""
    rows, ends = [], list[int]()
    for index, line in enumerate(program):
        ends = [end for end in ends if end > index]
        rows.append("  " * len(ends) + format_line(line) + "\n")
        if line.span:
            ends.append(index + 1 + line.span)
    return "".join(rows) or "Nop\n"
