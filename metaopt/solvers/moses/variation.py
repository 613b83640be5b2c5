"""Instructions for the moves of a MOSES deme. A reading of no move is 0."""

from metaopt.machine.addressing import position_of
from metaopt.machine.table import Frame, Group, Trait
from metaopt.native.jit import inlined
from metaopt.native.random import below
from metaopt.solvers.moses.knobs import KIND_RECORDS, Knobs, advantage, part_record

on_knobs = Group("knobs")


@on_knobs("PickFresh", "o", Trait.PICKS)
def pick_fresh(knobs: Knobs, frame: Frame) -> float:
    """a = a move that no child has made in this round of the deme."""
    return float(knobs.fresh[below(frame, knobs.fresh_count)] + 1)


@on_knobs("PickBeside", "op", Trait.PICKS)
def pick_beside(knobs: Knobs, frame: Frame, cell: float) -> float:
    """a = a move at the same site of the exemplar as move b."""
    move = position_of(knobs, cell)
    if move < 0:
        return 0.0
    first = knobs.site_firsts[knobs.sites[move]]
    return float(first + below(frame, knobs.site_firsts[knobs.sites[move] + 1] - first) + 1)


@on_knobs("Round", "ow")
def read_round(knobs: Knobs, frame: Frame) -> float:
    """a = how often every move of this deme has been made."""
    return knobs.round


@on_knobs("Tried", "opw", upkeep="records")
def read_tried(knobs: Knobs, frame: Frame, cell: float) -> float:
    """a = t / (t + 1), where the run has made move b t times, in this deme or at a like site."""
    move = position_of(knobs, cell)
    if move < 0:
        return 0.0
    count = float(knobs.counts[knobs.move_records[move]])
    return count / (count + 1.0)


@on_knobs("MoveRecord", "opw", upkeep="records")
def read_move_record(knobs: Knobs, frame: Frame, cell: float) -> float:
    """a = how much better than the run's mean move b did on those occasions, in -1..1."""
    move = position_of(knobs, cell)
    return 0.0 if move < 0 else advantage(knobs, knobs.move_records[move])


@on_knobs("SiteRecord", "opw", upkeep="records")
def read_site_record(knobs: Knobs, frame: Frame, cell: float) -> float:
    """a = how much better than the run's mean the moves at move b's site did, in -1..1."""
    move = position_of(knobs, cell)
    return 0.0 if move < 0 else advantage(knobs, knobs.site_records[knobs.sites[move]])


@on_knobs("KindRecord", "opw", upkeep="records")
def read_kind_record(knobs: Knobs, frame: Frame, cell: float) -> float:
    """a = how much better than the run's mean the moves of move b's kind did, in -1..1."""
    move = position_of(knobs, cell)
    return 0.0 if move < 0 else advantage(knobs, KIND_RECORDS + knobs.kinds[move])


@inlined
def _sum_over_parts(knobs: Knobs, parts: int, negated: int) -> float:
    total = 0.0
    while parts:
        total += advantage(knobs, part_record(parts, negated))
        parts &= parts - 1
    return total


@on_knobs("PartRecord", "opw", upkeep="records")
def read_part_record(knobs: Knobs, frame: Frame, cell: float) -> float:
    """a = how well earlier moves did with the literals or actions that move b brings in, summed."""
    move = position_of(knobs, cell)
    if move < 0:
        return 0.0
    plain = _sum_over_parts(knobs, knobs.plain_parts[move], 0)
    return plain + _sum_over_parts(knobs, knobs.negated_parts[move], 1)
