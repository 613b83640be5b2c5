"""From a child's moves to its fitness. Only a program that the run has not met is an evaluation."""

import math

from metaopt.core.clock import is_out_of_time
from metaopt.native.intrinsics import call, clock_ticks
from metaopt.native.jit import inlined, outlined
from metaopt.solvers.moses.representation import STEPS_PER_TOKEN, render
from metaopt.solvers.moses.state import MAX_PROGRAM, Cache, Deme

FIRST_SLOTS = 1024
_STEPS_PER_CHILD = 32
# Programs that were met before are free, so a run that finds few new ones needs another end.
_MOST_CHILDREN = 64  # for each evaluation
_GRACE = 200


@inlined
def _slot_of(cache: Cache, key: int) -> int:
    """The slot that holds the key, or else the free one where it belongs."""
    slot = key & cache.mask
    while cache.slots[slot] and cache.keys[cache.slots[slot] - 1] != key:
        slot = (slot + 1) & cache.mask
    return slot


@outlined
def resize_cache(cache: Cache, slots: int, kept: int) -> None:
    cache.mask, cache.count = slots - 1, kept
    for slot in range(slots):
        cache.slots[slot] = 0
    for entry in range(kept):
        cache.slots[_slot_of(cache, cache.keys[entry])] = entry + 1


@inlined
def _entry_of(cache: Cache, key: int) -> int:
    """A new entry has errors of -1. A full cache forgets everything."""
    if cache.count == cache.capacity:
        resize_cache(cache, FIRST_SLOTS, 0)
    elif 2 * cache.count > cache.mask:
        resize_cache(cache, 2 * (cache.mask + 1), cache.count)
    slot = _slot_of(cache, key)
    if not cache.slots[slot]:
        entry = cache.count
        cache.keys[entry], cache.errors[entry], cache.epochs[entry] = key, -1, -1
        cache.slots[slot] = cache.count = entry + 1
    return int(cache.slots[slot] - 1)


@inlined
def _cost(deme: Deme, errors: int) -> float:
    """What a literal can gain by chance grows as the root of the errors. Perfection costs 0."""
    return errors + deme.parsimony * math.sqrt(errors) * deme.language.complexity


@inlined
def _keep_if_best(deme: Deme) -> None:
    """Of equals the shorter wins, and then the one with the earlier variables."""
    language = deme.language
    cost = _cost(deme, language.errors)
    if cost > deme.best_cost:
        return
    rank = language.complexity << 32
    for at in range(language.length):
        rank += language.program[at] >> 1
    if cost < deme.best_cost:
        deme.found_at, deme.found_steps = deme.evaluations, deme.steps
    elif rank >= deme.best_rank:
        return
    deme.best_rank, deme.best_at = rank, deme.evaluations
    deme.best_cost, deme.best_errors = cost, language.errors
    deme.best_complexity, deme.best_length = language.complexity, language.length
    for at in range(language.length):
        deme.best[at] = language.program[at]


@inlined
def _fitness(deme: Deme, errors: int) -> float:
    return -_cost(deme, errors) - deme.complexity_penalty * deme.language.complexity


@inlined
def _meet(deme: Deme, entry: int) -> None:
    """Run a program. One that was met before a fresh start is run again, but not counted again."""
    language, cache = deme.language, deme.cache
    began = clock_ticks()
    call(language.score, language)
    deme.running_ticks += clock_ticks() - began
    deme.steps += language.work
    deme.evaluations += cache.errors[entry] < 0
    cache.errors[entry], cache.epochs[entry] = language.errors, cache.epoch
    _keep_if_best(deme)
    deme.stagnation = 1.0 - deme.found_at / deme.evaluations
    if language.errors < deme.record_errors:
        deme.record_errors, deme.record_at = language.errors, deme.evaluations
    fitness = _fitness(deme, language.errors)
    if fitness > deme.exemplars.bar:
        call(deme.offer, deme.exemplars, language, fitness)


def evaluate(deme: Deme) -> float:
    """The fitness of the exemplar with the moves in `log`; minus infinity if it is too large."""
    language, fitness = deme.language, -math.inf
    deme.children += 1
    deme.is_new = False
    began = clock_ticks()
    if render(deme):
        call(language.reduce, language)
        deme.reducing_ticks += clock_ticks() - began
        deme.steps += STEPS_PER_TOKEN * language.text_length + _STEPS_PER_CHILD
        if language.length <= MAX_PROGRAM:
            entry = _entry_of(deme.cache, language.key)
            deme.is_new = deme.cache.epochs[entry] != deme.cache.epoch
            if deme.is_new:
                _meet(deme, entry)
            fitness = _fitness(deme, deme.cache.errors[entry])
    deme.progress = max(deme.evaluations / deme.evaluation_limit, deme.steps / deme.step_limit)
    is_out_of_time(deme, deme.steps)
    deme.progress = max(deme.progress, deme.time_share)
    is_solved = deme.best_errors == 0 and deme.evaluations >= deme.best_at + deme.polishing
    is_exhausted = deme.children >= _MOST_CHILDREN * (deme.evaluations + _GRACE)
    deme.is_over = is_solved or is_exhausted or deme.progress >= 1.0
    return fitness
