"""The exemplars that wait for a deme, kept by fitness, dominance and simplicity."""

import math

from metaopt.native.jit import inlined, outlined
from metaopt.native.random import uniform
from metaopt.solvers.moses.state import (
    ALWAYS,
    BEST_FIRST,
    MAX_PROGRAM,
    NO_DOMINANCE,
    Deme,
    Exemplars,
    Language,
)


@inlined
def forget_exemplars(pool: Exemplars) -> None:
    pool.count, pool.bar = 0, -math.inf
    for at in range(pool.capacity):
        pool.rows[at] = at


@inlined
def _remove(pool: Exemplars, at: int) -> None:
    pool.count = last = pool.count - 1
    pool.merits[at], pool.errors[at] = pool.merits[last], pool.errors[last]
    pool.complexities[at], pool.lengths[at] = pool.complexities[last], pool.lengths[last]
    pool.rows[at], pool.rows[last] = pool.rows[last], pool.rows[at]
    pool.bar = -math.inf


@inlined
def _worst(pool: Exemplars) -> int:
    worst = 0
    for at in range(1, pool.count):
        worst = at if pool.merits[at] < pool.merits[worst] else worst
    return worst


@inlined
def _covers(pool: Exemplars, at: int, language: Language, newcomer_leads: bool) -> bool:
    """Whether the leader of the two is right on every case that the other is right on."""
    start = pool.rows[at] * language.case_words
    for word in range(language.case_words):
        old, new = pool.wrong[start + word], language.wrong[word]
        if new & ~old if newcomer_leads else old & ~new:
            return False
    return True


@inlined
def _survives_dominance(pool: Exemplars, language: Language) -> bool:
    """Whether no exemplar dominates the program. Those that it dominates are removed."""
    for at in range(pool.count - 1, -1, -1):
        gain = pool.errors[at] - language.errors
        saving = pool.complexities[at] - language.complexity
        leads = gain > 0 or (gain == 0 and saving > 0)
        if pool.dominance == ALWAYS and gain == 0 and saving == 0:
            return False
        is_simpler = saving >= 0 if leads else saving <= 0
        if (is_simpler or pool.dominance == ALWAYS) and _covers(pool, at, language, leads):
            if not leads:
                return False
            _remove(pool, at)
    return True


def offer(pool: Exemplars, language: Language, fitness: float) -> None:
    """Consider the program that has just been scored."""
    if pool.dominance != NO_DOMINANCE and not _survives_dominance(pool, language):
        return
    if pool.count == pool.capacity:
        _remove(pool, _worst(pool))
    at, words = pool.count, language.case_words
    row, pool.count = pool.rows[at], at + 1
    pool.merits[at], pool.errors[at] = fitness, language.errors
    pool.complexities[at], pool.lengths[at] = language.complexity, language.length
    for index in range(language.length):
        pool.programs[row * MAX_PROGRAM + index] = language.program[index]
    for word in range(words):
        pool.wrong[row * words + word] = language.wrong[word]
    if pool.count == pool.capacity:
        pool.bar = pool.merits[_worst(pool)]


@inlined
def _weigh(pool: Exemplars, pressure: float) -> float:
    top, fewest, total = -math.inf, 1 << 62, 0.0
    for at in range(pool.count):
        top, fewest = max(top, pool.merits[at]), min(fewest, pool.errors[at])
    for at in range(pool.count):
        if pool.choice == BEST_FIRST:
            weight = 0.5 ** min(pool.complexities[at], 1000) * (pool.errors[at] == fewest)
        else:
            weight = math.exp(pressure * (pool.merits[at] - top) / pool.temperature)
        total += weight
        pool.weights[at] = total
    return total


@outlined
def choose_exemplar(deme: Deme) -> None:
    """Make one of the exemplars, of which there must be some, the deme's."""
    pool = deme.exemplars
    drawn, at = uniform(deme) * _weigh(pool, deme.pressure), 0
    while at < pool.count - 1 and pool.weights[at] <= drawn:
        at += 1
    deme.exemplar_length = pool.lengths[at]
    for index in range(deme.exemplar_length):
        deme.exemplar[index] = pool.programs[pool.rows[at] * MAX_PROGRAM + index]
    if pool.choice == BEST_FIRST:
        _remove(pool, at)
    else:
        pool.merits[at] -= pool.revisit_penalty
        pool.bar = min(pool.bar, pool.merits[at])
    deme.steps += 8 * pool.count
