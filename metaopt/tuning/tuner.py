"""Candidates from fixed programs, and changes to their parameters and constants."""

import math
from functools import partial
from typing import Any

from metaopt.errors import located, locating
from metaopt.experiments.evaluation import Candidate
from metaopt.experiments.race import Race
from metaopt.files import line_of_key
from metaopt.machine.variation import one_of
from metaopt.operator_file import Operator
from metaopt.parameters import Parameter, Values, belonging, checked, defaults
from metaopt.solvers.interface import Solver


def bound_candidate(solver: Solver, operator: Operator, settings: Values) -> Candidate:
    """The operator with its own parameters, except those that the user set."""
    solver.check(operator)
    own: dict[str, Any] = {}
    for name, value in operator.parameters.items():
        with locating(operator.source, partial(line_of_key, operator.header, name)):
            own |= checked(solver.parameters + solver.tolerated, {name: value})
    for name in defaults(operator.constants).keys() & defaults(solver.parameters).keys():
        line = line_of_key(operator.header, name)
        raise located(operator.source, line, f"{name} is a parameter, so not a constant")
    space = solver.parameters + operator.constants
    values = defaults(space) | belonging(space, own | dict(settings))
    solver.check_values(values)
    return Candidate(operator, values)


def as_given(race: Race, operator: Operator) -> Candidate:
    return bound_candidate(race.evaluator.solver, operator, race.pinned)


def free_parameters(race: Race, candidate: Candidate) -> list[Parameter]:
    capped = math.isfinite(race.budget.work_cap)
    space = race.evaluator.solver.searched(capped=capped) + candidate.operator.constants
    return [each for each in space if each.is_searched and each.name not in race.pinned]


def adopt(race: Race, candidate: Candidate, values: Values) -> Candidate:
    """The candidate with the solver's parameters that `values` has."""
    shared = {
        each.name: values[each.name]
        for each in race.space
        if each.name in values and not each.identity
    }
    return candidate.with_values(shared | dict(race.pinned))


def perturb(race: Race, candidate: Candidate) -> Candidate:
    """Change a few parameters that matter, numbers more often than choices."""
    for _ in range(race.rng.geometric(0.5)):
        free = [
            each for each in free_parameters(race, candidate) if each.is_active(candidate.values)
        ]
        if free:
            chosen = one_of(race.rng, free + 2 * [each for each in free if not each.choices])
            value = chosen.perturb(candidate.values[chosen.name], race.rng)
            candidate = candidate.with_values({chosen.name: value})
    return candidate


def known_starts(race: Race, operator: Operator) -> list[Candidate]:
    given = as_given(race, operator)
    return [given, *(adopt(race, given, good) for good in race.evaluator.solver.known_good)]


def random_start(race: Race, candidate: Candidate) -> Candidate:
    free = free_parameters(race, candidate)
    return candidate.with_values({each.name: each.sample(race.rng) for each in free})
