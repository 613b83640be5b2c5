"""The functions, other than instructions, that a compiled program is made of."""

import math

from metaopt.core.moves import settle
from metaopt.core.state import Context, Search
from metaopt.machine.program import PASSES_PER_CELL
from metaopt.machine.table import Frame
from metaopt.native.random import exponential

_NEVER = 2.0**40


def begin_call(context: Context, frame: Frame) -> float:
    """Gives the number of times that the call may jump back."""
    frame.random, frame.offered_score = context.operator_random, -math.inf
    return float(PASSES_PER_CELL * (context.size + 1))


def end_call(context: Context, frame: Frame, steps: float) -> float:
    context.operator_random = frame.random
    context.steps += int(steps)
    return 0.0


def settle_moves(search: Search, frame: Frame) -> float:
    settle(search)
    return 0.0


def idle_passes(context: Context, frame: Frame, mean_gap: float) -> float:
    """How many passes of a loop go by before its IfRand next lets one through."""
    gap = exponential(frame) * mean_gap
    return gap if gap < _NEVER else _NEVER
