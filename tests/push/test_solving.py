import csv
import ctypes
import math
import subprocess
import sys
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import metaopt
from metaopt.native.linking import address_of
from metaopt.problems.classes import load_class
from metaopt.problems.truth_table import TruthTable, all_rows
from metaopt.push import Interpreter, Limits, score
from metaopt.selection.schemes import SCHEMES
from metaopt.solvers.push.bench import Bench
from metaopt.solvers.push.families import algebras, calculators, programming
from metaopt.solvers.push.judges import PREPARERS
from metaopt.solvers.push.language import Heap
from metaopt.solvers.push.spelling import parse
from tests.helpers import instances_of

SUMS = "input1,input2,output1\n" + "".join(
    f"{a},{b},{a + b + 1}\n" for a, b in product((0, 3, -8, 20), (1, 5, 70))
)


def solved(*given, **options):
    return metaopt.solve(*given, **{"jobs": 1} | options).runs[0]


def test_a_malcev_term_is_one():
    run, table = solved("malcev-a1"), [[2, 1, 2], [1, 0, 0], [0, 0, 1]]

    def term(**values):
        stack = []
        for word in run.solution.strip("()").split():
            if word in values:
                stack.append(values[word])
            elif len(stack) > 1:
                stack[-2:] = [table[stack[-2]][stack[-1]]]
        return stack[-1]

    assert run.solved
    assert run.size < run.unsimplified_size
    assert all(
        term(x=a, y=a, z=b) == b == term(x=b, y=a, z=a) for a, b in product(range(3), repeat=2)
    )


def test_a_packed_multiplier_is_right_case_by_case():
    run = solved("multiplier-2")
    text = run.solution
    for bit in range(4):
        text = text.replace(f"out{bit}", f"tag_boolean_{bit}")
    assert run.solved
    for a, b in product(range(4), repeat=2):
        bits = {f"in{at}": digit == "1" for at, digit in enumerate(f"{a:02b}{b:02b}")}
        tags = Interpreter(text, bits).run().tags
        assert [tags[bit] == "true" for bit in range(4)] == [each == "1" for each in f"{a * b:04b}"]


def test_a_calculator_answers_through_its_entry_points():
    _, (instance,) = instances_of("random-calculator", seed=3)
    problems = load_class("random-calculator")
    problems = type(problems)(
        "one", problems.family, instances=[instance], settings=problems.settings
    )
    run, keypad = solved(problems, budget=200_000), instance.problem
    barriers = " ".join(f"tag_exec_{(tag - 1) % 10_000} ()" for tag in keypad.tags.values())
    assert run.solved
    for keys in keypad.sequences:
        machine = Interpreter(f"({barriers} {run.solution} float_flush 0.0)").run()
        for key in keys:
            machine.call(keypad.tags[key])
        assert machine.stack("float")[0] == pytest.approx(eval(keys.strip("=")), abs=1e-5)


def test_the_calculators_cases_are_the_sources():
    assert list(map(len, calculators.TEST_FAMILIES.values())) == [10, 100, 36, 48, 432, 9, 3]
    shown = {"23": 23, "7.9": 7.9, "3-9=": -6, "3+4": 4, "7+": 7, "3+9-5=": 7, "3*2/8=": 0.75}
    assert {keys: calculators.display(keys) for keys in shown} == {
        keys: (value, False) for keys, value in shown.items()
    }
    assert calculators.display("7/0=") == (0, True)
    task = instances_of("calculator-full", generated=300)[1][0].problem
    assert not set(task.sequences[: -task.held_out]) & set(task.sequences[-task.held_out :])


def test_bowling_scores_known_games():
    games = {
        "X" * 12: 300,
        "5/" * 10 + "5": 150,
        "9-" * 10: 90,
        "X9/" * 5 + "X": 200,
        "-" * 18 + "X-/": 20,
    }
    assert {game: programming.bowling_score(game) for game in games} == games


