"""The memory that a run on assignments needs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from metaopt.core.room import search_room
from metaopt.kinds.assignments.state import AssignmentProblem, AssignmentSearch


def new_search(
    problem: AssignmentProblem,
    upkeep: frozenset[str],
    runs: int,
    given: Sequence[Any],
    **fields: Any,
) -> AssignmentSearch:
    room = search_room(problem, upkeep)
    return AssignmentSearch(
        **room | fields,
        logged_values=room["log"],
        ints=problem.ints,
        given=np.array(given),
        best=runs * problem.size if "best" in upkeep else 0,
    )


def member_room(size: int, upkeep: frozenset[str], features: int) -> dict[str, int]:
    return {"values": size}
