"""What an exported operator for bit strings is made of."""

from typing import Any

from metaopt.exporting.module import Parts
from metaopt.kinds.bits import cells, moves, room
from metaopt.kinds.bits.state import BitFrame, BitSearch
from metaopt.machine.calls import settle_moves
from metaopt.machine.program import Program, uses_cells


def flip_back(search: Any, parent: Any, changed: list[int]) -> None:
    for position in changed:
        moves.toggle(search, position, 0)
    if search.black_box:
        search.reset(search, search.problem, search.member)


def parts_for(program: Program) -> Parts:
    return Parts(
        subject="bit strings",
        parent="a sequence of 0 and 1",
        dtype="int8",
        solution_field="bits",
        search=BitSearch,
        room=room,
        go_back=flip_back,
        frame=BitFrame,
        endings=[cells.collect_cells, settle_moves] * uses_cells(program),
    )
