"""Remembering which swaps are hopeless, where scoring one is dear."""

from metaopt.kinds.permutations.instructions import on_permutations
from metaopt.kinds.permutations.state import OrderSearch
from metaopt.machine.addressing import position_of
from metaopt.machine.table import Frame, Trait
from metaopt.native.intrinsics import call_for_int
from metaopt.native.jit import inlined

_LONGEST = 2.0**40


@inlined
def _slot(search: OrderSearch, cell: float, other_cell: float) -> int:
    one, other = position_of(search, cell), position_of(search, other_cell)
    return int(call_for_int(search.pair_slot, search.problem, max(one, 0), max(other, 0)))


@on_permutations(
    "Shun", "ppi", Trait.REMEMBERS, needs="pair_slot", upkeep="bans", read_by="Shunned"
)
def shun(search: OrderSearch, frame: Frame, cell: float, other: float, span: float) -> float:
    """Mark the pair of items a and b for the next |c| n children."""
    children = abs(span) * search.size
    until = search.children + int(children if children < _LONGEST else _LONGEST)
    search.banned_until[_slot(search, cell, other)] = until
    return 0.0


@on_permutations("Shunned", "oppw", needs="pair_slot", upkeep="bans")
def read_shunned(search: OrderSearch, frame: Frame, cell: float, other: float) -> float:
    """a = 1 if the pair of items b and c is marked, and otherwise 0."""
    return 1.0 if search.banned_until[_slot(search, cell, other)] > search.children else 0.0
