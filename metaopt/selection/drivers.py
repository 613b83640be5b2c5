"""Search drivers, which turn outcomes into objectives, and the schemes that select on them."""

import math

from metaopt.native.blocks import Float64s
from metaopt.native.jit import inlined, outlined
from metaopt.selection.clustering import find_clusters, move_centre
from metaopt.selection.factorisation import estimate, factorise
from metaopt.selection.pareto import rank_by_pareto
from metaopt.selection.scalar import proportional, tournament
from metaopt.selection.sorting import sort_by
from metaopt.selection.state import Selection


@inlined
def _is_known(s: Selection, entry: int) -> bool:
    return not s.plan or s.wanted[entry] != 0


@outlined
def _into_unit_range(s: Selection) -> None:
    """Unless all outcomes lie in 0..1 already, each test's are stretched to that range."""
    strays = 0
    for entry in range(s.count * s.tests):
        strays += _is_known(s, entry) and not 0.0 <= s.outcomes[entry] <= 1.0
    for test in range(s.tests if strays else 0):
        low, high = math.inf, -math.inf
        for entry in range(test, s.count * s.tests, s.tests):
            if _is_known(s, entry):
                low, high = min(low, s.outcomes[entry]), max(high, s.outcomes[entry])
        for entry in range(test, s.count * s.tests, s.tests):
            s.outcomes[entry] = (s.outcomes[entry] - low) / (high - low) if high > low else 1.0


@outlined
def _add_objective(s: Selection, values: Float64s, start: int, sign: float) -> None:
    for member in range(s.count):
        s.derived[s.derived_count * s.count + member] = sign * values[start + member]
    s.derived_count += 1


@outlined
def _share_fitness(s: Selection) -> None:
    """Implicit fitness sharing: each test has one unit of reward, for those who pass to share."""
    totals = s.test_reals
    for test in range(s.tests):
        totals[test] = 0.0
    for member in range(s.count):
        for test in range(s.tests):
            totals[test] += s.outcomes[member * s.tests + test]
    for member in range(s.count):
        s.merit[member] = 0.0
        for test in range(s.tests):
            s.merit[member] += s.outcomes[member * s.tests + test] / max(totals[test], 1e-300)
    s.steps += 2 * s.count * s.tests


@outlined
def _add_cluster_means(s: Selection, clusters: int) -> None:
    for cluster in range(clusters):
        if move_centre(s, cluster):
            _add_objective(s, s.centres, cluster * s.count, 1.0)


def derive_from_labels(s: Selection) -> None:
    _add_cluster_means(s, s.objectives)


@outlined
def _hold_tournaments(s: Selection, merit: Float64s) -> None:
    for draw in range(s.draws):
        s.parents[draw] = tournament(s, merit, s.count, s.tournament_size)


def choose_by_tournament(s: Selection) -> None:
    _hold_tournaments(s, s.fitness)


def choose_in_proportion(s: Selection) -> None:
    worst = best = s.fitness[0]
    for member in range(s.count):
        worst, best = min(worst, s.fitness[member]), max(best, s.fitness[member])
    for draw in range(s.draws):
        s.parents[draw] = proportional(s, s.fitness, s.count, worst, best)


def choose_by_parsimony(s: Selection) -> None:
    """Lexicographic parsimony (Luke and Panait): among equally fit entrants, the smallest wins."""
    sort_by(s.order, s.fitness, 0, s.count)
    level = 0
    for index in range(s.count):
        member = s.order[index]
        level += s.fitness[member] < s.fitness[s.order[max(index - 1, 0)]]
        s.merit[member] = 1 / (2 + s.sizes[member]) - level
    s.steps += 40 * s.count
    _hold_tournaments(s, s.merit)


def choose_by_sharing(s: Selection) -> None:
    _into_unit_range(s)
    _share_fitness(s)
    _hold_tournaments(s, s.merit)


def choose_by_surrogate(s: Selection) -> None:
    """SFIMX (Liskowski and Krawiec): the outcomes that were skipped are estimated."""
    _into_unit_range(s)
    for entry in range(s.count * s.tests):
        s.outcomes[entry] += 1.0  # so that a failure pulls on the factors as a pass does
    factorise(s)
    for member in range(s.count):
        s.merit[member] = -s.tests
        for test in range(s.tests):
            entry = member * s.tests + test
            guess = min(max(estimate(s, member, test), 1.0), 2.0)
            s.merit[member] += s.outcomes[entry] if s.wanted[entry] else guess
    _hold_tournaments(s, s.merit)


def choose_by_drivers(s: Selection) -> None:
    """NSGA-II's tournaments over all the objectives that are switched on or supplied."""
    _into_unit_range(s)
    s.derived_count = 0
    if s.drive_score:
        _add_objective(s, s.fitness, 0, 1.0)
    if s.drive_size:
        _add_objective(s, s.sizes, 0, -1.0)
    if s.drive_sharing:
        _share_fitness(s)
        _add_objective(s, s.merit, 0, 1.0)
    if s.drive_doc:
        _add_cluster_means(s, find_clusters(s))
    if s.drive_dof:
        factorise(s)
        for factor in range(s.objectives):
            _add_objective(s, s.centres, factor * s.count, 1.0)
    for driver in range(s.supplied_count):
        _add_objective(s, s.supplied, driver * s.count, 1.0)
    rank_by_pareto(s)
    _hold_tournaments(s, s.merit)
