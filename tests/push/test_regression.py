import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import metaopt
from metaopt import InputError
from metaopt.native.linking import address_of
from metaopt.problems.classes import load_class
from metaopt.solvers.push.bench import Bench, Limits
from metaopt.solvers.push.judges import setup_for

QUICK = {"target": "y", "budget": 4000, "jobs": 1}


def frame(rows=80, seed=0, noise=0.0):
    rng = np.random.default_rng(seed)
    a, b, site = *rng.uniform(1, 5, (2, rows)), rng.choice(["east", "west", "far north"], rows)
    y = 3.7 * a * b - 2 * (site == "west") + 120.5 + noise * rng.normal(size=rows)
    return pd.DataFrame({"a": a, "b b": b, "site": site, "y": y})


def by_formula(formula, table):
    code = re.sub(r"\[site = \"?([\w ]+)\"?\]", r"(site == '\1')", formula.partition(" = ")[2])
    names = {"a": table["a"], "b": table["b b"], "site": table["site"]}
    return eval(code.replace('"b b"', "b"), names)


def test_weights_and_categories_are_recovered():
    (run,) = metaopt.solve(frame(), test=frame(seed=1), **QUICK).runs
    assert run.solved
    assert max(run.best, run.test_error) < 1e-8
    assert "3.7 * " in run.formula


def test_a_constant_inside_a_term_is_fitted():
    table = frame().assign(y=lambda rows: 5 / (rows.a + 0.37))[["a", "y"]]
    (run,) = metaopt.solve(table, **QUICK).runs
    assert run.best < 1e-4


@pytest.mark.parametrize("seed", range(3))
def test_the_formula_the_saved_program_and_the_summary_agree(tmp_path, seed):
    training, test = frame(noise=1), frame(seed=1, noise=1)
    training["y"] += 9 / training["a"]
    test.to_csv(tmp_path / "test.csv", index=False)
    found = metaopt.solve(training, test=test, save=tmp_path / "m.toml", seed=seed, **QUICK)
    (run,), answers = found.runs, metaopt.run(tmp_path / "m.toml", tmp_path / "test.csv")
    assert np.ravel(answers.rows) == pytest.approx(by_formula(run.formula, test), rel=1e-4)
    assert answers.rmse == pytest.approx(run.test_error)
    assert answers.rmse == pytest.approx(np.sqrt(np.mean((np.ravel(answers.rows) - test.y) ** 2)))
    assert f"{run.test_error:.6g} on the test rows" in found.remarks[0]


def test_a_gap_is_filled_from_the_training_rows_and_a_row_without_a_target_is_left_out(tmp_path):
    table = frame().assign(y=lambda rows: 2 * rows.a)[["a", "y"]]
    table.loc[0, "y"] = table.loc[1, "a"] = np.nan
    table.loc[1, "y"] = 2 * (median := table.a[2:].median())
    assert metaopt.solve(table, save=tmp_path / "m.toml", **QUICK).runs[0].solved
    (tmp_path / "new.csv").write_text("a,note\n100,x\nNA,y\n")
    rows = metaopt.run(tmp_path / "m.toml", tmp_path / "new.csv").rows
    assert np.ravel(rows) == pytest.approx([200, 2 * median])


def test_errors_are_those_of_leaving_each_row_out():
    table = frame(20, noise=1)
    setup = setup_for(load_class(table, target="y").instances[0].problem, "usual", 8)
    bench = Bench(setup, Limits())
    bench.execution.judge = address_of(setup.search_judge)
    bench.take("(in1 2.0 in1 in2 float_mult in1)")
    values, errors = np.c_[table.a, table.a * table["b b"], np.ones(20)], []
    for row in range(20):
        weights = np.linalg.lstsq(np.delete(values, row, 0), table.y.drop(row), rcond=None)[0]
        errors.append(abs(values[row] @ weights - table.y[row]))
    assert bench.errors(setup.training) == pytest.approx(np.exp(3.5 / 20) * np.array(errors))


def test_own_instructions_are_used_or_refused():
    table = frame().assign(y=lambda rows: 4 * np.sin(rows.a))
    (run,) = metaopt.solve(table, settings={"instructions": "float_sin float_add"}, **QUICK).runs
    assert run.formula == "y = 4 * sin(a)"
    with pytest.raises(InputError, match="cannot hold float_dup"):
        metaopt.solve(table, settings={"instructions": "float_dup"}, **QUICK)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    frame().to_csv(folder / "t.csv", index=False)
    metaopt.solve(folder / "t.csv", save=folder / "m.toml", **QUICK)
    return folder


@settings(max_examples=150)
@given(st.data())
def test_a_damaged_file_gets_a_message(saved, data):
    words = re.split(r"(\s+)", (saved / "m.toml").read_text())
    other = st.sampled_from(["", "1", '"x"', "[]", "true", "nan", '"text"', "{}"])
    words[data.draw(st.integers(0, len(words) - 1))] = data.draw(other)
    (saved / "damaged.toml").write_text("".join(words))
    try:
        assert len(metaopt.run(saved / "damaged.toml", saved / "t.csv").rows) == 80
    except InputError as error:
        assert ".toml" in str(error) or "t.csv" in str(error)
