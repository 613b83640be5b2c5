"""Instructions that pick, read and compare positions. A reading of no position is 0."""

from metaopt.core.state import Positions
from metaopt.machine.addressing import as_cell, position_of
from metaopt.machine.table import Frame, Trait, on_positions
from metaopt.native.intrinsics import choose
from metaopt.native.jit import inlined
from metaopt.native.random import below


@on_positions("Offer", "pi", uses="offer", sets="offer")
def offer(search: Positions, frame: Frame, cell: float, score: float) -> float:
    """Offer position a with score b. The first offer stands until one scores more."""
    position = position_of(search, cell)
    better = (position >= 0) & (score > frame.offered_score)
    frame.offered = choose(better, position + 1, frame.offered)
    frame.offered_score = choose(better, score, frame.offered_score)
    return 0.0


@on_positions("PickAny", "o", Trait.PICKS)
def pick_any(search: Positions, frame: Frame) -> float:
    """a = any position."""
    return as_cell(search, below(frame, search.size))


@on_positions("PickSweep", "o", Trait.PICKS | Trait.REMEMBERS)
def pick_sweep(search: Positions, frame: Frame) -> float:
    """a = the position after the one that the run's last PickSweep gave, going round."""
    position = search.sweep
    search.sweep = choose(position + 1 < search.size, position + 1, 0)
    return as_cell(search, position)


@on_positions("Place", "opw")
def read_place(search: Positions, frame: Frame, cell: float) -> float:
    """a = how far along the solution position b is, up to 1."""
    return (position_of(search, cell) + 1) / search.size


@inlined
def feature_at(search: Positions, feature: float, position: int) -> float:
    return float(search.features.values[int(feature) * search.size + position])


@on_positions("Feature", "opfw")
def read_feature(search: Positions, frame: Frame, cell: float, feature: float) -> float:
    """a = position b's feature c, in -1..1."""
    position = position_of(search, cell)
    return 0.0 if position < 0 else feature_at(search, feature, position)


@inlined
def _elapsed(search: Positions, child: int) -> float:
    age = search.children - child
    return age / (age + search.size)


@on_positions("Age", "opw", upkeep="changed")
def read_age(search: Positions, frame: Frame, cell: float) -> float:
    """a = t / (t + n), where an accepted child last changed position b t children ago."""
    position = position_of(search, cell)
    return 0.0 if position < 0 else _elapsed(search, search.changed_at[position])


@on_positions("Idle", "opw", upkeep="tried")
def read_idle(search: Positions, frame: Frame, cell: float) -> float:
    """a = t / (t + n), where any child, this one included, last moved b t children ago."""
    position = position_of(search, cell)
    return 0.0 if position < 0 else _elapsed(search, search.tried_at[position])


@on_positions("Hint", "opw", upkeep="hints")
def read_hint(search: Positions, frame: Frame, cell: float) -> float:
    """a = position b's gain as last seen from a one-move child. It is free, and may be stale."""
    position = position_of(search, cell)
    return 0.0 if position < 0 else float(search.hints[position])
