"""The kernels that a run on assignments calls between children, and those that replace a child."""

from metaopt.core import prices
from metaopt.core.state import GIVEN, NO_FALLBACK
from metaopt.kinds.assignments.moves import request_value
from metaopt.kinds.assignments.state import Assignment, AssignmentSearch
from metaopt.machine.table import Frame
from metaopt.native.intrinsics import call
from metaopt.native.random import below

STARTS = ("random", "greedy")
CROSSOVERS = ("uniform",)
_GREEDY = STARTS.index("greedy")


def begin(search: AssignmentSearch) -> None:
    has_fallback = search.keeps_best and search.problem.fallback != NO_FALLBACK
    for position in range(search.size if has_fallback else 0):
        search.best[search.run * search.size + position] = search.problem.feasible[position]


def create(search: AssignmentSearch, start: int) -> None:
    """A given solution with more values than the problem has is folded into those."""
    member, count, greatest = search.member, search.problem.value_count, 0
    for position in range(search.size):
        at = search.run * search.size + position
        member.values[position] = (
            search.given[at] % count if start == GIVEN else below(search, count)
        )
        greatest = max(greatest, member.values[position])
    member.value_count = greatest + 1 if search.problem.is_tightened and start == GIVEN else count
    is_greedy = search.construct != 0 and start == _GREEDY
    call(search.construct if is_greedy else search.reset, search, search.problem, member)
    if search.problem.is_tightened and not member.excess:
        call(search.tighten, search, search.problem, member, False)


def restart(search: AssignmentSearch, frame: Frame) -> None:
    for position in range(search.size):
        request_value(search, position, below(frame, search.member.value_count))


def restore(search: AssignmentSearch) -> None:
    for position in range(search.size):
        value = search.best[search.run * search.size + position]
        if value != search.member.values[position]:
            request_value(search, position, value)
    search.steps += prices.ENTRY * search.size


def record(search: AssignmentSearch) -> None:
    first = search.run * search.size
    for position in range(search.size):
        search.best[first + position] = search.member.values[position]
    for index in range(search.applied, search.log_length):
        search.best[first + search.log[index]] = search.logged_values[index]


def cross(search: AssignmentSearch, mate: Assignment, crossover: int) -> None:
    for position in range(search.size):
        if mate.values[position] != search.member.values[position] and below(search, 2):
            request_value(search, position, mate.values[position])
    search.steps += prices.BRANCH * search.size


def is_twin(search: AssignmentSearch, other: Assignment) -> int:
    differences = 0
    for position in range(search.size):
        differences += search.member.values[position] != other.values[position]
    search.steps += prices.ENTRY * search.size
    return not differences
