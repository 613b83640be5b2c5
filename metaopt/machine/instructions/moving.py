"""Instructions that flip bits."""

import math

from metaopt.machine.addressing import position_of
from metaopt.machine.instructions.table import Frame, Trait, on_bits, on_positions
from metaopt.native.intrinsics import call, choose
from metaopt.native.jit import inlined
from metaopt.native.random import below, exponential
from metaopt.search.moves import request_flip
from metaopt.search.state import Search

_SCATTER_STEPS = 3
_GAP_STEPS = 10


@on_positions("Flip", "p", "child.flip({a})", Trait.MOVES)
def flip(search: Search, frame: Frame, cell: float) -> float:
    """Flip position a."""
    request_flip(search, position_of(search, cell))
    return 0.0


@on_positions("Offer", "pi", "child.offer({a}, {b})", uses="offer", sets="offer")
def offer(search: Search, frame: Frame, cell: float, score: float) -> float:
    """Offer position a with score b. The first offer stands until one scores more."""
    position = position_of(search, cell)
    better = (position >= 0) & (score > frame.offered_score)
    frame.offered = choose(better, position + 1, frame.offered)
    frame.offered_score = choose(better, score, frame.offered_score)
    return 0.0


@on_positions("Commit", "", "child.commit()", Trait.MOVES, steps=2, uses="offer", sets="offer")
def commit(search: Search, frame: Frame) -> float:
    """Flip the best position offered, and forget the offers."""
    request_flip(search, frame.offered - 1)
    frame.offered, frame.offered_score = 0, -math.inf
    return 0.0


@on_positions("Scatter", "i", "child.scatter({a})", Trait.MOVES, steps=4)
def scatter(search: Search, frame: Frame, count: float) -> float:
    """Flip floor(|a|) different random positions, at most n."""
    size = search.size
    flips = int(min(abs(count), size)) if abs(count) >= 1.0 else 0
    flips = min(flips, search.flip_limit - search.flip_count)
    search.stamp += 1
    for last in range(size - flips, size):  # Floyd's sampling: one draw for each position
        position = below(frame, last + 1)
        position = choose(search.stamps[position] == search.stamp, last, position)
        search.stamps[position] = search.stamp
        request_flip(search, position)
    search.steps += _SCATTER_STEPS * flips
    return 0.0


@inlined
def _flip_among(search: Search, frame: Frame, first: int, count: int, mean: float) -> None:
    if count == 0 or not mean > 0.0:
        return
    mean_gap = -1.0 / math.log1p(-min(mean / count, 1.0))
    index = 0
    while search.flip_count < search.flip_limit:
        search.steps += _GAP_STEPS
        gap = exponential(frame) * mean_gap
        if not gap < count - index:
            return
        index += int(gap) + 1
        request_flip(search, search.member.order[first + index - 1])


@on_bits(
    "Asymmetric",
    "ii",
    "child.asymmetric({a}, {b})",
    Trait.MOVES | Trait.SEES_MOVES | Trait.PARTITION,
    steps=20,
)
def asymmetric(search: Search, frame: Frame, to_set: float, to_clear: float) -> float:
    """Flip each zero with chance a / zeros and each one with chance b / ones."""
    ones = search.member.ones
    _flip_among(search, frame, ones, search.size - ones, to_set)
    _flip_among(search, frame, 0, ones, to_clear)
    return 0.0


@on_bits(
    "Repair", "", "child.repair()", Trait.MOVES | Trait.SEES_MOVES | Trait.EXPERT, needs="repair"
)
def repair(search: Search, frame: Frame) -> float:
    """Make the child feasible and then maximal, with the family's greedy rule."""
    call(search.repair, search, search.problem, search.member)
    return 0.0
