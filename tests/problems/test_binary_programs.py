"""Linear 0-1 programs: against brute force, and their files as people save them."""

import gzip
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import LinearConstraint, milp

import metaopt
from metaopt.problems.classes import load_class
from tests import helpers

SIZE = 8
POINTS = np.array(list(product((0, 1), repeat=SIZE)))
# One model: its optimum is 6.5, at (1, 0, 1).
FILES = {
    "lp": """\\ a comment
Minimize
 obj: 3 x1 + 2 x#2 + 2.5 x3 + 1
Subject To
 one: x1 + x#2 = 1
 two: 2 x1 - x#2
   + 2 x3 >= 3
Binary
 x1 x#2 x3
End
""",
    "mps": """* a comment
NAME small
ROWS
 N obj
 E one
 G two
COLUMNS
 M1 'MARKER' 'INTORG'
 x1 obj 3 one 1
 x1 two 2
 x#2 obj 2 one 1
 x#2 two -1
 x3 obj 2.5 two 2
 M2 'MARKER' 'INTEND'
RHS
 b obj -1 one 1
 b two 3
ENDATA
""",
    "opb": """* #variable= 3 #constraint= 2
min: +6 x1 +4*x2 -5 ~x3 ;
+1 x1 +1 x2 = 1;
+2 x1 +1 ~x2
  +2 x3 >= 4 ;
""",
}
OPTIMA = {"lp": 6.5, "mps": 6.5, "opb": 6}


def random_program(seed):
    """With conflicts, equalities, ranges and decimals, around a point that is feasible."""
    rng = np.random.default_rng(seed)
    pairs = np.array(
        [rng.permutation(np.r_[rng.choice([-1, 1], 2), [0] * (SIZE - 2)]) for _ in range(5)]
    )
    matrix = np.vstack([pairs, rng.integers(-9, 9, (3, SIZE)) * (rng.random((3, SIZE)) < 0.7) / 4])
    sums = matrix @ rng.integers(2, size=SIZE)
    lower = sums - rng.choice([0, 1, np.inf], len(sums), p=[0.2, 0.3, 0.5])
    upper = sums + rng.choice([0, 1, np.inf], len(sums), p=[0.3, 0.3, 0.4])
    return rng.integers(-50, 50, SIZE) / 10, matrix, lower, upper


def violations(matrix, lower, upper, points):
    sums = points @ matrix.T
    return np.maximum(lower - sums, sums - upper).clip(0)


@pytest.mark.parametrize("operator", [None, "objective-cut", "weighted-rows", "feasibility-jump"])
@pytest.mark.parametrize("maximise", [False, True])
def test_runs_are_feasible_and_reach_brute_forces_optimum(operator, maximise):
    stated = list(map(random_program, range(12)))
    models = [
        metaopt.BinaryProgram(c, LinearConstraint(sparse.csr_array(a), *bounds), maximise)
        for c, a, *bounds in stated
    ]
    reached = 0
    for (c, *rows), run in zip(
        stated, metaopt.solve(models, operator, budget=50_000).runs, strict=True
    ):
        point, values = (
            np.array(list(run.solution), int),
            POINTS[~violations(*rows, POINTS).any(axis=1)] @ c,
        )
        assert not violations(*rows, point).any()
        assert run.best == pytest.approx(c @ point)
        reached += run.best == pytest.approx(values.max() if maximise else values.min())
    assert reached >= (12 if operator is None else 9)


