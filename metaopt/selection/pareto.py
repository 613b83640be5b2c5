"""NSGA-II's order (Deb and others) over the derived objectives."""

from metaopt.native.jit import inlined, outlined
from metaopt.selection.sorting import sort_by
from metaopt.selection.state import Selection

_AT_AN_END = 1e6  # the crowding distance of a front's first and last


@inlined
def _is_as_good(s: Selection, one: int, other: int) -> bool:
    holds = True
    for row in range(0, s.derived_count * s.count, s.count):
        holds &= s.derived[row + one] >= s.derived[row + other]
    return holds


@inlined
def _find_as_good(s: Selection, front: int, member: int) -> int:
    """A candidate in the front that is at least as good as `member` on every objective, or -1.

    Each front is a linked list: `twins` has its latest member, and `twin_starts` the links.
    """
    rival = int(s.twins[front])
    while rival >= 0 and not _is_as_good(s, rival, member):
        rival = int(s.twin_starts[rival])
        s.steps += 2
    return rival


@outlined
def _find_fronts(s: Selection) -> None:
    """In order of their sums, a candidate's dominators all come before it.

    If a front has none of them, nor has any later one. So its own is found by bisection (Zhang and
    others). Only the first of equal candidates is listed.
    """
    for member in range(s.count):
        s.reals[member], s.twins[member] = 0.0, -1
        for row in range(0, s.derived_count * s.count, s.count):
            s.reals[member] += s.derived[row + member]
    sort_by(s.order, s.reals, 0, s.count)
    fronts = 0
    for index in range(s.count):
        member, low, high, is_new = s.order[index], 0, fronts, True
        while low < high and is_new:
            middle = (low + high) // 2
            rival = _find_as_good(s, middle, member)
            if rival < 0:
                high = middle
            else:
                is_new = not _is_as_good(s, member, rival)
                low = middle + is_new
        s.fronts[member], fronts = low, max(fronts, low + 1)
        if is_new:
            s.twin_starts[member], s.twins[low] = s.twins[low], member
    s.steps += 60 * s.count


@outlined
def _add_crowding(s: Selection, row: int) -> None:
    """Add the gap between each candidate's two neighbours in its front, along one objective."""
    sort_by(s.order, s.derived, row, s.count)
    span = s.derived[row + s.order[0]] - s.derived[row + s.order[s.count - 1]]
    latest = s.twins  # by front
    for front in range(s.count):
        latest[front] = -1
    for index in range(s.count if span > 0 else 0):
        member = s.order[index]
        above = latest[s.fronts[member]]
        if above < 0:
            s.merit[member] += _AT_AN_END
        else:
            gap = (s.derived[row + above] - s.derived[row + member]) / span
            s.merit[above] += gap
            s.merit[member] += gap
        latest[s.fronts[member]] = member
    for front in range(s.count):
        if latest[front] >= 0:
            s.merit[latest[front]] += _AT_AN_END
    s.steps += 40 * s.count


@outlined
def rank_by_pareto(s: Selection) -> None:
    """`merit` becomes minus the front, plus less than 1 for being far from others in it."""
    _find_fronts(s)
    for member in range(s.count):
        s.merit[member] = 0.0
    for row in range(0, s.derived_count * s.count, s.count):
        _add_crowding(s, row)
    for member in range(s.count):
        room = min(s.merit[member], _AT_AN_END)
        s.merit[member] = room / (1 + room) - s.fronts[member]