def test_as_many_algebras_are_primal_as_there_are_sheffer_functions():
    tables = np.reshape(list(product(range(3), repeat=9)), (-1, 3, 3))
    assert sum(map(algebras.is_primal, tables)) == 3774  # Martin, 1954


@pytest.mark.parametrize("scheme", SCHEMES)
def test_every_scheme_keeps_to_the_budget_and_reports_true_errors(scheme):
    settings = {"selection": scheme, "population": 100, "simplification": 100}
    settings |= {"drive_inputs": True, "drive_trace": True} if scheme == "combined" else {}
    run = solved("factorial", budget=1050, settings=settings)
    assert 1000 < run.evaluations <= 1050
    cases = [([n], [math.factorial(n)]) for n in range(1, 11)]
    # One list and one input stand in for the input that starts on the stack.
    assert (
        score([f"(in {run.solution})"], cases, step_limit=202, max_points=400).errors.sum()
        == run.best
    )


def test_the_inputs_driver_favours_programs_that_read_them_all():
    def tokens(driver):
        settings = {"selection": "combined", "drive_doc": False, "drive_score": False, driver: True}
        settings |= {"initial_size": 4, "simplification": 0, "population": 50}
        return solved("mux-6", solver="push", budget=3000, settings=settings).costs["tokens"]

    assert tokens("drive_inputs") > 6 > tokens("drive_size")


def predicted_by_trace(task, text):
    heap = Heap()
    setup = PREPARERS[type(task)](task, True, heap)
    program = parse(text, setup.language, heap, "test")[0]
    bench = Bench(replace(setup, heap=np.array(heap.words)), Limits())
    bench.execution.program = program
    kernel = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_void_p, ctypes.c_void_p)
    return kernel(address_of(setup.tracer))(bench.execution.address, setup.training.address)


def test_the_trace_driver_sees_values_that_the_output_loses():
    rows = all_rows(7)
    table = TruthTable(rows, ((rows[:, 0] & rows[:, 1]) ^ rows[:, 6])[:, None])
    assert predicted_by_trace(table, "(in0 in1 boolean_and in6 boolean_or in3)") == 1
    assert predicted_by_trace(table, "(in0 in6 boolean_or)") == 0.75
    factorial = instances_of("factorial")[1][0].problem
    inputs, targets = np.array(factorial.rows, float).T
    found = predicted_by_trace(factorial, "(in integer_mult integer_pop 0)")
    assert found == pytest.approx(np.corrcoef(inputs**2, targets)[0, 1] ** 2)


def test_runs_do_not_depend_on_jobs():
    one, two = (metaopt.solve("random-circuit", runs=6, jobs=jobs).to_json() for jobs in (1, 2))
    assert one == two


def test_a_program_is_found_tested_saved_and_run(cli, tmp_path):
    (tmp_path / "a.csv").write_text(SUMS)
    (tmp_path / "b.csv").write_text("input1,input2,output1\n100,200,301\n1,1,4\n")
    (tmp_path / "c.csv").write_text("input2,input1\n5,6\n")
    (run,) = cli(
        "solve", "a.csv", "--solver", "push", "--test", "b.csv", "--save", "p.toml", "--json"
    ).json["runs"]
    assert (run["training_accuracy"], run["test_accuracy"], run["solved"]) == (1, 0.5, False)
    assert cli("run", "p.toml", "c.csv").out == "output1\n12\n"
    assert cli("run", "p.toml", "b.csv", "--json").json["accuracy"] == 0.5
    assert "nothing is overwritten" in cli("solve", "a.csv", "--save", "p.toml").err


def rows_of(path, text):
    path.write_bytes(text.encode())
    return load_class(path, solver="push").instances[0].problem.rows


