"""The memory that a run on permutations needs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from metaopt.core.room import search_room
from metaopt.kinds.permutations.state import PAGE, Ordering, OrderProblem, OrderSearch


def new_search(
    problem: OrderProblem, upkeep: frozenset[str], runs: int, given: Sequence[Any], **fields: Any
) -> OrderSearch:
    size = problem.size
    return OrderSearch(
        **search_room(problem, upkeep) | fields,
        **dict.fromkeys(("awake", "is_awake", "spare"), size + 1),
        **dict.fromkeys(("saved_pages", "is_saved"), size // PAGE + 1),
        saved=size + PAGE,
        shorts=problem.shorts,
        ints=problem.ints,
        longs=problem.longs,
        given=np.array(given),
        best=runs * size if "best" in upkeep else 0,
    )


def member_room(size: int, upkeep: frozenset[str], features: int) -> dict[str, int]:
    return {"order": size + PAGE, "place": size}


def new_member(problem: OrderProblem, upkeep: frozenset[str], **fields: Any) -> Ordering:
    return Ordering(**fields)