@pytest.mark.parametrize("seed", range(6))
def test_kept_scores_and_gains_equal_their_definitions(seed):
    """In an export, which is made from the kernels' source."""
    c, matrix, lower, upper = random_program(seed)
    operator = helpers.operator(
        "PickAny 0; Flip 0; Raise 9; IfRand 5 1; Decay 0.5;"
        "PickCostly 1; Saving 2 1; Mark 1 2 0; Note 3 1 0; Flip 3"
    )
    names, rng = {}, np.random.default_rng(seed)
    exec(metaopt.export(operator, problem="binary-program").source, names)
    problem, memory = names["BinaryProgram"](c, (matrix, lower, upper)), names["Memory"](SIZE, rng)
    point, bounds = np.zeros(SIZE, int), np.r_[upper, -lower]
    sided, bounds = np.vstack([matrix, -matrix])[bounds < np.inf], bounds[bounds < np.inf]
    typical = np.abs(sided).sum(axis=1) / np.count_nonzero(sided, axis=1)

    def units(points):
        beyond = violations(sided, -np.inf, bounds, points)
        return np.maximum((16 * beyond / typical + 1e-9) // 1, beyond > 0)

    for _ in range(60):
        point = names["mutate"](point, problem, rng, memory)
        memory.tell(True)
        member = memory.search[0].member
        reliefs = units(point) - units(point ^ np.eye(SIZE, dtype=int))
        assert member.scores == (reliefs @ member.weights).tolist()
        assert {*member.violated[: member.violated_count]} == {*np.flatnonzero(units(point))}
        assert {*member.costly[: member.costly_count]} == {*np.flatnonzero(c * (2 * point - 1) > 0)}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    "saving",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: gzip.compress(f"Plan for May\n\n{text}".replace(" ", "\t").encode()),
    ],
)
def test_a_file_is_recognised_solved_saved_by_name_and_started_from(cli, name, saving):
    Path("model").write_bytes(saving(FILES[name]))
    result = cli("solve", "model", "--budget", 2000, "--save", "out", "--json").json
    assert (result["problem"], result["mean_best"]) == ("binary-program", OPTIMA[name])
    assert Path("out").read_text().replace("#", "") == f"=obj= {OPTIMA[name]}\nx1 1\nx2 0\nx3 1\n"
    words = ("--start", "out", "--budget", 1, "--cost", "evaluations", "--json")
    assert cli("solve", "model", *words).json["mean_best"] == OPTIMA[name]


@pytest.mark.parametrize("operator", ["objective-cut", "weighted-rows"])
def test_long_rows_steer_the_search_too(operator):
    rng = np.random.default_rng(0)
    profit, weight = rng.integers(1, 100, (2, 300))
    rows = [LinearConstraint(weight, ub=2000), LinearConstraint(np.ones(300), 60, 60)]
    optimum = -milp(-profit, constraints=rows, integrality=1, bounds=(0, 1)).fun
    (run,) = metaopt.solve(metaopt.BinaryProgram(profit, rows, True), operator, budget=10**6).runs
    point = np.array(list(run.solution), int)
    assert (point.sum(), point @ weight <= 2000, point @ profit) == (60, True, run.best)
    assert 0.8 * optimum < run.best <= optimum


def test_a_maximised_file(cli, samples):
    assert cli("solve", "tiny.lp", "--json").json["mean_best"] == 7


def test_a_fixed_variable_stays_and_thirds_make_one(cli):
    Path("a.lp").write_text(
        "max\n x + y + z + w\nst\n c: 0.33333333 x + 0.33333333 y + 0.33333333 z = 1\n"
        "bounds\n w = 0\nbin\n x y z\nend\n"
    )
    assert cli("solve", "a.lp", "--budget", 2000, "--json").json["runs"][0]["solution"] == "1110"


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("lp", " x1 x#2 x3\nEnd", " x1 x3\nEnd", "continuous: x#2"),
        ("lp", "Binary", "General", "integers beyond 0 and 1: x1, x#2, x3"),
        ("lp", "x#2 = 1", "x#2 + 1 = 2", "line 5: a constant on the left"),
        ("lp", ">= 3", ">=", "line 8: expected a number"),
        ("lp", "End\n", "", "line 9: the line 'end' is missing"),
        ("lp", ">= 3", ">= 5", "satisfy constraint 2"),
        ("lp", "x3 + 1", "x3 + [ x1 * x3 ] / 2", "quadratic"),
        ("mps", "x3 obj 2.5 two", "x3 obj 2.5 three", "three"),
        ("mps", "ENDATA\n", "", "'ENDATA' is missing"),
        ("opb", "+1 x2 = 1", "x2 = 1", "line 3: x2 is in a product"),
        ("opb", "= 1;", "= 1", "line 4: a term or a semicolon"),
        ("opb", "+2 x3", f"+{10**20} x3", "line 5: .*2\\^61"),
        ("opb", "+1 x1 +1 x2 = 1;\n", "", "announces 2 constraints"),
    ],
)
def test_a_bad_file_gets_its_cause(tmp_path, name, old, new, message):
    assert old in FILES[name]
    (path := tmp_path / f"model.{name}").write_text(FILES[name].replace(old, new))
    with pytest.raises(metaopt.InputError, match=message):
        load_class(path)


@settings(max_examples=200)
@given(
    st.sampled_from(list(FILES)),
    st.integers(0, 200),
    st.integers(0, 20),
    st.text("019-+.e x~;=\n:", max_size=8),
)
def test_damage_is_read_or_refused(tmp_path, name, at, length, text):
    (path := tmp_path / f"model.{name}").write_text(
        FILES[name][:at] + text + FILES[name][at + length :]
    )
    try:
        assert load_class(path).instances
    except metaopt.InputError as error:
        assert "model" in str(error)