@pytest.mark.parametrize(
    "saved",
    [
        SUMS.replace(",", ";").replace("\n", "\r\n"),
        SUMS.replace(",", ", ").upper(),
        SUMS.replace("\n", ",remarks\n"),
        "\ufeffMy cases\n\n" + SUMS.replace(",", "\t").replace("\n3", "\n\n3") + "\t\t\n",
    ],
)
def test_saved_variants_give_the_clean_cases(tmp_path, saved):
    assert rows_of(tmp_path / "a.csv", saved) == rows_of(tmp_path / "b.csv", SUMS)


def test_types_are_inferred_and_text_stays_text(tmp_path):
    rows = [(" a,\n", (1.5, 2.0), True, "007", "Fizz"), ("", (), False, "12", "2")]
    with (tmp_path / "a.csv").open("w", newline="") as file:
        cells = [(" a,\n", "[1.5 2]", "TRUE", "007", "Fizz"), ("", "[]", "false", "12", "2")]
        csv.writer(file).writerows([["input1", "input2", "input3", "input4", "output1"], *cells])
    assert load_class(tmp_path / "a.csv").instances[0].problem.rows == rows


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,2", r"line 14: .*column 3 \(output1\) is missing"),
        ("1,2,3,4", "line 14: .*column 4"),
        ("1,two,3", r"line 14: column 2 \(input2\): 'two' is not of the column's type, integer"),
        ("1,,3", r"line 14: column 2 \(input2\): this cell is empty"),
        ("1,2,30000000000000", "line 14: column 3 .*at most"),
    ],
)
def test_a_bad_cell_is_named(tmp_path, row, cause):
    with pytest.raises(metaopt.InputError, match=cause):
        rows_of(tmp_path / "a.csv", f"{SUMS}{row}\n")


@given(st.integers(0, len(SUMS)), st.integers(0, 30), st.text(',;"[] \n:x1.e-', max_size=6))
def test_damaged_cases_are_read_or_refused(tmp_path, at, lost, added):
    try:
        assert rows_of(tmp_path / "a.csv", SUMS[:at] + added + SUMS[at + lost :])
    except metaopt.InputError as error:
        assert "a.csv" in str(error)


def test_a_test_file_beside_its_training_file_is_no_instance(tmp_path):
    for name in ("a_train", "a_test"):
        (tmp_path / f"{name}.csv").write_text(SUMS)
    (instance,) = load_class(tmp_path).instances
    assert (instance.name, instance.problem.held_out) == ("a_train.csv", 12)


def test_a_continuous_target_is_regression(tmp_path):
    x = np.random.default_rng(0).uniform(1, 5, (40, 2))
    np.savetxt(
        tmp_path / "t.csv",
        np.c_[x[:, 0] * x[:, 1] + x[:, 0], x],
        "%.8f",
        ",",
        header="y,a,b",
        comments="",
    )
    run = solved(tmp_path / "t.csv", target="y")
    assert run.solved
    assert 0 < run.best < 1e-7  # what the file's rounding leaves


def test_an_operator_is_trained_on_a_folder_of_cases(tmp_path):
    (tmp_path / "in").mkdir()
    for step in range(6):
        rows = "".join(f"{n},{n * step + 1}\n" for n in range(-3, 5))
        (tmp_path / "in" / f"{step}.csv").write_text(f"input1,output1\n{rows}")
    options = {"generations": 0, "budget": 30, "jobs": 1, "settings": {"effort": 0.01}}
    training = metaopt.train(tmp_path / "in", tmp_path / "out", **options)
    assert {"ultra", "umad", "subtree"} <= {entry.name for entry in training.entries}
    assert metaopt.solve(tmp_path / "in" / "1.csv", training.operator).budget == 300_000
    assert metaopt.explain(training.operator, tmp_path / "in", budget=30).mean_flips > 0


def test_threads_that_start_together_share_one_interpreter():
    command = [sys.executable, "-m", "metaopt", "solve", "random-circuit", "--runs", "64"]
    assert subprocess.run([*command, "--jobs", "8"], capture_output=True).returncode == 0
