import numpy as np
import pytest

import metaopt
from metaopt.commands import planning
from metaopt.core import clock
from metaopt.experiments import journal


def test_a_run_time_becomes_a_budget_at_a_fixed_rate(cli):
    words = ["validate", "sweep", "maxcut", "--against", "one-point", "--set", "effort=0.001"]
    short, long = (cli(*words, "--run-time", each, "--json").json for each in ("20us", "0.2ms"))
    assert (short["budget"], long["budget"]) == (1750, 17_500)
    assert "one or the other" in cli(*words, "--run-time", "1ms", "--budget", 9).refusal


@pytest.fixture
def slow_problem(monkeypatch):
    """Each call of its objective takes 10 ms by every clock, and nothing else takes any time."""
    now = [0.0]
    fake = type("Time", (), dict.fromkeys(("thread_time", "perf_counter"), lambda: now[0]))
    monkeypatch.setattr(journal, "monotonic", lambda: now[0])
    for module in (clock, planning):
        monkeypatch.setattr(module, "time", fake)

    def objective(bits, weights):
        now[0] += 0.01
        return bits @ weights

    instances = [np.random.default_rng(at).normal(size=30) for at in range(20)]
    return metaopt.UserClass(objective=objective, size=30, instances=instances), now


@pytest.mark.parametrize("verb", [metaopt.train, metaopt.tune])
def test_the_time_bounds_the_whole_command(slow_problem, tmp_path, verb):
    problem, now = slow_problem
    result = verb(problem, tmp_path, time="10m", jobs=1)
    assert 300 < now[0] < 600
    assert result.report.exists() and f"--budget {result.budget} " in f"{result.command} "


def test_a_time_that_no_search_fits_in_is_refused_at_once(slow_problem, tmp_path):
    problem, now = slow_problem
    with pytest.raises(metaopt.InputError, match="give more --time"):
        metaopt.train(problem, tmp_path / "out", time="10s", jobs=1)
    assert now[0] < 5 and not (tmp_path / "out").exists()


def test_solve_says_when_an_operator_is_outside_its_range(cli, tmp_path):
    header = "sizes = [90, 100]", "holds_up_to = 10", "budget_per_bit = 5", 'cost = "work"'
    (tmp_path / "a.rm").write_text("".join(f"#: {line}\n" for line in header) + "PickAny 0\nFlip 0")
    words = ["solve", "maxcut", "--operator", "a.rm"]
    assert "range" not in cli(*words).err
    assert "size of 90 to 100 only" in cli(*words, "--set", "size=1000").err
    assert "in runs of up to" in cli(*words, "--time", "10ms").err
