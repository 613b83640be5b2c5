"""Instructions that draw from a set of positions, or go round one, in constant time."""

from metaopt.core.moves import may_look
from metaopt.kinds.bits.instructions import on_bits
from metaopt.kinds.bits.ordering import find_in_order
from metaopt.kinds.bits.state import BitFrame, BitSearch
from metaopt.machine.addressing import as_cell, as_cell_or_none
from metaopt.machine.table import Frame, Trait
from metaopt.native.intrinsics import call_for_int, choose
from metaopt.native.random import below, exponential


@on_bits("PickOne", "o", Trait.PICKS_IN_CHILD, upkeep="partition")
def pick_one(search: BitSearch, frame: Frame) -> float:
    """a = a position whose bit is 1."""
    member = search.member
    return as_cell(search, member.order[below(frame, member.ones)]) if member.ones else 0.0


@on_bits("PickZero", "o", Trait.PICKS_IN_CHILD, upkeep="partition")
def pick_zero(search: BitSearch, frame: Frame) -> float:
    """a = a position whose bit is 0."""
    member = search.member
    zeros = search.size - member.ones
    return as_cell(search, member.order[member.ones + below(frame, zeros)]) if zeros else 0.0


@on_bits("Ones", "ow", Trait.SEES_MOVES, upkeep="partition")
def read_ones(search: BitSearch, frame: Frame) -> float:
    """a = the number of bits that are 1."""
    return search.member.ones


def one_at(search: BitSearch, frame: Frame, index: float) -> float:
    return as_cell(search, search.member.order[int(index)])


@on_bits("EachOne", "ok", Trait.PICKS_IN_CHILD | Trait.LOOPS, upkeep="partition", each=one_at)
def count_of_ones(search: BitSearch, frame: Frame) -> float:
    """Run the next k lines with each position whose bit is 1 in a. Flips meanwhile upset this."""
    return search.member.ones & 0xFFFFFF


def zero_at(search: BitSearch, frame: Frame, index: float) -> float:
    return as_cell(search, search.member.order[search.size - 1 - int(index)])


@on_bits("EachZero", "ok", Trait.PICKS_IN_CHILD | Trait.LOOPS, upkeep="partition", each=zero_at)
def count_of_zeros(search: BitSearch, frame: Frame) -> float:
    """Run the next k lines with each position whose bit is 0 in a. Flips meanwhile upset this."""
    return (search.size - search.member.ones) & 0xFFFFFF


@on_bits("PickBest", "oifr", Trait.PICKS_IN_CHILD, upkeep="order")
def pick_best(search: BitSearch, frame: Frame, side: float, feature: float, slip: float) -> float:
    """a = the zero that is highest in feature c or, if b < 0, the one that is lowest.

    It first passes over floor(|d| x) of them, for a number d and a standard exponential draw x.
    """
    passed_over = int(min(abs(slip) * exponential(frame), search.size))
    return as_cell_or_none(
        search, find_in_order(search, int(feature), int(side < 0.0), passed_over)
    )


@on_bits(
    "PickViolated",
    "o",
    Trait.PICKS_IN_CHILD,
    needs="pick_violated",
    upkeep="violations",
    sets="constraint",
)
def pick_in_violated(search: BitSearch, frame: BitFrame) -> float:
    """a = a position in a violated constraint: a hard one if there is any, or else a soft one."""
    search.constraint_width, position = 0, -1
    if may_look(search):
        position = call_for_int(search.pick_violated, search, search.problem, search.member)
    frame.constraint_start, frame.constraint_width = (
        search.constraint_start,
        search.constraint_width & 0xFFFFFF,
    )
    frame.constraint_cursor = search.constraint_cursor
    return as_cell_or_none(search, position)


@on_bits("PickNext", "o", Trait.PICKS, needs="position_at", uses="constraint", sets="constraint")
def pick_next(search: BitSearch, frame: BitFrame) -> float:
    """a = the next position, going round, in the constraint that PickViolated chose."""
    if not frame.constraint_width:
        return 0.0
    cursor = frame.constraint_cursor + 1
    frame.constraint_cursor = choose(cursor < frame.constraint_width, cursor, 0)
    entry = frame.constraint_start + frame.constraint_cursor
    return as_cell_or_none(
        search, call_for_int(search.position_at, search, search.problem, search.member, entry)
    )


@on_bits("Width", "o", needs="position_at", uses="constraint")
def read_width(search: BitSearch, frame: BitFrame) -> float:
    """a = the number of positions in the constraint that PickViolated chose."""
    return frame.constraint_width


def constraint_at(search: BitSearch, frame: BitFrame, index: float) -> float:
    if int(index) >= frame.constraint_width:  # PickViolated has chosen another meanwhile
        return 0.0
    entry = frame.constraint_start + int(index)
    position = call_for_int(search.position_at, search, search.problem, search.member, entry)
    return as_cell(search, position)


@on_bits(
    "EachIn",
    "ok",
    Trait.PICKS | Trait.LOOPS,
    needs="position_at",
    uses="constraint",
    each=constraint_at,
)
def count_in_constraint(search: BitSearch, frame: BitFrame) -> float:
    """Run the next k lines with each position of that constraint in a, in a fixed order."""
    return frame.constraint_width


@on_bits("PickNear", "o", Trait.PICKS, needs="pick_near", upkeep="near")
def pick_neighbour(search: BitSearch, frame: Frame) -> float:
    """a = a position that interacts with the last one flipped, by this child or an accepted one."""
    last = search.last_moved
    return as_cell_or_none(
        search, call_for_int(search.pick_near, search, search.problem, search.member, last)
    )
