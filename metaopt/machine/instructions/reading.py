"""Instructions that read a position or the search. A reading of no position is 0."""

import math

from metaopt.machine.addressing import position_of
from metaopt.machine.instructions.table import Frame, Trait, on_anything, on_bits, on_positions
from metaopt.native.intrinsics import call_for_float
from metaopt.native.jit import inlined
from metaopt.search.moves import look, member_fitness, probe, spend_look
from metaopt.search.state import Search


@inlined
def _feature(search: Search, feature: float, position: int) -> float:
    return float(search.problem.features[int(feature) * search.size + position])


@inlined
def _elapsed(search: Search, child: int) -> float:
    age = search.children - child
    return age / (age + search.size)


@on_bits("Bit", "opw", "{c} * child.bit({b})", Trait.SEES_MOVES)
def read_bit(search: Search, frame: Frame, cell: float, weight: float) -> float:
    """a = position b's bit, as -1 or 1."""
    position = position_of(search, cell)
    return 0.0 if position < 0 else weight * (2.0 * search.member.bits[position] - 1.0)


@on_positions("Place", "opw", "{c} * child.place({b})", steps=2)
def read_place(search: Search, frame: Frame, cell: float, weight: float) -> float:
    """a = how far along the string position b is, up to 1."""
    return weight * (position_of(search, cell) + 1) / search.size


@on_positions("Feature", "opfw", "{d} * child.feature({b}, {c})")
def read_feature(search: Search, frame: Frame, cell: float, feature: float, weight: float) -> float:
    """a = position b's feature c, in -1..1."""
    position = position_of(search, cell)
    return 0.0 if position < 0 else weight * _feature(search, feature, position)


@on_bits("Lean", "opfw", "{d} * child.lean({b}, {c})", Trait.SEES_MOVES, steps=2)
def read_lean(search: Search, frame: Frame, cell: float, feature: float, weight: float) -> float:
    """a = position b's feature c, negated if a flip would clear the bit."""
    position = position_of(search, cell)
    if position < 0:
        return 0.0
    direction = 1.0 - 2.0 * search.member.bits[position]
    return float(weight * direction * _feature(search, feature, position))


@on_positions("Age", "opw", "{c} * child.age({b})", Trait.HISTORY, steps=2)
def read_age(search: Search, frame: Frame, cell: float, weight: float) -> float:
    """a = t / (t + n), where an accepted child last changed position b t children ago."""
    position = position_of(search, cell)
    return 0.0 if position < 0 else weight * _elapsed(search, search.changed_at[position])


@on_positions("Idle", "opw", "{c} * child.idle({b})", Trait.HISTORY, steps=2)
def read_idle(search: Search, frame: Frame, cell: float, weight: float) -> float:
    """a = t / (t + n), where any child, this one included, last flipped b t children ago."""
    position = position_of(search, cell)
    return 0.0 if position < 0 else weight * _elapsed(search, search.tried_at[position])


@on_positions("Hint", "opw", "{c} * child.hint({b})", Trait.HISTORY)
def read_hint(search: Search, frame: Frame, cell: float, weight: float) -> float:
    """a = position b's gain as last seen from a one-flip child. It is free, and may be stale."""
    position = position_of(search, cell)
    return 0.0 if position < 0 else weight * float(search.hints[position])


@on_bits("Unrest", "opw", "{c} * child.unrest({b})", Trait.HISTORY, steps=2, needs="disturb")
def read_unrest(search: Search, frame: Frame, cell: float, weight: float) -> float:
    """a = how stale position b's hint is: the root of its neighbours' accepted flips since."""
    position = position_of(search, cell)
    return 0.0 if position < 0 else weight * math.sqrt(search.unrest[position])


@on_bits("Gain", "opw", "{c} * child.gain({b})", Trait.SEES_MOVES | Trait.SCORES, steps=4)
def read_gain(search: Search, frame: Frame, cell: float, weight: float) -> float:
    """a = the fitness that flipping position b would add, in units of a typical move."""
    position = position_of(search, cell)
    if position < 0 or not look(search) or not spend_look(search):
        return 0.0
    return weight * search.inverse_scale * (probe(search, position) - member_fitness(search))


@on_bits("Damage", "opw", "{c} * child.damage({b})", Trait.SEES_MOVES, steps=4, needs="damage")
def read_damage(search: Search, frame: Frame, cell: float, weight: float) -> float:
    """a = the cost of the constraints that flipping position b would break, in those units."""
    position = position_of(search, cell)
    if position < 0 or not look(search) or not spend_look(search):
        return 0.0
    damage: float = call_for_float(search.damage, search, search.problem, search.member, position)
    return weight * search.inverse_scale * damage


@on_bits("Change", "ow", "{b} * child.change()", Trait.SEES_MOVES | Trait.SCORES, steps=2)
def read_change(search: Search, frame: Frame, weight: float) -> float:
    """a = the fitness that this child's flips have added so far, in those units."""
    if not look(search):
        return 0.0
    return weight * search.inverse_scale * (member_fitness(search) - search.parent_fitness)


@on_bits("Slack", "ow", "{b} * child.slack()", Trait.SEES_MOVES, steps=4, needs="slack")
def read_slack(search: Search, frame: Frame, weight: float) -> float:
    """a = the room left in the tightest hard constraint, in items; negative when infeasible."""
    if not look(search):
        return 0.0
    slack: float = call_for_float(search.slack, search, search.problem, search.member)
    return weight * slack


@on_anything("Progress", "ow", "{b} * child.progress")
def read_progress(search: Search, frame: Frame, weight: float) -> float:
    """a = the share of the run's budget that is spent."""
    return weight * search.progress


@on_anything("Size", "ow", "{b} * child.size")
def read_size(search: Search, frame: Frame, weight: float) -> float:
    """a = n, the length of the string."""
    return weight * search.size


@on_bits("Width", "o", "child.width()", needs="pick_next", uses="constraint")
def read_width(search: Search, frame: Frame) -> float:
    """a = the number of positions in the constraint that PickViolated chose."""
    return float(search.constraint_width)


@on_bits("Recall", "o", "child.memory")
def recall(search: Search, frame: Frame) -> float:
    """a = the number that the parent passed on; 0 in a first population."""
    return search.member.memory


@on_bits("Remember", "i", "child.memory = {a}", Trait.REMEMBERS)
def remember(search: Search, frame: Frame, value: float) -> float:
    """Pass a on to the child, for self-adaptation."""
    search.member.memory = value
    return 0.0
