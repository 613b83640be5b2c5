"""The GA's kernels: one member, steady-state and generational."""

import math
from collections.abc import Callable

from metaopt.core.moves import forget_history
from metaopt.core.state import NO_FALLBACK, Search
from metaopt.native.intrinsics import block_at, call
from metaopt.native.jit import inlined, outlined
from metaopt.native.random import below, keyed
from metaopt.solvers.ga.child import (
    SCALE_SAMPLES,
    accepts,
    begin_child,
    can_afford_child,
    complete_child,
    is_at_bound,
    keep_if_record,
    learn,
    mutate,
    score_child,
    stop_at_bound,
)
from metaopt.solvers.ga.population import (
    clone,
    fill_population,
    is_duplicate,
    maybe_cross,
    rank_population,
    select,
    set_fitness,
    worst_member,
)
from metaopt.solvers.ga.settings import GENERATIONAL, REPLACEMENTS
from metaopt.solvers.ga.state import Batch

_WORST, _PARENT, _RANDOM = range(len(REPLACEMENTS))


@outlined
def begin_run(batch: Batch, search: Search, run: int) -> None:
    search.problem = problem = block_at(search.problem, batch.problems[run])
    search.features, search.run = block_at(search.features, batch.features[run]), run
    search.random = keyed(keyed(batch.seed, batch.fingerprints[run]), batch.repeats[run])
    search.operator_random = keyed(search.random, 1)
    search.children = search.looks = search.steps = search.sweep = batch.moves_made = 0
    search.evaluation_limit, search.progress = 0 if search.failed else batch.evaluation_limit, 0.0
    batch.scale, batch.next_tick = problem.scale, 0
    batch.scale_samples = SCALE_SAMPLES if problem.scale else 0
    search.inverse_scale = 1.0 / problem.scale if problem.scale else 1.0
    search.best_total = problem.fallback_total
    search.best_child = batch.best_found_at = batch.best_steps = 0
    search.best_excess = math.inf if problem.fallback == NO_FALLBACK else 0.0
    forget_history(search)
    stop_at_bound(batch, search)


@outlined
def _end_run(batch: Batch, search: Search, run: int) -> None:
    batch.totals[run], batch.excesses[run] = search.best_total, search.best_excess
    batch.children[run], batch.looks[run] = search.children, search.looks
    batch.steps[run], batch.moves[run] = search.steps, batch.moves_made
    batch.found_at[run] = batch.best_found_at
    batch.found_steps[run], batch.at_bound[run] = batch.best_steps, is_at_bound(search)


@inlined
def _climb(batch: Batch, search: Search) -> None:
    """The child is made in the member itself and undone if rejected, so nothing is copied."""
    member, parent_fitness = search.member, batch.fitness[0]
    while can_afford_child(batch, search):
        total, memory = member.total, member.memory
        begin_child(search, parent_fitness)
        if not mutate(batch, search):
            return
        fitness = score_child(batch, search)
        recorded = keep_if_record(batch, search)
        accepted = accepts(batch, search, fitness, parent_fitness)
        learn(search, fitness, accepted, recorded)
        if accepted:
            complete_child(search)
            parent_fitness = fitness
        else:
            call(search.undo, search)
            member.total, member.memory = total, memory


@inlined
def _breed(batch: Batch, search: Search, parent: int, slot: int, rival: int) -> bool:
    """Make a child of `parent` in `slot`. True if it is accepted against `rival`."""
    begin_child(search, batch.fitness[parent])
    clone(batch, search, parent, slot)
    maybe_cross(batch, search)
    if not mutate(batch, search):
        return False
    fitness = score_child(batch, search)
    recorded = keep_if_record(batch, search)
    accepted = accepts(batch, search, fitness, batch.fitness[rival])
    if accepted:
        complete_child(search)
        batch.fitness[slot] = fitness
        accepted = not is_duplicate(batch, search, fitness)
    learn(search, fitness, accepted, recorded)
    return accepted


@inlined
def _swap(batch: Batch, one: int, other: int) -> None:
    batch.slots[one], batch.slots[other] = batch.slots[other], batch.slots[one]


@inlined
def _replace_one_by_one(batch: Batch, search: Search) -> None:
    spare = batch.population
    rank_population(batch)
    while can_afford_child(batch, search):
        parent = rival = select(batch, search)
        if batch.replacement == _WORST:
            rival = worst_member(batch)
        elif batch.replacement == _RANDOM:
            rival = below(search, batch.population)
        if _breed(batch, search, parent, spare, rival):
            _swap(batch, rival, spare)
            set_fitness(batch, rival, batch.fitness[spare])


@inlined
def _replace_by_generations(batch: Batch, search: Search) -> None:
    count = batch.population
    while True:
        fittest = rank_population(batch)
        for slot in range(count, 2 * count):
            if not can_afford_child(batch, search):
                return
            parent = select(batch, search) if slot > count else fittest
            if slot == count or not _breed(batch, search, parent, slot, parent):
                clone(batch, search, parent, slot)
                batch.fitness[slot] = batch.fitness[parent]
        for slot in range(count):
            _swap(batch, slot, count + slot)
            batch.fitness[slot] = batch.fitness[count + slot]


def run_one_member(batch: Batch, search: Search) -> None:
    for run in range(batch.runs):
        begin_run(batch, search, run)
        if fill_population(batch, search):
            _climb(batch, search)
        _end_run(batch, search, run)


def run_population(batch: Batch, search: Search) -> None:
    for run in range(batch.runs):
        begin_run(batch, search, run)
        if fill_population(batch, search):
            if batch.model == GENERATIONAL:
                _replace_by_generations(batch, search)
            else:
                _replace_one_by_one(batch, search)
        _end_run(batch, search, run)


def kernel_for(population: int) -> Callable[[Batch, Search], None]:
    return run_one_member if population == 1 else run_population
