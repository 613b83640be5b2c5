"""Numbers as people write them: with either decimal mark, and with thousands set apart."""

import math
import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

# What programs and people put where a number is missing, in lower case.
GAP_WORDS = frozenset({"?", "-", "na", "n/a", "#n/a", "nan", "null", "<na>"})
_SPACERS = "' \u00a0\u202f\u2019"
_MINUS = "\u2212"
_OTHER = {".": ",", ",": "."}
_PATTERNS = {
    mark: re.compile(
        rf"[-+{_MINUS}]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{other}{_SPACERS}]\d{{3}})+)"
        rf"([{mark}]\d*)?((?<![{other}]\d{{3}})[eE][-+{_MINUS}]?\d+)?",
        re.ASCII,
    )
    for mark, other in _OTHER.items()
}
_PLAIN = {
    mark: str.maketrans(mark + _MINUS, ".-", other + _SPACERS) for mark, other in _OTHER.items()
}


class Notation(NamedTuple):
    """The marks that a column's numbers were seen to use."""

    decimal: str = ""
    thousands: str = ""


class Numerals(NamedTuple):
    """The cells of a column that are numbers, each as Python spells it."""

    plain: dict[str, str]
    notation: Notation
    doubtful: list[str]  # such as 1,234 where no other cell shows what the comma means


def spelt_plainly(text: str, decimal: str = ".") -> str | None:
    """None unless the text is a finite number with that decimal mark."""
    if not _PATTERNS[decimal].fullmatch(text):
        return None
    plain = text.translate(_PLAIN[decimal])
    return plain if math.isfinite(float(plain)) else None


def is_numeral(text: str) -> bool:
    return bool(_PATTERNS["."].fullmatch(text) or _PATTERNS[","].fullmatch(text))


def is_gap(text: str, gaps: Collection[str] = GAP_WORDS) -> bool:
    return not text or text.casefold() in gaps


def are_strays(count: int, total: int) -> bool:
    """Whether `count` cells of another type are so few in a column that they are mistakes."""
    return count <= max(total // 10, 1) < total - count


def is_failed_number(text: str) -> bool:
    """What programs write where a number could not be computed."""
    return bool(re.fullmatch(r"#[A-Z/0]+[!?]|[-+]?inf(inity)?|\.", text, re.IGNORECASE))


def is_code(text: str) -> bool:
    """As a number, it would lose its leading zeros."""
    return bool(re.fullmatch(r"0\d+", text))


def same_number(plain: Mapping[str, str]) -> tuple[str, str] | None:
    """Two cells such as 3.1 and 3.10, which may be different names."""
    spelt: dict[float, str] = {}
    for cell, number in plain.items():
        twin = spelt.setdefault(float(number), cell)
        if twin != cell and not float(number).is_integer():
            return twin, cell
    return None


def numerals_with(cells: Collection[str], decimal: str) -> Numerals:
    plain = {cell: found for cell in cells if (found := spelt_plainly(cell, decimal))}
    used = "".join(plain)
    return Numerals(
        plain, Notation(*(mark * (mark in used) for mark in (decimal, _OTHER[decimal]))), []
    )


def numerals(cells: Collection[str]) -> Numerals:
    """With the decimal mark that reads the most cells."""
    point = numerals_with(cells, ".")
    if not any("." in cell or "," in cell for cell in cells):
        return point
    comma = numerals_with(cells, ",")
    best, other = (comma, point) if len(comma.plain) > len(point.plain) else (point, comma)
    shown = {*"".join(best.plain.keys() - other.plain.keys())} & {*_OTHER}
    differing = (cell for cell, one in best.plain.items() if other.plain.get(cell, one) != one)
    return best._replace(doubtful=[cell for cell in differing if shown.isdisjoint(cell)])
