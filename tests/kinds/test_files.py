"""Files of tours, flow shops, layouts and graphs as people save them, and damaged ones."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metaopt import InputError
from metaopt.problems.classes import load_class
from tests.kinds import scoring, texts

TIMES = np.random.default_rng(0).integers(1, 99, (6, 3))
TEXTS = {
    "tsp": texts.cities(np.random.default_rng(0), 6),
    "tsp matrix": texts.matrix(np.random.default_rng(0), 5),
    "flowshop": texts.taillard(TIMES),
    "flowshop pairs": texts.paired(TIMES),
    "qap": texts.layout(np.random.default_rng(0), 4),
    "colouring": texts.graph(np.random.default_rng(0), 8),
}
SAVINGS = {
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "tabs": lambda text: text.replace(" ", "\t").encode(),
    "semicolons": lambda text: text.replace(" ", ";").replace(".", ",").encode(),
    "lower case": lambda text: text.lower().encode(),
    "upper case": lambda text: text.upper().encode(),
    "blank rows": lambda text: text.replace("\n", " \n\n").encode(),
    "a title": lambda text: f"Week of 3 May, second try\n{text}".encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


def loaded(folder, content, name="instance", **options):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_class(folder / name, **options)


def prints(problems):
    return [instance.fingerprint for instance in problems.instances]


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("case", TEXTS)
def test_a_file_is_recognised_however_it_was_saved(tmp_path, case, saving):
    clean, saved = loaded(tmp_path, TEXTS[case]), loaded(tmp_path, SAVINGS[saving](TEXTS[case]))
    assert (saved.family.name, prints(saved)) == (case.split()[0], prints(clean))


def test_every_layout_of_a_flow_shop_gives_the_same_instance(tmp_path):
    prose = "This file holds 2 instances from 1978.\n" * 40
    described = f"+++++++\ninstance car1\n+++++++\nCarlier 6x3 instance\n{texts.paired(TIMES)}"
    layouts = {
        texts.paired(TIMES): 1,
        texts.rows([TIMES.shape, *TIMES]): 1,
        texts.rows([TIMES.shape, *TIMES.T]): 1,
        texts.taillard(TIMES) * 3: 3,
        texts.paired(TIMES) * 2: 2,
        prose + described * 2 + "+++ EOF +++": 2,
    }
    expected = prints(loaded(tmp_path, texts.taillard(TIMES)))
    for text, count in layouts.items():
        assert prints(loaded(tmp_path, text)) == expected * count


def test_a_square_matrix_of_times_needs_a_setting(tmp_path):
    text = texts.rows([[3, 3], *(square := TIMES[:3])])
    with pytest.raises(InputError, match=r"line 2.*rows_are=jobs"):
        loaded(tmp_path, text, problem="flowshop")
    for rows, times in (("jobs", square), ("machines", square.T)):
        problems = loaded(tmp_path, text, problem="flowshop", settings={"rows_are": rows})
        assert np.array_equal(problems.instances[0].model.times, times)


def test_a_binary_graph_equals_its_text(tmp_path):
    lower = np.tril(np.random.default_rng(0).random((19, 19)) < 0.4, -1)
    head = f"c bits\np edge 19 {lower.sum()}\n"
    bits = b"".join(np.packbits(row[: at + 1]).tobytes() for at, row in enumerate(lower))
    data = f"{len(head)}\n{head}".encode() + bits
    text = head + texts.rows(["e", *edge] for edge in np.argwhere(lower) + 1)
    assert prints(loaded(tmp_path, data, "a.col.b")) == prints(loaded(tmp_path, text))
    with pytest.raises(InputError, match="19 vertices take"):
        loaded(tmp_path, data[:-1], "a.col.b")


@pytest.mark.parametrize(
    ("case", "old", "new", "message"),
    [
        ("tsp", "EOF", "FIXED_EDGES_SECTION\n1 2\n-1", "line 12: FIXED_EDGES_SECTION changes"),
        ("tsp", "TYPE: TSP", "TYPE: CVRP", "line 2: its TYPE is CVRP"),
        ("tsp", "EUC_2D", "XRAY1", "line 4: .*XRAY1"),
        ("tsp", "DIMENSION: 6", "DIMENSION: 7", "line 11: the file ends"),
        ("tsp", "DIMENSION: 6", "DIMENSION: 5", "line 11: 3 more numbers"),
        ("tsp", "DIMENSION: 6", "DIMENSION: 9000000000", "line 3: DIMENSION must be"),
        ("tsp", "\n3 ", "\n2 ", "line 8: city 2 comes twice"),
        ("tsp", "\n3 ", "\n3 x", "line 8: a coordinate must be a number"),
        ("tsp matrix", "FULL_MATRIX", "UPPER_ROW", "15 more numbers"),
        ("flowshop pairs", "\n0 84 1", "\n1 84 0", "line 2: .*no flow shop"),
        ("flowshop pairs", "\n0 84", "\n0 -84", "line 2: a time cannot be negative"),
        ("flowshop", "6 3 8", "6 4 8", "the file ends"),
        ("qap", "4\n", "4 500\n1\n", "line 10: 1 more numbers"),
        ("colouring", "\ne 1 3", "\nn 1 3", "line 3: weights change the problem"),
        ("colouring", "\ne 1 3", "\ne 1 9", "line 3: a vertex must be"),
        ("colouring", "\ne 1 3", "", "line 2: the header announces"),
    ],
)
def test_a_bad_file_gets_its_line_and_cause(tmp_path, case, old, new, message):
    assert old in TEXTS[case]
    with pytest.raises(InputError, match=message):
        loaded(tmp_path, TEXTS[case].replace(old, new, 1), problem=case.split()[0])


@settings(max_examples=300)
@given(
    st.sampled_from(list(TEXTS)),
    st.integers(0, 300),
    st.integers(0, 12),
    st.text("0129-.e x\n:", max_size=8),
)
def test_damage_is_read_or_refused(tmp_path, case, at, length, text):
    damaged = TEXTS[case][:at] + text + TEXTS[case][at + length :]
    try:
        assert loaded(tmp_path, damaged, problem=case.split()[0]).instances
    except InputError as error:
        assert "instance" in str(error)


@pytest.mark.parametrize("case", TEXTS)
def test_a_saved_solution_is_a_start(cli, case):
    Path("instance").write_text(TEXTS[case])
    (saved,) = cli("solve", "instance", "--budget", 2000, "--save", "out", "--json").json["runs"]
    words = ("--budget", 1, "--cost", "evaluations", "--start", "out", "--json")
    (again,) = cli("solve", "instance", *words).json["runs"]
    assert (again["best"], again["solution"]) == (saved["best"], saved["solution"])
    Path("out").write_text("1 1 2")
    assert "out, line 1" in cli("solve", "instance", *words).refusal


def test_a_layout_that_is_stated_inversely_is_known_by_its_cost(cli):
    Path("a.qap").write_text(TEXTS["qap"])
    cost = scoring.qap(TEXTS["qap"], [2, 3, 4, 1])
    Path("a.sln").write_text(f"4 {cost}\n3,0,1,2\n")
    words = ("--budget", 1, "--cost", "evaluations", "--start", "a.sln", "--json")
    assert cli("solve", "a.qap", *words).json["runs"][0]["solution"] == "2 3 4 1"


def test_with_given_colours_the_table_of_colours_is_no_optimum(cli):
    Path("graphs").mkdir()
    Path("graphs/a.col").write_text("p edge 3 3\ne 1 2\ne 2 3\ne 3 1\n")
    Path("graphs/optima.csv").write_text("file,value\na.col,3\n")
    for words, best, solved in (((), 3, True), (("--set", "colours=2"), 1, False)):
        (run,) = cli("solve", "graphs", "--budget", 500, *words, "--json").json["runs"]
        assert (run["best"], run["solved"]) == (best, solved)
