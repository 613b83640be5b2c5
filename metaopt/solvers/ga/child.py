"""Making one child, scoring it and deciding on it, within the budget."""

import math

from metaopt.core import prices
from metaopt.core.clock import is_out_of_time
from metaopt.core.moves import fitness_of, settle, update_history
from metaopt.core.state import Search
from metaopt.native.intrinsics import call, call_for_float
from metaopt.native.jit import inlined, rare
from metaopt.native.random import below
from metaopt.solvers.ga.settings import ACCEPTANCES
from metaopt.solvers.ga.state import NOISE_QUANTILES, Batch

_NOT_WORSE, _ANNEALED, _BETTER, ALWAYS = range(len(ACCEPTANCES))
_TICKS = 128  # updates of the progress and the temperature in a run
SCALE_SAMPLES = 32


@inlined
def _spent(batch: Batch, search: Search) -> int:
    return search.steps if batch.budget_in_steps else search.children + search.looks


@rare
def _tick(batch: Batch, search: Search) -> None:
    budget = batch.step_limit if batch.budget_in_steps else batch.evaluation_limit
    search.progress = min(max(_spent(batch, search) / budget, search.time_share), 1.0)
    batch.next_tick = _spent(batch, search) + budget // _TICKS + 1
    if batch.acceptance == _ANNEALED:
        cooled = math.exp(search.progress * math.log(batch.cooling))
        batch.heat = batch.scale * batch.temperature * cooled


@rare
def _read_clock(batch: Batch, search: Search) -> None:
    """Without a time limit, a run must not depend on when the clock is read."""
    if is_out_of_time(search, search.steps):
        search.evaluation_limit = 0
    if search.time_share:
        batch.next_tick = 0


@inlined
def can_afford_child(batch: Batch, search: Search) -> bool:
    if search.steps >= search.next_reading:
        _read_clock(batch, search)
    if _spent(batch, search) >= batch.next_tick:
        _tick(batch, search)
    return (search.children + search.looks < search.evaluation_limit) & (
        search.steps + prices.CHILD <= batch.step_limit
    )


@inlined
def begin_child(search: Search, parent_fitness: float) -> None:
    search.steps += prices.CHILD
    search.log_length = search.applied = search.scored = 0
    search.parent_fitness = parent_fitness


@inlined
def mutate(batch: Batch, search: Search) -> bool:
    """Run the operator. False if that overdrew the budget, and the child must not be used."""
    call(batch.operator, search, batch.literals)
    return search.steps <= batch.step_limit


@inlined
def score_child(batch: Batch, search: Search) -> float:
    """The child's fitness. Its score is left in `search`."""
    search.children += 1
    batch.moves_made += search.log_length
    call(search.score, search)
    return fitness_of(search, search.total, search.excess)


@inlined
def complete_child(search: Search) -> None:
    """Make `search.member` the scored child."""
    if search.may_reject or search.black_box:
        settle(search)
        search.member.total = search.total


@inlined
def _trace(batch: Batch, search: Search) -> None:
    """When the trace is full, its last entry is replaced."""
    length = min(batch.trace_lengths[search.run] + 1, batch.trace_room)
    at = 2 * (search.run * batch.trace_room + length - 1)
    batch.traces[at], batch.traces[at + 1] = batch.best_found_at, search.best_total
    batch.trace_lengths[search.run] = length


@inlined
def is_at_bound(search: Search) -> bool:
    is_reached = search.problem.is_bounded and search.best_total >= search.problem.bound
    return bool(is_reached and not search.best_excess)


@inlined
def stop_at_bound(batch: Batch, search: Search) -> None:
    if batch.stops_at_bound and is_at_bound(search):
        search.evaluation_limit = 0


@inlined
def _is_record(search: Search, excess: float) -> bool:
    is_higher = (excess == search.best_excess) & (search.total > search.best_total)
    return (excess < search.best_excess) | is_higher


@rare
def _keep_record(batch: Batch, search: Search) -> bool:
    """A hidden violation is only looked for in a child that would be a record without it."""
    total, excess = search.total, search.excess
    if search.violation:
        excess = call_for_float(search.violation, search, search.problem, search.member)
        search.total = total
        if not _is_record(search, excess):
            return False
    search.best_total, search.best_excess = total, excess
    search.best_child, batch.best_steps = search.children, search.steps
    batch.best_found_at = search.children + (0 if batch.budget_in_steps else search.looks)
    if search.keeps_best:
        call(search.record, search)
    if batch.trace_room and not excess:
        _trace(batch, search)
    stop_at_bound(batch, search)
    return True


@inlined
def keep_if_record(batch: Batch, search: Search) -> bool:
    return _is_record(search, search.excess) and _keep_record(batch, search)


@rare
def _learn_scale(batch: Batch, search: Search, change: float) -> None:
    batch.scale_samples += 1
    batch.scale += (abs(change) - batch.scale) / batch.scale_samples
    search.inverse_scale = 1.0 / batch.scale
    batch.next_tick = 0


@inlined
def accepts(batch: Batch, search: Search, fitness: float, rival_fitness: float) -> bool:
    if batch.scale_samples < SCALE_SAMPLES and 0 < abs(fitness - search.parent_fitness) < math.inf:
        _learn_scale(batch, search, fitness - search.parent_fitness)
    if batch.acceptance == _ANNEALED:
        allowance = batch.heat * batch.noise[below(search, NOISE_QUANTILES)]
        return bool(fitness + allowance >= rival_fitness)
    if batch.acceptance == _BETTER:
        return fitness > rival_fitness
    return (batch.acceptance == ALWAYS) | (fitness >= rival_fitness)


@inlined
def learn(search: Search, fitness: float, accepted: bool, recorded: bool) -> None:
    gain = (fitness - search.parent_fitness) * search.inverse_scale
    update_history(search, gain, accepted, recorded)
