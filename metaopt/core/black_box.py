"""Calling a user's functions from kernels, for any kind of solution.

Under constraints a total includes the penalty, so it is the objective only if it is feasible.
"""

import math
from typing import Any

from metaopt.core import prices
from metaopt.core.moves import settle
from metaopt.core.reals import encode_real
from metaopt.core.state import Search
from metaopt.native.blocks import Block, Fixed, Int32s, Int64s, Setting
from metaopt.native.intrinsics import address_of_array, call_for_float
from metaopt.native.jit import inlined, rare


class Called(Block):
    """The addresses of a user's functions, for a kind's problem. See metaopt.problems.callers."""

    objective: int
    diagnose: int  # called when the objective gave no finite number, to record why
    constraints: Setting
    delta: Setting
    state: int
    update: Setting
    data: Fixed
    state_size: Fixed
    sign: Setting
    violation_price: float  # in units of the objective
    neighbour_starts: Int32s
    neighbours: Int32s


class Copied(Block):
    """For a kind's member: the functions' own copy, 64 bits wide so that sums cannot overflow."""

    copy: Int64s
    state: Int64s
    value: float  # the copy's, maximised and without a penalty, where there is a `delta`


def copied_room(problem: Any) -> dict[str, int]:
    return {"copy": problem.size, "state": problem.state_size}


@inlined
def _call(problem: Any, member: Any, function: int, one: int, other: int) -> float:
    copy, state = address_of_array(member.copy), address_of_array(member.state)
    value: float = call_for_float(
        function, copy, problem.size, problem.data, state, problem.state_size, one, other
    )
    return value


@rare
def _fail(search: Search) -> None:
    search.failed, search.evaluation_limit = 1, 0


@inlined
def _checked_call(
    search: Search, problem: Any, member: Any, function: int, one: int, other: int
) -> float:
    search.steps += prices.USERS_CALL
    value = _call(problem, member, function, one, other)
    if abs(value) < math.inf:
        return value
    _fail(search)
    return 0.0


@inlined
def _fill_copy(problem: Any, member: Any, entries: Any, position: int, entry: int) -> None:
    for at in range(problem.size):
        member.copy[at] = entry if at == position else entries[at]


@inlined
def _violation(search: Search, problem: Any, member: Any) -> float:
    search.steps += prices.ENTRY * problem.size * (1 - search.black_box)
    return _checked_call(search, problem, member, problem.constraints, 0, 0)


@inlined
def total_for(search: Search, problem: Any, member: Any, value: float) -> int:
    """The copy's total, given the value of its objective."""
    if problem.constraints:
        value -= search.penalty * problem.violation_price * _violation(search, problem, member)
    return encode_real(value + 0.0)


@inlined
def _value_of(
    search: Search, problem: Any, member: Any, entries: Any, position: int, entry: int
) -> float:
    search.steps += search.evaluation_steps
    if search.failed:
        return 0.0
    search.calls += 1
    _fill_copy(problem, member, entries, position, entry)
    value = _call(problem, member, problem.objective, 0, 0)
    if abs(value) < math.inf:
        return float(problem.sign * value)
    _fill_copy(problem, member, entries, position, entry)
    _call(problem, member, problem.diagnose, 0, 0)
    _fail(search)
    return 0.0


@inlined
def total_of(
    search: Search, problem: Any, member: Any, entries: Any, position: int, entry: int
) -> int:
    """The total of `entries` with `entry` at `position`. Position -1 changes nothing."""
    value = _value_of(search, problem, member, entries, position, entry)
    if problem.constraints:  # the objective may have used its argument as scratch
        _fill_copy(problem, member, entries, position, entry)
    return total_for(search, problem, member, value)


@inlined
def copy_afresh(search: Search, problem: Any, member: Any, entries: Any) -> None:
    member.value = _value_of(search, problem, member, entries, -1, 0)
    _fill_copy(problem, member, entries, -1, 0)
    if problem.state:
        _checked_call(search, problem, member, problem.state, 0, 0)
    search.steps += prices.USERS_ENTRY * problem.size


@inlined
def reset_copy(search: Search, problem: Any, member: Any, entries: Any) -> None:
    if search.black_box:
        member.total = total_of(search, problem, member, entries, -1, 0)
    else:
        copy_afresh(search, problem, member, entries)
        member.total = total_for(search, problem, member, member.value)


@inlined
def delta_of(problem: Any, member: Any, one: int, other: int) -> float:
    """Call the user's `delta`, without checking its answer or charging steps."""
    return _call(problem, member, problem.delta, one, other)


@inlined
def gain_by_delta(search: Search, problem: Any, member: Any, one: int, other: int) -> float:
    """What the copy would gain by that move."""
    return float(problem.sign * _checked_call(search, problem, member, problem.delta, one, other))


@inlined
def total_after(search: Search, problem: Any, member: Any, position: int, entry: int) -> int:
    """The total that the copy would have with `entry` at `position`."""
    value, old = member.value + gain_by_delta(search, problem, member, position, entry), 0
    if problem.constraints:
        old, member.copy[position] = member.copy[position], entry
    total = total_for(search, problem, member, value)
    if problem.constraints:
        member.copy[position] = old
    return total


@inlined
def update_state(search: Search, problem: Any, member: Any, one: int, other: int) -> None:
    """Call the user's `update`, after the copy has made the move."""
    if problem.update:
        _checked_call(search, problem, member, problem.update, one, other)
        search.steps += prices.USERS_UPDATE


@inlined
def change_entry(search: Search, problem: Any, member: Any, position: int, entry: int) -> None:
    member.value += gain_by_delta(search, problem, member, position, entry)
    old, member.copy[position] = member.copy[position], entry
    update_state(search, problem, member, position, old)
    member.total = total_for(search, problem, member, member.value)


@inlined
def violation_of_child(search: Search, problem: Any, member: Any, entries: Any) -> float:
    settle(search)
    _fill_copy(problem, member, entries, -1, 0)
    return _violation(search, problem, member)
