"""Logging, applying, scoring and undoing moves.

At most one move waits to be applied, so a child of one move that is rejected changes nothing.
"""

from metaopt.core import prices
from metaopt.core.clock import is_out_of_time
from metaopt.core.moves import fitness_of, request_move, settle, spend_looks
from metaopt.kinds.permutations.rearranging import (
    exchange,
    restore_saved,
    reverse,
    shift,
    swap_places,
    wake_around,
)
from metaopt.kinds.permutations.state import (
    EXCHANGE,
    REVERSAL,
    SWAP,
    UNKNOWN,
    Ordering,
    OrderProblem,
    OrderSearch,
)
from metaopt.native.intrinsics import call, call_for_int
from metaopt.native.jit import inlined, outlined
from metaopt.native.random import below

LONGEST_DESCENT = 1 << 24  # steps; a longer one could be lost whole at the end of a budget


@inlined
def plan(search: OrderSearch, move: int, first: int, middle: int, last: int) -> None:
    search.move, search.first, search.middle, search.last = move, first, middle, last


@inlined
def log_items(search: OrderSearch, one: int, other: int) -> None:
    """Log two items, which stand for the planned move."""
    request_move(search, one)
    request_move(search, other)


@inlined
def _plan_swap(search: OrderSearch, one: int, other: int) -> None:
    places = search.member.place[one], search.member.place[other]
    first, last = min(places), max(places)
    if last == first + 1:
        plan(search, EXCHANGE, first, last, last + 1)
    else:
        plan(search, SWAP, first, first, last)


@inlined
def swapped_places(search: OrderSearch) -> tuple[int, int]:
    """The two places, if the planned move amounts to one swap; otherwise -1 twice."""
    first, last = search.first, search.last - (search.move != SWAP)
    is_swap = search.move == SWAP or last - first <= 1 + (search.move == REVERSAL)
    return (first, last) if is_swap else (-1, -1)


def swap(search: OrderSearch, one: int, other: int) -> None:
    _plan_swap(search, one, other)
    log_items(search, one, other)


@inlined
def _known_total(search: OrderSearch) -> int:
    if not search.probe or search.member.is_stale:
        return UNKNOWN
    search.steps += prices.PROBE
    return int(call_for_int(search.probe, search, search.problem, search.member))


@inlined
def rearrange(search: OrderSearch) -> None:
    """Make the planned move."""
    first, middle, last = search.first, search.middle, search.last
    wake_around(search, first)
    wake_around(search, last)
    if search.move == SWAP:
        wake_around(search, first + 1)
        wake_around(search, last + 1)
        swap_places(search, first, last)
    elif search.move == REVERSAL:
        reverse(search, first, last)
    else:
        wake_around(search, middle)
        exchange(search, first, middle, last)
    search.steps += prices.MOVE


def apply_moves(search: OrderSearch, count: int) -> None:
    total, member = _known_total(search), search.member
    rearrange(search)
    member.total, member.is_stale = total, total == UNKNOWN
    search.applied, search.lifted = count, 0


@inlined
def refresh(search: OrderSearch) -> None:
    if search.member.is_stale:
        call(search.evaluate, search, search.problem, search.member)
        search.member.is_stale = False


def score(search: OrderSearch) -> None:
    is_waiting = search.may_reject and search.applied < search.log_length
    total = _known_total(search) if is_waiting else UNKNOWN
    if total == UNKNOWN:
        settle(search)
        refresh(search)
        total = search.member.total
    search.total, search.excess, search.lifted = total, 0.0, 0


def undo(search: OrderSearch) -> None:
    restore_saved(search)


def look(search: OrderSearch) -> int:
    if not spend_looks(search, 1):
        return False
    refresh(search)
    return True


def swap_gain(search: OrderSearch, one: int, other: int) -> float:
    """Where the family cannot tell, the swap is made and taken back."""
    if search.member.is_stale and not spend_looks(search, 1):
        return 0.0
    refresh(search)
    _plan_swap(search, one, other)
    member, before, after = search.member, search.member.total, _known_total(search)
    if after == UNKNOWN:
        swap_places(search, member.place[one], member.place[other])
        call(search.evaluate, search, search.problem, member)
        swap_places(search, member.place[one], member.place[other])
        after, member.total = member.total, before
    return fitness_of(search, after, 0.0) - fitness_of(search, before, 0.0)


def pick_close(search: OrderSearch, problem: OrderProblem, item: int) -> int:
    """Draw one of the item's neighbours. The closest are the likeliest."""
    rank = min(below(search, problem.near_count), below(search, problem.near_count))
    return int(problem.near[item * problem.near_count + rank])


def present_pair(search: OrderSearch, problem: OrderProblem, member: Ordering, item: int) -> int:
    return int(member.place[item] * search.size + item)


@outlined
def reinsert_last(search: OrderSearch, count: int) -> None:
    """The last of the first so many items goes to its best place among them."""
    place = call_for_int(search.best_place, search, search.problem, search.member, count)
    shift(search, count - 1, place)
    wake_around(search, place)
    wake_around(search, place + 1)


@inlined
def may_go_on(search: OrderSearch, looks: int) -> bool:
    """Whether a local search may read so many more scores."""
    if search.steps >= search.descent_end or is_out_of_time(search, search.steps):
        return False
    return spend_looks(search, looks)
