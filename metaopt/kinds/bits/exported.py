"""What an exported operator for bit strings is made of."""

from typing import Any

import numpy as np

from metaopt.core.family import Family, by_role
from metaopt.core.state import NO_FALLBACK
from metaopt.exporting.module import Parts, reads_problem
from metaopt.exporting.runtime import Objective
from metaopt.kinds.bits import cells, moves, room, runs
from metaopt.kinds.bits.state import BitFrame, BitProblem, BitSearch, BitString
from metaopt.machine.calls import settle_moves
from metaopt.machine.program import Program, uses_cells


def own_problem(model: Any) -> Any:
    return BitProblem(objective=model.objective if model else len, fallback=NO_FALLBACK)


def own_member(problem: Any, upkeep: frozenset[str], **fields: Any) -> BitString:
    return BitString(**fields)


def own_score(search: Any, problem: Any, member: Any, position: int = -1) -> None:
    """Serves as `reset`, `flip` and, with a position, as `probe`."""
    bits = np.array(member.bits[: search.size], np.int64) ^ (np.arange(search.size) == position)
    search.total = problem.objective(bits)
    member.total = search.total if position < 0 else member.total


def own_flip(search: Any, problem: Any, member: Any, position: int) -> None:
    own_score(search, problem, member)


def flip_back(search: Any, parent: Any, changed: list[int]) -> None:
    for position in changed:
        moves.toggle(search, position, 0)


def parts_for(program: Program, family: Family) -> Parts:
    model = (family.model or Objective) if reads_problem(program, family) else None
    is_own = model in (None, Objective)
    own = {"reset": own_score, "flip": own_flip, "probe": own_score}
    kernels: dict[str, Any] = {role: (own if is_own else family.kernels)[role] for role in own}
    kernels |= {role: family.kernels[role] for role in family.kernels.keys() & {"unkept_score"}}
    return Parts(
        subject="bit strings",
        parent="a sequence of 0 and 1",
        dtype="int8",
        solution_field="bits",
        model=model,
        search=BitSearch,
        kernels=kernels | by_role(moves.apply_moves, runs.begin, runs.create, runs.learn),
        endings=[cells.collect_cells, settle_moves] * uses_cells(program),
        functions={
            "frame": BitFrame,
            "new_search": room.new_search,
            "member_room": room.member_room,
            "new_problem": own_problem if is_own else family.new_problem,
            "new_member": own_member if is_own else family.new_member,
            "go_back": flip_back,
        },
    )
