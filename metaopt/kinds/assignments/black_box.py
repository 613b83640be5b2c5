"""The kernels of an objective that can only be called."""

from typing import Any

from metaopt.core.black_box import Called, Copied, total_of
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
    return Argument(**fields, copy=problem.size)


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


KERNELS = AssignmentKernels(reset=reset, assign=assign, probe=probe)
