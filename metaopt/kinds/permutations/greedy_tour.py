"""A first tour: the shortest edges form paths, and each path leads on to the nearest free end."""

from metaopt.core import prices
from metaopt.kinds.permutations.distances import Map, distance
from metaopt.kinds.permutations.rearranging import trade
from metaopt.kinds.permutations.state import Ordering, OrderSearch
from metaopt.native.jit import inlined
from metaopt.native.random import below

# The search's `ints` hold each city's two links, or -1, and the other end of the path that it ends.
_FIRST, _SECOND, _FAR_END, WORDS_PER_CITY = range(4)
_SKIPPED = 8  # a later member of a population passes over one edge in so many, so that it differs


@inlined
def _is_end(search: OrderSearch, city: int) -> bool:
    return bool(search.ints[WORDS_PER_CITY * city + _SECOND] < 0)


@inlined
def _link(search: OrderSearch, city: int, other: int) -> None:
    at = WORDS_PER_CITY * city
    search.ints[at + (search.ints[at + _FIRST] >= 0)] = other


@inlined
def _form_paths(search: OrderSearch, problem: Map) -> None:
    """Link the shortest edges into paths. An asymmetric tour gets none, and goes by nearness."""
    links = search.ints
    for city in range(search.size):
        at = WORDS_PER_CITY * city
        links[at + _FIRST], links[at + _SECOND], links[at + _FAR_END] = -1, -1, city
    for rank in range(search.size * problem.near_count * problem.is_reversible):
        entry = problem.by_length[rank]
        city, other = entry // problem.near_count, problem.near[entry]
        end, other_end = (
            links[WORDS_PER_CITY * city + _FAR_END],
            links[WORDS_PER_CITY * other + _FAR_END],
        )
        is_free = _is_end(search, city) & _is_end(search, other) & (end != other)
        if is_free and (not search.children or below(search, _SKIPPED)):
            _link(search, city, other)
            _link(search, other, city)
            links[WORDS_PER_CITY * end + _FAR_END] = other_end
            links[WORDS_PER_CITY * other_end + _FAR_END] = end
    search.steps += prices.BRANCH * search.size * problem.near_count


@inlined
def _nearest_end(search: OrderSearch, problem: Map, tour: Ordering, visited: int) -> int:
    """The nearest unvisited end of a path, sought outwards through the neighbour lists."""
    city, queue, found, least = tour.order[visited - 1], search.spare, -1, 0
    queue[0], head, tail = city, 0, 1
    search.stamp += 1
    while head < tail and found < 0:
        for at in range(head, tail):
            for rank in range(problem.near_count):
                other = problem.near[queue[at] * problem.near_count + rank]
                if tour.place[other] >= visited and _is_end(search, other):
                    length = distance(problem, city, other)
                    if found < 0 or length < least:
                        found, least = other, length
                elif search.stamps[other] != search.stamp:
                    search.stamps[other], queue[tail] = search.stamp, other
                    tail += 1
            head += 1
    search.steps += prices.DISTANCE * head * problem.near_count
    return found


@inlined
def _next_city(search: OrderSearch, problem: Map, tour: Ordering, visited: int) -> int:
    for link in (_FIRST, _SECOND):
        other = search.ints[WORDS_PER_CITY * tour.order[visited - 1] + link]
        if other >= 0 and tour.place[other] >= visited:
            return int(other)
    return _nearest_end(search, problem, tour, visited)


def construct(search: OrderSearch, problem: Map, tour: Ordering) -> None:
    _form_paths(search, problem)
    for place in range(search.size):
        city, other = _next_city(search, problem, tour, place) if place else -1, place
        while city < 0:
            city, other = tour.order[other] if _is_end(search, tour.order[other]) else -1, other + 1
        trade(search, place, tour.place[city])
