import numpy as np
import pytest

from metaopt import catalogue

PAPERS_ONE_POINT = "Rpt 33 18\nInc 3\nIfRand 3 6\nIvt -3\nStp\n"


@pytest.mark.parametrize("name", catalogue.class_files())
def test_every_listed_class_solves(cli, name):
    assert name in cli("list").out
    budget = 100_000 if name == "binary-program" else 200  # to find something feasible
    result = cli("solve", name, "--runs", 2, "--budget", budget, "--jobs", 1, "--json").json
    assert result["mean_best"] == pytest.approx(np.mean([run["best"] for run in result["runs"]]))
    assert result["runs"][0].keys() >= {"instance", "best", "solution", "evaluations", "solved"}


def test_solve_goes_round_the_files_and_jobs_change_nothing(cli, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.kp").write_text(f"3 5\n3 2\n4 3\n{ord(name)} 4\n")
    one, two = (
        cli("solve", "a.kp", "b.kp", "--runs", 5, "--jobs", jobs, "--json").json for jobs in (1, 2)
    )
    assert one == two
    assert [run["instance"] for run in one["runs"]] == ["a.kp", "b.kp"] * 2 + ["a.kp"]
    assert "b.kp\t" in cli("solve", ".").out


def test_explain_measures_the_papers_one_point_listing(cli, tmp_path):
    (tmp_path / "paper.rm").write_text(PAPERS_ONE_POINT)
    result = cli("explain", "paper.rm", "--bits", 32, "--json").json
    assert result["mean_flips"] == pytest.approx(1 - 0.97**32, abs=0.006)
    assert result["position_rates"] == pytest.approx(0.03 * 0.97 ** np.arange(32), abs=0.002)


def test_explain_finds_the_bias_and_the_line_that_causes_it(cli, tmp_path):
    listing = "Rpt 8 3\nPickViolated 0\nLean 1 0 ratio\nOffer 0 1\nCommit\nRnd 4\n"
    (tmp_path / "a.rm").write_text(f'#: parameters.acceptance = "always"\n{listing}')
    result = cli("explain", "a.rm", "--json").json
    assert (
        result["feature_bias"]["ratio"]["set"]
        > 0.5
        > -0.5
        > result["feature_bias"]["ratio"]["cleared"]
    )
    assert "Rnd" not in result["listing"]
    for part in (result["ablation"]["lines"][2], *result["ablation"]["parameters"]):
        assert part["loss"] > 5 * part["standard_error"]
    assert "lean(position, ratio)" in cli("explain", "a.rm").out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("solve knapsak", "did you mean 'knapsack'"),
        ("solve knapsack --operator standrad", "did you mean 'standard'"),
        ("solve knapsack --set populaton=3", "did you mean 'population'"),
        ("solve knapsack --set selection=best", "must be one of"),
        ("solve knapsack --budget 0", "budget must be"),
        ("solve knapsack --runs many", "runs must be"),
        ("solve knapsack --problem maxcut", "not maxcut"),
        ("solve maxsat --set size=5000000 --set ratio=900", "the limit"),
        ("train knapsack --time soon", "like 90s"),
        ("validate . knapsack", "not a finished training"),
    ],
)
def test_bad_options_exit_with_the_cause(cli, tmp_path, words, cause):
    code, out, err = cli(*words.split())
    assert (code, out) == (2, "")
    assert cause in err
    assert not list(tmp_path.iterdir())
