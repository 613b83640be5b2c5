"""What an exported operator for permutations is made of."""

from typing import Any

from metaopt.exporting.module import Parts
from metaopt.kinds.permutations import room
from metaopt.kinds.permutations.rearranging import note_moved, put, wake
from metaopt.kinds.permutations.state import OrderSearch


def reorder(search: Any, parent: Any, changed: list[int]) -> None:
    """Items that have other neighbours than in the last child are woken."""
    member, items = search.member, parent.tolist()
    for place, item in enumerate(items if search.keeps_awake else []):
        if abs(member.place[item] - member.place[items[place - 1]]) not in (1, len(items) - 1):
            wake(search, item)
            wake(search, items[place - 1])
    for place in changed:
        put(search, place, items[place])
    note_moved(search, 0, search.size)
    search.evaluate(search, search.problem, member)


PARTS = Parts(
    subject="permutations",
    parent="a permutation of the numbers from 0",
    dtype="int64",
    solution_field="order",
    search=OrderSearch,
    room=room,
    go_back=reorder,
)
