"""hBOA and the univariate model on bit strings.

The population that a problem needs is not known beforehand, so one that stalls is replaced by a
random one of twice its size.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from metaopt.core import prices
from metaopt.core.clock import Stopwatch, is_out_of_time
from metaopt.core.moves import member_fitness
from metaopt.core.state import UNLIMITED
from metaopt.errors import InputError
from metaopt.kinds.bits.kind import KIND
from metaopt.kinds.bits.state import BitSearch
from metaopt.machine.program import Program
from metaopt.native.intrinsics import call, call_for_float
from metaopt.native.jit import inlined
from metaopt.native.linking import address_of, run_kernel
from metaopt.native.random import below, keyed
from metaopt.operator_file import Operator
from metaopt.parameters import Parameter, Space, Values
from metaopt.problems.objectives import check_runs
from metaopt.problems.splits import Trial
from metaopt.solvers.ga.settings import PENALTY
from metaopt.solvers.ga.solver import objective, reaches_optimum
from metaopt.solvers.interface import Budget, Run
from metaopt.solvers.moses import settings
from metaopt.solvers.moses.population import (
    Population,
    begin,
    breed,
    make_population,
    place_child,
)
from metaopt.solvers.moses.solver import Moses

_PARAMETERS: Space = (
    replace(settings.OPTIMISER, default="hboa"),
    Parameter(
        "population",
        32,
        "the first population; it doubles whenever the search stalls",
        limits=(2, 1 << 17),
        search=(8, 2048),
    ),
    settings.SPLIT_PENALTY,
)
_PATIENCE = 1.0  # generations without a better string, over the root of the string's length


class Strings(BitSearch):
    seed: int
    fingerprint: int
    repeat: int
    first_size: int
    goal: float  # the fitness of a known optimum
    best_fitness: float  # among feasible strings
    found_at: int
    found_steps: int
    step_limit: int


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
        search.found_at, search.found_steps = search.children, search.steps
        for position in range(search.size):
            search.best[position] = member.bits[position]
    population.is_over = (
        search.children >= search.evaluation_limit
        or search.steps >= search.step_limit
        or search.best_fitness >= search.goal
        or is_out_of_time(search, search.steps)
    )
    search.progress = max(search.children / search.evaluation_limit, search.time_share)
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


class Hboa(Moses):
    """On bit strings, MOSES is the deme's optimiser alone."""

    @property
    def declared(self) -> Space:
        return _PARAMETERS

    @property
    def default_operator(self) -> str:
        return "hboa"

    def completed(self, settings: Values, operator: Operator | None) -> Values:
        return settings

    def check_values(self, values: Values) -> None:
        if values.get("optimiser") == "hill-climbing":
            cause = "on bit strings the moses solver runs hboa or univariate"
            raise InputError(f"{cause}; the ga solver has the hill climbers")

    def panel(self, *_: Any) -> Any:
        raise InputError(
            "on bit strings the moses solver has no operator to design or compare; "
            "give --solver ga, or use solve"
        )

    score = profile = panel  # type: ignore[assignment]

    def solve(
        self, program: Program, values: Values, trials: Sequence[Trial], budget: Budget, seed: int
    ) -> list[Run]:
        return [_solve(self, values, trial, budget, seed) for trial in trials]


def _solve(solver: Hboa, values: Values, trial: Trial, budget: Budget, seed: int) -> Run:
    family, instance, size = solver.family, trial.instance, trial.instance.size
    amount, by_work = budget.for_size(size), budget.cost == "work"
    member = KIND.new_member(family, instance.problem, frozenset())
    goal = math.inf
    if instance.optimum is not None:
        goal = instance.optimum * instance.divisor * instance.sign
    search = Strings(
        problem=instance.problem,
        member=member,
        size=size,
        reset=address_of(family.kernels["reset"]),
        real=family.real,
        black_box=family.black_box,
        evaluation_steps=prices.UNIT,
        penalty=PENALTY.default,
        evaluation_limit=UNLIMITED if by_work else amount,
        step_limit=amount * prices.UNIT if by_work else UNLIMITED,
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

    def best() -> float | None:
        total = search.best_fitness if family.real else search.best_total
        return objective(instance, total) if search.found_at else None

    address_of(run_on_bits)
    with Stopwatch(search, budget.seconds, solver.watcher, best) as stopwatch:
        run_kernel(run_on_bits, search, population)
    check_runs([instance], search)
    solution = KIND.solutions(search)[0] if search.found_at else None
    solved = reaches_optimum(instance, best())
    run = Run(instance.name, best(), solution, search.children, solved, search.found_at)
    run.seconds = stopwatch.seconds
    run.seconds_to_best = stopwatch.seconds_at(search.found_steps, search.steps)
    return run
