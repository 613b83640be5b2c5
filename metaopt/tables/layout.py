"""Where a table lies in a text: its separator, and the row that names its columns."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from metaopt.errors import InputError, located
from metaopt.tables.numerals import is_gap, is_numeral
from metaopt.tables.settings import AUTO

# Among equally good separators the first wins: the last two also occur inside numbers and names.
_SEPARATORS = "\t;|, "
NO_SEPARATOR = "\0"
_TITLE_ROWS = 20
_SAMPLED_ROWS = 200

IsHeader = Callable[[list[str]], bool]  # whether a row has the names that the caller looks for


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, map(str.strip, self.cells)))


class Layout(NamedTuple):
    separator: str
    first: Row  # what is above it is a title
    has_header: bool


def split(
    path: Path, text: str, separator: str, *, verbatim: bool = False, strict: bool = False
) -> Iterator[Row]:
    """Unless `verbatim`, the spaces round cells are dropped."""
    lines = (found[0] for found in re.finditer(r".*\n|.+", text))
    if separator == " ":
        lines = (line.strip() + "\n" for line in lines)
    skips = separator == " " or not verbatim
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=skips, strict=strict), 1
    try:
        for cells in reader:
            yield Row(line, cells if verbatim else [cell.strip() for cell in cells])
            line = reader.line_num + 1
    except csv.Error as error:
        cause = "a cell is too long, or a quote is not closed just before a separator or line end"
        raise located(path, line, f"{cause} ({error})") from None


def _samples(path: Path, text: str) -> list[tuple[str, list[Row]]]:
    """The first rows under each separator. First comes the one that cuts most of them alike."""
    declared = re.match(r'"?sep=(.)"?\n', text)  # Excel's way to name it
    samples: dict[str, list[Row]] = {}
    for separator in declared[1] if declared else _SEPARATORS:
        rows = samples[separator] = []
        with suppress(InputError):  # the whole table's reading reports it, if it is this one
            filled = (row for row in split(path, text, separator) if row.filled)
            for row in islice(filled, bool(declared), _SAMPLED_ROWS):
                rows.append(row)

    return sorted(samples.items(), key=lambda sample: _fit(sample[1]), reverse=True)


def _fit(rows: Sequence[Row]) -> tuple[int, float]:
    """How many rows have the commonest width, and then the share of numbers in the last one."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    if not widths:
        return 0, 0.0
    return max(widths.values()), sum(map(is_numeral, rows[-1].cells)) / len(rows[-1].cells)


class _Evidence(NamedTuple):
    """How many of a row's cells are like those below them, and how many are like names."""

    values: int
    words_over_numbers: int
    new_categories: int

    @property
    def names(self) -> int:
        return self.words_over_numbers + self.new_categories

    @property
    def is_data(self) -> bool:
        return self.values > 0 == self.names


def _evidence(rows: Sequence[Row], at: int, *, may_repeat: bool = True) -> _Evidence:
    """Files that were joined repeat their header now and then."""
    own, below = rows[at].cells, [row.cells for row in rows[at + 1 :]]
    if may_repeat and below[:1] != [own] and below.count(own) <= 1 + len(below) // 10:
        below = [cells for cells in below if cells != own]
    values = words = categories = 0
    for place, cell in enumerate(own):
        column = [row[place] for row in below if place < len(row) and not is_gap(row[place])]
        if is_gap(cell) or not column:
            continue
        if 2 * sum(map(is_numeral, column[:_TITLE_ROWS])) > len(column[:_TITLE_ROWS]):
            values, words = values + is_numeral(cell), words + (not is_numeral(cell))
        elif cell in column:
            values += 1
        else:
            categories += 2 * len(set(column)) <= len(column)
    return _Evidence(values, words, categories)


def _is_among_data(rows: Sequence[Row], at: int) -> bool:
    """A class may have the name that is looked for."""
    *above, own = (_evidence(rows, each) for each in range(at + 1))
    is_doubted = bool(above) or any(map(is_numeral, rows[at].cells))
    return (is_doubted and own.is_data) or any(
        found.is_data and found.values > 1 for found in above
    )


def named_layout(path: Path, text: str, is_header: IsHeader) -> Layout | None:
    """None unless one of the first rows has the names that are looked for."""
    for separator, rows in _samples(path, text):
        for at, row in enumerate(rows[:_TITLE_ROWS]):
            if is_header(row.cells) and not _is_among_data(rows, at):
                return Layout(separator if len(row.cells) > 1 else NO_SEPARATOR, row, True)
    return None


def find_layout(path: Path, text: str, is_header: IsHeader | None, header: str) -> Layout:
    """`header` is the user's setting."""
    if header == AUTO and is_header and (named := named_layout(path, text, is_header)):
        return named
    separator, rows = _samples(path, text)[0]
    if not rows:
        raise located(path, None, "the table is empty")
    if header.isdecimal():
        if not (named_rows := [row for row in rows if row.line == int(header)]):
            raise located(path, None, f"header={header}, but no row starts on that line")
        return Layout(separator, named_rows[0], True)
    rows = rows[_title_count(rows) :]
    if header.lower() == "none":
        return Layout(separator, rows[0], False)
    if header != AUTO:
        raise InputError(f"header must be a line's number or none, not {header!r}")
    return Layout(separator, *_first_row(path, rows))


def _title_count(rows: Sequence[Row]) -> int:
    """A title is a comment, or fills at most half of the columns and is not like the data."""
    width = max(row.filled for row in rows[len(rows) // 2 :])
    for at, row in enumerate(rows[:_TITLE_ROWS]):
        if row.cells[0].startswith("#") and row.filled != width:
            continue
        if 2 * row.filled > width or not row.cells[0]:
            return at
        if len(row.cells) >= width and _evidence(rows, at).is_data:
            return at
    return 0


def _counts_from_0(cells: list[str]) -> bool:
    return cells == [*map(str, range(len(cells)))]


def _first_row(path: Path, rows: Sequence[Row]) -> tuple[Row, bool]:
    """The table's first row, and whether it is a header."""
    first, found = rows[0], _evidence(rows, 0)
    if not first.cells[0] and _counts_from_0(first.cells[1:]):  # as pandas writes its index
        return first, True
    # Two columns may well start with 0 and 1, but seldom above fractions.
    is_odd = len(first.cells) > 2 or any("." in cell for row in rows[1:2] for cell in row.cells)
    if found.is_data and not (is_odd and _counts_from_0(first.cells)):
        return first, False
    if found.values > (found.names if found.words_over_numbers else 0):
        advice = f"give --set header={first.line} or --set header=none"
        raise located(path, first.line, f"this row could be the header or data; {advice}")
    second = _evidence(rows, 1, may_repeat=False) if len(rows) > 1 else found._replace(values=1)
    if second.values or not (second.words_over_numbers or second.names > 1):
        return first, True
    if rows[1].filled > first.filled:  # the first names groups of columns
        return _first_row(path, rows[1:])
    cause = f"this row is not like the data below it, and neither is line {first.line}"
    raise located(
        path, rows[1].line, f"{cause}; delete it, or name the header by --set header=LINE"
    )
