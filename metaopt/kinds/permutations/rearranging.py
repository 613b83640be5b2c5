"""Changing the order of a member's items, so that it can be undone. Totals are not touched."""

from typing import Any

from metaopt.core import prices
from metaopt.kinds.permutations.state import PAGE, OrderSearch
from metaopt.native.intrinsics import choose
from metaopt.native.jit import inlined, outlined


@inlined
def wrapped(place: int, size: int) -> int:
    """`place % size`, for a place that is at most one round outside."""
    return int(place + choose(place < 0, size, 0) - choose(place >= size, size, 0))


@inlined
def item_at(search: OrderSearch, place: int) -> int:
    return int(search.member.order[wrapped(place, search.size)])


@inlined
def wake(search: OrderSearch, item: int) -> None:
    search.awake[search.awake_count] = item
    search.awake_count += 1 - search.is_awake[item]
    search.is_awake[item] = 1


@inlined
def wake_around(search: OrderSearch, cut: int) -> None:
    if search.keeps_awake:
        wake(search, item_at(search, cut - 1))
        wake(search, item_at(search, cut))


@outlined
def wake_all(search: OrderSearch) -> None:
    for place in range(search.size if search.keeps_awake else 0):
        wake(search, search.member.order[place])


@inlined
def lull_all(search: OrderSearch) -> None:
    for index in range(search.awake_count):
        search.is_awake[search.awake[index]] = 0
    search.awake_count = 0


@inlined
def _save(search: OrderSearch, first: int, end: int) -> None:
    order = search.member.order
    for page in range(first // PAGE, (end + PAGE - 1) // PAGE):
        if not search.is_saved[page]:
            search.is_saved[page], search.saved_pages[search.saved_count] = 1, page
            search.saved_count += 1
            for place in range(page * PAGE, page * PAGE + PAGE):
                search.saved[place] = order[place]


@inlined
def note_moved(search: OrderSearch, first: int, end: int) -> None:
    member = search.member
    if search.is_called:  # only users' problems ask where, and they are no cycles
        member.moved_first = min(first, choose(member.is_moved, member.moved_first, first))
        member.moved_end = max(end, choose(member.is_moved, member.moved_end, end))
    member.is_moved = True


@inlined
def will_change(search: OrderSearch, first: int, count: int) -> None:
    """Note and save `count` places from `first`, going round, before they change."""
    note_moved(search, first, first + count)
    if search.keeps_alone and search.may_reject:
        _save(search, first, min(first + count, search.size))
        _save(search, 0, max(first + count - search.size, 0))


@inlined
def forget_saved(search: OrderSearch) -> None:
    for index in range(search.saved_count):
        search.is_saved[search.saved_pages[index]] = 0
    search.saved_count = 0


@inlined
def restore_saved(search: OrderSearch) -> None:
    for index in range(search.saved_count):
        first = search.saved_pages[index] * PAGE
        for place in range(first, min(first + PAGE, search.size)):
            put(search, place, search.saved[place])
        note_moved(search, first, min(first + PAGE, search.size))
    search.steps += prices.ENTRY * PAGE * search.saved_count
    forget_saved(search)


@inlined
def put(search: OrderSearch, place: int, item: int) -> None:
    search.member.order[place], search.member.place[item] = item, place


@inlined
def trade(search: OrderSearch, place: int, other: int) -> None:
    item = search.member.order[place]
    put(search, place, search.member.order[other])
    put(search, other, item)


@inlined
def swap_places(search: OrderSearch, place: int, other: int) -> None:
    will_change(search, place, 1)
    will_change(search, other, 1)
    trade(search, place, other)


@outlined
def _reverse_round(search: OrderSearch, first: int, count: int) -> None:
    will_change(search, first, count)
    size, left = search.size, count // 2
    last = wrapped(first + count - 1, size)
    while left:  # in pieces, within which neither end goes round
        piece = min(left, size - first, last + 1)
        for step in range(piece):
            trade(search, first + step, last - step)
        first, last, left = wrapped(first + piece, size), wrapped(last - piece, size), left - piece
    search.steps += prices.BRANCH + prices.ENTRY * count


@inlined
def reverse(search: OrderSearch, first: int, last: int) -> None:
    """Reverse the stretch between two cuts, or the rest if that is equivalent and shorter."""
    count = last - first
    if search.problem.is_reversible and 2 * count > search.size:
        first, count = wrapped(last, search.size), search.size - count
    _reverse_round(search, first, count)


@inlined
def _exchange_round(search: OrderSearch, first: int, leading: int, trailing: int) -> None:
    _reverse_round(search, first, leading + trailing)
    _reverse_round(search, first, trailing)
    _reverse_round(search, wrapped(first + trailing, search.size), leading)


@outlined
def exchange(search: OrderSearch, first: int, middle: int, last: int) -> None:
    """In a cycle any two of the three stretches may trade places, so the longest stays."""
    leading, trailing, rest = middle - first, last - middle, search.size - last + first
    if search.problem.is_cyclic and leading > max(trailing, rest):
        first, leading, trailing = middle, trailing, rest
    elif search.problem.is_cyclic and trailing > rest:
        first, leading, trailing = wrapped(last, search.size), rest, leading
    _exchange_round(search, first, leading, trailing)


@outlined
def shift(search: OrderSearch, place: int, target: int) -> None:
    """Move one item to `target`. Those outside the two places stay put, even in a cycle."""
    item, step = search.member.order[place], 1 if target > place else -1
    will_change(search, min(place, target), abs(target - place) + 1)
    for between in range(place, target, step):
        put(search, between, search.member.order[between + step])
    put(search, target, item)
    search.steps += prices.BRANCH + prices.ENTRY * abs(target - place)


@inlined
def misplaced(search: OrderSearch, order: Any) -> int:
    """How many of the moved places another order differs in. `search.spare` lists them."""
    count, first, end = 0, 0, search.size
    if search.is_called:
        first, end = search.member.moved_first, search.member.moved_end
    for place in range(first, end):
        search.spare[count] = place
        count += order[place] != search.member.order[place]
    search.steps += 2 * prices.BRANCH + prices.ENTRY * (end - first)
    return count


@inlined
def ordered(one: int, other: int, third: int) -> tuple[int, int, int]:
    least, greatest = min(one, other, third), max(one, other, third)
    return least, one + other + third - least - greatest, greatest
