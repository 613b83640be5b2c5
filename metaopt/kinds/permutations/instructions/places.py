"""Instructions that go by where the items stand."""

from metaopt.kinds.permutations.instructions import on_permutations
from metaopt.kinds.permutations.rearranging import item_at
from metaopt.kinds.permutations.state import OrderSearch
from metaopt.machine.addressing import as_cell, position_of
from metaopt.machine.table import Frame, Trait


@on_permutations("PickAlong", "opi", Trait.PICKS_IN_CHILD)
def pick_along(search: OrderSearch, frame: Frame, cell: float, offset: float) -> float:
    """a = the item 1 + floor(|c|) places after item b, or before it if c < 0, going round."""
    item, size = position_of(search, cell), search.size
    if item < 0:
        return 0.0
    places = 1 + (int(abs(offset)) if abs(offset) < 2.0**31 else 0)
    places = places if places < size else places % size
    place = search.member.place[item] + (-places if offset < 0.0 else places)
    return as_cell(search, item_at(search, place))


@on_permutations("Rank", "opw", Trait.SEES_MOVES)
def read_rank(search: OrderSearch, frame: Frame, cell: float) -> float:
    """a = how far along the permutation item b stands, up to 1."""
    item = position_of(search, cell)
    return 0.0 if item < 0 else float(search.member.place[item] + 1) / search.size
