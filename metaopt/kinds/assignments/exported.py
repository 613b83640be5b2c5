"""What an exported operator for assignments is made of."""

from typing import Any

from metaopt.core.family import Family, by_role
from metaopt.exporting.module import Parts
from metaopt.exporting.runtime import score_child, start_from
from metaopt.kinds.assignments import moves, room, runs
from metaopt.kinds.assignments.state import AssignmentSearch
from metaopt.machine.table import Frame


def reassign(search: Any, parent: Any, changed: list[int]) -> None:
    if parent.max() >= search.member.value_count:
        start_from(search, parent)
    for position in changed:
        moves.set_value(search, position, int(parent[position]))


def parts_for(family: Family) -> Parts:
    """Every operator needs the problem, which says how many values there are."""
    roles = family.kernels.keys() & {"reset", "assign", "probe", "tighten"}
    return Parts(
        subject="assignments",
        parent="a sequence of values that count from 0",
        dtype="int64",
        solution_field="values",
        model=family.model,
        search=AssignmentSearch,
        kernels={role: family.kernels[role] for role in sorted(roles)}
        | by_role(moves.apply_moves, moves.score, runs.begin, runs.create),
        endings=[score_child],
        functions={
            "frame": Frame,
            "new_search": room.new_search,
            "member_room": room.member_room,
            "new_problem": family.new_problem,
            "new_member": family.new_member,
            "go_back": reassign,
        },
    )
