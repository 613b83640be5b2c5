"""What each swap gains in a quadratic assignment, kept up to date.

A layout holds what each item would cost in each place, given the others. A swap is priced from four
of those costs, and changes them all by an outer product. The table catches up with the permutation
only when it is read. Reals hold these whole numbers exactly, and multiply faster than integers.
"""

from metaopt.core import prices
from metaopt.kinds.permutations.rearranging import misplaced
from metaopt.kinds.permutations.state import Ordering, OrderProblem, OrderSearch
from metaopt.native.blocks import Fixed, Float64s, Int32s, Setting
from metaopt.native.intrinsics import count_trailing_zeros
from metaopt.native.jit import inlined, outlined
from metaopt.native.lanes import FEW_LANES, few_lanes, mask_of, put_lanes

_MANY_CHANGES = 5  # then pricing all swaps afresh is quicker than following each
NO_SWAP = 1e300


class Plant(OrderProblem):
    """Each layer is a matrix between places and one between items. Asymmetry needs a second."""

    layers: Setting
    width: Fixed  # of a row: the size, rounded up to whole vectors
    of_places: Float64s
    of_items: Float64s
    # A swap's own correction is a product of these two.
    place_terms: Float64s
    item_terms: Float64s


class Layout(Ordering):
    cost: float  # of `tabled`
    tabled: Int32s  # the order that the tables are for
    costs: Float64s  # a row for each place, and a column for each item
    changes: Float64s  # in cost, for a swap of two places; the lower comes first
    pulls: Float64s  # scratch: a row by places, one by items, and that again by their places


@inlined
def swap_change(plant: Plant, layout: Layout, place: int, other: int) -> float:
    costs, row, other_row = layout.costs, place * plant.width, other * plant.width
    item, other_item = layout.tabled[place], layout.tabled[other]
    change = costs[row + other_item] + costs[other_row + item]
    change -= costs[row + item] + costs[other_row + other_item]
    own = plant.place_terms[row + other] * plant.item_terms[item * plant.width + other_item]
    return float(change + own)


@inlined
def _add_product(search: OrderSearch, plant: Plant, layout: Layout) -> None:
    """Add the outer product of the first two rows of `pulls` to the costs."""
    width, costs, pulls = plant.width, layout.costs, layout.pulls
    for first in range(0, width, FEW_LANES):
        by_items = few_lanes(pulls, width + first)
        for place in range(search.size):
            at = place * width + first
            put_lanes(costs, at, few_lanes(costs, at) + by_items * pulls[place])
    search.steps += prices.BRANCH + search.size * width // prices.REALS_PER_STEP


