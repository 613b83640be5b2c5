"""The columns of a table of observations: numbers or categories, with gaps."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from metaopt.errors import InputError, mention
from metaopt.native.blocks import Float64s
from metaopt.tables.numerals import (
    GAP_WORDS,
    Notation,
    are_strays,
    is_code,
    is_failed_number,
    is_gap,
    same_number,
)
from metaopt.tables.settings import AUTO, MISSING, TEXT, listed
from metaopt.tables.table import Table

FEW_VALUES = 10
_STRAY_SHARE = 0.2  # a spelling that is rarer among its twins was a slip
_ALLELES = re.compile(r"(([a-z])\W?\2\W?)+")  # as in Aa or AaBb, where case tells them apart


def number_text(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


class Scale(NamedTuple):
    """What a column's numbers stand for, if not for themselves."""

    levels: tuple[str, ...] = ()  # the ranks of these
    is_date: bool = False  # days since 1970

    def spell(self, value: float) -> str:
        if self.is_date:
            return str(np.datetime64(round(value * 86_400), "s")).removesuffix("T00:00:00")
        return self.levels[int(value)] if self.levels else number_text(value)


@dataclass(frozen=True)
class Reading:
    """How a column was read. A saved model keeps it, and reads new rows in the same way."""

    is_numeric: bool = False
    gaps: frozenset[str] = GAP_WORDS  # in lower case; an empty cell is one too
    notation: Notation = Notation()  # noqa: RUF009
    is_exact: bool = False  # spellings that differ at all are different categories
    scale: Scale = Scale()  # noqa: RUF009

    def stored(self) -> dict[str, Any]:
        if self.is_numeric:
            return {"type": "number", "gaps": sorted(self.gaps), **self.notation._asdict()}
        return {"type": "text", "gaps": sorted(self.gaps), "exact": self.is_exact}

    @classmethod
    def from_stored(cls, stored: Any) -> "Reading":
        match stored:
            case {"type": "number", "gaps": [*gaps], "decimal": str(point), "thousands": str(mark)}:
                return cls(True, frozenset(map(str, gaps)), Notation(point, mark))
            case {"type": "text", "gaps": [*gaps], "exact": bool(is_exact)}:
                return cls(False, frozenset(map(str, gaps)), is_exact=is_exact)
        raise InputError("`columns` must say how the target and each condition's column are read")


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    values: NDArray[Any]  # numbers with NaN for a gap, or texts with None
    reading: Reading

    @property
    def is_numeric(self) -> bool:
        return self.reading.is_numeric

    @property
    def numbers(self) -> Float64s:
        return self.values if self.is_numeric else np.full(len(self.values), np.nan)

    @property
    def missing(self) -> NDArray[np.bool_]:
        return np.asarray(np.isnan(self.values) if self.is_numeric else self.values == None)  # noqa: E711

    def rows(self, chosen: Any) -> "Column":
        return replace(self, values=self.values[chosen])


def stray_word(counts: Mapping[str, int], numbers: Collection[str]) -> str | None:
    """The first word in what was meant as a column of numbers. `counts` leaves out the gaps."""
    words = [cell for cell in counts if cell not in numbers]
    strays, total = sum(counts[word] for word in words), sum(counts.values())
    is_numeric = len(numbers) > FEW_VALUES or are_strays(strays, total)
    is_numeric |= bool(numbers) and all(map(is_failed_number, words))
    return words[0] if words and is_numeric else None


def read_column(table: Table, place: int) -> Column:
    """Numbers if all its cells are, and otherwise categories."""
    as_text = listed(TEXT, table.settings)
    if as_text and table.find(whole := table.settings[TEXT.name]) is not None:
        as_text = [whole]  # a name may hold commas
    if place in map(table.place_of, as_text or ()):
        return read_categories(table, place)
    gaps, found = _gaps_among_numbers(table), table.numbers(place)
    counts = Counter(cell for cell in table.column(place) if not is_gap(cell, gaps))
    if word := stray_word(counts, found.plain):
        advice = f"leave a gap empty, or give --set text={table.names[place]!r} for categories"
        raise table.fault(place, word, f"{word[:40]!r} is not a number, but others are; {advice}")
    are_codes = any(map(is_code, counts)) and len(counts) <= max(FEW_VALUES, len(table.rows) / 5)
    if are_codes or not counts or not counts.keys() <= found.plain.keys():
        return read_categories(table, place)
    if as_text is None and len(counts) <= FEW_VALUES and (twins := same_number(found.plain)):
        advice = (
            f"give --set text={table.names[place]!r} for categories, or --set text= for numbers"
        )
        raise table.fault(place, twins[1], f"{twins[0]} and {twins[1]} are one number; {advice}")
    return _numbers(table, place, Reading(True, gaps, found.notation), found.plain)


def read_numbers(table: Table, place: int) -> Column:
    """A column that cannot be categories."""
    gaps, found = _gaps_among_numbers(table), table.numbers(place)
    return _numbers(table, place, Reading(True, gaps, found.notation), found.plain)


def _numbers(table: Table, place: int, reading: Reading, plain: Mapping[str, str]) -> Column:
    cells, values = table.column(place), {}
    for cell in dict.fromkeys(cells):
        if is_gap(cell, reading.gaps):
            values[cell] = np.nan
        elif cell in plain:
            values[cell] = float(plain[cell])
        else:
            raise table.fault(place, cell, f"{cell[:40]!r} is not a number; leave a gap empty")
    return Column(table.names[place], np.array([values[cell] for cell in cells]), reading)


