"""Instructions for constraints' weights, which lead a search away from where it keeps failing.

A hard constraint starts with weight 1, and a soft one with its cost over the mean cost. A string
keeps its weights even if its child is rejected, and passes them on to its children.
"""

from metaopt.core.moves import fading_rate, may_look, may_read
from metaopt.kinds.bits.instructions import on_bits
from metaopt.kinds.bits.state import WEIGHT_UNIT, BitFrame, BitSearch
from metaopt.machine.addressing import as_cell, position_of
from metaopt.machine.table import Frame, Trait
from metaopt.native.intrinsics import call, call_for_int
from metaopt.native.random import below

_REWEIGHS = Trait.SEES_MOVES | Trait.REMEMBERS


@on_bits("Score", "opw", Trait.SEES_MOVES, needs="weight_of", upkeep="scores")
def read_score(search: BitSearch, frame: Frame, cell: float) -> float:
    """a = the weight of the constraints that flipping position b would mend, less those that it
    would break."""
    position = position_of(search, cell)
    if not may_read(search, position):
        return 0.0
    score: int = search.member.scores[position]
    if search.unkept_score:
        score += call_for_int(search.unkept_score, search, search.problem, search.member, position)
    return score / WEIGHT_UNIT


@on_bits("Improving", "ow", Trait.SEES_MOVES, needs="weight_of", upkeep="scores improving")
def read_improving(search: BitSearch, frame: Frame) -> float:
    """a = the number of positions whose Score is above 0. It is 0 at a local optimum. In a
    linear program, the long rows are left out of this."""
    return search.member.improving_count if may_look(search) else 0


@on_bits(
    "PickImproving",
    "o",
    Trait.PICKS_IN_CHILD,
    needs="weight_of",
    upkeep="scores improving",
)
def pick_improving(search: BitSearch, frame: Frame) -> float:
    """a = one of those positions."""
    count = search.member.improving_count
    return (
        as_cell(search, search.member.improving[below(frame, count)])
        if count and may_look(search)
        else 0.0
    )


@on_bits("Stirred", "opw", Trait.SEES_MOVES, needs="weight_of", upkeep="stirs")
def read_stirred(search: BitSearch, frame: Frame, cell: float) -> float:
    """a = 0 if none of position b's constraints has become violated since b last flipped, other
    than by that flip, and otherwise 1."""
    position = position_of(search, cell)
    return 0.0 if position < 0 else float(search.member.stirred[position])


@on_bits("Weight", "ow", needs="weight_of", upkeep="scores", uses="constraint")
def read_weight(search: BitSearch, frame: BitFrame) -> float:
    """a = the weight of the constraint that PickViolated chose."""
    if not frame.constraint_width:
        return 0.0
    chosen = search.constraint
    weight: int = call_for_int(search.weight_of, search, search.problem, search.member, chosen)
    return weight / WEIGHT_UNIT


@on_bits("Raise", "r", _REWEIGHS, needs="raise_weights", upkeep="scores violations")
def raise_violated(search: BitSearch, frame: Frame, cap: float) -> float:
    """Add its first weight to each violated hard constraint or, if there is none, to each
    violated soft one; but not once it has reached the number a times its first weight."""
    call(search.raise_weights, search, search.problem, search.member, cap)
    return 0.0


@on_bits("Decay", "r", _REWEIGHS, needs="decay_weights", upkeep="scores")
def decay(search: BitSearch, frame: Frame, share: float) -> float:
    """Every weight keeps only the share |a|, at most 1, of what it has been raised by."""
    call(search.decay_weights, search, search.problem, search.member, min(abs(share), 1.0))
    return 0.0


@on_bits("Harden", "o", _REWEIGHS, needs="harden", upkeep="hardness")
def harden_costly(search: BitSearch, frame: Frame) -> float:
    """From now on, Raise and PickViolated take for hard each soft constraint that alone costs as
    much as the best so far. If there are new ones, all weights start afresh. a = how many
    constraints are taken for hard."""
    count: int = call_for_int(search.harden, search, search.problem, search.member)
    return count


@on_bits(
    "Stress", "r", _REWEIGHS, needs="stress", upkeep="strains", uses="constraint", read_by="Strain"
)
def stress_chosen(search: BitSearch, frame: BitFrame, span: float) -> float:
    """Stress the constraint that PickViolated chose. Stress fades over about |a| n of these, for
    the number a."""
    if frame.constraint_width:
        rate = fading_rate(search, span)
        call(search.stress, search, search.problem, search.member, search.constraint, rate)
    return 0.0


@on_bits("Strain", "opw", Trait.SEES_MOVES, needs="stress", upkeep="strains")
def read_strain(search: BitSearch, frame: Frame, cell: float) -> float:
    """a = the stress of the constraints that flipping position b would break. That of all
    constraints nears n."""
    position, member = position_of(search, cell), search.member
    return member.strains[position] * member.strain_scale if may_read(search, position) else 0.0
