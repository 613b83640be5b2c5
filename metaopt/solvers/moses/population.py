"""One generation of hBOA or of the univariate model, on knobs or on bits."""

import math

import numpy as np

from metaopt.native.blocks import Block, Float64s, Int8s, Int32s
from metaopt.native.intrinsics import call, call_for_float
from metaopt.native.jit import inlined, outlined
from metaopt.native.random import below, uniform
from metaopt.selection.scalar import tournament
from metaopt.solvers.moses.model import (
    LINK_WORDS,
    MAX_LINKED,
    MAX_SPLITS,
    Model,
    count_settings,
    learn_structure,
    sample,
)
from metaopt.solvers.moses.state import MAX_SETTINGS

MAX_MEMBERS = 1 << 17
MAX_GENES = 1 << 27  # members times knobs
_WINDOW_SHARE = 20


class Population(Block):
    """`score(context, population)` gives the fitness of `child`, and `mutate` varies it."""

    random: int
    model: Model
    context: int
    score: int
    mutate: int
    breed: int
    learns_structure: int
    model_share: float
    split_penalty: float
    capacity: int

    size: int
    knobs: int
    window: int
    is_over: int  # set by `score`
    best_fitness: float
    work: int
    genes: Int8s
    fitness: Float64s
    child: Int8s
    selected: Int32s


def make_population(members: int, knobs: int, **fields: object) -> tuple[Population, Model]:
    """With room for so many members and knobs, though not for the most of both at once."""
    members = min(members, MAX_MEMBERS)
    words, nodes = -(-members // 64), knobs + 2 * MAX_SPLITS
    linked = min(knobs, MAX_LINKED)
    tests = linked * (MAX_SETTINGS - 1)
    model = Model(
        log_factorials=np.log(np.arange(members + MAX_SETTINGS).clip(1)).cumsum(),
        **dict.fromkeys(("targets", "parents", "tests", "children", "gains", "open_leaves"), nodes),
        **dict.fromkeys(("link_of", "order", "constant"), knobs),
        linked=linked,
        test_knobs=tests,
        test_settings=tests,
        test_sets=tests * words,
        setting_sets=linked * MAX_SETTINGS * words,
        ancestors=linked * LINK_WORDS,
        counts=nodes * MAX_SETTINGS,
        leaf_sets=MAX_SETTINGS * words,
    )
    population = Population(
        model=model,
        capacity=members,
        genes=min(members * knobs, MAX_GENES),
        fitness=members,
        child=knobs,
        selected=members,
        **fields,
    )
    return population, model


@inlined
def begin(population: Population, knobs: int, wanted: float) -> int:
    """Empty the population. Gives the number of members that it has room for."""
    population.size, population.knobs, population.best_fitness = 0, knobs, -math.inf
    return int(min(max(wanted, 2.0), population.capacity, MAX_GENES // knobs))


@inlined
def place_child(population: Population, member: int, fitness: float) -> None:
    genes, child, knobs = population.genes, population.child, population.knobs
    for knob in range(knobs):
        genes[member * knobs + knob] = child[knob]
    population.fitness[member] = fitness
    population.size = max(population.size, member + 1)
    population.best_fitness = max(population.best_fitness, fitness)


@inlined
def _tournament(population: Population) -> int:
    return tournament(population, population.fitness, population.size, 2)


@outlined
def _nearest(population: Population) -> int:
    """The member most like the child, of a few drawn at random."""
    genes, child, knobs = population.genes, population.child, population.knobs
    nearest, least = 0, knobs + 1
    for _ in range(population.window):
        member, distance = below(population, population.size), np.int32(0)
        start = member * knobs
        for knob in range(knobs):
            distance = np.int32(distance + (genes[start + knob] != child[knob]))
        if distance < least:
            nearest, least = member, int(distance)
    return nearest


@inlined
def _learn(population: Population) -> None:
    model, size = population.model, population.size
    for row in range(size):
        population.selected[row] = _tournament(population)
    model.knobs, model.rows, model.row_words = population.knobs, size, (size + 63) // 64
    model.penalty = population.split_penalty * math.log(size)
    count_settings(model, population.genes, population.selected)
    if population.learns_structure:
        learn_structure(model, population.genes, population.selected)


def breed(population: Population) -> None:
    """Select, learn a model, and let half as many children in by restricted tournaments."""
    _learn(population)
    knobs, child, size = population.knobs, population.child, population.size
    population.window = max(min(knobs, size // _WINDOW_SHARE), 1)
    for _ in range(size // 2):
        if population.mutate and uniform(population) >= population.model_share:
            parent = _tournament(population)
            for knob in range(knobs):
                child[knob] = population.genes[parent * knobs + knob]
            call(population.mutate, population.context, population)
        else:
            sample(population.model, population, child)
        fitness = call_for_float(population.score, population.context, population)
        if population.is_over:
            break
        rival = _nearest(population)
        lead = fitness - population.fitness[rival]
        if lead > 0.0 or (lead == 0.0 and below(population, 2)):
            place_child(population, rival, fitness)
    population.work = population.model.work + size * knobs * (4 + population.window // 32)
