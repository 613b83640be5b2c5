"""Instructions that pick, read and change values."""

from metaopt.core import prices
from metaopt.core.moves import may_look, may_read, spend_looks
from metaopt.kinds.assignments.instructions import on_assignments
from metaopt.kinds.assignments.moves import gain_of, request_value
from metaopt.kinds.assignments.state import AssignmentSearch
from metaopt.machine.addressing import as_cell_or_none, position_of
from metaopt.machine.table import Frame, Trait
from metaopt.native.intrinsics import call_for_int
from metaopt.native.jit import inlined
from metaopt.native.random import below


@inlined
def _value_of(search: AssignmentSearch, number: float) -> int:
    return int(number) - 1 if 0.0 < number <= search.member.value_count else -1


@on_assignments("Assign", "pp", Trait.MOVES)
def assign_value(search: AssignmentSearch, frame: Frame, cell: float, number: float) -> float:
    """Give position a the value b, if there is such a value."""
    request_value(search, position_of(search, cell), _value_of(search, number))
    return 0.0


@on_assignments("PickValue", "op", Trait.PICKS_IN_CHILD)
def pick_other_value(search: AssignmentSearch, frame: Frame, cell: float) -> float:
    """a = any value but position b's."""
    position, others = position_of(search, cell), search.member.value_count - 1
    if position < 0 or not others:
        return 0.0
    value = below(frame, others)
    return float(1 + value + (value >= search.member.values[position]))


@on_assignments("ValueOf", "op", Trait.PICKS_IN_CHILD)
def read_value(search: AssignmentSearch, frame: Frame, cell: float) -> float:
    """a = position b's value."""
    position = position_of(search, cell)
    return 0.0 if position < 0 else float(search.member.values[position] + 1)


@on_assignments("BestValue", "op", Trait.PICKS_IN_CHILD | Trait.SCORES)
def pick_best_value(search: AssignmentSearch, frame: Frame, cell: float) -> float:
    """a = the value, other than its own, that is best for position b; one of equals by chance."""
    position, count = position_of(search, cell), search.member.value_count
    if position < 0 or not (may_look(search) and spend_looks(search, count - 1)):
        return 0.0
    value, best, most = below(frame, count), -1, 0.0
    for _ in range(count):
        value = value + 1 if value + 1 < count else 0
        if value != search.member.values[position]:
            gain = gain_of(search, position, value)
            if gain > most or best < 0:
                best, most = value, gain
    search.steps += prices.BRANCH + 2 * prices.ENTRY * count
    return float(best + 1)


@on_assignments("Benefit", "oppw", Trait.SCORES_CHILD)
def read_benefit(search: AssignmentSearch, frame: Frame, cell: float, number: float) -> float:
    """a = the fitness that giving position b the value c would add, in units of a typical move."""
    position, value = position_of(search, cell), _value_of(search, number)
    if value < 0 or not may_read(search, position):
        return 0.0
    return gain_of(search, position, value) * search.inverse_scale


@on_assignments("PickConflict", "o", Trait.PICKS_IN_CHILD, needs="pick_conflict")
def pick_in_conflict(search: AssignmentSearch, frame: Frame) -> float:
    """a = a position that is in conflict."""
    position = call_for_int(search.pick_conflict, search, search.problem, search.member)
    return as_cell_or_none(search, position)


@on_assignments("Conflicts", "ow", Trait.SEES_MOVES, needs="pick_conflict")
def read_conflicts(search: AssignmentSearch, frame: Frame) -> float:
    """a = the number of positions that are in conflict."""
    return search.member.conflicted_count
