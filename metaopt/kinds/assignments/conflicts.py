"""A colouring's conflicts, kept up to date through each vertex's count of each colour around it."""

from typing import Any

from metaopt.core import prices
from metaopt.core.lists import add_item, random_neighbour, remove_item
from metaopt.core.moves import spend_looks
from metaopt.kinds.assignments.moves import set_value
from metaopt.kinds.assignments.state import Assignment, AssignmentProblem, AssignmentSearch
from metaopt.native.blocks import Int32s
from metaopt.native.intrinsics import count_ones, count_trailing_zeros
from metaopt.native.jit import inlined, outlined
from metaopt.native.lanes import LANES, blend, lanes, larger, largest, mask_of, put_lanes
from metaopt.native.random import below

# Where colours are minimised, a conflict is this much excess. At the usual penalty, one colour
# fewer then outweighs all the conflicts that it brings, so the search never goes back.
EXCESS = 2.0**-36
_NO_GAIN = -(1 << 30)


class Graph(AssignmentProblem):
    starts: Int32s  # where each vertex's neighbours begin
    adjacent: Int32s
    by_degree: Int32s  # the vertices, the highest first
    colours: Int32s  # 0, 1, 2 and so on, for `width`


class Colouring(Assignment):
    conflicts: int
    fewest: int  # the fewest conflicts that it has had with this number of colours
    around: Int32s  # for each vertex and colour, its neighbours of that colour
    conflicted: Int32s  # the vertices in conflict
    conflicted_at: Int32s  # the inverse
    class_sizes: Int32s


@inlined
def _put_score(graph: Graph, colouring: Colouring, conflicts: int, scored: Any) -> None:
    scored.total = -colouring.value_count if graph.is_tightened else -conflicts
    scored.excess = EXCESS * conflicts if graph.is_tightened else 0.0


@inlined
def _list_conflicted(colouring: Colouring, vertex: int) -> None:
    colouring.conflicted_count = add_item(
        colouring.conflicted, colouring.conflicted_at, colouring.conflicted_count, vertex
    )


@inlined
def _unlist_conflicted(colouring: Colouring, vertex: int) -> None:
    colouring.conflicted_count = remove_item(
        colouring.conflicted, colouring.conflicted_at, colouring.conflicted_count, vertex
    )


@inlined
def _least_used(
    search: AssignmentSearch, graph: Graph, colouring: Colouring, vertex: int, colour: int
) -> int:
    """The colour least used around the vertex. The given one wins ties, and then the lowest."""
    row = vertex * graph.width
    for other in range(colouring.value_count):
        colour = other if colouring.around[row + other] < colouring.around[row + colour] else colour
    search.steps += prices.ENTRY * colouring.value_count
    return colour


@outlined
def _colour_all(
    search: AssignmentSearch, graph: Graph, colouring: Colouring, is_greedy: bool
) -> None:
    around, width, values = colouring.around, graph.width, colouring.values
    for entry in range(search.size * width):
        around[entry] = 0
    for colour in range(width):
        colouring.class_sizes[colour] = 0
    colouring.conflicts = colouring.conflicted_count = 0
    for rank in range(search.size):
        vertex = graph.by_degree[rank]
        if is_greedy:
            values[vertex] = _least_used(search, graph, colouring, vertex, values[vertex])
        colouring.conflicts += around[vertex * width + values[vertex]]
        colouring.class_sizes[values[vertex]] += 1
        for entry in range(graph.starts[vertex], graph.starts[vertex + 1]):
            around[graph.adjacent[entry] * width + values[vertex]] += 1
    for vertex in range(search.size):
        if around[vertex * width + values[vertex]]:
            _list_conflicted(colouring, vertex)
    colouring.fewest = colouring.conflicts
    _put_score(graph, colouring, colouring.conflicts, colouring)
    search.steps += prices.ENTRY * (graph.starts[search.size] + 2 * search.size)


def reset(search: AssignmentSearch, graph: Graph, colouring: Colouring) -> None:
    _colour_all(search, graph, colouring, False)


def construct(search: AssignmentSearch, graph: Graph, colouring: Colouring) -> None:
    for vertex in range(search.size if graph.is_tightened else 0):
        colouring.values[vertex] = graph.feasible[vertex]
    _colour_all(search, graph, colouring, not graph.is_tightened)


def assign(
    search: AssignmentSearch, graph: Graph, colouring: Colouring, vertex: int, old: int
) -> None:
    around, width, new = colouring.around, graph.width, colouring.values[vertex]
    before, after = around[vertex * width + old], around[vertex * width + new]
    touched, first, end = 0, graph.starts[vertex], graph.starts[vertex + 1]
    for entry in range(first, end):  # without branches, since few neighbours need more
        other = graph.adjacent[entry]
        around[other * width + old] -= 1
        around[other * width + new] += 1
        search.ints[touched] = other
        touched += (colouring.values[other] == old) | (colouring.values[other] == new)
    for index in range(touched):
        other = search.ints[index]
        own = around[other * width + colouring.values[other]]
        if own == 0:
            _unlist_conflicted(colouring, other)
        elif own == 1 and colouring.values[other] == new:
            _list_conflicted(colouring, other)
    if before and not after:
        _unlist_conflicted(colouring, vertex)
    elif after and not before:
        _list_conflicted(colouring, vertex)
    colouring.class_sizes[old] -= 1
    colouring.class_sizes[new] += 1
    colouring.conflicts += after - before
    colouring.fewest = min(colouring.fewest, colouring.conflicts)
    _put_score(graph, colouring, colouring.conflicts, colouring)
    search.steps += 3 * prices.ENTRY * (end - first) + prices.BRANCH * (2 + touched)


