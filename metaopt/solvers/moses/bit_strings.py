"""hBOA and the univariate model on bit strings.

The population that a problem needs is not known beforehand, so one that stalls is replaced by a
random one of twice its size.
"""

import math

from metaopt.native.blocks import Int8s
from metaopt.native.intrinsics import call, call_for_float
from metaopt.native.jit import address_of, inlined, run_kernel
from metaopt.native.random import below, keyed
from metaopt.parameters import Values
from metaopt.problems.family import Family
from metaopt.problems.splits import Trial
from metaopt.search.moves import member_fitness
from metaopt.search.state import STEPS_PER_EVALUATION, Member, Search
from metaopt.solvers.ga.settings import PENALTY
from metaopt.solvers.ga.solver import check_runs, objective, reaches_optimum
from metaopt.solvers.interface import Budget, Run
from metaopt.solvers.moses.population import (
    Population,
    begin,
    breed,
    make_population,
    place_child,
)

_UNLIMITED = 1 << 62
_PATIENCE = 1.0  # generations without a better string, over the root of the string's length


class Strings(Search):
    seed: int
    fingerprint: int
    repeat: int
    first_size: int
    goal: float  # the fitness of a known optimum
    best_fitness: float  # among feasible strings
    best_total: int
    found_at: int
    best: Int8s


def score_bits(search: Strings, population: Population) -> float:
    member = search.member
    for position in range(search.size):
        member.bits[position] = population.child[position]
    call(search.reset, search, search.problem, member)
    search.children += 1
    fitness = member_fitness(search)
    if member.excess == 0.0 and (
        search.found_at == 0 or member.total > search.best_total  # totals are exact
    ):
        search.best_fitness, search.best_total = fitness, member.total
        search.found_at = search.children
        for position in range(search.size):
            search.best[position] = member.bits[position]
    population.is_over = (
        search.children >= search.evaluation_limit
        or search.steps >= search.step_limit
        or search.best_fitness >= search.goal
    )
    return fitness


@inlined
def _evolve(search: Strings, population: Population, wanted: int) -> None:
    for member in range(begin(population, search.size, float(wanted))):
        for position in range(search.size):
            population.child[position] = below(population, 2)
        place_child(population, member, call_for_float(population.score, search, population))
        if population.is_over:
            return
    stale = 0
    while not population.is_over and stale < _PATIENCE * math.sqrt(search.size):
        best = population.best_fitness
        call(population.breed, population)
        search.steps += population.work
        stale = 0 if population.best_fitness > best else stale + 1


def run_on_bits(search: Strings, population: Population) -> None:
    population.random = keyed(keyed(search.seed, search.fingerprint), search.repeat)
    wanted = search.first_size
    while not population.is_over:
        _evolve(search, population, wanted)
        wanted = min(2 * wanted, population.capacity)


def solve(family: Family, values: Values, trial: Trial, budget: Budget, seed: int) -> Run:
    instance, size = trial.instance, trial.instance.size
    amount, by_work = budget.for_size(size), budget.cost == "work"
    member = Member(bits=size, state=instance.state_size, bytes=instance.problem.byte_count)
    goal = math.inf
    if instance.optimum is not None:
        goal = instance.optimum * instance.divisor * (1 if instance.maximise else -1)
    search = Strings(
        problem=instance.problem,
        member=member,
        size=size,
        reset=address_of(family.kernels["reset"]),
        real=family.real,
        penalty=PENALTY.default,
        evaluation_limit=_UNLIMITED if by_work else amount,
        step_limit=amount * STEPS_PER_EVALUATION if by_work else _UNLIMITED,
        seed=seed,
        fingerprint=instance.fingerprint,
        repeat=trial.repeat,
        first_size=values["population"],
        goal=goal - 1e-12 * abs(goal) if math.isfinite(goal) else goal,
        best_fitness=-math.inf,
        best=size,
    )
    population, _model = make_population(
        max(amount, 2),
        size,
        context=search.address,
        score=address_of(score_bits),
        breed=address_of(breed),
        learns_structure=values["optimiser"] == "hboa",
        split_penalty=values["split_penalty"],
    )
    run_kernel(run_on_bits, search, population)
    check_runs([instance], bool(search.failed))
    if not search.found_at:
        return Run(instance.name, None, None, search.children, False, 0)
    best = objective(instance, search.best_fitness if family.real else search.best_total)
    solution, solved = (search.best + ord("0")).tobytes().decode(), reaches_optimum(instance, best)
    return Run(instance.name, best, solution, search.children, solved, search.found_at)
