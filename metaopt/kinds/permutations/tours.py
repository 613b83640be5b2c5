"""Local search on a tour, over neighbour lists."""

from metaopt.core import prices
from metaopt.core.moves import member_fitness, spend_looks
from metaopt.kinds.permutations.distances import Map, distance
from metaopt.kinds.permutations.moves import may_go_on, plan, rearrange, refresh
from metaopt.kinds.permutations.rearranging import item_at, lull_all, ordered, wrapped
from metaopt.kinds.permutations.state import EXCHANGE, REVERSAL, Ordering, OrderSearch
from metaopt.native.intrinsics import choose, count_ones
from metaopt.native.jit import inlined, outlined

DEEPEST_CHAIN = 50
# What the search's `longs` hold for each level of a chain. The tour, less an edge at its base, is
# then a path. Its free end is joined to a neighbour, and the part before that is reversed.
_END, _GAIN, _TRIED, _JOINED, _REVERSED, LEVEL_WORDS = range(6)
_PLAIN_BREADTH = 10


@inlined
def _cut_between(tour: Ordering, city: int, other: int) -> int:
    places = tour.place[city], tour.place[other]
    return int(max(places) if abs(places[0] - places[1]) == 1 else 0)


@inlined
def _mirrored(search: OrderSearch, offset: int, level: int) -> int:
    length = search.longs[level * LEVEL_WORDS + _REVERSED]
    return int(choose(offset < length, length - 1 - offset, offset))


@inlined
def _before(
    search: OrderSearch, origin: int, heading: int, depth: int, city: int
) -> tuple[int, int]:
    """The city's offset from the path's free end, and the city just before it.

    The chain's reversals are only imagined, since few chains are kept.
    """
    offset = wrapped((search.member.place[city] - origin) * heading, search.size)
    for level in range(depth):
        offset = _mirrored(search, offset, level)
    earlier = offset - 1
    for level in range(depth):
        earlier = _mirrored(search, earlier, depth - 1 - level)
    return offset, item_at(search, origin + heading * earlier)


@inlined
def _extend(
    search: OrderSearch, problem: Map, origin: int, heading: int, level: int, bar: int
) -> bool:
    """Add the untried link that leaves the most gain, if the gain stays above the bar."""
    links, at, place = search.longs, level * LEVEL_WORDS, search.member.place
    first, most, chosen = links[at + _END] * problem.near_count, bar, -1
    for rank in range(problem.near_count):
        gain, city = (
            links[at + _GAIN] - problem.near_distances[first + rank],
            problem.near[first + rank],
        )
        if gain <= bar:
            break
        if links[at + _TRIED] >> rank & 1 or not spend_looks(search, 1):
            continue
        offset, before = _before(search, origin, heading, level, city)
        apart, gain = abs(place[city] - place[before]), gain + distance(problem, before, city)
        is_old_edge = (apart == 1) | (apart == search.size - 1)
        if is_old_edge & (offset > 1) & (offset < search.size - 1) & (gain > most):
            most, chosen = gain, rank
            links[at + _JOINED], links[at + _REVERSED] = city, offset
            links[at + LEVEL_WORDS + _END] = before
        search.steps += prices.BRANCH + 2 * prices.DISTANCE + 2 * prices.ENTRY * level
    search.steps += 2 * prices.BRANCH
    links[at + _TRIED] |= 1 << chosen if chosen >= 0 else 0
    links[at + LEVEL_WORDS + _GAIN], links[at + LEVEL_WORDS + _TRIED] = most, 0
    return chosen >= 0


@outlined
def _make_chain(search: OrderSearch, tour: Ordering, base: int, depth: int) -> None:
    links = search.longs
    for at in range(0, depth * LEVEL_WORDS, LEVEL_WORDS):
        one = _cut_between(tour, base, links[at + _END])
        other = _cut_between(tour, links[at + _JOINED], links[at + LEVEL_WORDS + _END])
        plan(search, REVERSAL, min(one, other), 0, max(one, other))
        rearrange(search)


