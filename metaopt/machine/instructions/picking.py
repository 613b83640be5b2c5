"""Instructions that pick a position in constant time. They give its cell, or 0 if there is none."""

from metaopt.machine.instructions.table import Frame, Trait, on_bits, on_positions
from metaopt.native.intrinsics import call_for_int, choose
from metaopt.native.jit import inlined
from metaopt.native.random import below, exponential
from metaopt.search.moves import look
from metaopt.search.ordering import find_in_order
from metaopt.search.state import Search

_BY_BIT = Trait.PICKS | Trait.SEES_MOVES | Trait.PARTITION


@inlined
def _cell(position: int) -> float:
    # The mask tells the compiler the range, so that it can drop the checks in `cell_of`.
    return float((position + 1) & 0xFFFFFF)


@on_positions("PickAny", "o", "child.pick_any()", Trait.PICKS, steps=2)
def pick_any(search: Search, frame: Frame) -> float:
    """a = any position."""
    return _cell(below(frame, search.size))


@on_bits("PickOne", "o", "child.pick_bit(1)", _BY_BIT, steps=2)
def pick_one(search: Search, frame: Frame) -> float:
    """a = a position whose bit is 1."""
    member = search.member
    return _cell(member.order[below(frame, member.ones)] if member.ones else -1)


@on_bits("PickZero", "o", "child.pick_bit(0)", _BY_BIT, steps=2)
def pick_zero(search: Search, frame: Frame) -> float:
    """a = a position whose bit is 0."""
    member = search.member
    zeros = search.size - member.ones
    return _cell(member.order[member.ones + below(frame, zeros)] if zeros else -1)


@on_positions("PickSweep", "o", "child.pick_sweep()", Trait.PICKS | Trait.REMEMBERS)
def pick_sweep(search: Search, frame: Frame) -> float:
    """a = the position after the one that the run's last PickSweep gave, going round."""
    position = search.sweep
    search.sweep = choose(position + 1 < search.size, position + 1, 0)
    return _cell(position)


@on_positions("PickTop", "ofr", "child.pick_top({b}, {c})", Trait.PICKS, steps=2)
def pick_top(search: Search, frame: Frame, feature: float, percent: float) -> float:
    """a = a position among the highest c percent in feature b; the lowest if c is negative."""
    size = search.size
    rank = below(frame, int(min(abs(percent), 100.0) * size / 100))
    return _cell(
        search.problem.ranked[int(feature) * size + (rank if percent >= 0 else size - 1 - rank)]
    )


@on_bits(
    "PickBest",
    "oifr",
    "child.pick_best({b}, {c}, {d})",
    Trait.PICKS | Trait.SEES_MOVES | Trait.ORDERED,
    steps=16,
)
def pick_best(search: Search, frame: Frame, side: float, feature: float, slip: float) -> float:
    """a = the zero that is highest in feature c or, if b < 0, the one that is lowest.

    It first passes over floor(|d| x) of them, for a number d and a standard exponential draw x.
    """
    passed_over = int(min(abs(slip) * exponential(frame), search.size))
    return _cell(find_in_order(search, int(feature), int(side < 0.0), passed_over))


@on_bits(
    "PickViolated",
    "o",
    "child.pick_violated()",
    Trait.PICKS | Trait.SEES_MOVES,
    steps=4,
    needs="pick_violated",
    sets="constraint",
)
def pick_violated(search: Search, frame: Frame) -> float:
    """a = a position in a violated constraint: a hard one if there is any, or else a soft one."""
    search.constraint_width = 0
    if not look(search):
        return 0.0
    return _cell(call_for_int(search.pick_violated, search, search.problem, search.member))


@on_bits(
    "PickNext",
    "o",
    "child.pick_next()",
    Trait.PICKS,
    steps=3,
    needs="pick_next",
    uses="constraint",
    sets="constraint",
)
def pick_next(search: Search, frame: Frame) -> float:
    """a = the next position, going round, in the constraint that PickViolated chose."""
    if not search.constraint_width:
        return 0.0
    cursor = search.constraint_cursor + 1
    search.constraint_cursor = choose(cursor < search.constraint_width, cursor, 0)
    return _cell(call_for_int(search.pick_next, search, search.problem))


@on_bits("PickNear", "o", "child.pick_near()", Trait.PICKS, steps=6, needs="pick_near")
def pick_near(search: Search, frame: Frame) -> float:
    """a = a position that interacts with the last one flipped, by this child or an accepted one."""
    return _cell(call_for_int(search.pick_near, search, search.problem, search.last_flip))
