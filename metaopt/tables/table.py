"""A table of text cells, and the numbers in its columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from metaopt.errors import InputError, counted, located, mention, unknown
from metaopt.parameters import Values
from metaopt.tables.layout import IsHeader, Layout, Row, find_layout, split
from metaopt.tables.numerals import Notation, Numerals, numerals, numerals_with
from metaopt.tables.settings import AUTO

_MARKS = {"point": Notation(".", ","), "comma": Notation(",", ".")}


@dataclass(frozen=True)
class Table:
    """Every row has a cell for each name. Without a header, the names are column1, column2, ..."""

    path: Path
    names: list[str]
    rows: list[Row]
    settings: Values
    header_line: int | None = None
    separator: str = ","

    def column(self, place: int) -> list[str]:
        return [row.cells[place] for row in self.rows]

    def find(self, name: str) -> int | None:
        """A column's place. Letter case matters only between columns that differ in it."""
        name_itself = name.strip()
        alike = self._places_by_folded_name.get(name_itself.casefold(), [])
        places = [at for at in alike if self.names[at] == name_itself] or alike
        if len(places) > 1:
            cause = f"{len(places)} columns are named {name[:60]!r}"
            raise located(self.path, self.header_line, cause)
        return places[0] if places else None

    @cached_property
    def _places_by_folded_name(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for at, name in enumerate(self.names):
            places.setdefault(name.casefold(), []).append(at)
        return places

    def place_of(self, name: str) -> int:
        if (place := self.find(name)) is None:
            shown = self.names if len(self.names) <= 50 else self.names[:5] + self.names[-5:]
            advice = "" if self.header_line else "; if the table has a header, --set header=LINE"
            if self.header_line and re.fullmatch(r"column\d+", name):
                advice = "; if the table has no header, give --set header=none"
            raise located(self.path, self.header_line, unknown("column", name, shown) + advice)
        return place

    def fault(self, place: int, cell: str, cause: str) -> InputError:
        """At the first row that has this cell."""
        line = next(row.line for row in self.rows if row.cells[place].strip() == cell.strip())
        return located(self.path, line, f"column {place + 1} ({self.names[place][:60]}): {cause}")

    def numbers(
        self, place: int, known: Notation | None = None, *, whole: bool = False
    ) -> Numerals:
        """`known` is how the column was written in the table that a model was fitted to.

        If its numbers should be `whole`, a point in 2.000 is not taken for granted.
        """
        cells = dict.fromkeys(cell.strip() for cell in self.column(place))
        found, chosen = numerals(cells), _MARKS.get(self.settings.get("decimal", AUTO))
        if chosen and (found.doubtful or not any(found.notation)):
            return numerals_with(cells, chosen.decimal)._replace(notation=chosen)
        if not found.doubtful or 2 * len(found.plain) < len(cells) - ("" in cells):
            return found
        cell = max(found.doubtful, key=lambda each: "," in each)
        mark, other = (",", ".") if "," in cell else (".", ",")
        if known and mark in known:
            return numerals_with(cells, mark if mark == known.decimal else other)
        # 750 beside 1.250 is how thousands look; a program would have written 750.000 or 1.25.
        is_odd = len(found.doubtful) < len(found.plain) or (known and known.decimal == ",")
        is_doubted = self.separator != "," and (is_odd or self._may_have_decimal_commas)
        if mark == "." and not (whole or is_doubted):
            return numerals_with(cells, mark)
        cause = f"the {mark!r} in {cell!r} could mark decimals or thousands"
        raise self.fault(place, cell, f"{cause}; give --set decimal=point or --set decimal=comma")

    @cached_property
    def _may_have_decimal_commas(self) -> bool:
        """Other columns can cast doubt on a point, but they never change what it means."""
        columns = (numerals({*map(str.strip, self.column(at))}) for at in range(len(self.names)))
        marks = {found.notation.decimal for found in columns if not found.doubtful}
        return "," in marks or (self.separator == ";" and "." not in marks)

    def without_empty_rows(self) -> Self:
        return replace(self, rows=[row for row in self.rows if row.filled])

    def without_empty_end(self) -> Self:
        count = len(self.rows)
        while count and not any(self.rows[count - 1].cells):
            count -= 1
        return replace(self, rows=self.rows[:count])


def read_table(
    path: Path,
    text: str,
    settings: Values,
    is_header: IsHeader | None = None,
    *,
    verbatim: bool = False,
    ragged: bool = False,
) -> Table:
    """Without titles, blank lines and repeats of the header. A row of empty cells keeps its place.

    `verbatim` keeps the spaces round cells, unless the header shows that they are only for looks.
    If `ragged`, a row may leave out its last cells.
    """
    layout = find_layout(path, text, is_header, settings.get("header", AUTO))
    first, separator = layout.first, layout.separator
    verbatim = verbatim and f"{separator} " not in text.split("\n", first.line)[first.line - 1]
    if not verbatim and separator != " ":
        text = re.sub(rf'" +(?={re.escape(separator)}|$)', '"', text, flags=re.MULTILINE)
    rows = list(split(path, text, separator, verbatim=verbatim, strict=separator != " "))
    body = [row for row in rows if row.line >= first.line + layout.has_header]
    while body and not body[-1].cells:
        body.pop()
    names = _names(layout, body, text)
    repeats = {row.line for row in body if layout.has_header and _is_repeat(row, names)}
    repeats = repeats if len(repeats) <= 1 + len(body) // 10 else set()  # or else they are data
    # A blank line is a row only where there is one column.
    kept = [row for row in body if len(names) == 1 or len(row.cells) > 1 or row.filled]
    kept = [_fitted(path, row, names, ragged) for row in kept if row.line not in repeats]
    for line in (row.line for row in rows if row.line < first.line and row.filled):
        mention(path, f"left out line {line}, a title")
    if repeats:
        mention(path, f"left out {counted(len(repeats), 'repeat')} of the header")
    header_line = first.line if layout.has_header else None
    table = Table(path, names, kept, settings, header_line, separator)
    table = table.without_empty_end() if len(names) > 1 else table
    if empty := kept[len(table.rows) :]:
        mention(path, f"left out the empty rows at the end, from line {empty[0].line}")
    if not table.rows:
        raise located(
            path,
            first.line,
            "the table has a header but no rows; if this is a row, give --set header=none",
        )
    return table


def _names(layout: Layout, body: Sequence[Row], text: str) -> list[str]:
    """Without the empty columns that spreadsheets leave at the right."""
    cells = list(layout.first.cells)
    is_short = layout.has_header and {len(row.cells) for row in body} == {len(cells) + 1}
    if is_short and body[0].cells[-1] and f'\n"{body[0].cells[0]}"' in text:
        cells.insert(0, "")  # R puts the rows' names in quotes, and gives them no heading
    while not cells[-1] and not any("".join(row.cells[len(cells) - 1 :]).strip() for row in body):
        cells.pop()
    return cells if layout.has_header else [f"column{at + 1}" for at in range(len(cells))]


def _is_repeat(row: Row, names: list[str]) -> bool:
    pairs = zip(row.cells, names, strict=False)
    return len(row.cells) >= len(names) > 1 and all(cell.strip() == name for cell, name in pairs)


def _fitted(path: Path, row: Row, names: list[str], ragged: bool) -> Row:
    (line, cells), width = row, len(names)
    if len(cells) == width:
        return row
    counts = f"this row has {counted(len(cells), 'cell')}, but the first has {width}"
    if "".join(cells[width:]).strip():
        raise located(path, line, f"{counts}: column {width + 1} has no name")
    if len(cells) < width and row.filled and not ragged:
        cause = f"column {len(cells) + 1} ({names[len(cells)][:60]}) is missing"
        raise located(path, line, f"{counts}: {cause}")
    return Row(line, (cells + [""] * width)[:width])
