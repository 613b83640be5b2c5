"""Files of cases and tables for regression."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import metaopt
from metaopt.problems.classes import load_class
from metaopt.push import Interpreter, score

pytestmark = pytest.mark.usefixtures("samples")
FORMAT_1 = Path(__file__).parents[1] / "format-1"
SPLIT = [
    ("", "", [], 0.5),
    (" ", "\n", [1, 2], 2.0),
    ("a b", "a\nb", [-3], 1.25),
    ("7", "7", [], 0.0),
]
TITLES = ["input1", "output1", "output2", "output3"]
AS_CSV = r"""input1,output1,output2,output3
,,[],0.5
 ,"\n",[1 2],2.0
a b,"a\nb",[-3],1.25
7,7,[],0.0
"""


def rows_of(name, text=None, **settings):
    if text is not None:
        Path(name).write_bytes(
            gzip.compress(text.encode()) if name.endswith("gz") else text.encode()
        )
    return load_class(name, settings=settings).instances[0].problem.rows


def test_escaped_csv_and_json_give_the_same_cases():
    records = [dict(zip(TITLES, row, strict=True)) for row in SPLIT]
    wanted = [(a, b, tuple(c), d) for a, b, c, d in SPLIT]
    assert rows_of("a.csv.gz", AS_CSV) == wanted
    assert rows_of("a.json.gz", "\n".join(map(json.dumps, records))) == wanted
    assert rows_of("a.json", json.dumps(records, indent=2)) == wanted
    assert rows_of("a.json", json.dumps(records)) == wanted


def test_json_says_which_values_are_text():
    assert rows_of("a.jsonl", '{"input1": "12", "output1": 2}\n') == [("12", 2)]


@pytest.mark.parametrize(
    ("second", "cause"),
    [('{"input1": 1, "output1": }', "not JSON"), ('{"input1": 1}', "the same keys")],
)
def test_bad_json_is_located(second, cause):
    with pytest.raises(metaopt.InputError, match=f"a.json, line 3: .*{cause}"):
        rows_of("a.json", '{"input1": 1, "output1": 2}\n\n' + second)


@given(st.integers(0, 80), st.integers(0, 9), st.text('{}[]",:1a\n', max_size=4))
def test_damaged_json_is_read_or_refused(at, lost, added):
    text = '{"input1": [1, 2], "output1": "a"}\n{"input1": [], "output1": ""}\n'
    try:
        assert rows_of("a.json", text[:at] + added + text[at + lost :])
    except metaopt.InputError as error:
        assert "a.json" in str(error)


def test_an_escape_that_could_be_either_is_not_guessed():
    text = "input1,output1\nC:\\new,3\nD:\\old,3\n"
    with pytest.raises(metaopt.InputError, match=r"line 2: column 1 .*--set escapes=true"):
        rows_of("a.csv", text)
    assert rows_of("a.csv", escapes=False)[0] == ("C:\\new", 3)
    assert rows_of("a.csv", escapes=True)[0] == ("C:\new", 3)


def test_backslashes_in_random_text_are_no_escapes():
    cells = [f"a\\{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    text = "input1,output1\n" + "".join(f"{cell},3\n" for cell in cells)
    assert [row[0] for row in rows_of("a.csv", text)] == cells


def test_an_answer_comes_back_as_it_was_written(cli):
    assert cli("solve", "plusone.csv", "--save", "p.toml").code == 0
    assert cli("run", "p.toml", "plusone.csv").out.split()[1:3] == ["+1", "+2"]
    assert rows_of("a.csv", "input1,output1\n\u2212a,01\nb,12\n") == [
        ("\u2212a", "01"),
        ("b", "12"),
    ]
    with pytest.raises(metaopt.InputError, match="head the column output1:float or output1:string"):
        rows_of("a.csv", "input1,output1\n1,3.1\n9,3.9\n10,3.10\n")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("100 200,300\n12 345,357\n", "could be one number or text"),
        ("1,2\nNA,NA\n3,6\nNA,NA\n", "'NA' is not of the column's type, integer"),
        ('"C:\\new, a",1\n', "could be a line end or two characters"),
    ],
)
def test_cells_with_two_readings_are_named(body, cause):
    with pytest.raises(metaopt.InputError, match=cause):
        rows_of("a.csv", f"input1,output1\n{body}")


def test_totals_are_no_case(caplog):
    assert "Total" not in [row[0] for row in rows_of("total-row.csv")]
    assert "a row of totals" in caplog.text


def test_a_row_above_the_header_is_left_out(cli):
    assert rows_of("two-row-header.csv")[0] == ((1, 2, 3), 14)
    finished = cli("solve", "two-row-header.csv", "--budget", 10, "--jobs", 1)
    assert "as cases: 12 rows of input1 (vector_integer), output1 (integer)" in finished.err


def test_small_targets_get_a_real_fit_and_a_true_error(cli):
    x, y = np.loadtxt("tiny4.csv", delimiter=",", skiprows=1).T

    def errors(*options):
        (run,) = cli("solve", "tiny4.csv", "--target", "y", "--json", *options).json["runs"]
        machines = (Interpreter(run["solution"], [float(each)]).run() for each in x)
        found = np.array([machine.stack("float")[0] for machine in machines])
        true = np.sqrt(np.mean((found - y) ** 2))
        assert run["best"] == pytest.approx(true, rel=1e-6, abs=1e-20)
        return true, run["solved"]

    assert errors("--budget", 3)[1] is False
    assert errors()[0] < 0.01 * y.std()


def test_small_outputs_of_cases_are_not_all_taken_for_zero():
    cases = [([float(n)], [n * 1e-6]) for n in range(1, 9)]
    assert score(["(0.0)"], cases).errors.all()


@pytest.mark.parametrize("options", [("--solver", "push"), ()])
@pytest.mark.parametrize("rows", [6, 20])
def test_a_short_table_of_measurements_is_regression(cli, options, rows):
    Path("t.csv").write_text("\n".join(Path("twenty.csv").read_text().split()[: rows + 1]))
    result = cli("solve", "t.csv", "--target", "y", "--budget", 50, "--json", *options).json
    assert result["problem"] == "regression"


def test_a_saved_program_reads_new_rows_as_the_old_and_keeps_their_places(cli):
    Path("a.csv").write_text("input1;output1\n0,5;1,0\n1,25;2,5\n3,0;6,0\n7,5;15,0\n")
    assert cli("solve", "a.csv", "--save", "p.toml", "--json").json["runs"][0]["solved"]
    Path("b.csv").write_text("input1\n1,125\n\n2,500\n")
    assert metaopt.run("p.toml", "b.csv").rows == [[2.25], [None], [5.0]]


def test_a_program_of_format_1_keeps_its_meaning():
    assert metaopt.run(FORMAT_1 / "program.toml", FORMAT_1 / "lengths.csv").accuracy == 1


def test_a_million_members_get_a_message(cli):
    Path("a.json").write_text(json.dumps({"input1": [1] * 10**6, "output1": 1}))
    assert "at most 5,000 members" in cli("solve", "a.json").refusal
    Path("a.csv").write_text(f"input1,output1\n[{'1 ' * 10**6}],1\n")
    assert "line 2: a cell is too long" in cli("solve", "a.csv").refusal
