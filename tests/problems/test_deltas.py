"""A user's incremental evaluation, and objectives with noise."""

import random
from dataclasses import replace
from pathlib import Path

import numba
import numpy as np
import pytest

import metaopt
from metaopt.commands.job import prepare
from metaopt.operator_file import Operator
from metaopt.problems.user_class import import_user_class
from metaopt.solvers.interface import Budget
from tests.kinds.test_objectives import random_program, run_once

EXAMPLES = Path(__file__).parents[2] / "examples"
SIZE = 7
TABLE = np.random.default_rng(0).normal(size=(SIZE, SIZE))


def terms(solution, table):
    """The state: each place's entry of the table."""
    return table[np.arange(SIZE), solution]


def squared_sum(solution, table):
    return terms(solution, table).sum() ** 2


def own_class(kind):
    """Its delta trusts the state, so a state that falls behind shows."""

    def delta(solution, kept, *rest):
        *move, table = rest
        child = solution.copy()
        if kind == "permutation":
            assert move[0] < move[1]
            child[move] = solution[move[::-1]]
        else:
            child[move[0]] = 1 - solution[move[0]] if kind == "bits" else move[1]
        assert (child != solution).any()
        return squared_sum(child, table) - kept.sum() ** 2

    def update(solution, kept, *rest):
        for place in rest[: 2 if kind == "permutation" else 1]:
            kept[place] = rest[-1][place, solution[place]]

    return metaopt.UserClass(
        objective=squared_sum,
        delta=delta,
        state=terms,
        update=update,
        neighbours=lambda _: [range(at) for at in range(SIZE)],
        instances=[TABLE],
        size=SIZE,
        kind=kind,
        values=3,
    )


@pytest.mark.parametrize("kind", ["bits", "permutation", "assignment"])
def test_any_program_keeps_the_state_true(kind):
    """A run whose deltas do not add up to the objective ends with an error."""
    job, rng, bests = prepare(own_class(kind), {}), np.random.default_rng(1), set()
    alphabet = replace(job.solver.alphabet(expert=True), cells=False)
    for turn in range(20):
        changes = {each.name: each.sample(rng) for each in job.solver.searched(capped=False)}
        changes |= {"population": 4 if turn % 3 == 0 else 1, "tournament_size": 2}
        operator = Operator("random", random_program(rng, alphabet))
        bests |= {run.best for run in run_once(job, operator, Budget(60, "evaluations"), **changes)}
    assert len(bests) > 3


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"delta": lambda *_: 1.0},
            r"`delta` is wrong: for the move \(\d,\) from \[.*\] it gives 1.0, but",
        ),
        ({"update": lambda *_: None}, "`delta` or `update` is wrong"),
        ({"delta": lambda bits, table: 0}, "`delta` raised TypeError"),
        ({"update": None}, "both `state` and `update`"),
        ({"state": lambda *_: [1]}, "`state` must return an array"),
        ({"neighbours": lambda _: [[SIZE]] * SIZE}, "`neighbours` must give 7 lists"),
    ],
)
def test_a_wrong_function_is_caught_before_any_run(changes, message):
    with pytest.raises(metaopt.InputError, match=message):
        prepare(replace(own_class("bits"), **changes), {})


def test_a_delta_that_goes_wrong_later_gives_no_result():
    problem, calls = own_class("bits"), []

    def tiring(*arguments):
        calls.append(0)
        return problem.delta(*arguments) + (len(calls) > 300)

    with pytest.raises(metaopt.InputError, match="`delta` is wrong for some move"):
        metaopt.solve(replace(problem, delta=tiring), budget=300, jobs=1)


@pytest.mark.parametrize(
    ("name", "operator"), [("independent_set", "standard"), ("tardiness", "random-swap")]
)
def test_an_example_makes_the_same_runs_with_and_without_its_delta(name, operator):
    problem = import_user_class(EXAMPLES / f"{name}.py", "problem")
    options = {"budget": 3000, "cost": "evaluations", "runs": 2}
    quick, slow = (
        metaopt.solve(each, operator, **options).runs
        for each in (problem, replace(problem, delta=None))
    )
    assert quick == slow
    assert metaopt.solve(problem).cost == "work"


def test_gains_are_kept_only_where_the_neighbours_are_complete():
    problem = import_user_class(EXAMPLES / "independent_set.py", "problem")
    partial = replace(problem, neighbours=lambda instance: instance[1][:, 1:])
    whole, other = (prepare(each, {}).problems.examples()[0] for each in (problem, partial))
    assert whole.problem.keeps_pulls and not other.problem.keeps_pulls


NOISY = {
    "rng": lambda bits, _, rng: bits.sum() + rng.normal(),
    "numpy": lambda bits, _: bits.sum() + np.random.normal(),
    "random": lambda bits, _: bits.sum() + random.gauss(0, 1),
    "numba": numba.njit(lambda bits, _: bits.sum() + np.random.normal()),
}


@pytest.mark.parametrize("source", NOISY)
def test_with_noise_runs_repeat_and_the_best_is_unbiased(source):
    problem = metaopt.UserClass(objective=NOISY[source], instances=[0], size=10)
    np.random.seed(3)
    one, two = (metaopt.solve(problem, budget=80, runs=60, jobs=1).runs for _ in range(2))
    assert one == two
    assert np.random.random() == np.random.RandomState(3).random()
    errors = [run.best - run.solution.count("1") for run in one]
    assert abs(np.mean(errors)) < 3 * np.std(errors) / 60**0.5 < 0.2


def test_a_noisy_training_finds_its_folder_again(tmp_path):
    problem = metaopt.UserClass(
        objective=lambda bits, gains, rng: bits @ gains + rng.normal(),
        sample=lambda rng: rng.normal(size=6),
        size=6,
    )
    options = {"generations": 0, "budget": 8, "settings": {"effort": 0.001}, "jobs": 1}
    first, again = (metaopt.train(problem, tmp_path / "out", **options) for _ in range(2))
    assert first.mean == again.mean
