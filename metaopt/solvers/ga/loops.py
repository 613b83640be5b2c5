"""The GA's kernels: one member, steady-state and generational."""

import math
from collections.abc import Callable

from metaopt.native.intrinsics import block_at
from metaopt.native.jit import inlined, outlined
from metaopt.native.random import below, keyed
from metaopt.search.moves import settle, undo_flips
from metaopt.search.state import NO_FALLBACK, Search
from metaopt.solvers.ga.child import (
    SCALE_SAMPLES,
    accepts,
    begin_child,
    can_afford_child,
    complete_child,
    extend_trail,
    is_record,
    keep_record,
    mutate,
    score_child,
    update_history,
)
from metaopt.solvers.ga.population import (
    clone,
    fill_population,
    maybe_cross,
    rank_population,
    select,
    set_fitness,
    worst_member,
)
from metaopt.solvers.ga.settings import MODELS, REPLACEMENTS
from metaopt.solvers.ga.state import Batch

_WORST, _PARENT, _RANDOM = range(len(REPLACEMENTS))
_GENERATIONAL = MODELS.index("generational")
_LONG_AGO = -(1 << 40)
_UNKNOWN = 1


@outlined
def begin_run(batch: Batch, search: Search, run: int) -> None:
    problem = block_at(search.problem, batch.problems[run])
    search.problem, batch.run = problem, run
    search.random = keyed(keyed(batch.seed, batch.fingerprints[run]), batch.repeats[run])
    search.operator_random = keyed(search.random, 1)
    search.children = search.looks = search.steps = search.sweep = 0
    search.last_flip, search.progress = below(search, search.size), 0.0
    batch.scale, batch.next_tick = problem.scale, 0
    batch.scale_samples = SCALE_SAMPLES if problem.scale else 0
    search.inverse_scale = 1.0 / problem.scale if problem.scale else 1.0
    batch.best_total, batch.best_found_at, batch.best_progress = problem.fallback_total, 0, 0.0
    batch.best_excess = math.inf if problem.fallback == NO_FALLBACK else 0.0
    batch.trail_length = search.size + 1
    for position in range(search.size if batch.keeps_solutions else 0):
        batch.best_bits[position] = problem.fallback
    for position in range(search.size if batch.keeps_history else 0):
        search.changed_at[position] = search.tried_at[position] = _LONG_AGO
        search.hints[position], search.unrest[position] = 0.0, _UNKNOWN


@outlined
def _end_run(batch: Batch, search: Search, run: int) -> None:
    batch.totals[run], batch.excesses[run] = batch.best_total, batch.best_excess
    batch.children[run], batch.looks[run] = search.children, search.looks
    batch.steps[run] = search.steps
    batch.found_at[run], batch.found_progress[run] = batch.best_found_at, batch.best_progress
    for position in range(search.size if batch.keeps_solutions else 0):
        batch.solutions[run * search.size + position] = batch.best_bits[position]


@inlined
def _climb(batch: Batch, search: Search) -> None:
    """The child is made in the member itself and undone if rejected, so nothing is copied."""
    member, parent_fitness = search.member, batch.fitness[0]
    while can_afford_child(search):
        total, memory, last_flip = member.total, member.memory, search.last_flip
        begin_child(batch, search, parent_fitness)
        if not mutate(batch, search):
            return
        fitness = score_child(batch, search)
        recorded = is_record(batch, search)
        if recorded:
            keep_record(batch, search)
        accepted = accepts(batch, search, fitness, parent_fitness)
        if batch.keeps_solutions and accepted != recorded:
            extend_trail(batch, search)
        if batch.keeps_history:
            update_history(search, fitness, accepted)
        if accepted:
            complete_child(search)
            parent_fitness = fitness
        else:
            undo_flips(search)
            member.total, member.memory, search.last_flip = total, memory, last_flip


@inlined
def _breed(batch: Batch, search: Search, parent: int, slot: int, rival: int) -> bool:
    """Make a child of `parent` in `slot`. True if it is accepted against `rival`."""
    begin_child(batch, search, batch.fitness[parent])
    clone(batch, search, parent, slot)
    maybe_cross(batch, search)
    if not mutate(batch, search):
        return False
    fitness = score_child(batch, search)
    if is_record(batch, search):
        keep_record(batch, search)
    accepted = accepts(batch, search, fitness, batch.fitness[rival])
    if batch.keeps_history:
        update_history(search, fitness, accepted)
    if accepted:
        complete_child(search)
        batch.fitness[slot] = fitness
    return accepted


@inlined
def _swap(batch: Batch, one: int, other: int) -> None:
    batch.slots[one], batch.slots[other] = batch.slots[other], batch.slots[one]


@inlined
def _replace_one_by_one(batch: Batch, search: Search) -> None:
    spare = batch.population
    rank_population(batch)
    while can_afford_child(search):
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
            if not can_afford_child(search):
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
            if batch.model == _GENERATIONAL:
                _replace_by_generations(batch, search)
            else:
                _replace_one_by_one(batch, search)
        _end_run(batch, search, run)


def sample_children(batch: Batch, search: Search) -> None:
    """Each run's solution is a first member followed by its child."""
    size = search.size
    for run in range(batch.runs):
        begin_run(batch, search, run)
        search.sweep = batch.repeats[run] % size  # over a run, a sweep starts everywhere
        fill_population(batch, search)
        for position in range(size):
            batch.solutions[2 * run * size + position] = search.member.bits[position]
        begin_child(batch, search, batch.fitness[0])
        mutate(batch, search)
        settle(search)
        for position in range(size):
            batch.solutions[(2 * run + 1) * size + position] = search.member.bits[position]


def kernel_for(population: int) -> Callable[[Batch, Search], None]:
    return run_one_member if population == 1 else run_population
