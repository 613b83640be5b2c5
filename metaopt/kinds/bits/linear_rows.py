"""The kernels of linear rows. A flip follows its column, and keeps scores only if they are read.

Every row is a sum with an upper bound. An equality is two, so that each side has its own weight.

Many models consist mostly of *conflicts*: rows such as x + y <= 1 or x <= y, which rule out one
pair of values. A flip follows those by a quicker way, and their activities are not kept.

A *long* row's part in a score is worked out when the score is read. Keeping it would cost each flip
a pass over the whole row.
"""

from copy import copy
from typing import Any

import numpy as np

from metaopt.core import prices
from metaopt.core.arrays import grouped
from metaopt.core.lists import add_item, remove_item
from metaopt.core.state import NO_FALLBACK
from metaopt.kinds.bits.linear_model import LARGEST_SUM, BinaryProgram
from metaopt.kinds.bits.moves import add_to_score
from metaopt.kinds.bits.state import WEIGHT_UNIT, BitKernels, BitProblem, BitSearch, BitString
from metaopt.native.blocks import Fixed, Float64s, Int8s, Int32s, Int64s, Setting
from metaopt.native.intrinsics import choose
from metaopt.native.jit import inlined, outlined
from metaopt.native.random import below

_WORST_VIOLATION = 2.0**24
_CONFLICT, _PLAIN, _LONG, _SORTS = range(4)
_LONGEST_PLAIN, _LONGEST_UNIT = 64, 256  # the second for rows of 1 and -1, which are quicker
_MOST_HELPERS = 128
_NEARLY_FREE = 0.05  # the cost that Cheapness gives a variable that has none


class Rows(BitProblem):
    row_count: Fixed
    is_unit: Setting  # every coefficient is 1 or -1
    offset: int
    cost: Int64s
    upper: Int64s
    largest: Int64s  # of each row's coefficients, in size
    rates: Float64s  # the violation for each unit that a row is out by
    row_starts: Int32s
    column: Int32s
    coefficient: Int64s
    sorts: Int8s  # of the rows
    cheapness: Float64s
    column_starts: Int32s  # for each variable and sort of row
    row_by_column: Int32s
    coefficient_by_column: Int64s
    # For a conflict's entry: 4 * the other variable + 2 * its ruled-out value + this one's.
    clashes: Int32s


class Point(BitString):
    violation: int  # of all rows
    violated_count: int
    activity: Int64s
    weights: Int64s
    violated: Int32s
    violated_at: Int32s


def _one_sided(model: BinaryProgram) -> BinaryProgram:
    """The rows with upper bounds, then those with lower bounds negated."""
    sided, widths = copy(model), np.tile(np.diff(model.row_starts), 2)
    is_kept = (bounds := np.r_[model.upper, -model.lower]) < LARGEST_SUM
    entries = is_kept.repeat(widths)
    sided.upper, sided.row_starts = bounds[is_kept], np.r_[0, widths[is_kept].cumsum()]
    sided.row = np.arange(len(sided.upper)).repeat(widths[is_kept])
    sided.column = np.tile(model.column, 2)[entries]
    sided.coefficient = np.r_[model.coefficient, -model.coefficient][entries]
    return sided


def _conflicts(rows: BinaryProgram) -> tuple[Any, Any]:
    """Which rows are conflicts, and `clashes` for each entry."""
    values, entries = rows.coefficient, np.arange(len(rows.coefficient))
    is_pair = (np.diff(rows.row_starts) == 2) & (rows.activity(np.abs(values)) == 2)
    is_conflict = is_pair & (rows.upper == rows.activity(values.clip(0)) - 1)
    other = np.where(is_conflict[rows.row], 2 * rows.row_starts[rows.row] + 1 - entries, entries)
    return is_conflict, 4 * rows.column[other] + 2 * (values[other] > 0) + (values > 0)


def new_problem(model: BinaryProgram) -> Rows:
    rows = _one_sided(model)
    (is_conflict, clashes), largest = _conflicts(rows), np.zeros(len(rows.upper), np.int64)
    np.maximum.at(largest, rows.row, np.abs(rows.coefficient))
    is_long = np.diff(rows.row_starts) > np.where(largest > 1, _LONGEST_PLAIN, _LONGEST_UNIT)
    sorts = np.select([is_conflict, is_long], [_CONFLICT, _LONG], _PLAIN)
    order, column_starts = grouped(_SORTS * rows.column + sorts[rows.row], _SORTS * rows.size)
    names = ("size", "scale", "offset", "cost", "upper", "row_starts", "column", "coefficient")
    return Rows(
        **{name: getattr(rows, name) for name in names},
        fallback=NO_FALLBACK,
        fallback_total=-rows.offset - rows.cost.clip(0).sum(),
        is_bounded=True,
        bound=-rows.offset - rows.cost.clip(None, 0).sum(),
        row_count=len(largest),
        is_unit=largest.max(initial=0) <= 1,
        largest=largest,
        rates=WEIGHT_UNIT / rows.typical(),
        sorts=sorts,
        cheapness=1 / (np.abs(rows.cost) / rows.scale).clip(_NEARLY_FREE),
        clashes=clashes[order],
        column_starts=column_starts,
        row_by_column=rows.row[order],
        coefficient_by_column=rows.coefficient[order],
    )


