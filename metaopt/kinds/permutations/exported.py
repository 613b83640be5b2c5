"""What an exported operator for permutations is made of."""

from typing import Any

import numpy as np

from metaopt.core.family import Family, by_role
from metaopt.core.state import NO_FALLBACK
from metaopt.exporting.module import Parts, reads_problem
from metaopt.exporting.runtime import Objective, score_child
from metaopt.kinds.permutations import moves, room, runs
from metaopt.kinds.permutations.rearranging import put, wake
from metaopt.kinds.permutations.state import OrderProblem, OrderSearch
from metaopt.machine.program import Program
from metaopt.machine.table import Frame


def own_problem(model: Any) -> OrderProblem:
    return OrderProblem(objective=model.objective if model else len, fallback=NO_FALLBACK)


def own_evaluation(search: Any, problem: Any, member: Any) -> None:
    member.total = problem.objective(np.array(member.order[: search.size], np.int64))


def reorder(search: Any, parent: Any, changed: list[int]) -> None:
    """Items that have other neighbours than in the last child are woken."""
    member, items = search.member, parent.tolist()
    for place, item in enumerate(items if search.keeps_awake else []):
        if abs(member.place[item] - member.place[items[place - 1]]) not in (1, len(items) - 1):
            wake(search, item)
            wake(search, items[place - 1])
    for place in changed:
        put(search, place, items[place])
    member.is_moved = True
    search.evaluate(search, search.problem, member)


def parts_for(program: Program, family: Family) -> Parts:
    model = (family.model or Objective) if reads_problem(program, family) else None
    is_own = model in (None, Objective)
    roles = family.kernels.keys() & {"evaluate", "reset", "probe"}
    kernels = {role: family.kernels[role] for role in sorted(roles)}
    return Parts(
        subject="permutations",
        parent="a permutation of the numbers from 0",
        dtype="int64",
        solution_field="order",
        model=model,
        search=OrderSearch,
        kernels=({"evaluate": own_evaluation} if is_own else kernels)
        | by_role(moves.apply_moves, moves.score, runs.begin, runs.create, runs.learn),
        endings=[score_child],
        functions={
            "frame": Frame,
            "new_search": room.new_search,
            "member_room": room.member_room,
            "new_problem": own_problem if is_own else family.new_problem,
            "new_member": room.new_member if is_own else family.new_member,
            "go_back": reorder,
        },
    )
