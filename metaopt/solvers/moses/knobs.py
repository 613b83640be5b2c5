"""What an operator sees of a deme. Its positions are moves: one knob turned to one setting.

A deme's knobs last only until the next exemplar, so history is kept in records that outlive them.
A record is a fading mean of how well moves did that share a kind, a part, a site or an identity.
"""

from metaopt.core.state import Positions
from metaopt.native.blocks import Float32s, Int8s, Int32s, Int64s
from metaopt.native.intrinsics import count_trailing_zeros
from metaopt.native.jit import inlined

REMOVES, CHANGES, ADDS, WRAPS, GROWS, SPLICES = range(6)
KINDS = ("removes", "changes", "adds", "wraps", "grows", "splices")
FEATURES = (*KINDS, "depth", "side", "size", "bulk", "place", "familiar", "opposed")

# Where each sort of record starts. Sites and moves are hashed into theirs.
OVERALL, KIND_RECORDS, PART_RECORDS, SITE_RECORDS, MOVE_RECORDS = 0, 1, 16, 256, 2304
SITE_SLOTS, MOVE_SLOTS = 2048, 16384
RECORDS = MOVE_RECORDS + MOVE_SLOTS


class Knobs(Positions):
    fresh_count: int
    round: int  # how often every move of this deme has been tried
    fresh: Int32s  # the untried moves come first
    fresh_place: Int32s  # the inverse of `fresh`

    kinds: Int8s
    sites: Int32s  # each move's site
    site_firsts: Int32s  # each site's first move; one more entry ends the last
    site_records: Int32s  # by site
    move_records: Int32s
    # The parts that a move brings in, as bits: variables by their effect, or the ant's actions.
    plain_parts: Int64s
    negated_parts: Int64s

    rewards: Float32s  # by record
    counts: Float32s


@inlined
def advantage(knobs: Knobs, record: int) -> float:
    """How far a record is above the run's mean; nearer 0 the less it rests on."""
    mean = knobs.rewards[OVERALL] / (knobs.counts[OVERALL] + 1.0)
    count = knobs.counts[record]
    return float((knobs.rewards[record] - count * mean) / (count + 1.0))


@inlined
def part_record(parts: int, negated: int) -> int:
    """The record of the lowest of the parts."""
    record: int = PART_RECORDS + 2 * count_trailing_zeros(parts) + negated
    return record
