"""Regression on the top floats that a program leaves, and a constant.

A row's error is what it would be if the row were left out of the fit, and it grows a little with
the program's size. So neither an outlier's own term nor bloat pays.
"""

import math

from metaopt.native.blocks import Float64s
from metaopt.native.intrinsics import real_from
from metaopt.native.jit import inlined, summing
from metaopt.solvers.push.execution import Execution, below_top, proceed, record
from metaopt.solvers.push.judges.cases import CaseTask, begin_case
from metaopt.solvers.push.words import FLOAT, points_of

_DEPENDENT = 1e-14  # a term adds nothing if the others leave less of its sum of squares
_LEAST_FREEDOM = 1e-3  # of a row: 1 less its leverage
_SIZE_PRICE = 0.5  # a point raises errors by this share, over the number of rows

# `e.table` has these columns, and then one for each term.
RESIDUALS, _FREEDOMS, FIRST_TERM = range(3)


@summing
def _dot(table: Float64s, one: int, other: int, rows: int) -> float:
    total = 0.0
    for row in range(rows):
        total += table[one + row] * table[other + row]
    return total


@inlined
def _remove_projection(table: Float64s, column: int, unit: int, rows: int) -> None:
    share = _dot(table, column, unit, rows)
    for row in range(rows):
        table[column + row] -= share * table[unit + row]


@summing
def _centre(table: Float64s, column: int, rows: int) -> None:
    total = 0.0
    for row in range(rows):
        total += table[column + row]
    for row in range(rows):
        table[column + row] -= total / rows


@inlined
def tabulate(e: Execution, task: CaseTask) -> int:
    """Fill in the listed rows' targets and terms, the top one first. Gives how many terms."""
    m, rows, terms = e.machine, e.listed_count, task.terms
    for row in range(rows):
        e.table[row] = real_from(m.heap[begin_case(e, task, e.listed[row])])
        proceed(e, e.step_limit)
        terms = min(terms, m.depths[FLOAT])
        for term in range(terms):
            e.table[(FIRST_TERM + term) * rows + row] = real_from(below_top(m, FLOAT, term))
    return terms


def judge(e: Execution, task: CaseTask) -> None:
    """Leave-one-out errors. The terms are made orthonormal by Gram and Schmidt's method."""
    table, rows, terms = e.table, e.listed_count, tabulate(e, task)
    _centre(table, RESIDUALS, rows)
    for row in range(rows):
        table[_FREEDOMS * rows + row] = 1 - 1 / rows
    for term in range(terms):
        column = (FIRST_TERM + term) * rows
        whole = _dot(table, column, column, rows)
        _centre(table, column, rows)
        for earlier in range(term):
            _remove_projection(table, column, (FIRST_TERM + earlier) * rows, rows)
        left = _dot(table, column, column, rows)
        scale = 1 / math.sqrt(left) if left > _DEPENDENT * whole else 0.0
        for row in range(rows):
            table[column + row] *= scale
            table[_FREEDOMS * rows + row] -= table[column + row] ** 2
        _remove_projection(table, RESIDUALS, column, rows)
    e.steps += rows * (terms + 2) ** 2 // 16
    price = math.exp(min(_SIZE_PRICE * points_of(e.program) / task.tests, 10.0))
    for row in range(rows):
        error = price * abs(table[row]) / max(table[_FREEDOMS * rows + row], _LEAST_FREEDOM)
        if not record(e, e.listed[row], error if error >= task.tolerances[0] else 0.0):
            return
