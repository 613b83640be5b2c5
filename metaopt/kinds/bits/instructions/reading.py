"""Instructions that read a position or the child."""

import math

from metaopt.core.moves import may_look, may_read
from metaopt.kinds.bits.instructions import on_bits
from metaopt.kinds.bits.moves import gain_of
from metaopt.kinds.bits.state import BitSearch
from metaopt.machine.addressing import position_of
from metaopt.machine.instructions.positions import feature_at
from metaopt.machine.table import Frame, Trait
from metaopt.native.intrinsics import call_for_float


@on_bits("Bit", "opw", Trait.SEES_MOVES)
def read_bit(search: BitSearch, frame: Frame, cell: float) -> float:
    """a = position b's bit, as -1 or 1."""
    position = position_of(search, cell)
    return 0.0 if position < 0 else 2.0 * search.member.bits[position] - 1.0


@on_bits("Lean", "opfw", Trait.SEES_MOVES)
def read_lean(search: BitSearch, frame: Frame, cell: float, feature: float) -> float:
    """a = position b's feature c, negated if a flip would clear the bit."""
    position = position_of(search, cell)
    if position < 0:
        return 0.0
    return float((1.0 - 2.0 * search.member.bits[position]) * feature_at(search, feature, position))


@on_bits("Unrest", "opw", needs="disturb", upkeep="unrest")
def read_unrest(search: BitSearch, frame: Frame, cell: float) -> float:
    """a = how stale position b's hint is: the root of its neighbours' accepted flips since."""
    position = position_of(search, cell)
    return 0.0 if position < 0 else math.sqrt(search.unrest[position])


@on_bits("Gain", "opw", Trait.SCORES_CHILD, upkeep="breaks makes")
def read_gain(search: BitSearch, frame: Frame, cell: float) -> float:
    """a = the fitness that flipping position b would add, in units of a typical move."""
    position = position_of(search, cell)
    return search.inverse_scale * gain_of(search, position) if may_read(search, position) else 0.0


@on_bits("Damage", "opw", Trait.SEES_MOVES, needs="damage", upkeep="breaks")
def read_damage(search: BitSearch, frame: Frame, cell: float) -> float:
    """a = the cost of the constraints that flipping position b would break, in typical moves."""
    position = position_of(search, cell)
    if not may_read(search, position):
        return 0.0
    damage: float = call_for_float(search.damage, search, search.problem, search.member, position)
    return search.inverse_scale * damage


@on_bits("Cheapness", "opw", needs="cheapness")
def read_cheapness(search: BitSearch, frame: Frame, cell: float) -> float:
    """a = 1 over what position b costs on its dearer side, in typical moves."""
    position = position_of(search, cell)
    if position < 0:
        return 0.0
    own: float = call_for_float(search.cheapness, search, search.problem, search.member, position)
    return own


@on_bits("Slack", "ow", Trait.SEES_MOVES, needs="slack")
def read_slack(search: BitSearch, frame: Frame) -> float:
    """a = the room left in the tightest hard constraint, in items; negative when infeasible."""
    if not may_look(search):
        return 0.0
    slack: float = call_for_float(search.slack, search, search.problem, search.member)
    return slack
