"""Sorting, medians and shuffles that allocate nothing."""

from metaopt.native.blocks import Float64s, Int64s
from metaopt.native.jit import inlined, outlined
from metaopt.native.random import Stream, below


@outlined
def sort_by(order: Int64s, keys: Float64s, start: int, count: int) -> None:
    """Fill `order` with 0..count-1, from the highest `keys[start + index]` down (Shell sort)."""
    for index in range(count):
        order[index] = index
    gap = count
    while gap > 1:
        gap = max(gap * 5 // 11, 1)
        for index in range(gap, count):
            moved, at = order[index], index
            while at >= gap and keys[start + order[at - gap]] < keys[start + moved]:
                order[at] = order[at - gap]
                at -= gap
            order[at] = moved


@inlined
def _gather(values: Float64s, first: int, last: int, pivot: float, or_equal: bool) -> int:
    """Move the values below the pivot to the front, without branching. Gives where they end."""
    for index in range(first, last):
        value = values[index]
        values[index], values[first] = values[first], value
        first += value <= pivot if or_equal else value < pivot
    return first


@outlined
def median(stream: Stream, values: Float64s, count: int) -> float:
    """The median of the first `count` values, by quickselect. It reorders them."""
    first, last, middle = 0, count, count // 2
    while last - first > 1:
        pivot = values[first + below(stream, last - first)]
        lower_end = _gather(values, first, last, pivot, False)
        if middle < lower_end:
            last = lower_end
        elif lower_end > first:
            first = lower_end
        else:
            first = max(_gather(values, first, last, pivot, True), first + 1)
            last = first if middle < first else last
    lower = values[middle if count % 2 else 0]
    for index in range(0 if count % 2 else middle):
        lower = max(lower, values[index])
    return float(lower + values[middle]) / 2


@inlined
def draw_next(stream: Stream, items: Int64s, drawn: int, count: int) -> int:
    """One step of a shuffle: a random one of the items after the first `drawn`."""
    other = drawn + below(stream, count - drawn)
    items[drawn], items[other] = items[other], items[drawn]
    return int(items[drawn])
