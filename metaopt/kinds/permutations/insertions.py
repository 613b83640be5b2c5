"""Pricing a flow shop's insertions by Taillard's heads and tails, for many jobs at once.

Each vector lane takes another job out of the sequence, and finds that job's best place. Short
integers fit twice as many to an instruction, so they are used where no makespan can overflow them.
"""

from typing import Any

from metaopt.core import prices
from metaopt.kinds.permutations.rearranging import wrapped
from metaopt.kinds.permutations.state import OrderProblem, OrderSearch
from metaopt.native.blocks import Fixed, Int16s, Int32s, Setting
from metaopt.native.jit import inlined, outlined
from metaopt.native.lanes import LANES, blend, lanes, larger, put_lanes
from metaopt.native.random import below

LARGEST_SHORT = 2**15 - 1
_LARGEST_INT = 2**31 - 1
# The scratch array has a vector for each of these, then a row of vectors for the jobs' own times,
# one for the heads, and one for the tails of each place.
_LEFT, _SPANS, _PLACES, _OWN = range(0, 4 * LANES, LANES)


class Shop(OrderProblem):
    machines: Fixed
    is_short: Setting
    times: Int32s  # a row for each job
    short_times: Int16s
    by_work: Int32s  # the jobs, the longest first


@inlined
def scratch_length(jobs: int, machines: int) -> int:
    return _OWN + (jobs + 2) * machines * LANES


@inlined
def _take_jobs(
    search: OrderSearch, shop: Shop, times: Any, room: Any, first: int, count: int
) -> None:
    for lane in range(LANES):
        room[_LEFT + lane], row = first, search.member.order[first] * shop.machines
        for machine in range(shop.machines):
            room[_OWN + machine * LANES + lane] = times[row + machine]
        first = wrapped(first + 1, count)


@inlined
def _fill_tails(search: OrderSearch, shop: Shop, times: Any, room: Any, count: int) -> None:
    machines, order, left = shop.machines, search.member.order, lanes(room, _LEFT)
    row, zero = machines * LANES, left * 0
    for machine in range(machines):
        put_lanes(room, _OWN + (count + 1) * row + machine * LANES, zero)
    for place in range(count - 2, -1, -1):
        job, next_job = order[place] * machines, order[place + 1] * machines
        is_early, tail, start = left > place, zero, _OWN + (place + 2) * row
        for step in range(machines):
            machine = machines - 1 - step
            time = blend(is_early, zero + times[job + machine], times[next_job + machine])
            tail = larger(tail, lanes(room, start + row + machine * LANES)) + time
            put_lanes(room, start + machine * LANES, tail)


@inlined
def _insert_and_advance(
    search: OrderSearch, shop: Shop, times: Any, room: Any, place: int, count: int
) -> Any:
    """Gives the makespans with the jobs in that place, and moves the heads on past it."""
    machines, order, is_early = shop.machines, search.member.order, lanes(room, _LEFT) > place
    job, next_job = order[place] * machines, order[min(place + 1, count - 1)] * machines
    heads, tails = _OWN + machines * LANES, _OWN + (place + 2) * machines * LANES
    span = own = head = zero = lanes(room, _LEFT) * 0
    for machine in range(machines):
        at = machine * LANES
        free = lanes(room, heads + at)
        own = larger(own, free) + lanes(room, _OWN + at)
        span = larger(span, own + lanes(room, tails + at))
        time = blend(is_early, zero + times[job + machine], times[next_job + machine])
        head = larger(head, free) + time
        put_lanes(room, heads + at, head)
    return span


@inlined
def _price(
    search: OrderSearch, shop: Shop, times: Any, room: Any, first: int, count: int, may_stay: bool
) -> tuple[int, int, int]:
    _take_jobs(search, shop, times, room, first, count)
    _fill_tails(search, shop, times, room, count)
    left, pivot = lanes(room, _LEFT), below(search, count)
    places = zero = left * 0
    least = zero + (LARGEST_SHORT if shop.is_short else _LARGEST_INT)
    for machine in range(shop.machines):
        put_lanes(room, _OWN + (shop.machines + machine) * LANES, zero)
    for place in range(count):
        spans = _insert_and_advance(search, shop, times, room, place, count)
        # Of equal places, the last one before a random pivot wins, or else the first.
        is_better = (spans - int(place <= pivot) < least) & (left != (-1 if may_stay else place))
        least, places = blend(is_better, spans, least), blend(is_better, zero + place, places)
    put_lanes(room, _SPANS, least)
    put_lanes(room, _PLACES, places)
    best = 0
    for lane in range(0 if may_stay else LANES):
        best = lane if room[_SPANS + lane] < room[_SPANS + best] else best
    return int(room[_LEFT + best]), int(room[_PLACES + best]), int(room[_SPANS + best])


@outlined
def best_insertion(
    search: OrderSearch, shop: Shop, first: int, count: int, is_alone: bool
) -> tuple[int, int, int]:
    """Among the first `count` jobs: the place that one leaves, its new place and the makespan.

    It is the job in the place `first` if that `is_alone`, and then it may stay. Otherwise it is the
    best of LANES jobs from there, going round.
    """
    search.steps += prices.SHOP_CELL * (2 - shop.is_short) * (count + 4) * (shop.machines + 2)
    if shop.is_short:
        return _price(search, shop, shop.short_times, search.shorts, first, count, is_alone)
    return _price(search, shop, shop.times, search.ints, first, count, is_alone)
