"""Reading users' tables, and writing ours."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from metaopt.errors import located
from metaopt.files import read_text

Row = tuple[int, dict[str, str]]  # its line, and its cells by column
Cells = tuple[int, list[str]]  # a line, and the cells of the row that starts there
# Among equally good separators the first wins: the last two also occur inside numbers and names.
_DELIMITERS = "\t;|, "
_TITLE_LINES = 20
_SNIFFED_ROWS = 200
_GROUPING = "' \u00a0\u202f\u2019"
_NUMBERS = {
    mark: re.compile(
        rf"[-+]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{other}{_GROUPING}]\d{{3}})+)"
        rf"([{mark}]\d*)?([eE][-+]?\d+)?",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}
_UNGROUPED = {mark: str.maketrans(mark, ".", other + _GROUPING) for mark, other in (".,", ",.")}


@dataclass(frozen=True)
class Grid:
    """A table whose rows all have the same number of cells."""

    path: Path
    header: list[str] | None  # None if the first row is numbers too
    rows: list[Cells]
    mark: str | None  # the decimal mark; None if every comma could also group thousands

    def number(self, text: str) -> float | None:
        """The finite number that a cell holds, if it does."""
        text, mark = text.strip(), self.mark or "."
        if not _NUMBERS[mark].fullmatch(text):
            return None
        if self.mark is None and "," in text:
            line = next((at for at, cells in self.rows if text in map(str.strip, cells)), None)
            cause = f"the comma in {text!r} may be a decimal mark or may group thousands"
            raise located(self.path, line, f"{cause}; write it with a point, or with neither")
        value = float(text.translate(_UNGROUPED[mark]))
        return value if math.isfinite(value) else None


def read_grid(path: Path, *, verbatim: bool = False) -> Grid:
    """The table in a file, whatever its separator, without titles and blank rows.

    `verbatim` keeps the spaces round cells, and rows whose cells are all empty.
    """
    text = read_text(path)
    if declared := re.match(r'"?sep=(.)"?\n', text):  # Excel's way to name the separator
        text = text[declared.end() - 1 :]
    delimiter = max(_DELIMITERS, key=lambda each: _fit(path, text, each))
    delimiter = delimiter if _fit(path, text, delimiter) else ";"
    rows = list(_split(path, text, delimiter, verbatim=verbatim))
    if not (filled := [row for row in rows if _filled(row[1])]):
        raise located(path, None, "the table is empty")
    line, first = _first_row(filled)
    body = [row for row in (rows if verbatim else filled) if row[0] > line]
    width = _width(first, body)
    first = first[:width]
    body = [_fitted(path, row, first) for row in body if verbatim or row[1][:width] != first]
    grid = Grid(path, [cell.strip() for cell in first], body, _decimal_mark(body, delimiter))
    if all(_NUMBERS[grid.mark or "."].fullmatch(cell.strip()) for cell in first):
        return Grid(path, None, [(line, first), *body], grid.mark)
    return grid


def _split(path: Path, text: str, delimiter: str, *, verbatim: bool = False) -> Iterator[Cells]:
    lines: Iterable[str] = io.StringIO(text)
    if delimiter == " ":
        lines = (line.strip() + "\n" for line in lines)
    reader = csv.reader(
        lines, delimiter=delimiter, skipinitialspace=delimiter == " " or not verbatim
    )
    start = 1
    try:
        for cells in reader:
            if cells:
                yield start, cells if verbatim else [cell.strip() for cell in cells]
            start = reader.line_num + 1
    except csv.Error as error:
        raise located(path, start, f"{error}; is a quote left open?") from None


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _fit(path: Path, text: str, delimiter: str) -> int:
    """How many of the first rows the separator cuts into the commonest number of cells."""
    if delimiter not in text:
        return 0
    rows = islice(_split(path, text, delimiter), _SNIFFED_ROWS)
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1 and _filled(cells))
    return max(widths.values(), default=0)


def _first_row(rows: Sequence[Cells]) -> Cells:
    """The first that is no title or comment. A title fills at most half of the columns."""
    width = max(_filled(cells) for _, cells in rows[_TITLE_LINES:][:_SNIFFED_ROWS] or rows[-3:])
    for line, cells in rows[:_TITLE_LINES]:
        is_comment = cells[0].startswith("#") and _filled(cells) != width
        if not is_comment and (2 * _filled(cells) > width or not cells[0].strip()):
            return line, cells
    return rows[0]


def _width(first: list[str], body: Sequence[Cells]) -> int:
    """Without the empty columns that spreadsheets leave at the right."""
    width = len(first)
    while not first[width - 1].strip() and not any(_filled(row[width - 1 :]) for _, row in body):
        width -= 1
    return width


def _fitted(path: Path, row: Cells, header: list[str], *, padded: bool = False) -> Cells:
    (line, cells), width = row, len(header)
    counts = f"this row has {len(cells)} cells, but the header has {width}"
    if _filled(cells[width:]):
        raise located(path, line, f"{counts}: column {width + 1} has no name")
    if len(cells) < width and not padded and _filled(cells):
        name = header[len(cells)].strip()[:60]
        raise located(path, line, f"{counts}: column {len(cells) + 1} ({name}) is missing")
    return line, (cells + [""] * (width - len(cells)))[:width]


def _decimal_mark(rows: Sequence[Cells], delimiter: str) -> str | None:
    cells = {cell.strip() for _, row in rows for cell in row if "," in cell}
    with_comma = {cell for cell in cells if _NUMBERS[","].fullmatch(cell)}
    if not with_comma:
        return "."
    cells |= {cell.strip() for _, row in rows for cell in row if "." in cell}
    commas, points = ({*filter(_NUMBERS[mark].fullmatch, cells)} for mark in ",.")
    if commas != points:
        return "," if len(commas) > len(points) else "."
    return {";": ",", ",": "."}.get(delimiter)


def read_table(
    path: Path, columns: Mapping[str, Collection[str]], optional: Collection[str] = ()
) -> list[Row] | None:
    """The rows under the first line that heads `columns`, each known by any of its names.

    None if no line does.
    """
    text = read_text(path)
    for delimiter in _DELIMITERS:
        rows = _split(path, text, delimiter)
        for _, header in islice(rows, _TITLE_LINES):
            places = _places(header, columns)
            if places.keys() >= columns.keys() - set(optional):
                body = [_fitted(path, row, header, padded=True) for row in rows if _filled(row[1])]
                return [
                    (line, {column: cells[place] for column, place in places.items()})
                    for line, cells in body
                ]
    return None


def _places(header: list[str], columns: Mapping[str, Collection[str]]) -> dict[str, int]:
    titles = [re.sub(r"[\W_]+", " ", cell).strip().lower() for cell in header]
    return {
        column: titles.index(found)
        for column, names in columns.items()
        if (found := next((name for name in names if name in titles), None))
    }


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(map(inert, row) for row in (header, *rows))


def inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if risky else cell
