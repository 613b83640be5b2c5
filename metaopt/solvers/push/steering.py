"""Instructions with which an operator reads the run's state, and changes its parameters.

A change lasts until the next one, or until the run ends.
"""

from metaopt.machine.table import Frame, Trait
from metaopt.native.jit import inlined
from metaopt.solvers.push.variation import on_tokens
from metaopt.solvers.push.walk import MOST_PRESSURE, Walk


@inlined
def _within(value: float, most: float) -> float:
    """Its absolute value, up to `most`. NaN becomes 0."""
    return min(abs(value), most) if value == value else 0.0


@on_tokens("Stagnation", "ow")
def read_stall(walk: Walk, frame: Frame) -> float:
    """a = the share of the run so far that has gone by since its best program was found."""
    return walk.stall


@on_tokens("Pressure", "ow")
def read_pressure(walk: Walk, frame: Frame) -> float:
    """a = the selection pressure, which starts at 1."""
    return walk.pressure


@on_tokens("SetPressure", "i", Trait.REMEMBERS)
def set_pressure(walk: Walk, frame: Frame, pressure: float) -> float:
    """Below 1, a is the share of parents that are selected, and the rest are any members. Above 1,
    a parent is the fittest of a selected ones on average, up to 8."""
    walk.pressure = _within(pressure, MOST_PRESSURE)
    return 0.0


@on_tokens("SetAlternation", "i", Trait.REMEMBERS, read_by="Alternation")
def set_alternation(walk: Walk, frame: Frame, rate: float) -> float:
    """The alternation rate becomes a."""
    walk.alternation_now = _within(rate, 1.0)
    return 0.0


@on_tokens("TagUse", "ow")
def read_tag_use(walk: Walk, frame: Frame) -> float:
    """a = the share of random genes that store or recall a tag."""
    return walk.tag_use if walk.tag_use >= 0.0 else walk.usual_tag_use


@on_tokens("SetTagUse", "i", Trait.REMEMBERS)
def set_tag_use(walk: Walk, frame: Frame, share: float) -> float:
    """That share becomes a, if the language has tags."""
    walk.tag_use = _within(share, 1.0) if walk.usual_tag_use else -1.0
    return 0.0
