"""The kernels of a user's own problem: with the objective alone, and with a `delta`."""

from typing import Any

from metaopt.core.black_box import (
    Called,
    Copied,
    copied_room,
    copy_afresh,
    pick_neighbour,
    total_of,
    update_state,
    value_after,
)
from metaopt.core.reals import encode_real
from metaopt.kinds.assignments.state import (
    Assignment,
    AssignmentKernels,
    AssignmentProblem,
    AssignmentSearch,
)


class BlackBox(Called, AssignmentProblem):
    pass


class Argument(Copied, Assignment):
    pass


def new_member(problem: BlackBox, upkeep: frozenset[str], **fields: Any) -> Argument:
    return Argument(**fields, **copied_room(problem))


def reset(search: AssignmentSearch, problem: BlackBox, member: Argument) -> None:
    member.total = total_of(search, problem, member, member.values, -1, 0)


def assign(
    search: AssignmentSearch, problem: BlackBox, member: Argument, position: int, old: int
) -> None:
    pass


def probe(
    search: AssignmentSearch, problem: BlackBox, member: Argument, position: int, value: int
) -> None:
    search.total = total_of(search, problem, member, member.values, position, value)


def reset_state(search: AssignmentSearch, problem: BlackBox, member: Argument) -> None:
    copy_afresh(search, problem, member, member.values)
    member.total = encode_real(member.value)


def assign_by_delta(
    search: AssignmentSearch, problem: BlackBox, member: Argument, position: int, old: int
) -> None:
    member.value = value_after(search, problem, member, position, member.values[position])
    member.total, member.copy[position] = encode_real(member.value), member.values[position]
    update_state(search, problem, member, position, old)


def probe_by_delta(
    search: AssignmentSearch, problem: BlackBox, member: Argument, position: int, value: int
) -> None:
    search.total = member.total
    if value != member.values[position]:
        search.total = encode_real(value_after(search, problem, member, position, value))


def pick_close(search: AssignmentSearch, problem: BlackBox, position: int) -> int:
    return pick_neighbour(search, problem, position)


KERNELS = AssignmentKernels(reset=reset, assign=assign, probe=probe)
INCREMENTAL_KERNELS = AssignmentKernels(
    reset=reset_state, assign=assign_by_delta, probe=probe_by_delta
)
NEIGHBOUR_KERNELS = AssignmentKernels(pick_close=pick_close)