def _listed_gaps(table: Table) -> frozenset[str] | None:
    words = listed(MISSING, table.settings)
    return None if words is None else frozenset(map(str.casefold, words))


def _gaps_among_numbers(table: Table) -> frozenset[str]:
    return GAP_WORDS | (_listed_gaps(table) or frozenset())


def _texts(table: Table, place: int) -> list[str]:
    return [unicodedata.normalize("NFC", cell) for cell in table.column(place)]


def _categories(table: Table, place: int, reading: Reading, respelt: Mapping[str, str]) -> Column:
    if respelt:
        pairs = ", ".join(f"{old!r:.40} as {new!r:.40}" for old, new in [*respelt.items()][:3])
        note = f"read {pairs}{', ...' * (len(respelt) > 3)} in column {table.names[place]!r}"
        mention(table.path, f"{note}; --set spellings=distinct keeps them apart")
    values = [
        None if is_gap(cell, reading.gaps) else respelt.get(cell, cell)
        for cell in _texts(table, place)
    ]
    return Column(table.names[place], np.array(values, object), reading)


def read_categories(table: Table, place: int) -> Column:
    """Each is known as it was written."""
    counts, gaps = Counter(_texts(table, place)), _listed_gaps(table)
    gaps = _gaps_among_words(table, place, counts) if gaps is None else gaps
    twins = defaultdict(list)
    for cell, _ in counts.most_common():
        if not is_gap(cell, gaps):
            twins[_spelling_key(cell)].append(cell)
    groups = [group for group in twins.values() if len(group) > 1]
    is_exact = _are_distinct(table, place, groups, counts)
    respelt = {} if is_exact else {cell: usual for usual, *rest in groups for cell in rest}
    is_exact |= len({*map(_unpadded_key, twins)}) < len(twins)
    return _categories(table, place, Reading(gaps=gaps, is_exact=is_exact), respelt)


def _gaps_among_words(table: Table, place: int, cells: Collection[str]) -> frozenset[str]:
    """A word such as NA is a value if the column writes its gaps otherwise, or has values that
    look like it: NA beside EU, or - beside +. So no two things are ever merged.
    """

    def look(cell: str) -> tuple[int, bool, bool, bool]:
        return len(cell), cell.isalnum(), cell.isupper(), cell.istitle()

    if not (words := [cell for cell in cells if cell.casefold() in GAP_WORDS]):
        return GAP_WORDS
    looks = {look(cell) for cell in cells if cell not in words and len(cell) <= 2}
    are_values = len(words) > 1 or "" in cells or look(words[0]) in looks
    meaning = "as text; --set missing=WORDS names gaps"
    meaning = meaning if are_values else "as a gap; with --set missing= it is text"
    shown = " and ".join(map(repr, words))
    mention(table.path, f"read {shown} in column {table.names[place]!r} {meaning}")
    return GAP_WORDS - {word.casefold() for word in words if are_values}


def _spelling_key(text: str) -> str:
    """Equal for spellings that differ only in case, Unicode form, spaces or a final `.` or `.0`."""
    folded = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return re.sub(r"(?<=.)\.$|(?<=\d)\.0+$", "", folded)


def _unpadded_key(text: str) -> str:
    """Spreadsheets drop a code's leading zeros."""
    return re.sub(r"^0+(?=\d+$)", "", _spelling_key(text))


def _are_distinct(
    table: Table, place: int, groups: Sequence[list[str]], counts: Mapping[str, int]
) -> bool:
    """Whether spellings in a group are different categories. Each group has its commonest first."""
    if (choice := table.settings.get("spellings", AUTO)) != AUTO:
        return bool(choice == "distinct")

    def is_slip(group: list[str]) -> bool:
        usual, *others = (counts[cell] for cell in group)
        return max(others) == 1 or sum(others) <= _STRAY_SHARE * (usual + sum(others))

    alleles = [group for group in groups if _ALLELES.fullmatch(_spelling_key(group[0]))]
    if not all(map(is_slip, alleles)):
        return True
    for group in (each for each in groups if each in alleles or not is_slip(each)):
        cause = f"{' and '.join(map(repr, group))} could be one category or several"
        advice = "give --set spellings=merge or --set spellings=distinct"
        raise table.fault(
            place, table.column(place)[_texts(table, place).index(group[1])], f"{cause}; {advice}"
        )
    return False


def read_again(table: Table, place: int, reading: Reading, known: Collection[str]) -> Column:
    """A column of new rows. `known` holds the categories that the model asks about."""
    if (gaps := _listed_gaps(table)) is not None:
        reading = replace(reading, gaps=gaps | reading.gaps if reading.is_numeric else gaps)
    if reading.is_numeric:
        return _numbers(table, place, reading, table.numbers(place, reading.notation).plain)
    choice = table.settings.get("spellings", AUTO)
    is_exact = reading.is_exact if choice == AUTO else choice == "distinct"
    by_key = {} if is_exact else {_unpadded_key(each): each for each in known}
    new = (cell for cell in dict.fromkeys(_texts(table, place)) if cell not in known)
    respelt = {cell: by_key[key] for cell in new if (key := _unpadded_key(cell)) in by_key}
    return _categories(table, place, reading, respelt)
