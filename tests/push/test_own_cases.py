"""What a researcher may bring to a file of cases."""

import csv

import pandas as pd
import pytest

import metaopt
from metaopt import InputError
from metaopt.problems.classes import load_class
from metaopt.push import Interpreter
from metaopt.solvers.push.case_language import language_of

QUICK = {"budget": 30_000, "jobs": 1}


def cases(function, inputs):
    return pd.DataFrame({"input1": list(inputs), "output1": list(map(function, inputs))})


def constants_of(table, test=None):
    task = load_class(table, test=test, solving=True).instances[0].problem
    return {value for _, pool in language_of(task, True).constants for value in pool}


def test_own_constants_and_instructions_are_the_only_genes():
    settings = {"constants": "4177 -90", "instructions": "integer_add integer_mult"}
    table = cases(lambda n: 4177 * n - 90, range(12))
    (run,) = metaopt.solve(table, settings=settings | {"simplification": 0}, **QUICK).runs
    assert run.solved
    assert set(run.solution.strip("()").split()) <= {"in1", *" ".join(settings.values()).split()}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"constants": "1 integer_add"}, "integer_add is not a literal"),
        ({"constants": '"open'}, "not closed"),
        ({"instructions": "integer_ad"}, "integer_add"),
        ({"printed": "always"}, "only a string output"),
        ({"error": "nowhere"}, "file.py:name"),
        ({"error": lambda answer, expected: -1}, "0 or more"),
        ({"error": lambda answer, expected: 1 / 0}, "ZeroDivisionError"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        metaopt.solve(cases(abs, range(-5, 5)), settings=settings, **QUICK)


def test_an_own_error_decides_what_is_right(cli, tmp_path):
    (tmp_path / "errors.py").write_text("def parity(got, wanted):\n    return (got - wanted) % 2\n")
    cases(lambda n: n + 2 * (n**5 % 9973), range(30)).to_csv(tmp_path / "t.csv", index=False)
    options = "--set", "error=errors.py:parity", "--budget", 500, "--json"
    (run,) = cli("solve", "t.csv", *options).json["runs"]
    assert run["solved"]
    assert Interpreter(run["solution"], [7]).run().stack("integer")[0] % 2 == 1


def test_constants_come_from_the_parts_and_thresholds_of_training_outputs_only():
    def reply(text):
        return "Too long" if len(text) > 23 else f"It has {len(text)} letters"

    test = cases(lambda text: "Secret", ["x" * 777] * 9)
    found = constants_of(cases(reply, ["x" * n for n in range(1, 40)]), test)
    assert {"Too long", "It has ", " letters", 23, 24} <= found
    assert not {"Secret", 777} & found


def test_a_template_is_filled_saved_and_logged(tmp_path):
    table = cases(lambda text: f"You have {len(text)} items", ["a" * n for n in range(1, 21)])
    files = {"save": tmp_path / "p.toml", "log": tmp_path / "log.csv"}
    best = min(metaopt.solve(table, runs=3, **files, **QUICK).runs, key=lambda run: run.rank)
    (tmp_path / "new.csv").write_text("input1\nhello\n")
    assert metaopt.run(files["save"], tmp_path / "new.csv").rows == [["You have 5 items"]]
    assert best in metaopt.solve(table, runs=3, **QUICK).runs
    log = [row for row in csv.DictReader(files["log"].open()) if row["run"] == "0"]
    errors = [float(row["best_error"]) for row in log]
    assert [int(row["generation"]) for row in log] == list(range(len(log)))
    assert errors == sorted(errors, reverse=True)
    assert errors[0] > errors[-1]


def test_a_frame_keeps_its_strings_and_lists():
    table = pd.DataFrame({"input1": [[1, 2], []], "input2": ["007", "a\\n"], "output1": [1.5, 2.0]})
    assert load_class(table).instances[0].problem.rows == [((1, 2), "007", 1.5), ((), "a\\n", 2.0)]


def test_a_program_of_format_1_keeps_its_instructions_meanings(tmp_path):
    (tmp_path / "old.toml").write_text(
        """format = 1
        kind = "program"
        program = '(in1 float_sqrt "float_sqrt" string_length "3000000000" integer_fromstring)'
        limits = {}
        inputs = [{column = "input1", name = "in1", type = "float"}]
        outputs = [
            {column = "output1", name = "out1", type = "float"},
            {column = "output2", name = "out2", type = "integer"},
            {column = "output3", name = "out3", type = "integer"},
        ]"""
    )
    (tmp_path / "new.csv").write_text("input1\n-4.0\n")
    assert metaopt.run(tmp_path / "old.toml", tmp_path / "new.csv").rows == [[2.0, 3 * 10**9, 10]]


def test_numbers_are_printed_without_any_string_instruction():
    settings = {"instructions": "integer", "constants": "0 1", "max_length": 5000}
    (run,) = metaopt.solve(
        cases(lambda n: f"{n}\n{n + 1}", range(9, 20)), settings=settings, **QUICK
    ).runs
    assert run.solved
    assert Interpreter(run.solution, [99]).run().printed == "99\n100"
