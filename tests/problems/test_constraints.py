"""A user's constraints, against brute force."""

from dataclasses import replace
from itertools import permutations, product

import numba
import numpy as np
import pytest

import metaopt
from metaopt.commands.job import prepare
from metaopt.operator_file import Operator
from metaopt.solvers.interface import Budget
from tests.kinds.test_objectives import random_program, run_once
from tests.problems.test_deltas import SIZE, TABLE, own_class, squared_sum

ALL = {
    "bits": product(range(2), repeat=SIZE),
    "permutation": permutations(range(SIZE)),
    "assignment": product(range(3), repeat=SIZE),
}
ALL = {kind: np.array(list(solutions)) for kind, solutions in ALL.items()}


def limits(solution, table):
    return np.array([solution[0] - solution[3], solution[1] + solution[2] - 2 * solution[4] - 0.5])


def entries(kind, run):
    return (
        np.array(list(run.solution), int) if kind == "bits" else np.int_(run.solution.split()) - 1
    )


@pytest.mark.parametrize("has_delta", [False, True])
@pytest.mark.parametrize("kind", ALL)
def test_any_program_gives_a_feasible_solution_with_its_true_value(kind, has_delta):
    """The penalty is often too small to keep a run feasible."""
    problem = replace(own_class(kind), constraints=limits)
    job = prepare(problem if has_delta else replace(problem, delta=None), {})
    rng, values = np.random.default_rng(2), set()
    for turn in range(20):
        changes = {each.name: each.sample(rng) for each in job.solver.searched(capped=False)}
        changes |= {"population": 4 if turn % 3 == 0 else 1, "tournament_size": 2}
        program = random_program(rng, replace(job.solver.alphabet(expert=True), cells=False))
        for run in run_once(job, Operator("random", program), Budget(60, "evaluations"), **changes):
            if run.best is not None:
                assert (limits(entries(kind, run), TABLE) <= 0).all()
                assert run.best == pytest.approx(squared_sum(entries(kind, run), TABLE))
                values.add(run.best)
    assert len(values) > 3


@pytest.mark.parametrize("kind", ALL)
def test_the_best_feasible_solution_is_found(kind):
    problem = replace(own_class(kind), constraints=limits)
    values = np.array([squared_sum(each, TABLE) for each in ALL[kind]])
    best = values[[(limits(each, TABLE) <= 0).all() for each in ALL[kind]]].max()
    runs = metaopt.solve(problem, budget=400, runs=12, jobs=1).runs
    assert max(run.best for run in runs) == pytest.approx(best)


def test_a_compiled_constraint_holds_and_an_impossible_one_gives_no_solution():
    problem = metaopt.UserClass(
        objective=numba.njit(lambda bits, _: bits.sum()),
        constraints=numba.njit(lambda bits, most: bits.sum() - most),
        instances=[4, -1],
        size=30,
    )
    assert [run.best for run in metaopt.solve(problem).runs] == [4, None]


def test_a_truth_value_is_refused_since_it_could_mean_either():
    with pytest.raises(metaopt.InputError, match="0 or less if it holds"):
        metaopt.solve(replace(own_class("bits"), constraints=lambda bits, _: bits.sum() < 3))
