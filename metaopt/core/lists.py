"""Lists that kernels keep in flat arrays.

An *indexed* list is the first `count` of `items`, in no order, with each item's index in `places`.
Adding and removing then take constant time.
"""

from metaopt.native.blocks import Int32s
from metaopt.native.jit import inlined
from metaopt.native.random import Stream, below


@inlined
def place_item(items: Int32s, places: Int32s, item: int, place: int) -> None:
    items[place], places[item] = item, place


@inlined
def add_item(items: Int32s, places: Int32s, count: int, item: int) -> int:
    """Gives the new count."""
    place_item(items, places, item, count)
    return count + 1


@inlined
def remove_item(items: Int32s, places: Int32s, count: int, item: int) -> int:
    """The last item fills the gap. Gives the new count."""
    place_item(items, places, items[count - 1], places[item])
    return count - 1


@inlined
def random_neighbour(stream: Stream, starts: Int32s, neighbours: Int32s, position: int) -> int:
    """Or -1 if it has none. `starts` says where each position's `neighbours` begin."""
    first, degree = starts[position], starts[position + 1] - starts[position]
    return int(neighbours[first + below(stream, degree)]) if degree else -1
