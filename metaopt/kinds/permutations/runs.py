"""The kernels that a run on permutations calls between children, and those that replace a child."""

from metaopt.core import prices
from metaopt.core.moves import settle
from metaopt.core.state import GIVEN
from metaopt.kinds.permutations.moves import refresh
from metaopt.kinds.permutations.rearranging import (
    forget_saved,
    lull_all,
    put,
    trade,
    wake_all,
    will_change,
)
from metaopt.kinds.permutations.state import Ordering, OrderSearch
from metaopt.machine.table import Frame
from metaopt.native.intrinsics import call
from metaopt.native.jit import inlined, outlined
from metaopt.native.random import Stream, below

STARTS = ("random", "greedy")
CROSSOVERS = ("order", "partially-mapped", "uniform")
_GREEDY = STARTS.index("greedy")
_ORDER, _MAPPED, _ = range(len(CROSSOVERS))


def begin(search: OrderSearch) -> None:
    forget_saved(search)
    lull_all(search)
    search.lifted = search.has_descended = 0


@outlined
def will_replace(search: OrderSearch) -> None:
    will_change(search, 0, search.size)
    wake_all(search)
    search.member.is_stale, search.lifted = True, 0
    search.steps += prices.MOVE * search.size


@inlined
def _shuffle(search: OrderSearch, stream: Stream) -> None:
    for place in range(1, search.size):
        trade(search, place, below(stream, place + 1))


def create(search: OrderSearch, start: int) -> None:
    member, size = search.member, search.size
    for place in range(size):
        put(search, place, search.given[search.run * size + place] if start == GIVEN else place)
    if start != GIVEN:
        _shuffle(search, search)
    if search.construct and start == _GREEDY:
        call(search.construct, search, search.problem, member)
    if search.reset:
        call(search.reset, search, search.problem, member)
    member.is_stale = member.is_unsearched = True
    refresh(search)
    forget_saved(search)


def restart(search: OrderSearch, frame: Frame) -> None:
    will_replace(search)
    _shuffle(search, frame)


def restore(search: OrderSearch) -> None:
    will_replace(search)
    for place in range(search.size):
        put(search, place, search.best[search.run * search.size + place])


def record(search: OrderSearch) -> None:
    first, order = search.run * search.size, search.member.order
    settle(search)
    for place in range(search.size):
        search.best[first + place] = order[place]


def learn(search: OrderSearch, accepted: int, recorded: int) -> None:
    if accepted or recorded:
        settle(search)
    if accepted:
        forget_saved(search)
        search.member.is_unsearched &= 1 - search.has_descended
    search.has_descended = 0


@inlined
def _fill_in_order(search: OrderSearch, mate: Ordering, first: int, last: int) -> None:
    """Davis's order crossover: the stretch stays, and the rest follows it in the mate's order."""
    size, filled = search.size, 0
    for step in range(size):
        item = mate.order[(last + step) % size]
        search.spare[filled] = item
        filled += not first <= search.member.place[item] < last
    for step in range(filled):
        put(search, (last + step) % size, search.spare[step])


def cross(search: OrderSearch, mate: Ordering, crossover: int) -> None:
    cuts = below(search, search.size + 1), below(search, search.size + 1)
    first, last = min(cuts), max(cuts)
    will_replace(search)
    if crossover == _ORDER:
        _fill_in_order(search, mate, first, last)
        return
    for place in range(search.size):  # the mate's item is swapped into each place that it gives
        if first <= place < last if crossover == _MAPPED else below(search, 2) > 0:
            trade(search, place, search.member.place[mate.order[place]])


def is_twin(search: OrderSearch, other: Ordering) -> int:
    """Of cycles, equal totals are taken as proof, since one cycle has many spellings."""
    differences = 0
    for place in range(0 if search.problem.is_cyclic else search.size):
        differences += search.member.order[place] != other.order[place]
    search.steps += prices.BRANCH
    return not differences
