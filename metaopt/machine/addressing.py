"""Between register values and positions. A register holds a position plus 1, which is its cell."""

import math

from metaopt.core.state import Context
from metaopt.machine.table import Frame
from metaopt.native.intrinsics import assume
from metaopt.native.jit import inlined


@inlined
def cell_of(context: Context, value: float) -> int:
    size = abs(value)
    cell = int(size) if size < 2.0**31 else 0  # NaN fails the comparison too
    if cell == 0 or cell <= context.size:
        return cell
    return cell % (context.size + 1)


@inlined
def position_of(context: Context, value: float) -> int:
    """Cell 0 is no position, which is -1 here."""
    return cell_of(context, value) - 1


@inlined
def as_cell(context: Context, position: int) -> float:
    """The compiler is told the range, so that it can drop the checks in `cell_of`."""
    assume(position >> 24 == 0)
    assume(position < context.size)
    return float(position + 1)


@inlined
def as_cell_or_none(context: Context, position: int) -> float:
    return as_cell(context, position) if position >= 0 else 0.0


@inlined
def take_offer(frame: Frame) -> int:
    """The best position offered, or -1. The offers are forgotten."""
    position = frame.offered - 1
    frame.offered, frame.offered_score, frame.raffled = 0, -math.inf, 0.0
    return position
