import signal
from pathlib import Path

import numpy as np
import pytest

import metaopt
from metaopt.core import clock
from tests import helpers
from tests.folders.support import started
from tests.problems import scoring
from tests.problems.test_families import CASES, rows

SATISFIABLE = "p cnf 4 4\n1 2 0\n-1 3 0\n-3 -2 0\n4 0\n"


def bits_of(run):
    return list(map(int, run["solution"]))


def write_formula(path, size=60, clauses=400, seed=0):
    rng = np.random.default_rng(seed)
    literals = rng.integers(1, size + 1, (clauses, 3)) * rng.choice([-1, 1], (clauses, 3))
    text = f"p cnf {size} {clauses}\n" + rows([*clause, 0] for clause in literals)
    Path(path).write_text(text)
    return text


@pytest.fixture
def ticking(monkeypatch):
    """A clock that gains a millisecond whenever it is read, so no test depends on speed."""
    readings = iter(range(10**9))
    fake = type("Time", (), {"thread_time": staticmethod(lambda: next(readings) / 1000)})
    monkeypatch.setattr(clock, "time", fake)


@pytest.mark.parametrize(
    "words",
    [
        "maxcut",
        "setcover --operator row-weights",
        "multiknapsack",
        "nk --solver moses",
        "multiplier-3",
        "parity-8",
        "ant",
    ],
)
def test_a_run_ends_by_the_clock(cli, ticking, words):
    result = cli("solve", *words.split(), "--time", "100ms", "--json").json
    (run,) = result["runs"]
    assert (result["time"], result["budget"]) == (0.1, None)
    assert run["solved"] or run["seconds"] == pytest.approx(0.1, rel=0.1)
    assert 0 <= run["seconds_to_best"] <= run["seconds"] and run["evaluations"] > 1


def test_a_budget_ends_a_timed_run_that_it_is_too_small_for(cli):
    words = ["--time", "1h", "--budget", 500, "--cost", "evaluations", "--json"]
    (run,) = cli("solve", "maxcut", "--operator", "standard", *words).json["runs"]
    assert run["evaluations"] == 500


def test_a_run_stops_once_nothing_can_be_better(cli):
    Path("a.cnf").write_text(SATISFIABLE)
    (run,) = cli("solve", "a.cnf", "--time", "1h", "--json").json["runs"]
    assert run["is_optimal"] and run["solved"]
    assert run["best"] == 0 == scoring.maxsat(SATISFIABLE, bits_of(run))


def test_ctrl_c_ends_a_timed_run():
    with started("-m", "metaopt", "solve", "maxcut", "--time", "1h") as process:
        assert "Solving" in process.stderr.read(10)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130


@pytest.mark.parametrize("problem", CASES)
def test_a_saved_solution_is_where_the_next_run_starts(cli, problem):
    make, score, _ = CASES[problem]
    Path("a.txt").write_text(text := make(np.random.default_rng(1)))
    words = ["solve", "a.txt", "--problem", problem, "--json"]
    (first,) = cli(*words, "--budget", 3000, "--save", "a.sol").json["runs"]
    (again,) = cli(*words, "--budget", 1, "--cost", "evaluations", "--start", "a.sol").json["runs"]
    assert again["solution"] == first["solution"]
    assert again["best"] == first["best"] == score(text, bits_of(first))
    saved = Path("a.sol").read_text()
    assert "nothing is overwritten" in cli(*words, "--save", "a.sol").refusal
    assert Path("a.sol").read_text() == saved


def test_a_formulas_solution_is_saved_as_solvers_print_it(cli):
    Path("a.cnf").write_text(SATISFIABLE)
    (run,) = cli("solve", "a.cnf", "--save", "a.sol", "--json").json["runs"]
    signed = [(at + 1) * (2 * bit - 1) for at, bit in enumerate(bits_of(run))]
    lines = ["o 0", "s SATISFIABLE", f"v {' '.join(map(str, signed))} 0"]
    assert Path("a.sol").read_text().splitlines() == lines


@pytest.mark.parametrize(
    "text",
    ["0101", "0 1\r\n0 1\r\n", "\ufeff# cost 0\n0101", "c hi\no 0\nv 0101", "V -1 2\nv 4 -3 0\n"],
)
def test_a_start_may_be_written_in_the_usual_ways(cli, text):
    Path("a.cnf").write_text(SATISFIABLE)
    Path("a.sol").write_text(text)
    assert cli("solve", "a.cnf", "--start", "a.sol", "--json").json["runs"][0]["solution"] == "0101"


@pytest.mark.parametrize("text", ["", "010", "01011", "1 2 3 3 0", "1 2 3 5", "yes no"])
def test_a_start_that_is_no_solution_is_refused(cli, text):
    Path("a.cnf").write_text(SATISFIABLE)
    Path("a.sol").write_text(text)
    assert "a.sol" in cli("solve", "a.cnf", "--start", "a.sol").refusal


def test_a_folder_holds_each_instances_best_of_several_runs(cli):
    helpers.write_knapsacks(Path("files"), 3, size=40)
    words = ["solve", "files", "--operator", "standard", "--cost", "evaluations", "--json"]
    runs = cli(*words, "--budget", 300, "--runs", 12, "--save", "best").json["runs"]
    again = cli(*words, "--budget", 1, "--start", "best").json["runs"]
    assert [run["best"] for run in again] == [
        max(run["best"] for run in runs[at::3]) for at in range(3)
    ]
    assert "takes a folder" in cli(*words, "--start", "best/s0.kp.sol").refusal


def test_plain_solve_picks_an_operator_within_its_budget_and_says_which(cli):
    text = write_formula("a.cnf")
    words = ["solve", "a.cnf", "--budget", 200_000, "--cost", "evaluations", "--json"]
    (run,) = cli(*words).json["runs"]
    assert run["best"] == scoring.maxsat(text, bits_of(run))
    assert 199_000 < run["evaluations"] <= 200_000
    assert run["operator"] in ("sweep-annealing", "clause-weights", "probsat")
    assert run["operator"] in cli(*words[:-1]).out
    assert cli(*words, "--set", "population=3").json["runs"][0]["operator"] == "standard"


def test_plain_solve_is_far_better_than_standard_mutation_on_set_cover():
    chosen, standard = (metaopt.solve("setcover", name, runs=4) for name in (None, "standard"))
    assert chosen.mean_best < standard.mean_best / 2


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("knapsack --time soon", "like 90s"),
        ("knapsack --time 0s", "time must be"),
        ("parity-3 --start a.sol", "ga solver only"),
        ("knapsack --start none.sol", "none.sol"),
        ("knapsack --save no/such/a.sol", "no such folder"),
    ],
)
def test_bad_options_are_refused(cli, words, cause):
    assert cause in cli("solve", *words.split()).refusal