def new_member(problem: Rows, upkeep: frozenset[str], **fields: Any) -> Point:
    rows = problem.row_count
    lists = dict.fromkeys(("violated", "violated_at"), rows)
    lists |= dict.fromkeys(("costly", "costly_at"), problem.size)
    return Point(**fields, **lists, activity=rows, weights=rows * ("scores" in upkeep))


@inlined
def _violation(problem: Rows, row: int, activity: int) -> int:
    """WEIGHT_UNIT for each typical coefficient that the row is out by, and at least 1."""
    beyond = max(activity - problem.upper[row], 0)
    if problem.is_unit:
        return int(WEIGHT_UNIT * min(beyond, int(_WORST_VIOLATION) // WEIGHT_UNIT))
    return max(int(min(beyond * problem.rates[row], _WORST_VIOLATION)), int(beyond > 0))


@inlined
def _column(problem: Rows, variable: int, first_sort: int, last_sort: int) -> tuple[int, int]:
    starts, at = problem.column_starts, _SORTS * variable
    return int(starts[at + first_sort]), int(starts[at + last_sort + 1])


@inlined
def _summed(problem: Rows, member: Point, row: int) -> int:
    activity = 0
    for entry in range(problem.row_starts[row], problem.row_starts[row + 1]):
        activity += problem.coefficient[entry] * member.bits[problem.column[entry]]
    return activity


@inlined
def _activity(problem: Rows, member: Point, row: int) -> int:
    return (
        _summed(problem, member, row)
        if problem.sorts[row] == _CONFLICT
        else int(member.activity[row])
    )


@inlined
def _step(problem: Rows, member: Point, entry: int) -> int:
    """What flipping that entry's variable would add to its row."""
    return int(problem.coefficient[entry] * (1 - 2 * member.bits[problem.column[entry]]))


@inlined
def _is_safe(problem: Rows, row: int, activity: int) -> bool:
    """Whether no single flip could violate the row."""
    return bool(activity + problem.largest[row] <= problem.upper[row])


@inlined
def _relief(problem: Rows, row: int, activity: int, step: int) -> int:
    return _violation(problem, row, activity) - _violation(problem, row, activity + step)


@outlined
def _add_scores(search: BitSearch, problem: Rows, member: Point, row: int, weight: int) -> None:
    """Add the row's part to its variables' scores, at that weight."""
    first, end = problem.row_starts[row], problem.row_starts[row + 1]
    activity = _activity(problem, member, row)
    if problem.sorts[row] == _LONG or _is_safe(problem, row, activity):
        return
    for entry in range(first, end):
        relief = _relief(problem, row, activity, _step(problem, member, entry))
        add_to_score(search, member, problem.column[entry], weight * relief)
    search.steps += prices.BRANCH + 3 * prices.ENTRY * (end - first)


@inlined
def _follow_scores(
    search: BitSearch, problem: Rows, member: Point, row: int, old: int, flipped: int
) -> None:
    """Update the scores of the row's other variables, now that its activity has changed."""
    first, end, new = problem.row_starts[row], problem.row_starts[row + 1], member.activity[row]
    if _is_safe(problem, row, old) and _is_safe(problem, row, new):
        return
    weight, is_unit = member.weights[row], problem.is_unit or problem.largest[row] == 1
    up = _relief(problem, row, new, 1) - _relief(problem, row, old, 1)
    down = _relief(problem, row, new, -1) - _relief(problem, row, old, -1)
    if is_unit and not (up | down):
        return
    for entry in range(first, end):
        step, variable = _step(problem, member, entry), problem.column[entry]
        change = choose(step > 0, up, down)
        if not is_unit:
            change = _relief(problem, row, new, step) - _relief(problem, row, old, step)
        add_to_score(search, member, variable, choose(variable == flipped, 0, weight * change))
    search.steps += prices.BRANCH + (2 if is_unit else 6) * prices.ENTRY * (end - first)


@inlined
def _list(search: BitSearch, problem: Rows, member: Point, row: int) -> None:
    member.violated_count = add_item(
        member.violated, member.violated_at, member.violated_count, row
    )
    first, end = problem.row_starts[row], problem.row_starts[row + 1]
    for entry in range(first, end if search.keeps_stirs else first):
        member.stirred[problem.column[entry]] = 1
    search.steps += 2 * prices.BRANCH + search.keeps_stirs * prices.ENTRY * (end - first)


@inlined
def _unlist(search: BitSearch, member: Point, row: int) -> None:
    member.violated_count = remove_item(
        member.violated, member.violated_at, member.violated_count, row
    )
    search.steps += 2 * prices.BRANCH


@inlined
def _flip_cost(problem: Rows, member: Point, variable: int) -> int:
    return int(problem.cost[variable] * (1 - 2 * member.bits[variable]))


@inlined
def _list_if_costly(problem: Rows, member: Point, variable: int) -> None:
    if _flip_cost(problem, member, variable) < 0:
        member.costly_count = add_item(
            member.costly, member.costly_at, member.costly_count, variable
        )


@outlined
def _rescore(search: BitSearch, problem: Rows, member: Point) -> None:
    member.improving_count = 0
    for variable in range(search.size):
        member.scores[variable] = 0
    for row in range(problem.row_count):
        _add_scores(search, problem, member, row, member.weights[row])


def reset(search: BitSearch, problem: Rows, member: Point) -> None:
    member.total, member.violation = -problem.offset, 0
    member.violated_count = member.costly_count = 0
    for variable in range(search.size):
        member.total -= problem.cost[variable] * member.bits[variable]
        _list_if_costly(problem, member, variable)
        if search.keeps_stirs:
            member.stirred[variable] = 1
    for row in range(problem.row_count):
        member.activity[row] = activity = _summed(problem, member, row)
        member.violation += _violation(problem, row, activity)
        if _violation(problem, row, activity):
            _list(search, problem, member, row)
        if search.keeps_scores:
            member.weights[row] = 1
    if search.keeps_scores:
        _rescore(search, problem, member)
    member.excess = problem.scale * member.violation / WEIGHT_UNIT
    search.steps += prices.ENTRY * (
        2 * problem.row_count + problem.column_starts[_SORTS * search.size]
    )


@inlined
def _follow_conflicts(search: BitSearch, problem: Rows, member: Point, variable: int) -> None:
    first, end = _column(problem, variable, _CONFLICT, _CONFLICT)
    bit = member.bits[variable]
    for entry in range(first, end):
        row, clash = problem.row_by_column[entry], problem.clashes[entry]
        change = choose(clash & 1 == bit, WEIGHT_UNIT, -WEIGHT_UNIT)
        is_tense = member.bits[clash >> 2] == clash >> 1 & 1
        if search.keeps_scores:
            add_to_score(
                search, member, clash >> 2, choose(is_tense, change, -change) * member.weights[row]
            )
        if is_tense:
            member.violation += change
            if change > 0:
                _list(search, problem, member, row)
            else:
                _unlist(search, member, row)
    search.steps += prices.BRANCH + (2 + search.keeps_scores) * prices.ENTRY * (end - first)


@inlined
def _follow_rows(search: BitSearch, problem: Rows, member: Point, variable: int) -> None:
    first, end = _column(problem, variable, _PLAIN, _LONG)
    sign = 2 * member.bits[variable] - 1
    for entry in range(first, end):
        row = problem.row_by_column[entry]
        old = member.activity[row]
        member.activity[row] = new = old + sign * problem.coefficient_by_column[entry]
        before, after = _violation(problem, row, old), _violation(problem, row, new)
        member.violation += after - before
        if after and not before:
            _list(search, problem, member, row)
        elif before and not after:
            _unlist(search, member, row)
        if search.keeps_scores and problem.sorts[row] == _PLAIN:
            _follow_scores(search, problem, member, row, old, variable)
    search.steps += prices.BRANCH + (4 + 8 * search.keeps_scores) * prices.ENTRY * (end - first)


def flip(search: BitSearch, problem: Rows, member: Point, variable: int) -> None:
    saved = _flip_cost(problem, member, variable)
    _follow_conflicts(search, problem, member, variable)
    _follow_rows(search, problem, member, variable)
    if search.keeps_scores:  # flipping it back would undo exactly what this flip has done
        add_to_score(search, member, variable, -2 * member.scores[variable])
    if search.keeps_stirs:
        member.stirred[variable] = 0
    if saved > 0:
        member.costly_count = remove_item(
            member.costly, member.costly_at, member.costly_count, variable
        )
    _list_if_costly(problem, member, variable)
    member.total += saved
    member.excess = problem.scale * member.violation / WEIGHT_UNIT


def probe(search: BitSearch, problem: Rows, member: Point, variable: int) -> None:
    first, middle = _column(problem, variable, _CONFLICT, _CONFLICT)
    _, end = _column(problem, variable, _PLAIN, _LONG)
    bit, violation = member.bits[variable], member.violation
    for entry in range(first, middle):
        clash = problem.clashes[entry]
        is_tense = member.bits[clash >> 2] == clash >> 1 & 1
        violation += is_tense * choose(clash & 1 == bit, -WEIGHT_UNIT, WEIGHT_UNIT)
    for entry in range(middle, end):
        row, step = (
            problem.row_by_column[entry],
            (1 - 2 * bit) * problem.coefficient_by_column[entry],
        )
        violation -= _relief(problem, row, member.activity[row], step)
    search.total = member.total - _flip_cost(problem, member, variable)
    search.excess = problem.scale * violation / WEIGHT_UNIT
    search.steps += prices.BRANCH + 3 * prices.ENTRY * (end - first)


def unkept_score(search: BitSearch, problem: Rows, member: Point, variable: int) -> int:
    (first, end), sign, score = (
        _column(problem, variable, _LONG, _LONG),
        1 - 2 * member.bits[variable],
        0,
    )
    for entry in range(first, end):
        row, step = problem.row_by_column[entry], sign * problem.coefficient_by_column[entry]
        score += member.weights[row] * _relief(problem, row, member.activity[row], step)
    search.steps += 4 * prices.ENTRY * (end - first)
    return score


def slack(search: BitSearch, problem: Rows, member: Point) -> float:
    return -member.violation / WEIGHT_UNIT


def saving(search: BitSearch, problem: Rows, member: Point, variable: int) -> float:
    return -_flip_cost(problem, member, variable) * search.inverse_scale


def cheapness(search: BitSearch, problem: Rows, member: Point, variable: int) -> float:
    return float(problem.cheapness[variable])


@inlined
def _gather_helpers(search: BitSearch, problem: Rows, member: Point, row: int) -> int:
    """The variables whose flips would lower the row, or some of them. Gives their count."""
    first, end = problem.row_starts[row], problem.row_starts[row + 1]
    entry, left, count = first + below(search, end - first), end - first, 0
    while left and count < _MOST_HELPERS:
        search.cluster[count] = problem.column[entry]
        count += _step(problem, member, entry) < 0
        entry, left = choose(entry + 1 < end, entry + 1, first), left - 1
    search.steps += prices.BRANCH + 2 * prices.ENTRY * (end - first - left)
    return count


def pick_violated(search: BitSearch, problem: Rows, member: Point) -> int:
    """Where no row is violated, the constraint is one costly variable."""
    helpers, count, search.constraint = search.cluster, 0, -1
    if member.violated_count:
        search.constraint = member.violated[below(search, member.violated_count)]
        count = _gather_helpers(search, problem, member, search.constraint)
    elif member.costly_count:
        helpers[0], count = member.costly[below(search, member.costly_count)], 1
    search.constraint_start, search.constraint_width = 0, count
    search.constraint_cursor = below(search, count)
    return int(helpers[search.constraint_cursor]) if count else -1


def position_at(search: BitSearch, problem: Rows, member: Point, entry: int) -> int:
    return int(search.cluster[entry])


def pick_near(search: BitSearch, problem: Rows, member: Point, variable: int) -> int:
    first, end = _column(problem, variable, _CONFLICT, _LONG)
    if first == end:
        return -1
    row = problem.row_by_column[first + below(search, end - first)]
    first, end = problem.row_starts[row], problem.row_starts[row + 1]
    return int(problem.column[first + below(search, end - first)])


def weight_of(search: BitSearch, problem: Rows, member: Point, row: int) -> int:
    return WEIGHT_UNIT * int(member.weights[row]) if row >= 0 else 0


def raise_weights(search: BitSearch, problem: Rows, member: Point, cap: float) -> None:
    for index in range(member.violated_count):
        row = member.violated[index]
        if member.weights[row] < cap:
            member.weights[row] += 1
            _add_scores(search, problem, member, row, 1)
    search.steps += prices.BRANCH + prices.ENTRY * member.violated_count


def decay_weights(search: BitSearch, problem: Rows, member: Point, share: float) -> None:
    for row in range(problem.row_count):
        member.weights[row] = 1 + int(share * (member.weights[row] - 1))
    _rescore(search, problem, member)


KERNELS = BitKernels(
    reset=reset,
    flip=flip,
    probe=probe,
    slack=slack,
    saving=saving,
    unkept_score=unkept_score,
    cheapness=cheapness,
    pick_violated=pick_violated,
    position_at=position_at,
    pick_near=pick_near,
    weight_of=weight_of,
    raise_weights=raise_weights,
    decay_weights=decay_weights,
)
