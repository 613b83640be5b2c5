"""Hill climbing with crossover in one deme. The operator makes the exemplar's neighbours."""

from metaopt.native.intrinsics import call_for_float
from metaopt.native.jit import inlined, outlined
from metaopt.native.random import below, uniform
from metaopt.solvers.moses.history import note_child, run_operator
from metaopt.solvers.moses.state import ELITE, MAX_FLIPS, Deme

GROWTH = 1.05  # a deme's size grows as its bits to this power


@inlined
def _join_elite(deme: Deme, fitness: float) -> None:
    at = deme.elite_count
    if at == ELITE:
        at = 0
        for other in range(1, ELITE):
            at = other if deme.elite_fitness[other] < deme.elite_fitness[at] else at
        if fitness <= deme.elite_fitness[at]:
            return
    deme.elite_count = max(deme.elite_count, at + 1)
    deme.elite_fitness[at], deme.elite_lengths[at] = fitness, min(deme.log_length, MAX_FLIPS)
    for index in range(deme.elite_lengths[at]):
        deme.elite_moves[at * MAX_FLIPS + index] = deme.log[index]


@outlined
def _recombine(deme: Deme, members: int, chance: float) -> None:
    """Take each move of some of the best neighbours with a chance."""
    deme.log_length, left = 0, deme.elite_count
    for at in range(deme.elite_count):
        if below(deme, left) < members:
            members -= 1
            for index in range(deme.elite_lengths[at]):
                deme.log[deme.log_length] = deme.elite_moves[at * MAX_FLIPS + index]
                deme.log_length += uniform(deme) < chance
        left -= 1


@inlined
def _make_child(deme: Deme, is_crossover: bool) -> None:
    elite = deme.elite_count
    if is_crossover:
        _recombine(deme, 2 + below(deme, elite - 1), 1.0)
    elif elite > 1 and uniform(deme) < deme.model_share:
        _recombine(deme, elite, 1.0 / elite)  # the univariate model of the best neighbours
    else:
        run_operator(deme)


def climb(deme: Deme, no_population: int) -> int:
    """True if a new program beat the exemplar, whose place the best of them has then taken.

    Programs that were met before do not count, or the search would climb back to an old peak.
    """
    language, best = deme.language, deme.exemplar_fitness
    neighbours, crossovers = int(deme.deme_size * deme.bits**GROWTH) + 1, deme.crossovers
    while not deme.is_over and (neighbours > 0 or (crossovers > 0 and deme.elite_count > 1)):
        crossovers -= neighbours <= 0
        _make_child(deme, neighbours <= 0)
        neighbours -= 1
        fitness = call_for_float(deme.evaluate, deme)
        if deme.keeps_history:
            note_child(deme, fitness)
        if deme.is_new:
            _join_elite(deme, fitness)
        if deme.is_new and fitness > best:
            if best == deme.exemplar_fitness:
                neighbours = min(neighbours, deme.linger)
                crossovers = min(crossovers, deme.linger)
            best, deme.exemplar_length = fitness, language.length
            for at in range(language.length):
                deme.exemplar[at] = language.program[at]
    return best > deme.exemplar_fitness
