import gzip
import lzma

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import metaopt
from metaopt.problems.classes import load_class
from tests import helpers

CSV_BLOCK = "knapPI_1\nn 3\nc 5\nz 7\ntime 0.00\n1,3,2,1\n2,4,3,1\n3,5,4,0\n-----\n\n"
# A file's name, its text, the problem that it holds, and its optimum.
SAMPLES = {
    "kplib.kp": ("\n3\n5\n\n3 2\n4 3\n5 4\n", "knapsack", 7),
    "knapPI_1_3": ("3 5\n3 2\n4 3\n5 4\n1 1 0\n", "knapsack", 7),
    "decimals": ("3 0.5\n3.25 0.2\n4.5 0.3\n5 0.4\n", "knapsack", 7.75),
    "test.in": ("3\n0 3 2\n1 4 3\n2 5 4\n5\n", "knapsack", 7),
    "knapPI.csv": (CSV_BLOCK * 2, "knapsack", 7),
    "mknap.txt": (
        "2\n3 2 0\n3 4\n5 2 3 4 1 1\n1 5 1\n" + "3 2 0\n3 4 5 2 3 4 1 1 1 5 1\n",
        "multiknapsack",
        5,
    ),
    "uf.cnf": ("c x\np cnf 2  3\n 1 2 0\n-1 0\n-2\n0\n%\n0\n", "maxsat", 1),
    "old.wcnf": ("p wcnf 2 3 5\n5 1 2 0\n2 -1 0\n3 -2 0\n", "maxsat", 2),
    "soft.wcnf": ("p wcnf 2 3\n1 1 2 0\n2 -1 0\n3 -2 0\n", "maxsat", 1),
    "new.wcnf": ("c{\nc-----\nh 1 2 0\n2 -1 0\n3 -2 0\n4 0\n", "maxsat", 6),
    "g05_3.1": ("3 3\n1 2 4\n2 3 0\n1 3 -1\n", "maxcut", 4),
    "bqp.sparse": ("2 3\n1 1 1\n1 2 -3\n2 2 2\n", "qubo", -3),
    "full.sparse": ("2 4\n1 1 1\n1 2 -3\n2 1 -3\n2 2 2\n", "qubo", -3),
    "bundle.txt": ("2\n" + "2 3\n1 1 -1\n1 2 3\n2 2 -2\n" * 2, "qubo", 3),
    "scp.txt": ("2 3\n2 3\n4 2 1\n3 2 2 3\n", "setcover", 4),
    "rail": ("2 3\n2 1 1\n3 1 2\n4 2 1 2\n", "setcover", 4),
}
HABITS = {
    "clean": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "tabs": lambda text: text.replace(" ", "\t").encode(),
    "blank lines": lambda text: (text + "\n \n\n").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "title": lambda text: ("My instance\n" + text).encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
}


def bests(path, **options):
    wandering = {"acceptance": "always"}
    return [
        run.best
        for run in metaopt.solve(path, settings=wandering, budget=2000, jobs=1, **options).runs
    ]


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("name", SAMPLES)
def test_every_layout_reads_however_it_was_saved(tmp_path, name, habit):
    text, problem, optimum = SAMPLES[name]
    (tmp_path / name).write_bytes(HABITS[habit](text))
    assert set(bests(tmp_path / name, problem=problem)) == {optimum}


@pytest.mark.parametrize("name", sorted(SAMPLES.keys() - {"g05_3.1", "bundle.txt", "knapPI_1_3"}))
def test_the_problem_is_recognised_where_the_file_tells(tmp_path, name):
    (tmp_path / name).write_text(SAMPLES[name][0])
    assert load_class(tmp_path / name).family.name == SAMPLES[name][1]


@pytest.mark.parametrize("options", [(), ("--problem", "qubo")])
def test_rows_that_fit_several_problems_get_a_question(cli, tmp_path, options):
    (tmp_path / "graph.txt").write_text(SAMPLES["g05_3.1"][0])
    code, _, err = cli("solve", "graph.txt", *options)
    assert code == 2
    assert "--problem qubo-min or --problem qubo-max" in err


@pytest.mark.parametrize(
    ("name", "text", "line", "cause"),
    [
        ("a.kp", "3\n5\n3 2\n4 x\n5 4\n", 4, "must be a number"),
        ("a.kp", "3\n5\n3 2\n4 3\n", 4, "the file ends"),
        ("a.kp", "3\n5\n3 2\n4 -3\n5 4\n", 4, "negative"),
        ("a.kp", "2\n5\n3 2\n4 3\n5 4\n", 5, "more numbers"),
        ("a.kp", "1000000000\n5\n3 2\n", 1, "5,000,000"),
        ("a.cnf", "p cnf 1000000000 1\n1 0\n", 1, "5,000,000"),
        ("a.cnf", "p cnf 2 2\n1 0\n3 0\n", 3, "a literal"),
        ("a.cnf", "p cnf 2 3\n1 0\n2 0\n", 3, "announces 3"),
        ("a.wcnf", "h 1 0\n5 2\n", 2, "not closed"),
        ("a.wcnf", "h 1 0\nh 0\n", 2, "empty"),
        ("a.wcnf", "h 1000000000 0\n", 1, "5,000,000"),
        ("a.sparse", "1000000000 1\n1 1 1\n", 1, "5,000,000"),
        ("a.toml", 'problem = "knapsack"\nbudget = \n', 2, "Invalid value"),
        ("a.toml", '\nproblem = "napsack"\n', 2, "did you mean 'knapsack'"),
        ("a.toml", 'problem = "nk"\n[generator]\nk = 99\n', 3, "k must be"),
        ("a.toml", 'problem = "nk"\ninstances = "gone"\n', 2, "no such file"),
        ("a.py", "size = 3\n1 / 0\n", 2, "ZeroDivisionError"),
    ],
)
def test_a_malformed_file_exits_with_file_line_and_cause(cli, tmp_path, name, text, line, cause):
    (tmp_path / name).write_text(text)
    code, out, err = cli("solve", name, "--json")
    assert (code, out) == (2, "")
    assert f"{name}, line {line}: " in err
    assert cause in err


