"""The functions that compiled programs are made of: the instructions, and these helpers."""

import math
from collections.abc import Callable

from metaopt.machine.addressing import collect_cells, read_cell, write_cell
from metaopt.machine.instructions import INSTRUCTIONS
from metaopt.machine.instructions.table import Frame
from metaopt.machine.program import PASSES_PER_CELL
from metaopt.native.random import exponential
from metaopt.search.moves import look, settle
from metaopt.search.state import Search
from metaopt.search.walk import Walk, left

_NEVER = 2.0**40


def begin_call(search: Search, frame: Frame) -> float:
    """Gives the number of times that the call may jump back."""
    frame.random, frame.offered, frame.touched = search.operator_random, 0, 0
    frame.offered_score = -math.inf
    return float(PASSES_PER_CELL * (search.size + 1))


def end_call(search: Search, frame: Frame, steps: float) -> float:
    search.operator_random = frame.random
    search.steps += int(steps)
    return 0.0


def forget_constraint(search: Search, frame: Frame) -> float:
    search.constraint_width = 0
    return 0.0


def settle_flips(search: Search, frame: Frame) -> float:
    settle(search)
    return 0.0


def is_infeasible(search: Search, frame: Frame) -> float:
    return 1.0 if look(search) and search.member.excess > 0.0 else 0.0


def has_tokens_left(walk: Walk, frame: Frame) -> float:
    return 1.0 if left(walk) else 0.0


def idle_passes(search: Search, frame: Frame, mean_gap: float) -> float:
    """How many passes of a loop go by before its IfRand next lets one through."""
    gap = exponential(frame) * mean_gap
    return gap if gap < _NEVER else _NEVER


_HELPERS: tuple[Callable[..., float], ...] = (
    begin_call,
    end_call,
    forget_constraint,
    settle_flips,
    is_infeasible,
    has_tokens_left,
    idle_passes,
    read_cell,
    write_cell,
    collect_cells,
)
PRIMITIVES = {helper.__name__: helper for helper in _HELPERS} | {
    name: definition.function for name, definition in INSTRUCTIONS.items()
}
