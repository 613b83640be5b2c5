"""What an exported operator for assignments is made of."""

from typing import Any

from metaopt.exporting.module import Parts
from metaopt.exporting.runtime import start_from
from metaopt.kinds.assignments import moves, room
from metaopt.kinds.assignments.state import AssignmentSearch


def reassign(search: Any, parent: Any, changed: list[int]) -> None:
    if parent.max() >= search.member.value_count:
        start_from(search, parent)
    for position in changed:
        moves.set_value(search, position, int(parent[position]))
    if search.black_box:
        search.reset(search, search.problem, search.member)


PARTS = Parts(
    subject="assignments",
    parent="a sequence of values that count from 0",
    dtype="int64",
    solution_field="values",
    search=AssignmentSearch,
    room=room,
    go_back=reassign,
    needs_values=True,
)
