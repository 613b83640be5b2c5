"""hBOA or the univariate model in one deme. The operator makes the first population."""

import math

from metaopt.native.intrinsics import call, call_for_float, count_ones, count_trailing_zeros
from metaopt.native.jit import inlined
from metaopt.native.random import random_bits
from metaopt.solvers.moses.climbing import GROWTH
from metaopt.solvers.moses.history import note_child, run_operator
from metaopt.solvers.moses.model import Model
from metaopt.solvers.moses.population import Population, begin, place_child
from metaopt.solvers.moses.state import PARTS, Deme

_DRAWS_PER_MEMBER = 3
_FEWEST_NEW = 5  # programs in a generation, for the deme to go on


def mutate_knobs(deme: Deme, population: Population) -> None:
    """A move to the setting that a knob already has turns it back to the exemplar's."""
    run_operator(deme)
    for index in range(deme.log_length):
        move = deme.log[index]
        knob = deme.move_knobs[move]
        setting = move - deme.knob_firsts[knob] + 1
        population.child[knob] = 0 if population.child[knob] == setting else setting


def score_knobs(deme: Deme, population: Population) -> float:
    deme.log_length = 0
    for knob in range(deme.knob_count):
        if population.child[knob]:
            deme.log[deme.log_length] = deme.knob_firsts[knob] + population.child[knob] - 1
            deme.log_length += 1
    deme.steps += deme.knob_count
    fitness: float = call_for_float(deme.evaluate, deme)
    if deme.keeps_history:
        note_child(deme, fitness)
    population.is_over = deme.is_over
    return fitness


@inlined
def _first_population(deme: Deme, population: Population) -> None:
    wanted = begin(population, deme.knob_count, deme.deme_size * deme.bits**GROWTH)
    for draw in range(_DRAWS_PER_MEMBER * wanted):
        for knob in range(deme.knob_count):
            population.child[knob] = 0
        fitness = deme.exemplar_fitness
        if draw:
            call(population.mutate, deme, population)
            fitness = call_for_float(population.score, deme, population)
        # A knob that reduction undoes would only fill the population with the exemplar.
        if deme.is_new or not draw or fitness != deme.exemplar_fitness:
            place_child(population, population.size, fitness)
        if deme.is_over or population.size == wanted:
            return


@inlined
def _only_part(deme: Deme, knob: int) -> int:
    """The one variable or action that the knob is about; -1 if it is about more, or none."""
    move = deme.knob_firsts[knob + 1] - 1
    parts = deme.plain_parts[move] | deme.negated_parts[move]
    part: int = count_trailing_zeros(parts) if count_ones(parts) == 1 else -1
    return part


@inlined
def _note_linkage(deme: Deme, model: Model) -> None:
    for child in range(model.knobs, model.node_count, 2):
        source = _only_part(deme, model.test_knobs[model.tests[model.parents[child]]])
        target = _only_part(deme, model.targets[child])
        if source >= 0 and target >= 0:
            deme.linkage[source * PARTS + target] += 1


def model_deme(deme: Deme, population: Population) -> int:
    """Its programs reach the metapopulation as they are scored, so this gives no exemplar."""
    population.random = random_bits(deme)
    _first_population(deme, population)
    stale = 0
    for _ in range(int(deme.bits) + 1):
        if deme.is_over or population.size < 2:
            break
        best, evaluations = population.best_fitness, deme.evaluations
        call(population.breed, population)
        deme.steps += population.work
        _note_linkage(deme, population.model)
        stale = 0 if population.best_fitness > best else stale + 1
        patience = math.sqrt(population.size / population.window) + 1
        if stale >= int(patience) or deme.evaluations - evaluations < _FEWEST_NEW:
            break
    return 0
