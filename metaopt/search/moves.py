"""Making, scoring and undoing flips.

Flips are logged first and applied only when something needs to see them. A child's last flip is
scored without being applied, so a rejected one-flip child costs no update at all.
"""

from metaopt.native.intrinsics import call, choose
from metaopt.native.jit import inlined, outlined
from metaopt.search.ordering import reorder
from metaopt.search.reals import decode_real
from metaopt.search.state import Member, Search

FLIP_STEPS = 6


@inlined
def fitness_of(search: Search, total: int, excess: float) -> float:
    return decode_real(total) if search.real else total - search.penalty * excess


@inlined
def member_fitness(search: Search) -> float:
    return fitness_of(search, search.member.total, search.member.excess)


@inlined
def log_flip(search: Search, position: int) -> None:
    search.flips[search.flip_count] = position
    search.flip_count += 1


@inlined
def request_flip(search: Search, position: int) -> None:
    """Flip on the operator's behalf. No position (-1), or one flip too many, does nothing."""
    if position >= 0 and search.flip_count < search.flip_limit:
        log_flip(search, position)
        search.tried_at[position] = search.children
        search.last_flip = position


@inlined
def _move_across_partition(member: Member, position: int, bit: int) -> None:
    order, place = member.order, member.place
    border = member.ones - 1 + bit
    other, old_place = order[border], place[position]
    order[old_place], place[other] = other, old_place
    order[border], place[position] = position, border
    member.ones += 2 * bit - 1


@inlined
def partition(member: Member, size: int) -> None:
    ones, last_zero = 0, size - 1
    for position in range(size):
        bit = member.bits[position]
        index = choose(bit, ones, last_zero)
        member.order[index], member.place[position] = position, index
        ones += bit
        last_zero -= 1 - bit
    member.ones = ones


@inlined
def toggle(search: Search, position: int) -> None:
    member = search.member
    bit = member.bits[position] ^ 1
    member.bits[position] = bit
    if search.partitioned:
        _move_across_partition(member, position, bit)
    reorder(search, position)
    search.steps += FLIP_STEPS
    call(search.flip, search, search.problem, member, position)


@outlined
def _apply_at_once(search: Search, count: int) -> None:
    bits, flips = search.member.bits, search.flips
    for index in range(search.applied, count):
        bits[flips[index]] ^= 1
    search.steps += count - search.applied
    call(search.reset, search, search.problem, search.member)


@inlined
def apply_up_to(search: Search, count: int) -> None:
    if 0 < search.problem.many_flips <= count - search.applied and not (
        search.partitioned or search.ordered_count
    ):
        _apply_at_once(search, count)
    else:
        for index in range(search.applied, count):
            toggle(search, search.flips[index])
    search.applied = count


def apply_flips(search: Search) -> None:
    """The kernel behind `settle`, kept apart so that compiled operators stay small."""
    apply_up_to(search, search.flip_count)


@inlined
def settle(search: Search) -> None:
    if search.applied < search.flip_count:
        call(search.apply_flips, search)


@inlined
def undo_flips(search: Search) -> None:
    for index in range(search.applied - 1, -1, -1):
        toggle(search, search.flips[index])


@inlined
def spend_look(search: Search) -> bool:
    """Count one score read inside a child, if that leaves an evaluation for the child itself."""
    allowed = search.children + search.looks + 1 < search.evaluation_limit
    search.looks += allowed
    return allowed


@inlined
def look(search: Search) -> bool:
    """Let the operator see the score of the settled child, which counts once it has changed."""
    if search.scored == search.applied:
        return True
    if not spend_look(search):
        return False
    search.scored = search.applied
    if search.black_box:
        call(search.reset, search, search.problem, search.member)
    return True


@inlined
def probe(search: Search, position: int) -> float:
    """The fitness that flipping `position` would give."""
    call(search.probe, search, search.problem, search.member, position)
    return fitness_of(search, search.total, search.excess)


@inlined
def flip_and_look(search: Search, position: int) -> bool:
    """For a repair kernel: flip at once and count the look. False when a limit forbids it."""
    if search.flip_count >= search.flip_limit or not spend_look(search):
        return False
    request_flip(search, position)
    settle(search)
    search.scored = search.applied
    return True
