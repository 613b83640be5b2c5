"""Instructions that rearrange the items."""

from metaopt.core.moves import request_move, settle, spend_looks
from metaopt.kinds.permutations.instructions import on_permutations
from metaopt.kinds.permutations.moves import LONGEST_DESCENT, log_items, plan, reinsert_last
from metaopt.kinds.permutations.rearranging import ordered, shift, wake_all, wake_around
from metaopt.kinds.permutations.state import EXCHANGE, REVERSAL, OrderSearch
from metaopt.machine.addressing import position_of
from metaopt.machine.table import Frame, Trait
from metaopt.native.intrinsics import call
from metaopt.native.jit import inlined

_SEARCHING = Trait.EDITS_CHILD | Trait.SCORES | Trait.EXPERT


@inlined
def _place_of(search: OrderSearch, cell: float) -> int:
    item = position_of(search, cell)
    return int(search.member.place[item]) if item >= 0 else -1


@inlined
def _request(search: OrderSearch, move: int, first: int, middle: int, last: int) -> None:
    plan(search, move, first, middle, last)
    log_items(search, search.member.order[first], search.member.order[last - 1])


@inlined
def _request_reversal(search: OrderSearch, one: int, other: int, skipped: int) -> None:
    first, last = min(one, other) + skipped, max(one, other) + 1
    if min(one, other) >= 0 and last - first > 1:
        _request(search, REVERSAL, first, first, last)


@on_permutations("Reverse", "pp", Trait.EDITS_CHILD)
def reverse_stretch(search: OrderSearch, frame: Frame, cell: float, other: float) -> float:
    """Reverse the stretch from item a to item b."""
    _request_reversal(search, _place_of(search, cell), _place_of(search, other), 0)
    return 0.0


@on_permutations("Join", "pp", Trait.EDITS_CHILD)
def join_items(search: OrderSearch, frame: Frame, cell: float, other: float) -> float:
    """Reverse that stretch without its first item, so that a and b are adjacent: a 2-opt move."""
    _request_reversal(search, _place_of(search, cell), _place_of(search, other), 1)
    return 0.0


@on_permutations("Carry", "ppi", Trait.EDITS_CHILD)
def carry_items(
    search: OrderSearch, frame: Frame, cell: float, target_cell: float, followers: float
) -> float:
    """Move item a, with the floor(|c|) items that follow it, to just beyond item b."""
    first, target = _place_of(search, cell), _place_of(search, target_cell)
    more = int(abs(followers)) if abs(followers) < search.size else search.size
    end = min(first + 1 + more, search.size)
    if 0 <= target < first:
        _request(search, EXCHANGE, target, first, end)
    elif first >= 0 and target >= end:
        _request(search, EXCHANGE, first, end, target + 1)
    return 0.0


@inlined
def _exchange_after(search: OrderSearch, one: int, other: int, third: int) -> None:
    place = search.member.place
    first, middle, last = ordered(place[one], place[other], place[third])
    _request(search, EXCHANGE, first + 1, middle + 1, last + 1)


@on_permutations("Bridge", "pppp", Trait.EDITS_CHILD)
def double_bridge(
    search: OrderSearch, frame: Frame, one: float, two: float, three: float, four: float
) -> float:
    """Cut after four different items, and let the outer two of the three stretches between trade
    places: a double bridge."""
    first, second, last = ordered(
        _place_of(search, one), _place_of(search, two), _place_of(search, three)
    )
    fourth = _place_of(search, four)
    second, third, last = ordered(second, last, fourth)
    first, second = min(first, second), max(first, second)
    if 0 <= first < second < third < last and search.log_length + 4 <= search.log_limit:
        order = search.member.order
        start, later, end = order[first], order[third], order[last]
        _exchange_after(search, start, order[second], end)
        settle(search)
        _exchange_after(search, start, later, end)
    return 0.0


@on_permutations("Lift", "p", Trait.EDITS_CHILD, needs="best_place")
def lift_item(search: OrderSearch, frame: Frame, cell: float) -> float:
    """Take item a out. It waits at the end, and stays there unless Reinsert comes before any
    other move."""
    place, count = _place_of(search, cell), search.size - search.lifted
    if 0 <= place < count and count > 1 and search.log_length < search.log_limit:
        request_move(search, search.member.order[place])
        shift(search, place, count - 1)
        wake_around(search, place)
        search.applied, search.member.is_stale = search.log_length, True
        search.lifted += 1
    return 0.0


@on_permutations("Reinsert", "", Trait.EDITS_CHILD | Trait.SCORES, needs="best_place")
def reinsert_lifted(search: OrderSearch, frame: Frame) -> float:
    """Put each lifted item, the latest first, in its best place among those that are not lifted."""
    while search.lifted and spend_looks(search, search.size - search.lifted + 1):
        search.lifted -= 1
        reinsert_last(search, search.size - search.lifted)
        search.member.is_stale = True
    return 0.0


@inlined
def _count(number: float) -> int:
    return int(min(abs(number), 1e6) + 0.5)


@inlined
def _begin_descent(search: OrderSearch) -> None:
    if search.member.is_unsearched and not search.has_descended:
        wake_all(search)
    search.has_descended, search.descent_end = True, search.steps + LONGEST_DESCENT


@on_permutations("Descend", "r", _SEARCHING, needs="descend")
def descend_to_optimum(search: OrderSearch, frame: Frame, sideways: float) -> float:
    """Improve the child until it is a local optimum: of 2-opt and exchanges of stretches in a
    tour, of insertions in a flow shop, and of swaps in a layout. A flow shop's search leaves out
    the lifted jobs, and may also make up to |a| moves that gain nothing."""
    _begin_descent(search)
    call(search.descend, search, search.problem, search.member, _count(sideways))
    return 0.0


@on_permutations("Chain", "rr", _SEARCHING, needs="chain")
def descend_by_chains(search: OrderSearch, frame: Frame, depth: float, breadth: float) -> float:
    """Like Descend, with Lin and Kernighan's chains of up to |a| 2-opt moves. For the first move it
    tries |b| choices, and for each further one half as many."""
    _begin_descent(search)
    call(search.chain, search, search.problem, search.member, _count(depth), _count(breadth))
    return 0.0
