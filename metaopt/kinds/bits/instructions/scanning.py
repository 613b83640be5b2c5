"""Instructions that scan the gains of all positions: many at once, if the family keeps them."""

import math
from typing import Any

from metaopt.core import prices
from metaopt.core.moves import may_look, may_read, spend_looks
from metaopt.kinds.bits.buckets import greatest_in_buckets, has_buckets, set_aside
from metaopt.kinds.bits.instructions import on_bits
from metaopt.kinds.bits.moves import gain_of
from metaopt.kinds.bits.state import NEVER_FREE, NOISE, BitSearch
from metaopt.machine.addressing import as_cell, as_cell_or_none, position_of
from metaopt.machine.table import Frame, Trait
from metaopt.native.intrinsics import choose, count_trailing_zeros
from metaopt.native.jit import inlined
from metaopt.native.lanes import LANES, blend, lanes, largest, mask_of
from metaopt.native.random import below

_SCANS = Trait.PICKS_IN_CHILD | Trait.SCORES
_LOWEST = -(2**31)
_LONGEST_TENURE = 2**29


@inlined
def _gains(search: BitSearch, first: int) -> Any:
    pulls = lanes(search.member.pulls, first)
    return blend(lanes(search.member.bits, first) == 0, pulls, pulls * -1)


@inlined
def _first_accepted(search: BitSearch, first: int, count: int, heat: float, draws: int) -> int:
    """How many of these positions the Metropolis rule turns down before it accepts one."""
    if search.problem.keeps_pulls:
        search.steps += 2 * prices.LANES
        heat *= search.problem.pulls_per_unit if search.real else 1.0
        accepted = mask_of(_gains(search, first) > lanes(search.noise, draws) * heat)
        refused: int = count_trailing_zeros(accepted | 1 << count)
        return refused if spend_looks(search, min(refused + 1, count)) else count
    for offset in range(count):
        if not spend_looks(search, 1):
            break
        search.steps += prices.ENTRY
        if gain_of(search, first + offset) > search.noise[draws + offset] * heat:
            return offset
    return count


@on_bits("Sweep", "oi", _SCANS | Trait.REMEMBERS, upkeep="noise scans breaks makes")
def sweep(search: BitSearch, frame: Frame, temperature: float) -> float:
    """a = the next position, going round as PickSweep does, whose flip the Metropolis rule accepts
    at the temperature |b|, in units of a typical move; 0 if it accepts none of all n."""
    heat, size = abs(temperature) / search.inverse_scale, search.size
    first, left = search.sweep, size if may_look(search) else 0
    while left:
        count = min(LANES, size - first, left)
        refused = _first_accepted(search, first, count, heat, below(frame, NOISE))
        if refused < count:
            search.sweep = choose(first + refused + 1 < size, first + refused + 1, 0)
            return as_cell(search, first + refused)
        first, left = choose(first + count < size, first + count, 0), left - count
    return 0.0


@inlined
def _tabu_clock(search: BitSearch) -> int:
    return min(search.children - search.tabu_epoch, NEVER_FREE - 1)


@on_bits("Forbid", "pi", Trait.REMEMBERS, upkeep="tabu")
def forbid(search: BitSearch, frame: Frame, cell: float, tenure: float) -> float:
    """Make position a tabu for floor(|b|) children, this one included, unless it is for longer."""
    position = position_of(search, cell)
    if _tabu_clock(search) > 2 * _LONGEST_TENURE:  # so that the times fit 32 bits
        for other in range(search.size):
            search.free_at[other] = max(search.free_at[other] - _tabu_clock(search), 0)
        search.tabu_epoch = search.children
    if position >= 0:
        children = int(abs(tenure)) if abs(tenure) < _LONGEST_TENURE else _LONGEST_TENURE
        search.free_at[position] = max(_tabu_clock(search) + children, search.free_at[position])
        if children and has_buckets(search):
            set_aside(search, position)
    return 0.0


@on_bits("Tabu", "opw", upkeep="tabu")
def read_tabu(search: BitSearch, frame: Frame, cell: float) -> float:
    """a = 1 if position b is tabu, and otherwise 0."""
    position = position_of(search, cell)
    return position >= 0 and search.free_at[position] > _tabu_clock(search)


@inlined
def _free_gains(search: BitSearch, first: int) -> Any:
    is_free = lanes(search.free_at, first) <= _tabu_clock(search)
    return blend(is_free, _gains(search, first), _LOWEST)


@inlined
def _greatest_kept(search: BitSearch, start: int) -> int:
    size, highest = search.size, _free_gains(search, 0)
    for first in range(LANES, size, LANES):
        gains = _free_gains(search, first)
        highest = blend(gains > highest, gains, highest)
    search.steps += 5 * prices.BRANCH + 2 * prices.LANES * (1 + size // LANES)
    top, first = largest(highest), start
    while top > _LOWEST:
        found = mask_of(_free_gains(search, first) == top)
        if found:
            return int(first + count_trailing_zeros(found))
        first = choose(first + LANES < size, first + LANES, 0)
    return -1


@inlined
def _greatest_probed(search: BitSearch, start: int) -> int:
    greatest, top, position = -1, -math.inf, start
    for _ in range(search.size):
        if search.free_at[position] <= _tabu_clock(search) and may_read(search, position):
            gain = gain_of(search, position)
            greatest, top = choose(gain > top, position, greatest), max(gain, top)
        position = choose(position + 1 < search.size, position + 1, 0)
    search.steps += prices.ENTRY * search.size
    return greatest


@on_bits("PickGreatest", "o", _SCANS, upkeep="tabu scans breaks makes")
def pick_greatest(search: BitSearch, frame: Frame) -> float:
    """a = the position with the greatest Gain that is not tabu; a random one of equals."""
    if not search.problem.keeps_pulls:
        return as_cell_or_none(search, _greatest_probed(search, below(frame, search.size)))
    if not (may_look(search) and spend_looks(search, search.size)):
        return 0.0
    if has_buckets(search):
        return as_cell_or_none(search, greatest_in_buckets(search, frame))
    return as_cell_or_none(search, _greatest_kept(search, below(frame, search.size)))
