"""A user's table of observations: columns of numbers or categories, and a class for each row."""

import logging
import math
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metaopt.errors import located, unknown
from metaopt.native.blocks import Float64s, Int64s
from metaopt.tables import Grid, read_grid

MAX_CLASSES = 100
MISSING = frozenset({"", "?", "-", "na", "n/a", "#n/a", "nan", "null", "<na>"})
_MOSTLY = 0.8  # a column with this share of numbers was meant to hold only numbers
_FEW_VALUES = 10
_log = logging.getLogger("metaopt")


def category_key(text: str) -> str:
    """Equal for spellings that differ only in case, Unicode form or a final full stop."""
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".")


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    numbers: Float64s  # NaN where a cell is no number
    texts: NDArray[Any]  # "" where a cell is missing; empty if the column holds only numbers

    @classmethod
    def of(cls, name: str, cells: Sequence[str], number: Callable[[str], float | None]) -> "Column":
        """A category is known by its first spelling."""
        found = {cell: number(cell) for cell in dict.fromkeys(cells)}
        numbers = np.array([found[cell] for cell in cells], float)
        if all(value is not None or category_key(cell) in MISSING for cell, value in found.items()):
            return cls(name, numbers, np.empty(0, object))
        firsts = dict.fromkeys(MISSING, "")
        texts = [firsts.setdefault(category_key(cell), cell) for cell in cells]
        return cls(name, numbers, np.array(texts, object))

    @property
    def is_numeric(self) -> bool:
        return not len(self.texts)

    @property
    def missing(self) -> NDArray[np.bool_]:
        missing: NDArray[np.bool_] = np.isnan(self.numbers) if self.is_numeric else self.texts == ""
        return missing

    def rows(self, chosen: Any) -> "Column":
        texts = self.texts if self.is_numeric else self.texts[chosen]
        return Column(self.name, self.numbers[chosen], texts)


@dataclass(frozen=True, eq=False)
class Dataset:
    columns: Sequence[Column]
    labels: Int64s  # classes are numbered as they first appear, so their names change nothing
    classes: Sequence[str]
    target: str
    source: object = ""


def number_text(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def label_texts(column: Column) -> list[str]:
    if column.is_numeric:
        return ["" if math.isnan(value) else number_text(value) for value in column.numbers]
    return list(column.texts)


def numbered(labels: Sequence[Any]) -> tuple[Int64s, list[Any]]:
    """Each label's number in order of first appearance, and the labels in that order."""
    numbers: dict[Any, int] = {}
    codes = [numbers.setdefault(label, len(numbers)) for label in labels]
    return np.array(codes, np.int64), list(numbers)


def read_columns(path: Path) -> tuple[Grid, dict[str, Column]]:
    """Without a header, columns are named by their numbers."""
    grid = read_grid(path)
    if not grid.rows:
        raise located(path, 1, "the table has a header but no rows")
    header = grid.header or [f"column{at + 1}" for at in range(len(grid.rows[0][1]))]
    for name, count in Counter(filter(None, header)).items():
        if count > 1:
            raise located(path, None, f"{count} columns are named {name[:60]!r}")
    columns = {}
    by_column = zip(*(cells for _, cells in grid.rows), strict=True)
    for at, (name, cells) in enumerate(zip(header, by_column, strict=True), 1):
        if name:
            columns[name] = Column.of(name, cells, grid.number)
        elif any(cells):
            _log.warning("%s: skipped column %d, which has no name", path, at)
    return grid, columns


def find_column(columns: Sequence[str], name: str) -> str | None:
    """The name as the table spells it."""
    alike = [each for each in columns if category_key(each) == category_key(name.strip())]
    return name if name in alike else alike[0] if len(alike) == 1 else None


def check_numbers(grid: Grid, column: Column, *, surely: bool = False) -> None:
    """A slip in a column of measurements must not turn them all into categories."""
    if column.is_numeric:
        return
    is_number = ~np.isnan(column.numbers)
    is_measured = len(np.unique(column.numbers[is_number])) > _FEW_VALUES
    if surely or (is_measured and is_number.sum() >= _MOSTLY * (~column.missing).sum()):
        row = int(np.argmax(~is_number & ~column.missing))
        cause = f"{column.texts[row][:40]!r} is not a number, in the numeric column {column.name!r}"
        raise located(grid.path, grid.rows[row][0], f"{cause}; leave a missing cell empty")


def is_continuous(column: Column) -> bool:
    """Whether it holds measurements, not the numbers of classes."""
    values = np.unique(column.numbers[~column.missing]) if column.is_numeric else np.empty(0)
    is_whole = not (values % 1).any()
    return len(values) > (max(_FEW_VALUES, len(column.numbers) / 5) if is_whole else _FEW_VALUES)


def read_dataset(path: Path, target: str | None) -> Dataset:
    """The target is the last column unless it is named."""
    grid, columns = read_columns(path)
    name = find_column(list(columns), target) if target else [*columns][-1]
    if name is None:
        shown = list(columns) if len(columns) <= 50 else [*columns][:5] + [*columns][-5:]
        raise located(
            path, None, f"the target is missing: {unknown('column', target or '', shown)}"
        )
    answers = columns.pop(name)
    if not columns:
        raise located(path, None, f"there is no column to predict {name!r} from")
    if answers.missing.any():
        line = grid.rows[int(answers.missing.argmax())][0]
        raise located(path, line, f"the target {name!r} is missing in this row")
    for column in columns.values():
        check_numbers(grid, column)
        if len(set(column.texts)) > max(_FEW_VALUES, len(column.texts) / 2):
            example = next(filter(None, column.texts))[:40]
            cause = f"column {column.name!r} holds text such as {example!r}"
            _log.warning("%s: %s, so only values that recur can be used", path, cause)
    labels, classes = numbered(label_texts(answers))
    if is_continuous(answers):
        cause = f"the target {name!r} holds measurements, not classes"
        raise located(path, None, f"{cause}; give --solver push to fit a program to them")
    if len(classes) > MAX_CLASSES:
        cause = f"the target {name!r} has {len(classes):,} classes; the limit is {MAX_CLASSES}"
        raise located(path, None, cause)
    return Dataset(list(columns.values()), labels, classes, name, path)
