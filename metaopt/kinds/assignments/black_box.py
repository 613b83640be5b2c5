"""The kernels of a user's own problem: with the objective alone, and with a `delta`."""

from typing import Any

import numpy as np

from metaopt.core.black_box import (
    Called,
    Copied,
    change_entry,
    copied_room,
    reset_copy,
    total_after,
    total_of,
    violation_of_child,
)
from metaopt.core.lists import random_neighbour
from metaopt.kinds.assignments.state import (
    Assignment,
    AssignmentKernels,
    AssignmentProblem,
    AssignmentSearch,
)
from metaopt.problems.own_problems import is_quick, typical_loss


class BlackBox(Called, AssignmentProblem):
    pass


class Argument(Copied, Assignment):
    pass


def random_solutions(rng: Any, count: int, size: int, values: int) -> Any:
    return rng.integers(values, size=(count, size))


def new_problem(own: Any, values: int, **fields: Any) -> BlackBox:
    rng = np.random.default_rng(0)
    (entries,) = random_solutions(rng, 1, fields["size"], values)

    def change(at: int) -> Any:
        new = ((old := entries.item(at)) + 1 + int(rng.random() * (values - 1))) % values
        return (at, new), [new], (at, old)

    if is_quick(fields) and values > 1:
        fields["scale"] = typical_loss(own, entries, change, 3 * min(values - 1, 4))
    return BlackBox(**fields, value_count=values)


def new_member(problem: BlackBox, upkeep: frozenset[str], **fields: Any) -> Argument:
    return Argument(**fields, **copied_room(problem))


def reset(search: AssignmentSearch, problem: BlackBox, member: Argument) -> None:
    reset_copy(search, problem, member, member.values)


def assign(
    search: AssignmentSearch, problem: BlackBox, member: Argument, position: int, old: int
) -> None:
    if not search.black_box:
        change_entry(search, problem, member, position, member.values[position])


def probe(
    search: AssignmentSearch, problem: BlackBox, member: Argument, position: int, value: int
) -> None:
    if search.black_box:
        search.total = total_of(search, problem, member, member.values, position, value)
    elif value == member.values[position]:
        search.total = member.total
    else:
        search.total = total_after(search, problem, member, position, value)


def violation(search: AssignmentSearch, problem: BlackBox, member: Argument) -> float:
    return violation_of_child(search, problem, member, member.values)


def pick_close(search: AssignmentSearch, problem: BlackBox, position: int) -> int:
    return random_neighbour(search, problem.neighbour_starts, problem.neighbours, position)


FAVOURITE = "value-annealing"
KERNELS = AssignmentKernels(reset=reset, assign=assign, probe=probe)
NEIGHBOUR_KERNELS = AssignmentKernels(pick_close=pick_close)
