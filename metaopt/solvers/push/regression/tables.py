"""A table with a quantity to predict, as cases whose inputs are all floats."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from metaopt.core.family import Instance
from metaopt.errors import counted, located, mention
from metaopt.native.blocks import Float64s
from metaopt.problems import columns
from metaopt.problems.columns import Reading, read_again, read_column, read_numbers
from metaopt.problems.conditions import Condition
from metaopt.problems.datasets import check_recurring, predictor_places, target_place
from metaopt.problems.documents import Document
from metaopt.solvers.push.case_files import MAX_CASES, as_asked
from metaopt.solvers.push.limits import MAX_NUMBER, TOO_LARGE
from metaopt.solvers.push.tasks import Cases, Column
from metaopt.tables.table import Table

_SMALLEST_TARGET = 1e-9  # Push rounds results that are much smaller to 0
_USUAL_CONSTANTS = (0.1, 0.5, 1.0, 2.0, 3.0, 10.0)
_MOST_CATEGORIES = 32  # of one column
_RECURRING = 0.02  # share of the rows that gives a category an input


class Input(NamedTuple):
    """A column's numbers, with `fill` for a gap. Or 1 where a condition holds, and otherwise 0."""

    column: str
    fill: float = 0.0
    condition: Condition | None = None

    @property
    def text(self) -> str:
        if self.condition:
            return f"[{self.condition.text()}]"
        return (
            self.column
            if self.column.isidentifier()
            else json.dumps(self.column, ensure_ascii=False)
        )

    def __call__(self, column: columns.Column) -> Float64s:
        if self.condition:
            return self.condition(column).astype(float)
        return np.where(column.missing, self.fill, column.values)


@dataclass(frozen=True)
class Coding:
    """How a table's rows become inputs. It is learnt from the training rows alone."""

    target: str
    inputs: Mapping[str, Input]  # by instruction
    readings: Mapping[str, Reading]  # by column, the target among them

    def table(self, document: Document) -> Table:
        return document.table_with([each.column for each in self.inputs.values()] or [self.target])

    def coded(self, table: Table) -> Float64s:
        """A row for each row, with the target last: NaN where there is none."""
        read = {}
        for name in dict.fromkeys(each.column for each in self.inputs.values()):
            tests = (each.condition for each in self.inputs.values() if each.column == name)
            known = {str(each.value) for each in tests if each}
            read[name] = read_again(table, table.place_of(name), self.readings[name], known)
        targets = np.full(len(table.rows), np.nan)
        if (place := table.find(self.target)) is not None:
            targets = read_again(table, place, self.readings[self.target], ()).values
        return _matrix(table, self.inputs, read, targets)


def _matrix(
    table: Table, inputs: Mapping[str, Input], read: Mapping[str, columns.Column], targets: Float64s
) -> Float64s:
    matrix = np.column_stack([*(each(read[each.column]) for each in inputs.values()), targets])
    for row in np.flatnonzero((np.abs(matrix) > MAX_NUMBER).any(axis=1)):
        raise located(table.path, table.rows[row].line, TOO_LARGE)
    return matrix


def _inputs_from(column: columns.Column) -> Iterator[Input]:
    known, name = column.values[~column.missing], column.name
    often = max(_RECURRING * len(column.values), 2)
    if column.is_numeric and len(known):
        yield Input(name, float(np.median(known)))
    elif not column.is_numeric:
        counts = Counter(known.tolist())
        common = counts.most_common(_MOST_CATEGORIES if len(counts) > 2 else 1)
        yield from (Input(name, 0, Condition(name, "=", one)) for one, n in common if n >= often)
    if len(known) and column.missing.sum() >= often:
        yield Input(name, 0, Condition(name, "missing"))


def _with_targets(matrix: Float64s, table: Table, target: str) -> list[tuple[float, ...]]:
    known = matrix[~np.isnan(matrix[:, -1])]
    if not 0 < len(known) <= MAX_CASES:
        cause = f"there must be 1 to {MAX_CASES:,} rows with {target!r}, not {len(known):,}"
        raise located(table.path, None, cause)
    if left := len(matrix) - len(known):
        mention(table.path, f"left out {counted(left, 'row')} without {target!r}")
    return list(map(tuple, known.tolist()))


def _small_constants(largest: float) -> list[tuple[str, tuple[float, ...]]]:
    """Constants of a small target's size, which the usual ones would take many steps to reach."""
    power = math.floor(math.log10(largest or 1))
    return [("float", tuple(float(f"1e{power - at}") for at in range(4)))] if power < -2 else []


def read_regression(document: Document) -> list[Instance]:
    """Without `--target`, the last column is predicted."""
    table = document.table.without_empty_rows()
    last = target_place(table, document.target)
    target = read_numbers(table, last)
    read = {table.names[at]: read_column(table, at) for at in predictor_places(table, last)}
    for column in read.values():
        check_recurring(column, table.path)
    found = [one for each in read.values() for one in _inputs_from(each.rows(~target.missing))]
    inputs = {f"in{at + 1}": each for at, each in enumerate(found)}
    rows = _with_targets(_matrix(table, inputs, read, target.values), table, target.name)
    largest = max(abs(row[-1]) for row in rows)
    if 0 < largest < _SMALLEST_TARGET:
        cause = f"Push cannot compute numbers as small as those of {target.name!r}"
        raise located(table.path, None, f"{cause}; give them in a smaller unit")
    readings = {each.name: each.reading for each in (*read.values(), target)}
    cases = Cases(
        tuple(Column(name, "float") for name in inputs),
        (Column("out1", "float"),),
        rows,
        instructions=("float_add", "float_sub", "float_mult", "float_div"),
        constants=(("float", _USUAL_CONSTANTS), *_small_constants(largest)),
        penalty=100 * max(largest, 100),
        squared=True,
        coding=Coding(target.name, inputs, readings),
    )
    return [as_asked(cases, document.settings).instance()]


def with_test(training: Instance, test: Document) -> Instance:
    cases: Cases = training.problem
    table = cases.coding.table(test).without_empty_rows()
    table.place_of(cases.coding.target)  # raises if the test file lacks the target
    rows = _with_targets(cases.coding.coded(table), table, cases.coding.target)
    return replace(cases, rows=[*cases.rows, *rows], held_out=len(rows)).instance()
