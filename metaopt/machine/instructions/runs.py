"""Instructions for the GA on any kind: memory that lasts for a run, and the run's own course."""

import math

from metaopt.core import prices
from metaopt.core.moves import fading_rate
from metaopt.core.state import KEPT_POWERS, LASTING_REGISTERS, NOTES, Search
from metaopt.machine.addressing import as_cell, as_cell_or_none, position_of, take_offer
from metaopt.machine.table import Frame, Trait, on_runs
from metaopt.native.intrinsics import choose
from metaopt.native.jit import rare
from metaopt.native.random import below, uniform


@on_runs("PickTop", "ofr", Trait.PICKS)
def pick_top(search: Search, frame: Frame, feature: float, percent: float) -> float:
    """a = a position among the highest c percent in feature b; the lowest if c is negative."""
    size = search.size
    rank = below(frame, int(min(abs(percent), 100.0) * size / 100))
    rank = rank if percent >= 0 else size - 1 - rank
    return as_cell(search, search.features.ranked[int(feature) * size + rank])


@on_runs("Bid", "pi", upkeep="tried", uses="offer", sets="offer")
def bid(search: Search, frame: Frame, cell: float, score: float) -> float:
    """Like Offer, but a tie goes to the position that was moved longest ago, and one that this
    child has moved is left out."""
    position = position_of(search, cell)
    if position >= 0 and score >= frame.offered_score:
        tried_at = search.tried_at[position]
        is_ahead = (score > frame.offered_score) | (tried_at < frame.offered_tried_at)
        is_ahead &= tried_at != search.children
        frame.offered = choose(is_ahead, position + 1, frame.offered)
        frame.offered_score = choose(is_ahead, score, frame.offered_score)
        frame.offered_tried_at = choose(is_ahead, tried_at, frame.offered_tried_at)
    return 0.0


@on_runs("Raffle", "pi", uses="offer", sets="offer")
def raffle(search: Search, frame: Frame, cell: float, weight: float) -> float:
    """Offer position a, to win among those raffled with a chance in proportion to b."""
    position = position_of(search, cell)
    share = weight if position >= 0 and weight > 0.0 else 0.0
    frame.raffled += share
    frame.offered = choose(uniform(frame) * frame.raffled < share, position + 1, frame.offered)
    return 0.0


@on_runs("Winner", "o", Trait.PICKS, uses="offer", sets="offer")
def pick_winner(search: Search, frame: Frame) -> float:
    """a = the best position offered. The offers are forgotten."""
    return as_cell_or_none(search, take_offer(frame))


@on_runs("Recall", "o")
def recall(search: Search, frame: Frame) -> float:
    """a = the number that the parent passed on; 0 in a first population."""
    return search.member.memory


@on_runs("Remember", "i", Trait.REMEMBERS, read_by="Recall")
def remember(search: Search, frame: Frame, value: float) -> float:
    """Pass a on to the child, for self-adaptation."""
    search.member.memory = value
    return 0.0


@on_runs("Load", "ocw")
def load(search: Search, frame: Frame, slot: float) -> float:
    """a = the lasting register whose number is the count b, mod 8. Each starts a run at 0."""
    return float(search.registers[int(slot) % LASTING_REGISTERS])


@on_runs("Store", "ic", Trait.REMEMBERS, read_by="Load")
def store(search: Search, frame: Frame, value: float, slot: float) -> float:
    """Put a in that lasting register."""
    search.registers[int(slot) % LASTING_REGISTERS] = value
    return 0.0


@on_runs("Note", "opcw", upkeep="notes")
def read_note(search: Search, frame: Frame, cell: float, slot: float) -> float:
    """a = position b's note whose number is the count c, mod 2. Each starts a run at 0."""
    position = position_of(search, cell)
    return 0.0 if position < 0 else float(search.notes[NOTES * position + int(slot) % NOTES])


@on_runs("Mark", "pic", Trait.REMEMBERS, upkeep="notes", read_by="Note")
def mark(search: Search, frame: Frame, cell: float, value: float, slot: float) -> float:
    """Put b in that note of position a."""
    position = position_of(search, cell)
    if position >= 0:
        search.notes[NOTES * position + int(slot) % NOTES] = value
    return 0.0


@on_runs("Warm", "r", Trait.REMEMBERS, upkeep="heat", read_by="Heat")
def warm(search: Search, frame: Frame, span: float) -> float:
    """If this child is accepted, the positions that it moved gain heat. Heat fades over about
    |a| n such moves, for the number a."""
    search.warming = fading_rate(search, span)
    return 0.0


@on_runs("Heat", "opw", upkeep="heat")
def read_heat(search: Search, frame: Frame, cell: float) -> float:
    """a = position b's heat: how often it has moved of late. The mean over positions nears 1."""
    position = position_of(search, cell)
    return 0.0 if position < 0 else float(search.heat[position] * search.heat_scale)


@on_runs("Once", "k", Trait.SKIPS)
def has_begun(search: Search, frame: Frame) -> float:
    """Run the next k lines only in the run's first call."""
    return search.children > search.founders


@on_runs("Stall", "ow", Trait.SCORES)
def read_stall(search: Search, frame: Frame) -> float:
    """a = the children since the best so far was found; 0 just after a new best."""
    return search.children - search.best_child


@rare
def _power(base: float, exponent: float) -> float:
    if not 0.0 < abs(base) < math.inf:
        return 0.0
    return math.exp(min(exponent * math.log(abs(base)), 700.0))


@on_runs("Power", "ur")
def raise_to_power(search: Search, frame: Frame, base: float, exponent: float) -> float:
    """a = |a| to the power of the number b, or 0 if a is 0 or not finite."""
    kept, at = search.powers, 3 * (int(8 * base) % KEPT_POWERS if 0.0 < base < 2.0**31 else 0)
    if kept[at] != base or kept[at + 1] != exponent:  # programs ask for the same few again
        kept[at], kept[at + 1], kept[at + 2] = base, exponent, _power(base, exponent)
        search.steps += prices.POWER
    return float(kept[at + 2])


@on_runs("Cooling", "orw")
def read_cooling(search: Search, frame: Frame, last: float) -> float:
    """a = a temperature that falls geometrically over the run, from 1 to the number |b|."""
    if search.progress != search.cooled_at or last != search.cooled_base:
        search.cooled_at, search.cooled_base = search.progress, last
        search.cooled = _power(last, search.progress)
    return search.cooled