def probe(
    search: AssignmentSearch, graph: Graph, colouring: Colouring, vertex: int, colour: int
) -> None:
    row = vertex * graph.width
    change = colouring.around[row + colour] - colouring.around[row + colouring.values[vertex]]
    _put_score(graph, colouring, colouring.conflicts + change, search)


@outlined
def _dissolve(search: AssignmentSearch, graph: Graph, colouring: Colouring, colour: int) -> None:
    """Drop a colour. The last one takes its number, and its vertices take the least used ones."""
    last, values = colouring.value_count - 1, colouring.values
    for vertex in range(search.size):
        if values[vertex] in (colour, last):
            set_value(search, vertex, colour + last - values[vertex])
    colouring.value_count = last
    for vertex in range(search.size):
        if values[vertex] == last:
            set_value(search, vertex, _least_used(search, graph, colouring, vertex, 0))
    colouring.fewest = colouring.conflicts
    _put_score(graph, colouring, colouring.conflicts, colouring)
    search.steps += 2 * prices.ENTRY * search.size


def tighten(search: AssignmentSearch, graph: Graph, colouring: Colouring, was_proper: int) -> None:
    """A proper parent's child gives up its smallest class. A proper child gives up empty ones."""
    while colouring.value_count > 1 and (was_proper or not colouring.conflicts):
        smallest, sizes = 0, colouring.class_sizes
        for colour in range(colouring.value_count):
            smallest = colour if sizes[colour] < sizes[smallest] else smallest
        if sizes[smallest] and not was_proper:
            return
        _dissolve(search, graph, colouring, smallest)
        was_proper = 0


def pick_conflict(search: AssignmentSearch, graph: Graph, colouring: Colouring) -> int:
    count = colouring.conflicted_count
    return int(colouring.conflicted[below(search, count)]) if count else -1


def pick_close(search: AssignmentSearch, graph: Graph, vertex: int) -> int:
    return random_neighbour(search, graph.starts, graph.adjacent, vertex)


def burden(search: AssignmentSearch, graph: Graph, colouring: Colouring, vertex: int) -> float:
    return float(colouring.around[vertex * graph.width + colouring.values[vertex]])


@inlined
def _allowed_gains(
    search: AssignmentSearch, graph: Graph, colouring: Colouring, vertex: int, first: int
) -> Any:
    """The vertex's gains for a vector of colours, with _NO_GAIN where a colour is not allowed."""
    row, own, colours = vertex * graph.width, colouring.values[vertex], lanes(graph.colours, first)
    gains = lanes(colouring.around, row + first) * -1 + colouring.around[row + own]
    is_allowed = lanes(search.banned_until, row + first) <= search.children
    is_allowed = is_allowed | (gains > colouring.conflicts - colouring.fewest)
    return blend(is_allowed & (colours != own) & (colours < colouring.value_count), gains, _NO_GAIN)


@inlined
def _one_of_the_best(search: AssignmentSearch, entries: int, best: int) -> int:
    """A random one of the scratch entries that equal the best."""
    ties = 0
    for at in range(0, entries, LANES):
        ties += count_ones(mask_of(lanes(search.ints, at) == best))
    passed, at = below(search, ties), 0
    equal = mask_of(lanes(search.ints, 0) == best)
    while count_ones(equal) <= passed:
        passed, at = passed - count_ones(equal), at + LANES
        equal = mask_of(lanes(search.ints, at) == best)
    for _ in range(passed):
        equal &= equal - 1
    return int(at + count_trailing_zeros(equal))


def pick_pair(search: AssignmentSearch, graph: Graph, colouring: Colouring) -> int:
    count, width = colouring.conflicted_count, graph.width
    if not spend_looks(search, count * (colouring.value_count - 1)):
        return -1
    most = lanes(graph.colours, 0) * 0 + _NO_GAIN
    for first in range(0, width, LANES):
        for index in range(count):
            gains = _allowed_gains(search, graph, colouring, colouring.conflicted[index], first)
            put_lanes(search.ints, index * width + first, gains)
            most = larger(most, gains)
    search.steps += 6 * (prices.BRANCH + prices.LANES * count * width // LANES)
    if largest(most) == _NO_GAIN:
        return -1
    index, search.partner = divmod(_one_of_the_best(search, count * width, largest(most)), width)
    return int(colouring.conflicted[index])
