"""The positions that are not tabu, in one bucket for each gain, so that the greatest is at hand.

They are kept where a lone member's gains are small whole numbers and few change with a flip.
A tabu position waits in a ring of lists, at the child from which it is free.
"""

from metaopt.core import prices
from metaopt.kinds.bits.state import BitSearch, Buckets
from metaopt.native.jit import inlined, outlined
from metaopt.native.random import Stream, below

_TABU = -1


def new_buckets(size: int, span: int) -> Buckets:
    levels, ring = 2 * span + 1, 1 << size.bit_length()
    return Buckets(
        ring_mask=ring - 1,
        positions=levels * size,
        filled=levels,
        slots=size,
        due=ring,
        next_due=size,
    )


@inlined
def has_buckets(search: BitSearch) -> bool:
    return bool(search.keeps_tabu and search.keeps_alone and search.problem.is_bucketed)


@inlined
def _level(search: BitSearch, position: int) -> int:
    return int(
        (1 - 2 * search.member.bits[position]) * search.member.pulls[position] + search.problem.span
    )


@inlined
def enter_bucket(search: BitSearch, position: int) -> None:
    buckets = search.buckets
    level = _level(search, position)
    slot = buckets.filled[level]
    buckets.positions[level * search.size + slot], buckets.slots[position] = position, slot
    buckets.filled[level], buckets.top_level = slot + 1, max(buckets.top_level, level)


@inlined
def leave_bucket(search: BitSearch, position: int) -> bool:
    """Take a position out of its bucket. False if it is tabu, and so in none."""
    buckets = search.buckets
    slot = buckets.slots[position]
    if slot == _TABU:
        return False
    level = _level(search, position)
    buckets.filled[level] -= 1
    last = buckets.positions[level * search.size + buckets.filled[level]]
    buckets.positions[level * search.size + slot], buckets.slots[last] = last, slot
    search.steps += prices.REBUCKETING
    return True


@outlined
def fill_buckets(search: BitSearch) -> None:
    buckets = search.buckets
    buckets.top_level = buckets.released = 0
    for level in range(2 * search.problem.span + 1):
        buckets.filled[level] = 0
    for place in range(buckets.ring_mask + 1):
        buckets.due[place] = 0
    for position in range(search.size):
        enter_bucket(search, position)


@inlined
def _wait(search: BitSearch, position: int) -> None:
    buckets = search.buckets
    place = (search.free_at[position] + search.tabu_epoch) & buckets.ring_mask
    buckets.next_due[position], buckets.due[place] = buckets.due[place], position + 1


@inlined
def set_aside(search: BitSearch, position: int) -> None:
    """Move a position that is now tabu from its bucket to the ring."""
    buckets = search.buckets
    if leave_bucket(search, position):
        buckets.slots[position] = _TABU
        _wait(search, position)


@inlined
def greatest_in_buckets(search: BitSearch, stream: Stream) -> int:
    buckets = search.buckets
    for child in range(
        max(buckets.released, search.children - buckets.ring_mask), search.children + 1
    ):
        waiting, buckets.due[child & buckets.ring_mask] = buckets.due[child & buckets.ring_mask], 0
        while waiting:
            position, waiting = waiting - 1, buckets.next_due[waiting - 1]
            if search.free_at[position] + search.tabu_epoch > search.children:
                _wait(search, position)
            else:
                enter_bucket(search, position)
    level, buckets.released = buckets.top_level, search.children + 1
    while level and not buckets.filled[level]:
        level -= 1
    buckets.top_level, count = level, buckets.filled[level]
    search.steps += 4 * prices.BRANCH
    return int(buckets.positions[level * search.size + below(stream, count)]) if count else -1
