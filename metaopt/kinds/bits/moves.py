"""Applying, scoring and undoing flips.

A child's last flip is scored without being applied, so a rejected one-flip child costs no update.
"""

from metaopt.core import prices
from metaopt.core.lists import add_item, place_item, remove_item
from metaopt.core.moves import fitness_of, member_fitness, request_move, settle, spend_looks
from metaopt.kinds.bits.buckets import enter_bucket, has_buckets, leave_bucket
from metaopt.kinds.bits.ordering import reorder
from metaopt.kinds.bits.state import BitSearch, BitString
from metaopt.native.blocks import Int32s
from metaopt.native.intrinsics import call, choose
from metaopt.native.jit import inlined, outlined


@inlined
def _move_across_partition(member: BitString, position: int, bit: int) -> None:
    order, place = member.order, member.place
    border = member.ones - 1 + bit
    other, old_place = order[border], place[position]
    place_item(order, place, other, old_place)
    place_item(order, place, position, border)
    member.ones += 2 * bit - 1


@inlined
def partition(member: BitString, size: int) -> None:
    ones, last_zero = 0, size - 1
    for position in range(size):
        bit = member.bits[position]
        place_item(member.order, member.place, position, choose(bit, ones, last_zero))
        ones += bit
        last_zero -= 1 - bit
    member.ones = ones


@inlined
def toggle(search: BitSearch, position: int, to_come: int) -> None:
    member, search.flips_to_come = search.member, to_come
    was_listed = has_buckets(search) and leave_bucket(search, position)
    bit = member.bits[position] ^ 1
    member.bits[position] = bit
    if was_listed:
        enter_bucket(search, position)
    if search.keeps_partition:
        _move_across_partition(member, position, bit)
        search.steps += prices.PARTITION
    if search.keeps_order:
        reorder(search, position)
    search.steps += prices.MOVE
    call(search.flip, search, search.problem, member, position)


@outlined
def _apply_at_once(search: BitSearch, count: int) -> None:
    bits, log = search.member.bits, search.log
    for index in range(search.applied, count):
        bits[log[index]] ^= 1
    search.steps += prices.ENTRY * (count - search.applied)
    call(search.reset, search, search.problem, search.member)


def apply_moves(search: BitSearch, count: int) -> None:
    is_plain = not (search.keeps_partition or search.keeps_order)
    if is_plain and 0 < search.problem.many_flips <= count - search.applied:
        _apply_at_once(search, count)
    else:
        for index in range(search.applied, count):
            toggle(search, search.log[index], count - 1 - index)
    search.applied = count


def undo(search: BitSearch) -> None:
    for index in range(search.applied - 1, -1, -1):
        toggle(search, search.log[index], index)


def score(search: BitSearch) -> None:
    member, flips = search.member, search.log_length
    if search.scored == flips:
        search.looks -= flips > 0  # the operator's last look was at this very child
    elif (search.may_reject or search.black_box) and search.applied < flips:
        if search.applied < flips - 1:
            call(search.apply_moves, search, flips - 1)
        call(search.probe, search, search.problem, member, int(search.log[flips - 1]))
        return
    elif search.black_box:
        call(search.reset, search, search.problem, member)
    else:
        settle(search)
    search.total, search.excess = member.total, member.excess


@inlined
def gain_of(search: BitSearch, position: int) -> float:
    """The fitness that flipping `position` would add."""
    search.steps += prices.PROBE
    call(search.probe, search, search.problem, search.member, position)
    return fitness_of(search, search.total, search.excess) - member_fitness(search)


@inlined
def flip_and_look(search: BitSearch, position: int) -> bool:
    """For a repair kernel: flip at once and count the look. False when a limit forbids it."""
    if search.log_length >= search.log_limit or not spend_looks(search, 1):
        return False
    request_move(search, position)
    settle(search)
    search.scored = search.applied
    return True


@inlined
def add_to_pull(search: BitSearch, member: BitString, position: int, change: int) -> None:
    was_listed = has_buckets(search) and leave_bucket(search, position)
    member.pulls[position] += change
    if was_listed:
        enter_bucket(search, position)


@inlined
def add_to_score(search: BitSearch, member: BitString, position: int, change: int) -> None:
    before = member.scores[position]
    member.scores[position] = before + change
    if search.keeps_improving and (before > 0) != (before + change > 0):
        items, places = member.improving, member.improving_place
        if before > 0:
            member.improving_count = remove_item(items, places, member.improving_count, position)
        else:
            member.improving_count = add_item(items, places, member.improving_count, position)


@inlined
def disturb_neighbours(
    search: BitSearch, starts: Int32s, neighbours: Int32s, position: int
) -> None:
    first, end = starts[position], starts[position + 1]
    for entry in range(first, end):
        search.unrest[neighbours[entry]] += 1
    search.steps += prices.BRANCH + prices.ENTRY * (end - first)
