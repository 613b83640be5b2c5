"""A user's table of observations: some columns, and a class for each row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from metaopt.errors import InputError, located, mention
from metaopt.native.blocks import Int64s
from metaopt.problems.columns import FEW_VALUES, Column, Reading, read_categories, read_column
from metaopt.problems.documents import Document
from metaopt.tables.numerals import is_code, is_gap, is_numeral, numerals
from metaopt.tables.table import Table

_AMOUNT = re.compile(r"^[^\w\s]? ?-?\d[\d.,]* ?[^\d\s]*$")  # such as $12.50, 7 kg or 15%
MAX_CLASSES = 100
USUAL_CLASSES = 20  # more different numbers are taken for measurements


@dataclass(frozen=True, eq=False)
class Dataset:
    columns: Sequence[Column]
    labels: Int64s  # classes are numbered as they first appear, so their names change nothing
    classes: Sequence[str]
    target: str
    source: object = ""
    target_reading: Reading = field(default_factory=Reading)


def numbered(labels: Sequence[Any]) -> tuple[Int64s, list[Any]]:
    """Each label's number in order of first appearance, and the labels in that order."""
    numbers: dict[Any, int] = {}
    codes = [numbers.setdefault(label, len(numbers)) for label in labels]
    return np.array(codes, np.int64), list(numbers)


def target_place(table: Table, target: str | None) -> int:
    """The last column, unless another is named."""
    return table.place_of(target) if target else len(table.names) - 1


def holds_measurements(table: Table, place: int, most_classes: float = USUAL_CLASSES) -> bool:
    """Whether a column's numbers are too varied to be the names of classes."""
    cells = {cell.strip() for cell in table.column(place) if not is_gap(cell.strip())}
    count = sum(map(is_numeral, cells))
    if count > most_classes:
        return True
    is_whole = all(float(plain).is_integer() for plain in numerals(cells).plain.values())
    if count < len(cells) or (is_whole and any(is_code(cell) or cell[0] == "+" for cell in cells)):
        return False
    return count > max(len(table.rows) / 2, 3) or (count > FEW_VALUES and not is_whole)


def read_dataset(table: Table, target: str | None) -> Dataset:
    table, path = table.without_empty_rows(), table.path
    last = target_place(table, target)
    name = table.names[last]
    has_many = len(set(table.column(last))) > FEW_VALUES
    if has_many and holds_measurements(table, last, max(USUAL_CLASSES, len(table.rows) / 5)):
        cause = f"the target {name!r} holds measurements, not classes"
        raise located(path, None, f"{cause}; give --solver push to fit a program to them")
    amounts = sorted({cell for cell in table.column(last) if _AMOUNT.search(cell)})
    if len(amounts) > max(FEW_VALUES, len(table.rows) / 2):
        cause = f"the target {name!r} seems to hold measurements with a unit; remove the unit"
        raise table.fault(last, amounts[0], cause)
    answers = read_categories(table, last)
    if answers.missing.any():
        line, cells = table.rows[int(answers.missing.argmax())]
        advice = f"; if {cells[last]!r} is a class, give --set missing=" * bool(cells[last])
        raise located(path, line, f"the target {name!r} is missing in this row{advice}")
    labels, classes = numbered(answers.values.tolist())
    if len(classes) > MAX_CLASSES:
        cause = f"the target {name!r} has {len(classes):,} classes; the limit is {MAX_CLASSES}"
        raise located(path, None, cause)
    columns = [read_column(table, place) for place in predictor_places(table, last)]
    for column in columns:
        check_recurring(column, path)
    return Dataset(columns, labels, classes, name, path, answers.reading)


def predictor_places(table: Table, target: int) -> list[int]:
    """A column without a name is a row index, as pandas and R write it."""
    if len(set(table.names)) < len(table.names):
        for name in filter(None, table.names):
            table.find(name)  # which names the twins
    for place in (at for at, name in enumerate(table.names) if not name and any(table.column(at))):
        mention(table.path, f"left out column {place + 1}, which has no name")
    if not (places := [at for at, name in enumerate(table.names) if name and at != target]):
        raise located(
            table.path, None, f"there is no column to predict {table.names[target]!r} from"
        )
    return places


def check_recurring(column: Column, source: object) -> None:
    if not column.is_numeric and len(set(column.values)) > max(FEW_VALUES, len(column.values) / 2):
        example = next(filter(None, column.values))[:40]
        cause = f"column {column.name!r} holds text such as {example!r}"
        mention(source, f"{cause}, so only values that recur can be used")


def is_measured(document: Document) -> bool:
    """Whether its target is a quantity. So it is in a table of numbers that names no column."""
    table = document.table
    is_bare = not table.header_line and all(map(is_numeral, table.rows[0].cells))
    measured = holds_measurements(table, target_place(table, document.target))
    return measured or (is_bare and not document.target)


def why_no_table(document: Document) -> InputError | None:
    try:
        if len(document.table.names) > 1:
            return None
    except InputError as error:
        return error
    return located(document.path, None, "it has only one column")
