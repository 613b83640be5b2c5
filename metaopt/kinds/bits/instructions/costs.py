"""Instructions for an objective that is a sum of each position's own cost."""

from metaopt.kinds.bits.instructions import on_bits
from metaopt.kinds.bits.state import BitSearch
from metaopt.machine.addressing import as_cell, position_of
from metaopt.machine.table import Frame, Trait
from metaopt.native.intrinsics import call_for_float
from metaopt.native.random import below


@on_bits("Saving", "opw", Trait.SEES_MOVES, needs="saving")
def read_saving(search: BitSearch, frame: Frame, cell: float) -> float:
    """a = what flipping position b would gain in the objective alone, in typical moves."""
    position = position_of(search, cell)
    if position < 0:
        return 0.0
    saving: float = call_for_float(search.saving, search, search.problem, search.member, position)
    return saving


@on_bits("PickCostly", "o", Trait.PICKS_IN_CHILD, needs="saving")
def pick_costly(search: BitSearch, frame: Frame) -> float:
    """a = a position whose Saving is above 0."""
    count = search.member.costly_count
    return as_cell(search, search.member.costly[below(frame, count)]) if count else 0.0


def costly_at(search: BitSearch, frame: Frame, index: float) -> float:
    return as_cell(search, search.member.costly[int(index)])


@on_bits("EachCostly", "ok", Trait.PICKS_IN_CHILD | Trait.LOOPS, needs="saving", each=costly_at)
def count_of_costly(search: BitSearch, frame: Frame) -> float:
    """Run the next k lines with each position whose Saving is above 0 in a.
    Flips meanwhile upset this."""
    return search.member.costly_count & 0xFFFFFF
