"""Instructions with which an operator changes Push's parameters, until the run ends."""

from metaopt.machine.instructions.steering import within
from metaopt.machine.table import Frame, Trait
from metaopt.solvers.push.variation import on_tokens
from metaopt.solvers.push.walk import Walk


@on_tokens("SetAlternation", "i", Trait.REMEMBERS, read_by="Alternation")
def set_alternation(walk: Walk, frame: Frame, rate: float) -> float:
    """The alternation rate becomes a."""
    walk.alternation_now = within(rate, 1.0)
    return 0.0


@on_tokens("TagUse", "ow")
def read_tag_use(walk: Walk, frame: Frame) -> float:
    """a = the share of random genes that store or recall a tag."""
    return walk.tag_use if walk.tag_use >= 0.0 else walk.usual_tag_use


@on_tokens("SetTagUse", "i", Trait.REMEMBERS)
def set_tag_use(walk: Walk, frame: Frame, share: float) -> float:
    """That share becomes a, if the language has tags."""
    walk.tag_use = within(share, 1.0) if walk.usual_tag_use else -1.0
    return 0.0
