"""Instructions that flip many bits."""

import math

from metaopt.core import prices
from metaopt.core.moves import may_look, request_move
from metaopt.kinds.bits.instructions import on_bits
from metaopt.kinds.bits.state import BitSearch
from metaopt.machine.table import Frame, Trait
from metaopt.native.intrinsics import call
from metaopt.native.jit import inlined
from metaopt.native.lanes import LANES
from metaopt.native.random import exponential


@inlined
def _flip_among(search: BitSearch, frame: Frame, first: int, count: int, mean: float) -> None:
    if count == 0 or not mean / count > 1e-300:
        return
    mean_gap, index = -1.0 / math.log1p(-mean / count) if mean < count else 0.0, 0
    while search.log_length < search.log_limit:
        search.steps += prices.GAP
        gap = exponential(frame) * mean_gap
        if not gap < count - index:
            return
        index += int(gap) + 1
        request_move(search, search.member.order[first + index - 1])


@on_bits("Asymmetric", "ii", Trait.EDITS_CHILD, upkeep="partition")
def asymmetric(search: BitSearch, frame: Frame, to_set: float, to_clear: float) -> float:
    """Flip each zero with chance a / zeros and each one with chance b / ones."""
    ones = search.member.ones
    _flip_among(search, frame, ones, search.size - ones, to_set)
    _flip_among(search, frame, 0, ones, to_clear)
    return 0.0


@on_bits("Repair", "", Trait.EDITS_CHILD | Trait.EXPERT, needs="repair")
def repair_child(search: BitSearch, frame: Frame) -> float:
    """Make the child feasible and then maximal, with the family's greedy rule."""
    call(search.repair, search, search.problem, search.member)
    return 0.0


@on_bits(
    "Merge", "", Trait.EDITS_CHILD | Trait.REMEMBERS | Trait.SCORES | Trait.EXPERT, needs="merge"
)
def merge_with_last(search: BitSearch, frame: Frame) -> float:
    """Divide the positions into connected clusters that all differ from the string that the last
    Merge left, or all agree with it. Flip each cluster whose flip gains."""
    if search.has_merged and may_look(search):
        call(search.merge, search, search.problem, search.member)
    for position in range(search.size):
        search.merged[position] = search.member.bits[position]
    search.has_merged = True
    search.steps += prices.LANES * (1 + search.size // LANES)
    return 0.0


def is_infeasible(search: BitSearch, frame: Frame) -> float:
    """Whether the child violates a hard constraint."""
    return may_look(search) and search.member.excess > 0.0


@on_bits("While", "ck", Trait.LOOPS | Trait.SEES_MOVES, needs="slack", guard=is_infeasible)
def repeat_while_infeasible(search: BitSearch, frame: Frame, count: float) -> float:
    """Run the next k lines while the child is infeasible, at most as many times as the count a."""
    return count
