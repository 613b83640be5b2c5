"""Limiting, counting and saving the calls of a user's objective."""

import logging

import numba
import numpy as np
import pytest

import metaopt
from metaopt.problems import objectives


def logged_class(log, kind="bits", noise=0.0):
    """Its calls are counted in a file, so that those of workers show too."""

    def objective(solution, weights, rng):
        with open(log, "a") as file:  # noqa: PTH123
            file.write(".")
        return solution @ weights + noise * rng.normal()

    return metaopt.UserClass(
        objective=objective, sample=lambda rng: rng.normal(size=12), size=12, kind=kind
    )


@pytest.mark.parametrize(
    ("verb", "options", "more"),
    [
        (metaopt.train, {"jobs": 2}, {}),
        (metaopt.train, {"jobs": 1, "budget": 20}, {"kind": "permutation", "noise": 1.0}),
        (metaopt.tune, {"jobs": 1, "budget": 30}, {}),
    ],
)
def test_every_call_is_counted_and_the_limit_holds(tmp_path, verb, options, more):
    problem = logged_class(log := tmp_path / "calls", **more)
    result = verb(problem, tmp_path / "out", max_evaluations=7000, **options)
    assert 3500 < result.evaluations == log.stat().st_size <= 7000
    assert result.enough_instances and "--max-evaluations 7000" in result.command


def test_a_limit_that_no_search_fits_in_is_refused_at_once(tmp_path):
    problem = logged_class(log := tmp_path / "calls")
    with pytest.raises(metaopt.InputError, match="raise --max-evaluations"):
        metaopt.train(problem, tmp_path / "out", max_evaluations=1000)
    assert log.stat().st_size < 100 and not (tmp_path / "out").exists()
    log.unlink()
    with pytest.raises(metaopt.InputError, match="more than the 5 calls"):
        metaopt.train(problem, tmp_path / "out", max_evaluations=5)
    assert log.stat().st_size == 5


@pytest.fixture
def dear_calls(monkeypatch):
    """Every call seems to take a second."""
    ticks = iter(range(10**9))
    monkeypatch.setattr(objectives, "time", type("Time", (), {"perf_counter": ticks.__next__}))


def test_a_dear_objective_gets_a_limit_and_the_plan_says_so(dear_calls, tmp_path, caplog):
    with caplog.at_level(logging.INFO, "metaopt"):
        result = metaopt.train(logged_class(tmp_path / "calls"), tmp_path / "out", jobs=1)
    assert "calls of the objective. The limit, --max-evaluations, is 6,000" in caplog.text
    assert result.evaluations <= 6000


def test_a_dear_objective_scores_no_solution_twice(dear_calls):
    seen = []

    def objective(bits, weights):
        seen.append(tuple(bits))
        return bits @ weights

    problem = metaopt.UserClass(objective=objective, instances=[np.arange(-2, 4)], size=6)
    metaopt.solve(problem, budget=1, jobs=1)
    setting_up = len(seen) - 1
    seen.clear()
    runs = metaopt.solve(problem, budget=200, runs=3, jobs=1).runs
    assert len(seen[setting_up:]) == len(set(seen[setting_up:])) > 10
    assert [(run.best, run.evaluations) for run in runs] == [(6, 200)] * 3


@pytest.mark.parametrize(("seconds", "cost"), [(0, "work"), (1, "evaluations")])
def test_a_cheap_compiled_objective_is_judged_on_time(monkeypatch, seconds, cost):
    ticks = iter(range(10**9))
    clock = type("Time", (), {"perf_counter": lambda: seconds * next(ticks)})
    monkeypatch.setattr(objectives, "time", clock)
    problem = metaopt.UserClass(objective=ONES, sample=lambda rng: rng.normal(), size=8)
    options = {"against": "one-point", "settings": {"effort": 1e-4}}
    assert metaopt.validate("sweep", problem, **options).cost == cost
    assert metaopt.validate("sweep", problem, budget=9, **options).cost == "evaluations"


ONES = numba.njit(lambda bits, weight: weight * bits.sum())