@inlined
def _improve_by_chain(
    search: OrderSearch, problem: Map, base: int, heading: int, depth: int, breadth: int
) -> int:
    """Gives the gain. The first chain that gains is followed to its end, and cut at its best."""
    links, tour = search.longs, search.member
    origin = wrapped(tour.place[base] + heading, search.size)
    links[_END], links[_TRIED] = tour.order[origin], 0
    links[_GAIN] = distance(problem, base, tour.order[origin])
    level = best = best_depth = 0
    while level >= 0:
        tries = count_ones(links[level * LEVEL_WORDS + _TRIED])
        is_open = level < depth and tries < max(breadth >> level, 1)
        if is_open and _extend(search, problem, origin, heading, level, best):
            level += 1
            end = links[level * LEVEL_WORDS + _END]
            closed = links[level * LEVEL_WORDS + _GAIN] - distance(problem, end, base)
            best, best_depth = max(best, closed), choose(closed > best, level, best_depth)
        else:
            level = -1 if best else level - 1
    if best:
        _make_chain(search, tour, base, best_depth)
    return best


@inlined
def _improve_by_exchange(
    search: OrderSearch, problem: Map, tour: Ordering, city: int, heading: int
) -> int:
    """Gives the gain. The stretch after the city trades places with the next one."""
    origin, count = tour.place[city] + heading, problem.near_count
    start = item_at(search, origin)
    removed = distance(problem, city, start)
    for entry in range(city * count, (city + 1) * count):
        if problem.near_distances[entry] >= removed:
            break
        second = problem.near[entry]
        end = item_at(search, tour.place[second] - heading)
        credit = removed - problem.near_distances[entry] + distance(problem, end, second)
        offset = wrapped((tour.place[second] - origin) * heading, search.size)
        for other in range(end * count, (end + 1) * count):
            gain, rest = credit - problem.near_distances[other], problem.near[other]
            if gain <= 0 or not spend_looks(search, 1):
                break
            search.steps += prices.BRANCH + prices.DISTANCE
            if wrapped((tour.place[rest] - origin) * heading, search.size) > offset:
                last = item_at(search, tour.place[rest] - heading)
                gain += distance(problem, last, rest) - distance(problem, last, start)
                if gain > 0:
                    one, two = _cut_between(tour, city, start), _cut_between(tour, end, second)
                    cuts = ordered(one, two, _cut_between(tour, last, rest))
                    plan(search, EXCHANGE, cuts[0], cuts[1], cuts[2])
                    rearrange(search)
                    return int(gain)
    return 0


@outlined
def _improve_awake(
    search: OrderSearch, problem: Map, tour: Ordering, depth: int, breadth: int
) -> None:
    refresh(search)
    search.lifted = 0
    while search.awake_count and search.size > 2 and may_go_on(search, 0):
        search.awake_count -= 1
        city = search.awake[search.awake_count]
        search.is_awake[city] = gain = 0
        for heading in range(1, -2 if problem.is_reversible else 0, -2):
            if problem.is_reversible:
                gain = _improve_by_chain(search, problem, city, heading, depth, breadth)
            gain = gain or _improve_by_exchange(search, problem, tour, city, heading)
            search.steps += 2 * (prices.BRANCH + prices.DISTANCE)
            if gain:
                break
        tour.total += gain
        if gain and member_fitness(search) == search.parent_fitness:
            lull_all(search)  # the search has most likely undone the child's moves


def chain(search: OrderSearch, problem: Map, tour: Ordering, depth: int, breadth: int) -> None:
    _improve_awake(search, problem, tour, min(depth, DEEPEST_CHAIN), breadth)


def descend(search: OrderSearch, problem: Map, tour: Ordering, sideways: int) -> None:
    _improve_awake(search, problem, tour, 1, _PLAIN_BREADTH)
