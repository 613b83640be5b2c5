"""Users' cases: tables in the PSB layout, and tables of numbers for regression."""

import difflib
import json
import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from metaopt.errors import InputError, located, unknown
from metaopt.files import read_text
from metaopt.problems.family import Instance
from metaopt.problems.limits import MAX_LENGTH, MAX_NUMBER, MAX_OUTPUTS
from metaopt.problems.tasks import Cases, Column
from metaopt.problems.tokens import Document
from metaopt.tables import Grid, read_grid

MAX_CASES = 100_000
_TITLE = re.compile(r"(input|output)[ _]?(\d*)\s*(?::\s*(\w+))?", re.IGNORECASE)
_MEMBER = re.compile(r'"(?:[^"\\]|\\.)*"|[^\s,]+')
_STRAYS = 0.1  # up to this share of a column's cells, those of another type are taken for mistakes
_MOST_CLASSES = 20
_SCALARS = ("boolean", "integer", "float")
TYPES = (*_SCALARS, "string", *(f"vector_{each}" for each in (*_SCALARS[1:], "boolean", "string")))


def _scalar(kind: str, number: Callable[[str], float | None], text: str) -> Any:
    """None if the text is not of that type."""
    text = text.strip()
    if kind == "boolean":
        return {"true": True, "false": False}.get(text.lower())
    if re.match(r"0\d", text):  # a code, whose zeros would be lost
        return None
    if kind == "integer":
        return int(text) if re.fullmatch(r"[-+]?\d{1,30}", text, re.ASCII) else None
    return number(text)


def _member(kind: str, text: str) -> Any:
    if kind != "string":
        return _scalar(kind, Grid(Path(), None, [], ".").number, text)
    try:
        return json.loads(text, strict=False) if text[0] == '"' else None
    except ValueError:
        return None


def _value(grid: Grid, kind: str, text: str) -> Any:
    if kind == "string":
        return text
    if kind in _SCALARS:
        return _scalar(kind, grid.number, text)
    if not (inside := re.fullmatch(r"\s*\[(.*)\]\s*", text, re.DOTALL)):
        return None
    members = [_member(kind.removeprefix("vector_"), each) for each in _MEMBER.findall(inside[1])]
    return None if None in members else tuple(members)


def _inferred_type(grid: Grid, place: int) -> str:
    """The type that most cells have, if nearly all do. Any text can be a string."""
    cells = [row[place] for _, row in grid.rows if row[place].strip()]
    fitting = {}
    for kind in (each for each in TYPES if each != "string"):
        fitting[kind] = sum(_value(grid, kind, cell) is not None for cell in cells)
        if cells and fitting[kind] == len(cells):
            return kind
    kind = max(fitting, key=lambda each: fitting[each])
    is_codes = all(cell.strip().isdecimal() for cell in cells)
    strays = len(cells) - fitting[kind]
    return (
        kind
        if strays <= max(_STRAYS * len(cells), 1) < fitting[kind] and not is_codes
        else "string"
    )


def _fault(kind: str, value: Any, text: str) -> str | None:
    if value is None:
        shown = f"{text.strip()[:40]!r} is not" if text.strip() else "this cell is empty, not"
        return f"{shown} of the column's type, {kind}"
    members = value if isinstance(value, tuple) else (value,)
    if any(isinstance(each, str | tuple) and len(each) > MAX_LENGTH for each in (value, *members)):
        return f"a string or vector has at most {MAX_LENGTH:,} members"
    if any(isinstance(each, int | float) and abs(each) > MAX_NUMBER for each in members):
        return f"numbers are at most {MAX_NUMBER:,} in size"
    return None


def typed_rows(grid: Grid, places: Sequence[int], kinds: Sequence[str]) -> list[tuple[Any, ...]]:
    """A row of empty cells is a case only if empty strings can be meant."""
    rows = []
    for line, cells in grid.rows:
        if not "".join(cells).strip() and set(kinds) != {"string"}:
            continue
        row = tuple(
            _value(grid, kind, cells[place]) for place, kind in zip(places, kinds, strict=True)
        )
        for place, kind, value in zip(places, kinds, row, strict=True):
            if cause := _fault(kind, value, cells[place]):
                title = titles_of(grid)[place]
                if _TITLE.fullmatch(title) and value is None:
                    cause += f"; if the column is text, head it {title}:string"
                raise located(grid.path, line, f"column {place + 1} ({title}): {cause}")
        rows.append(row)
    if not 0 < len(rows) <= MAX_CASES:
        raise located(grid.path, None, f"there must be 1 to {MAX_CASES:,} cases, not {len(rows):,}")
    return rows


def titles_of(grid: Grid) -> list[str]:
    if grid.header is None:
        return [f"column{at + 1}" for at in range(len(grid.rows[0][1]))]
    found = map(_TITLE.fullmatch, grid.header)
    return [
        f"{each[1].lower()}{int(each[2] or 1)}" if each else title
        for each, title in zip(found, grid.header, strict=True)
    ]


