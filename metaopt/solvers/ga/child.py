"""Making one child, scoring it and deciding on it, within the budget."""

import math

from metaopt.native.intrinsics import call, choose
from metaopt.native.jit import inlined, outlined
from metaopt.native.random import below
from metaopt.search.moves import apply_up_to, fitness_of, probe
from metaopt.search.state import STEPS_PER_EVALUATION, Search
from metaopt.solvers.ga.settings import ACCEPTANCES
from metaopt.solvers.ga.state import NOISE_QUANTILES, Batch

_NOT_WORSE, _ANNEALED, _BETTER, ALWAYS = range(len(ACCEPTANCES))
_TICKS = 128
SCALE_SAMPLES = 32
_BYTES_PER_STEP = 32


@inlined
def _spent(batch: Batch, search: Search) -> int:
    return search.steps if batch.budget_in_steps else search.children + search.looks


@outlined
def _tick(batch: Batch, search: Search) -> None:
    budget = search.step_limit if batch.budget_in_steps else search.evaluation_limit
    search.progress = _spent(batch, search) / budget
    batch.next_tick = _spent(batch, search) + budget // _TICKS + 1
    if batch.acceptance == _ANNEALED:
        cooled = math.exp(search.progress * math.log(batch.cooling))
        batch.heat = batch.scale * batch.temperature * cooled


@inlined
def can_afford_child(search: Search) -> bool:
    return (search.children + search.looks < search.evaluation_limit) & (
        search.steps + STEPS_PER_EVALUATION <= search.step_limit
    )


@inlined
def charge_copy(search: Search, size: int) -> None:
    search.steps += size // _BYTES_PER_STEP


@inlined
def begin_child(batch: Batch, search: Search, parent_fitness: float) -> None:
    if _spent(batch, search) >= batch.next_tick:
        _tick(batch, search)
    search.steps += STEPS_PER_EVALUATION
    search.flip_count = search.applied = search.scored = 0
    search.parent_fitness = parent_fitness


@inlined
def mutate(batch: Batch, search: Search) -> bool:
    """Run the operator. False if that overdrew the budget, and the child must not be used."""
    call(batch.operator, search, batch.literals)
    return search.steps <= search.step_limit


@inlined
def score_child(batch: Batch, search: Search) -> float:
    """The child's fitness; its score is left in `search`. Its last flip may be unapplied."""
    member, flips = search.member, search.flip_count
    search.children += 1
    if search.scored == flips:
        search.looks -= flips > 0  # the operator's last look was at this very child
    elif search.applied < flips and (batch.acceptance != ALWAYS or search.black_box):
        apply_up_to(search, flips - 1)
        return probe(search, search.flips[flips - 1])
    elif search.black_box:
        call(search.reset, search, search.problem, member)
    else:
        apply_up_to(search, flips)
    search.total, search.excess = member.total, member.excess
    return fitness_of(search, search.total, search.excess)


@inlined
def complete_child(search: Search) -> None:
    """Make `search.member` the scored child."""
    apply_up_to(search, search.flip_count)
    search.member.total = search.total


@inlined
def is_record(batch: Batch, search: Search) -> bool:
    same_excess = search.excess == batch.best_excess
    return (search.excess < batch.best_excess) | (same_excess & (search.total > batch.best_total))


@inlined
def _trace(batch: Batch) -> None:
    """When the trace is full, its last entry is replaced."""
    length = min(batch.trace_lengths[batch.run] + 1, batch.trace_room)
    at = 2 * (batch.run * batch.trace_room + length - 1)
    batch.traces[at], batch.traces[at + 1] = batch.best_found_at, batch.best_total
    batch.trace_lengths[batch.run] = length


@outlined
def keep_record(batch: Batch, search: Search) -> None:
    """Note the best string so far, replaying the trail of flips where it is whole."""
    batch.best_total, batch.best_excess = search.total, search.excess
    batch.best_found_at = search.children + (0 if batch.budget_in_steps else search.looks)
    batch.best_progress = search.progress
    if not batch.keeps_solutions:
        return
    if batch.trace_room and not search.excess:
        _trace(batch)
    best = batch.best_bits
    if batch.population == 1 and batch.trail_length <= search.size:
        for index in range(batch.trail_length):
            best[batch.trail[index]] ^= 1
        for index in range(search.flip_count):
            best[search.flips[index]] ^= 1
    else:
        for position in range(search.size):
            best[position] = search.member.bits[position]
        for index in range(search.applied, search.flip_count):
            best[search.flips[index]] ^= 1
    batch.trail_length = 0


@inlined
def extend_trail(batch: Batch, search: Search) -> None:
    """A trail longer than the string is abandoned: copying the string is then cheaper."""
    length = batch.trail_length
    if length + search.flip_count <= search.size:
        for index in range(search.flip_count):
            batch.trail[length + index] = search.flips[index]
    batch.trail_length = length + search.flip_count


@outlined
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
def update_history(search: Search, fitness: float, accepted: bool) -> None:
    if accepted:
        for index in range(search.flip_count):
            search.changed_at[search.flips[index]] = search.children
            if search.disturb:
                call(search.disturb, search, search.problem, search.flips[index])
    if search.flip_count == 1:
        gain = (fitness - search.parent_fitness) * search.inverse_scale
        search.hints[search.flips[0]] = choose(accepted, -gain, gain)
        search.unrest[search.flips[0]] = 0