@inlined
def _follow_product(search: OrderSearch, plant: Plant, layout: Layout) -> None:
    """Update `changes` for the product that `_add_product` added."""
    width, changes, pulls = plant.width, layout.changes, layout.pulls
    for place in range(search.size):
        pulls[2 * width + place] = pulls[width + layout.tabled[place]]
    for first in range(0, width, FEW_LANES):
        by_places, by_items = few_lanes(pulls, first), few_lanes(pulls, 2 * width + first)
        for place in range(min(first + FEW_LANES, search.size)):
            product = (by_places - pulls[place]) * (by_items - pulls[2 * width + place])
            at = place * width + first
            put_lanes(changes, at, few_lanes(changes, at) - product)
    search.steps += search.size * (2 + width // prices.REALS_PER_STEP)


@inlined
def _price_swaps_of(
    search: OrderSearch, plant: Plant, layout: Layout, place: int, first: int
) -> None:
    for other in range(first, search.size):
        at = min(place, other) * plant.width + max(place, other)
        layout.changes[at] = swap_change(plant, layout, place, other)
    layout.changes[place * plant.width + place] = NO_SWAP
    search.steps += prices.PROBE * (search.size - first)


@outlined
def _price_all_swaps(search: OrderSearch, plant: Plant, layout: Layout) -> None:
    for place in range(search.size):
        _price_swaps_of(search, plant, layout, place, place + 1)


@outlined
def _swap_tabled(
    search: OrderSearch, plant: Plant, layout: Layout, place: int, other: int, follows: bool
) -> None:
    width, item, other_item = plant.width, layout.tabled[place], layout.tabled[other]
    layout.cost += swap_change(plant, layout, place, other)
    layout.tabled[place], layout.tabled[other] = other_item, item
    for layer in range(plant.layers):
        for first in range(0, width, FEW_LANES):
            at = layer * search.size * width + first
            left = few_lanes(plant.of_places, at + place * width)
            put_lanes(layout.pulls, first, left - few_lanes(plant.of_places, at + other * width))
            came = few_lanes(plant.of_items, at + other_item * width)
            put_lanes(
                layout.pulls, width + first, came - few_lanes(plant.of_items, at + item * width)
            )
        _add_product(search, plant, layout)
        if follows:
            _follow_product(search, plant, layout)
    if follows:
        _price_swaps_of(search, plant, layout, place, 0)
        _price_swaps_of(search, plant, layout, other, 0)


@outlined
def _catch_up(search: OrderSearch, plant: Plant, layout: Layout) -> None:
    count = misplaced(search, layout.tabled)
    follows = search.keeps_swaps > 0 and count < _MANY_CHANGES
    for index in range(count):
        place = search.spare[index]
        while layout.tabled[place] != layout.order[place]:
            _swap_tabled(search, plant, layout, place, layout.place[layout.tabled[place]], follows)
    if search.keeps_swaps and not follows:
        _price_all_swaps(search, plant, layout)
    layout.is_moved = False


@inlined
def catch_up(search: OrderSearch, plant: Plant, layout: Layout) -> None:
    if layout.is_moved:
        _catch_up(search, plant, layout)


def reset(search: OrderSearch, plant: Plant, layout: Layout) -> None:
    size, width, twice = search.size, plant.width, 0.0
    for entry in range(size * width):
        layout.costs[entry] = 0.0
    for row in range(plant.layers * size):
        item_row = row - row % size + layout.order[row % size]
        for at in range(width):
            layout.pulls[at] = plant.of_places[row * width + at]
            layout.pulls[width + at] = plant.of_items[item_row * width + at]
        _add_product(search, plant, layout)
    for place in range(size):
        layout.tabled[place] = layout.order[place]
        twice += layout.costs[place * width + layout.order[place]]
    layout.cost, layout.is_moved = twice / 2, False
    if search.keeps_swaps:
        for entry in range(size * width):
            layout.changes[entry] = NO_SWAP
        _price_all_swaps(search, plant, layout)


@inlined
def _is_banned(search: OrderSearch, layout: Layout, place: int, other: int) -> bool:
    """A swap is banned only if both items would return to places that they are banned from."""
    one = search.banned_until[place * search.size + layout.order[other]]
    two = search.banned_until[other * search.size + layout.order[place]]
    return bool(min(one, two) > search.children)


@inlined
def best_swap(
    search: OrderSearch, plant: Plant, layout: Layout, least: float, obeys_bans: bool
) -> tuple[int, int]:
    """The two places of the swap whose change is lowest, if it is below `least`; else -1."""
    catch_up(search, plant, layout)
    width, changes, best = plant.width, layout.changes, (-1, -1)
    for_record = -search.best_total - layout.cost
    for first in range(0, width, FEW_LANES):
        for place in range(min(first + FEW_LANES, search.size)):
            lower = mask_of(few_lanes(changes, place * width + first) < least)
            while lower:
                other = first + count_trailing_zeros(lower)
                change, lower = changes[place * width + other], lower & (lower - 1)
                is_free = (
                    not obeys_bans
                    or change < for_record
                    or not _is_banned(search, layout, place, other)
                )
                if change < least and is_free:
                    best, least = (place, other), change
                search.steps += 2 * prices.BRANCH
    search.steps += search.size * width // prices.REALS_PER_STEP
    return best
