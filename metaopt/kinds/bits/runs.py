"""The kernels that a run on bit strings calls between children: starting, learning, recording."""

from metaopt.core import prices
from metaopt.core.moves import log_move, request_move
from metaopt.core.state import GIVEN
from metaopt.kinds.bits.buckets import fill_buckets, has_buckets
from metaopt.kinds.bits.moves import partition
from metaopt.kinds.bits.ordering import order_string
from metaopt.kinds.bits.state import BitSearch, BitString
from metaopt.machine.table import Frame
from metaopt.native.intrinsics import call, choose, count_ones, count_trailing_zeros, wrapping_add
from metaopt.native.jit import inlined, outlined
from metaopt.native.lanes import LANES, first_lanes, lanes, mask_of
from metaopt.native.random import below, random_bits

STARTS = ("zeros", "ones", "random")
CROSSOVERS = ("uniform", "one-point", "two-point")
_RANDOM = STARTS.index("random")
_UNIFORM, _, _TWO_POINT = range(len(CROSSOVERS))
_FIRST_UNREST = 1  # of a position that has no hint yet


def begin(search: BitSearch) -> None:
    size = search.size
    search.last_moved = search.last_accepted = below(search, size)
    search.trail_length, search.tabu_epoch, search.has_merged = size + 1, 0, False
    for position in range(size if search.keeps_best else 0):
        search.best[search.run * size + position] = search.problem.fallback & 1
    for position in range(size if search.keeps_unrest else 0):
        search.unrest[position] = _FIRST_UNREST
    for position in range(size if search.keeps_tabu else 0):
        search.free_at[position] = 0


@outlined
def set_up_string(search: BitSearch) -> None:
    """Compute all that follows from the member's bits."""
    if search.keeps_partition:
        partition(search.member, search.size)
    if search.keeps_order:
        order_string(search)
    call(search.reset, search, search.problem, search.member)
    if has_buckets(search):
        fill_buckets(search)


def create(search: BitSearch, start: int) -> None:
    bits, size = search.member.bits, search.size
    for position in range(size if start == GIVEN else 0):
        bits[position] = search.given[search.run * size + position]
    for first in range(0, 0 if start == GIVEN else size, 64):
        word = random_bits(search) if start == _RANDOM else -start
        for offset in range(min(64, size - first)):
            bits[first + offset] = word >> offset & 1
    set_up_string(search)


def record(search: BitSearch) -> None:
    """Keep the child as the best: by replaying the trail if it is complete, or else by copying."""
    best, first, unapplied = search.best, search.run * search.size, search.applied
    if search.keeps_alone and search.trail_length <= search.size:
        unapplied = 0
        for index in range(search.trail_length):
            best[first + search.trail[index]] ^= 1
    else:
        for position in range(search.size):
            best[first + position] = search.member.bits[position]
    for index in range(unapplied, search.log_length):
        best[first + search.log[index]] ^= 1
    search.trail_length = 0


def restore(search: BitSearch) -> None:
    for position in range(search.size):
        if search.member.bits[position] != search.best[search.run * search.size + position]:
            request_move(search, position)
    search.steps += prices.ENTRY * search.size


def restart(search: BitSearch, frame: Frame) -> None:
    for position in range(search.size):
        if below(frame, 2):
            request_move(search, position)
    search.steps += prices.BRANCH * search.size


@inlined
def _extend_trail(search: BitSearch) -> None:
    """A trail longer than the string is abandoned: copying the string is then cheaper."""
    length = search.trail_length
    if length + search.log_length <= search.size:
        for index in range(search.log_length):
            search.trail[length + index] = search.log[index]
    search.trail_length = length + search.log_length


def learn(search: BitSearch, accepted: int, recorded: int) -> None:
    if search.keeps_best and search.keeps_alone and accepted != recorded:
        _extend_trail(search)
    if search.keeps_near:
        search.last_moved = choose(accepted, search.last_moved, search.last_accepted)
        search.last_accepted = search.last_moved
    for index in range(search.log_length if accepted and search.keeps_unrest else 0):
        call(search.disturb, search, search.problem, search.member, int(search.log[index]))
    if search.keeps_unrest and search.log_length == 1:
        search.unrest[search.log[0]] = 0


@inlined
def _differences(one: BitString, other: BitString, first: int, end: int) -> int:
    differing: int = mask_of(lanes(one.bits, first) != lanes(other.bits, first))
    return differing & first_lanes(end - first)


def cross(search: BitSearch, mate: BitString, crossover: int) -> None:
    """Take a mate's bits by flipping those that differ, which keeps the scoring incremental."""
    start, end = 0, search.size
    if crossover != _UNIFORM:
        start = 1 + below(search, search.size - 1)
    if crossover == _TWO_POINT:
        cut = 1 + below(search, search.size - 1)
        start, end = min(start, cut), max(start, cut)
    for first in range(start, end, 2 * LANES):
        taken = _differences(search.member, mate, first, end)
        if first + LANES < end:
            taken |= _differences(search.member, mate, first + LANES, end) << LANES
        taken &= random_bits(search) if crossover == _UNIFORM else -1
        search.steps += 2 * prices.LANES + prices.BRANCH
        for _ in range(count_ones(taken)):
            log_move(search, first + count_trailing_zeros(taken))
            taken &= wrapping_add(taken, -1)


def is_twin(search: BitSearch, other: BitString) -> int:
    for first in range(0, search.size, LANES):
        search.steps += prices.LANES
        if _differences(search.member, other, first, search.size):
            return False
    return True


def bulk(search: BitSearch, member: BitString) -> int:
    ones = 0
    for position in range(search.size):
        ones += member.bits[position]
    search.steps += prices.LANES * (1 + search.size // LANES)
    return ones
