"""Reading users' tables, and writing ours."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from metaopt.errors import located
from metaopt.files import read_text

Row = tuple[int, dict[str, str]]  # its line, and its cells by column
_DELIMITERS = ",;\t| "
_TITLE_LINES = 20


def read_table(
    path: Path, columns: Mapping[str, Collection[str]], optional: Collection[str] = ()
) -> list[Row] | None:
    """The rows under the first line that heads `columns`, each known by any of its names.

    None if no line does.
    """
    text = read_text(path)
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            for header in reader:
                places = _places(header, columns)
                if places.keys() >= columns.keys() - set(optional):
                    rows = [(reader.line_num, row) for row in reader if "".join(row).strip()]
                    return [_named(path, row, places, len(header)) for row in rows]
                if reader.line_num > _TITLE_LINES:
                    break
        except csv.Error as error:
            raise located(path, reader.line_num, str(error)) from None
    return None


def _places(header: list[str], columns: Mapping[str, Collection[str]]) -> dict[str, int]:
    titles = [re.sub(r"[\W_]+", " ", cell).strip().lower() for cell in header]
    return {
        column: titles.index(found)
        for column, names in columns.items()
        if (found := next((name for name in names if name in titles), None))
    }


def _named(path: Path, row: tuple[int, list[str]], places: dict[str, int], width: int) -> Row:
    line, cells = row
    if "".join(cells[width:]).strip():
        raise located(path, line, f"this row has {len(cells)} cells, but the header has {width}")
    cells = cells + [""] * width
    return line, {column: cells[place].strip() for column, place in places.items()}


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(map(inert, row) for row in (header, *rows))


def inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if risky else cell
