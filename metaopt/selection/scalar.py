"""Drawing one parent by a single fitness, which is maximised."""

import numpy as np

from metaopt.native.blocks import Float64s
from metaopt.native.intrinsics import choose, high_product
from metaopt.native.jit import inlined
from metaopt.native.random import Stream, below, random_bits

# With negative fitnesses the worst would get no share at all; it gets this part of the range.
_WORST_SHARE = 0.01


@inlined
def tournament(stream: Stream, fitness: Float64s, count: int, size: int) -> int:
    """The fittest of `size` drawn with replacement."""
    winner = below(stream, count)
    for _ in range(size - 1):
        rival = below(stream, count)
        winner = choose(fitness[rival] > fitness[winner], rival, winner)
    return winner


@inlined
def _propose(stream: Stream, fitness: Float64s, count: int, zero: float, span: float) -> int:
    """A member, or -1 with a chance that falls as its fitness rises."""
    bits = random_bits(stream)
    member = high_product(bits, count)
    threshold = zero + span * ((bits & 0xFFFFFFFF) * 2.0**-32)
    proposal: int = choose(threshold < fitness[member], member, -1)
    return proposal


@inlined
def proportional(stream: Stream, fitness: Float64s, count: int, worst: float, best: float) -> int:
    """A member in proportion to its fitness, measured from below the worst if any is negative.

    This is stochastic acceptance (Lipowski and Lipowska), so it needs no running sums.
    """
    if not 0.0 < best - worst < np.inf:
        return below(stream, count)
    if worst >= 0.0:  # a branch, so that the draw need not wait to learn the worst
        return _accepted(stream, fitness, count, 0.0, best)
    return _accepted(stream, fitness, count, worst - _WORST_SHARE * (best - worst), best)


@inlined
def _accepted(stream: Stream, fitness: Float64s, count: int, zero: float, best: float) -> int:
    while True:
        # Two proposals a pass make the loop's branch predictable.
        first = _propose(stream, fitness, count, zero, best - zero)
        second = _propose(stream, fitness, count, zero, best - zero)
        member: int = choose(first >= 0, first, second)
        if member >= 0:
            return member