@settings(max_examples=500)
@given(st.sampled_from(sorted(SAMPLES)), st.data())
def test_a_damaged_file_gives_a_result_or_a_located_error(tmp_path, name, data):
    text, problem, _ = SAMPLES[name]
    at, length = data.draw(st.integers(0, len(text))), data.draw(st.integers(0, 6))
    patch = data.draw(
        st.sampled_from(["", "0", " 0 ", "-", "\n", "x", ".", ",", "9" * 20, "e9", "h"])
    )
    (tmp_path / name).write_text(text[:at] + patch + text[at + length :])
    try:
        assert bests(tmp_path / name, problem=problem)
    except metaopt.InputError as error:
        assert f"{name}, line " in str(error)


def test_huge_numbers_add_up_exactly(tmp_path):
    big = 2**60
    (tmp_path / "a.wcnf").write_text(f"{big + 1} 1 0\n{big + 3} -1 0\n{big} 2 0\n{big + 9} -2 0\n")
    assert bests(tmp_path / "a.wcnf") == [2 * big + 1]
    (tmp_path / "a.kp").write_text(f"2 10000000000\n{big + 1} 10000000000\n{big + 2} 10000000001\n")
    assert bests(tmp_path / "a.kp") == [big + 1]


def test_a_tiny_capacity_still_gives_a_feasible_solution(tmp_path):
    (tmp_path / "a.kp").write_text("500 100\n" + "7 10\n" * 500)
    for budget in (5, 50_000):
        (run,) = metaopt.solve(tmp_path / "a.kp", budget=budget).runs
        assert run.best == 7 * run.solution.count("1") <= 70
    assert run.best == 70


def test_an_infeasible_string_is_never_a_result(tmp_path):
    (tmp_path / "a.wcnf").write_text("h 1 0\nh -1 0\n3 2 0\n")
    result = metaopt.solve(tmp_path / "a.wcnf")
    assert (result.runs[0].best, result.runs[0].solution, result.mean_best) == (None, None, None)


@pytest.mark.parametrize(
    "table",
    [
        "file,value\ns0.kp,11\ns1.kp,\ns2.kp,13\n",
        "Known optima\n\nInstance;Optimum\r\nS0;11\r\n;\r\ns2;13,0\r\n",
    ],
)
def test_a_folder_reads_the_same_in_every_form_and_names_what_it_skips(tmp_path, caplog, table):
    folder = helpers.write_knapsacks(tmp_path / "mine", 3)
    (folder / "README.md").write_text("3 instances")
    (folder / "best.csv").write_text(table)
    for form in (str(folder), folder, list(folder.iterdir())):
        caplog.clear()
        found = [(each.name, each.optimum) for each in load_class(form).instances]
        assert found == [("s0.kp", 11), ("s1.kp", None), ("s2.kp", 13)]
        assert "README.md" in caplog.text
        assert "best.csv" in caplog.text


def test_one_damaged_file_stops_the_folder(tmp_path):
    folder = helpers.write_knapsacks(tmp_path, 3)
    (folder / "s1.kp").write_text("")
    with pytest.raises(metaopt.InputError, match=r"s1\.kp, line 1"):
        load_class(folder)


def test_a_satisfied_weight_is_turned_into_a_cost(tmp_path):
    (tmp_path / "a.wcnf").write_text(SAMPLES["soft.wcnf"][0])
    (tmp_path / "optima.csv").write_text("file,value,meaning\na.wcnf,5,satisfied weight\n")
    assert load_class(tmp_path / "a.wcnf").instances[0].optimum == 1


def test_optima_come_from_a_sibling_folder(tmp_path):
    helpers.write_knapsacks(tmp_path / "large", 1)
    (tmp_path / "large-optimum").mkdir()
    (tmp_path / "large-optimum" / "s0.kp").write_text("123\n")
    assert [each.optimum for each in load_class(tmp_path).instances] == [123]


@pytest.mark.parametrize("value", ["1.309", "1,309", "2.000"])
def test_an_optimum_that_may_have_a_thousands_mark_is_not_guessed(tmp_path, value):
    (helpers.write_knapsacks(tmp_path, 1) / "optima.csv").write_text(f"file;value\ns0.kp;{value}\n")
    with pytest.raises(metaopt.InputError, match=r"optima\.csv, line 2: .* thousands"):
        load_class(tmp_path)
