"""What an exported operator for assignments is made of."""

from typing import Any

import numpy as np

from metaopt.core.family import Family, by_role
from metaopt.core.state import NO_FALLBACK
from metaopt.exporting.module import Parts
from metaopt.exporting.runtime import Objective, score_child, start_from
from metaopt.kinds.assignments import moves, room, runs
from metaopt.kinds.assignments.state import Assignment, AssignmentProblem, AssignmentSearch
from metaopt.machine.table import Frame


def own_problem(model: Any) -> AssignmentProblem:
    if model.values < 1:
        raise ValueError("give Objective the number of values that a position may take")
    return AssignmentProblem(
        objective=model.objective, value_count=model.values, fallback=NO_FALLBACK
    )


def own_member(problem: Any, upkeep: frozenset[str], **fields: Any) -> Assignment:
    return Assignment(**fields)


def own_probe(search: Any, problem: Any, member: Any, position: int, value: int) -> None:
    search.total = problem.objective(
        np.where(np.arange(search.size) == position, value, member.values)
    )


def own_reset(search: Any, problem: Any, member: Any, *change: int) -> None:
    member.total = problem.objective(np.array(member.values, np.int64))


def reassign(search: Any, parent: Any, changed: list[int]) -> None:
    if parent.max() >= search.member.value_count:
        start_from(search, parent)
    for position in changed:
        moves.set_value(search, position, int(parent[position]))


def parts_for(family: Family) -> Parts:
    """Every operator needs the problem, which says how many values there are."""
    roles = family.kernels.keys() & {"reset", "assign", "probe", "tighten"}
    own: dict[str, Any] = {"reset": own_reset, "assign": own_reset, "probe": own_probe}
    return Parts(
        subject="assignments",
        parent="a sequence of values that count from 0",
        dtype="int64",
        solution_field="values",
        model=family.model or Objective,
        search=AssignmentSearch,
        kernels={role: (family.kernels if family.model else own)[role] for role in sorted(roles)}
        | by_role(moves.apply_moves, moves.score, runs.begin, runs.create),
        endings=[score_child],
        functions={
            "frame": Frame,
            "new_search": room.new_search,
            "member_room": room.member_room,
            "new_problem": family.new_problem or own_problem,
            "new_member": family.new_member if family.model else own_member,
            "go_back": reassign,
        },
    )
