"""Logging, applying, scoring and undoing changes of value.

A child's last change is scored without being applied, so a rejected child of one costs no update.
"""

from metaopt.core import prices
from metaopt.core.moves import fitness_of, member_fitness, request_move, settle
from metaopt.kinds.assignments.state import Assignment, AssignmentProblem, AssignmentSearch
from metaopt.native.intrinsics import call
from metaopt.native.jit import inlined


@inlined
def request_value(search: AssignmentSearch, position: int, value: int) -> None:
    if 0 <= value < search.member.value_count:
        search.logged_values[search.log_length] = value
        request_move(search, position)


@inlined
def set_value(search: AssignmentSearch, position: int, value: int) -> int:
    """Change the value at once, without logging it. Gives the old value."""
    member = search.member
    old, member.values[position] = member.values[position], value
    if old != value:
        call(search.assign, search, search.problem, member, position, old)
    search.steps += prices.MOVE
    return int(old)


def apply_moves(search: AssignmentSearch, count: int) -> None:
    values = search.logged_values
    if not search.applied:
        search.was_feasible = search.member.excess == 0.0
    for index in range(search.applied, count):
        values[index] = set_value(search, search.log[index], values[index])
    search.applied = count


def undo(search: AssignmentSearch) -> None:
    for index in range(search.applied - 1, -1, -1):
        set_value(search, search.log[index], search.logged_values[index])


@inlined
def gain_of(search: AssignmentSearch, position: int, value: int) -> float:
    search.steps += prices.PROBE
    call(search.probe, search, search.problem, search.member, position, value)
    return fitness_of(search, search.total, search.excess) - member_fitness(search)


def score(search: AssignmentSearch) -> None:
    member, last = search.member, search.log_length - 1
    was_feasible = search.was_feasible > 0 if search.applied else member.excess == 0.0
    if (search.may_reject or search.black_box) and search.applied <= last:
        if search.applied < last:
            call(search.apply_moves, search, last)
        gain_of(search, search.log[last], search.logged_values[last])
        if not (search.problem.is_tightened and (was_feasible or not search.excess)):
            return
    settle(search)
    if search.black_box and search.scored != search.applied:
        call(search.reset, search, search.problem, member)
    if search.problem.is_tightened and (was_feasible or not member.excess):
        call(search.tighten, search, search.problem, member, was_feasible)
    search.total, search.excess = member.total, member.excess


def swap(search: AssignmentSearch, one: int, other: int) -> None:
    values = search.member.values
    if values[one] != values[other] and search.log_length + 1 < search.log_limit:
        request_value(search, one, values[other])
        request_value(search, other, values[one])


def present_pair(
    search: AssignmentSearch, problem: AssignmentProblem, member: Assignment, position: int
) -> int:
    return int(position * problem.width + member.values[position])
