"""Instructions that read or replace the whole child. Each kind has kernels for them."""

from metaopt.core.moves import fitness_of, member_fitness
from metaopt.core.state import Search
from metaopt.machine.table import Frame, Trait, on_runs
from metaopt.native.intrinsics import call, call_for_int

_FAR_AHEAD = 1e300


@on_runs("Change", "ow", Trait.SCORES_CHILD, needs="look")
def read_change(search: Search, frame: Frame) -> float:
    """a = the fitness that this child's moves have added so far, in units of a typical move."""
    if not call_for_int(search.look, search):
        return 0.0
    return search.inverse_scale * (member_fitness(search) - search.parent_fitness)


@on_runs("Lead", "ow", Trait.SCORES_CHILD, needs="look")
def read_lead(search: Search, frame: Frame) -> float:
    """a = how much better the child's objective is than the best so far, whatever it violates,
    in typical moves. It is huge until something feasible is known."""
    if not call_for_int(search.look, search) or search.best_excess > 0.0:
        return _FAR_AHEAD
    own = fitness_of(search, search.member.total, 0.0)
    return search.inverse_scale * (own - fitness_of(search, search.best_total, 0.0))


@on_runs("Restore", "", Trait.MOVES | Trait.SCORES_CHILD, needs="restore", upkeep="best")
def restore_best(search: Search, frame: Frame) -> float:
    """Make the child the best solution so far."""
    call(search.restore, search)
    return 0.0


@on_runs("Restart", "", Trait.EDITS_CHILD, needs="restart")
def start_afresh(search: Search, frame: Frame) -> float:
    """Make the child a random solution."""
    call(search.restart, search, frame)
    return 0.0