def places_of(grid: Grid, titles: Sequence[str]) -> list[int]:
    present = [title.casefold() for title in titles_of(grid)]
    for title in titles:
        if present.count(title.casefold()) != 1:
            twice = f"two columns are called {title!r}"
            cause = twice if title.casefold() in present else unknown("column", title, present[:40])
            raise located(grid.path, 1, cause)
    return [present.index(title.casefold()) for title in titles]


def read_case_grid(path: Path) -> Grid:
    """Spaces belong to the cells, unless the header shows that they follow every separator."""
    is_spaced = re.search(r"(input|output)[ _]?\d*(:\w+)?[,;|] +\w", read_text(path), re.IGNORECASE)
    return read_grid(path, verbatim=not is_spaced)


def read_cases(document: Document) -> list[Instance]:
    grid = read_case_grid(document.path)
    heads = [_TITLE.fullmatch(title) for title in grid.header or ()]
    titles = sorted(
        (each for each in titles_of(grid) if _TITLE.fullmatch(each)),
        key=lambda title: (title[0], len(title), title),
    )
    inputs = sum(title.startswith("input") for title in titles)
    if not 0 < inputs < len(titles) <= inputs + MAX_OUTPUTS:
        cause = f"cases need columns input1, input2, ... and 1 to {MAX_OUTPUTS} of output1, ...; "
        raise located(grid.path, 1, f"{cause}for another table, name the --target column")
    for stray in (title for title in titles_of(grid) if title not in titles):
        if difflib.get_close_matches(stray.lower(), titles):
            raise located(grid.path, 1, f"column {stray!r} looks like a misspelt input or output")
        logging.getLogger("metaopt").warning(f"{grid.path}: column {stray!r} is left out.")
    places, kinds = places_of(grid, titles), []
    for place in places:
        declared = (((head := heads[place]) and head[3]) or "").lower()
        if declared and declared not in TYPES:
            raise located(grid.path, 1, f"column {place + 1}: {unknown('type', declared, TYPES)}")
        kinds.append(declared or _inferred_type(grid, place))
    return [_cases(grid, titles, kinds, inputs).instance()]


def _cases(grid: Grid, titles: list[str], kinds: list[str], inputs: int) -> Cases:
    return Cases(
        tuple(Column(f"in{at + 1}", kind) for at, kind in enumerate(kinds[:inputs])),
        tuple(Column(f"out{at + 1}", kind) for at, kind in enumerate(kinds[inputs:])),
        typed_rows(grid, places_of(grid, titles), kinds),
        titles=tuple(titles),
        path=grid.path,
    )


def read_regression(document: Document) -> list[Instance]:
    """Without `--target`, the last column is predicted."""
    grid = read_grid(document.path)
    titles = titles_of(grid)
    titles.append(titles.pop(places_of(grid, [document.target])[0] if document.target else -1))
    if len(titles) < 2:
        raise located(grid.path, 1, "regression needs a column besides the target")
    cases = replace(
        _cases(grid, titles, ["float"] * len(titles), len(titles) - 1),
        instructions=("float_add", "float_sub", "float_mult", "float_div"),
        squared=True,
    )
    largest = max(abs(row[-1]) for row in cases.rows)
    constants = (("float", (0.1, 0.5, 1.0, 2.0, 3.0, 10.0)),)
    return [replace(cases, penalty=100 * max(largest, 100), constants=constants).instance()]


def with_test(training: Instance, test: Instance) -> Instance:
    """The test file is read again, with the training file's types."""
    cases: Cases = training.problem
    grid = (read_grid if cases.squared else read_case_grid)(test.problem.path)
    kinds = [column.type for column in cases.inputs + cases.outputs]
    rows = typed_rows(grid, places_of(grid, cases.titles), kinds)
    return replace(cases, rows=[*cases.rows, *rows], held_out=len(rows)).instance()


def family_of_table(path: Path, target: str | None, solver: str | None) -> str | None:
    """`cases`, `regression` or `table`; None unless the options or a header say it is a table."""
    if solver == "ga" or not (
        target or solver == "push" or path.suffix.lower() in (".csv", ".tsv")
    ):
        return None
    try:
        grid = read_case_grid(path)
    except InputError:
        if solver == "push" or target:
            raise
        return None
    if not target and any(_TITLE.fullmatch(title) for title in grid.header or ()):
        return "table" if solver == "moses" else "cases"
    if not target:
        if solver == "push":
            return "cases" if grid.header else "regression"
        return "table" if solver == "moses" and grid.header else None
    titles = [title.casefold() for title in titles_of(grid)]
    if solver == "moses" or target.casefold() not in titles:
        return "table"
    cells = {row[titles.index(target.casefold())].strip() for _, row in grid.rows} - {""}
    numbers = [grid.number(cell) for cell in cells]
    is_continuous = sum(each is not None for each in numbers) > _MOST_CLASSES
    return "regression" if is_continuous else "table"
