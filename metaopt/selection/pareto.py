"""NSGA-II's order (Deb and others) over the derived objectives."""

from metaopt.native.jit import inlined, outlined
from metaopt.selection.sorting import sort_by
from metaopt.selection.state import Selection

_AT_AN_END = 1e6


@inlined
def _dominates(s: Selection, one: int, other: int) -> bool:
    ahead, behind = False, False
    for row in range(0, s.derived_count * s.count, s.count):
        ahead |= s.derived[row + one] > s.derived[row + other]
        behind |= s.derived[row + one] < s.derived[row + other]
    return ahead and not behind


@outlined
def _find_fronts(s: Selection) -> None:
    """In order of their sums, a candidate's dominators all come before it."""
    for member in range(s.count):
        s.reals[member] = 0.0
        for row in range(0, s.derived_count * s.count, s.count):
            s.reals[member] += s.derived[row + member]
    sort_by(s.order, s.reals, 0, s.count)
    for index in range(s.count):
        member, front = s.order[index], 0
        for earlier in range(index - 1, -1, -1):
            rival = s.order[earlier]
            if s.fronts[rival] >= front and _dominates(s, rival, member):
                front = s.fronts[rival] + 1
        s.fronts[member] = front
    s.steps += s.count * s.count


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
