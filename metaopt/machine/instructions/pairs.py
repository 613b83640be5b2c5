"""Instructions for solutions that pair each position with a place or a value."""

from metaopt.core.moves import spend_looks
from metaopt.core.state import Search
from metaopt.machine.addressing import as_cell_or_none, position_of
from metaopt.machine.table import Frame, Trait, on_pairs
from metaopt.native.intrinsics import call, call_for_float, call_for_int

_LONGEST_BAN = 2.0**40


@on_pairs("Swap", "pp", Trait.EDITS_CHILD, needs="swap")
def swap_positions(search: Search, frame: Frame, cell: float, other_cell: float) -> float:
    """Let a and b trade their places or values."""
    one, other = position_of(search, cell), position_of(search, other_cell)
    if min(one, other) >= 0 and one != other:
        call(search.swap, search, one, other)
    return 0.0


@on_pairs("SwapGain", "oppw", Trait.SCORES_CHILD, needs="swap_gain")
def read_swap_gain(search: Search, frame: Frame, cell: float, other_cell: float) -> float:
    """a = the fitness that swapping b and c would add, in units of a typical move."""
    one, other = position_of(search, cell), position_of(search, other_cell)
    if min(one, other) < 0 or one == other or not spend_looks(search, 1):
        return 0.0
    gain: float = call_for_float(search.swap_gain, search, one, other)
    return gain * search.inverse_scale


@on_pairs("Burden", "opw", Trait.SCORES_CHILD, needs="burden")
def read_burden(search: Search, frame: Frame, cell: float) -> float:
    """a = b's part in the cost, in typical moves: the length of its edges beyond the two shortest,
    its flows times their distances, or its conflicts."""
    position = position_of(search, cell)
    if position < 0 or not spend_looks(search, 1):
        return 0.0
    burden: float = call_for_float(search.burden, search, search.problem, search.member, position)
    return burden


@on_pairs("PickClose", "op", Trait.PICKS, needs="pick_close")
def pick_close_to(search: Search, frame: Frame, cell: float) -> float:
    """a = one of b's neighbours in the instance: a near city, a like job, a partner in heavy
    flow, or an adjacent vertex."""
    position = position_of(search, cell)
    if position >= 0:
        position = call_for_int(search.pick_close, search, search.problem, position)
    return as_cell_or_none(search, position)


@on_pairs(
    "PickPair", "o", Trait.PICKS | Trait.SCORES_CHILD, needs="pick_pair", upkeep="bans", sets="pair"
)
def pick_best_pair(search: Search, frame: Frame) -> float:
    """a = the position in the best move that is not banned, or that gives a new best. The move is
    a swap in a permutation, and a new value for a position in conflict in an assignment."""
    position = call_for_int(search.pick_pair, search, search.problem, search.member)
    frame.partner = search.partner + 1 if position >= 0 else 0
    return as_cell_or_none(search, position)


@on_pairs("Partner", "o", Trait.PICKS, needs="pick_pair", uses="pair")
def pick_partner(search: Search, frame: Frame) -> float:
    """a = the other position or the new value in the move that PickPair chose."""
    return frame.partner


@on_pairs(
    "Ban",
    "pi",
    Trait.REMEMBERS | Trait.SEES_MOVES,
    needs="present_pair",
    upkeep="bans",
    read_by="PickPair",
)
def ban_return(search: Search, frame: Frame, cell: float, tenure: float) -> float:
    """Ban a from returning to its present place or value in the next floor(|b|) children."""
    position = position_of(search, cell)
    if position >= 0:
        pair = call_for_int(search.present_pair, search, search.problem, search.member, position)
        children = int(abs(tenure)) if abs(tenure) < _LONGEST_BAN else 0
        search.banned_until[pair] = search.children + 1 + children
    return 0.0
