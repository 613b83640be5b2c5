"""Tuning the parameters and constants of fixed programs, by iterated racing."""

import math
from collections.abc import Sequence
from typing import Any

from metaopt.errors import InputError, located
from metaopt.experiments.evaluation import Candidate
from metaopt.experiments.race import Race
from metaopt.files import line_of_key
from metaopt.machine.variation import one_of
from metaopt.operator_file import Operator
from metaopt.parameters import Parameter, Values, belonging, checked, defaults
from metaopt.solvers.interface import Solver

_NEIGHBOURS = 12
_RANDOM_STARTS = 8


def bound_candidate(solver: Solver, operator: Operator, settings: Values) -> Candidate:
    """The operator with its own parameters, except those that the user set."""
    solver.check(operator)
    own: dict[str, Any] = {}
    for name, value in operator.parameters.items():
        try:
            own |= checked(solver.parameters + solver.tolerated, {name: value})
        except InputError as error:
            raise located(operator.source, line_of_key(operator.header, name), str(error)) from None
    for name in defaults(operator.constants).keys() & defaults(solver.parameters).keys():
        line = line_of_key(operator.header, name)
        raise located(operator.source, line, f"{name} is a parameter, so not a constant")
    space = solver.parameters + operator.constants
    values = defaults(space) | belonging(space, own | dict(settings))
    solver.check_values(values)
    return Candidate(operator, values)


def as_given(race: Race, operator: Operator) -> Candidate:
    return bound_candidate(race.evaluator.solver, operator, race.pinned)


def _free(race: Race, candidate: Candidate) -> list[Parameter]:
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
        free = [each for each in _free(race, candidate) if each.is_active(candidate.values)]
        if free:
            chosen = one_of(race.rng, free + 2 * [each for each in free if not each.choices])
            value = chosen.perturb(candidate.values[chosen.name], race.rng)
            candidate = candidate.with_values({chosen.name: value})
    return candidate


def known_starts(race: Race, operator: Operator) -> list[Candidate]:
    given = as_given(race, operator)
    return [given, *(adopt(race, given, good) for good in race.evaluator.solver.known_good)]


def first_tuning(race: Race, operators: Sequence[Operator]) -> list[Candidate]:
    """The best of the known good and some random settings, for each operator."""
    groups = [known_starts(race, operator) for operator in operators]
    for group in groups:
        for _ in range(race.afford(_RANDOM_STARTS)):
            drawn = {each.name: each.sample(race.rng) for each in _free(race, group[0])}
            group.append(group[0].with_values(drawn))
    return [standings[0].candidate for standings in race.run_groups(groups)]


def refine(
    race: Race, candidates: Sequence[Candidate], rounds: int, hints: Sequence[Values] = ()
) -> list[Candidate]:
    """Race each against its neighbours, and at first against the hinted parameters too."""
    for _ in range(rounds):
        groups = [
            [
                candidate,
                *(adopt(race, candidate, hint) for hint in hints),
                *(perturb(race, candidate) for _ in range(race.afford(_NEIGHBOURS))),
            ]
            for candidate in candidates
        ]
        candidates, hints = [standings[0].candidate for standings in race.run_groups(groups)], ()
    return list(candidates)


def ranked(race: Race, candidates: Sequence[Candidate], count: int) -> list[Candidate]:
    """The best few, best first."""
    standings = race.with_effort(4).run(candidates, count)
    return [standing.candidate for standing in standings[:count]]
