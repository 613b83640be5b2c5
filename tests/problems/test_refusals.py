"""Instances and options that must give the right result or a message, and never a wrong one."""

import gzip
import subprocess
import sys
import tracemalloc
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xopen import xopen

import metaopt
from metaopt import files
from metaopt.problems import documents
from metaopt.problems.classes import load_class
from metaopt.problems.tokens import Tokens, Words
from tests import helpers

pytestmark = pytest.mark.usefixtures("samples")


def test_or_librarys_second_layout_of_multiknapsacks(cli):
    finished = cli("solve", "mknap2.txt", "--runs", 4, "--json")
    assert (finished.json["mean_best"], finished.json["successes"]) == (26, 4)
    assert "Read mknap2.txt as multiknapsack (profit, maximised)." in finished.err
    Path("wrapped.txt").write_text("3 2\n12 5 6 7\n4 5 6\n1 1 1\n10 10\n")
    assert "as in mknap2" in cli("solve", "wrapped.txt", "--problem", "multiknapsack").refusal
    Path("wrapped.txt").write_text("3 2 12 5 6 7\n4 5 6\n1 1 1\n10 10\n")
    assert (
        cli("solve", "wrapped.txt", "--problem", "multiknapsack", "--json").json["mean_best"] == 12
    )
    Path("flat.txt").write_text(" ".join(Path("mknap2.txt").read_text().split()))
    assert "as in mknap2" in cli("solve", "flat.txt", "--problem", "multiknapsack").refusal


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("bigm.kp", None),
        ("a.kp", "3 1\n1 0.50000000004\n2 0.50000000004\n4 1e9\n"),
        ("a.wcnf", "0.5004 1 0\n0.5001 -1 0\n1e16 2 0\n"),
    ],
)
def test_numbers_that_would_be_rounded_are_refused_with_their_range(cli, name, text):
    if text:
        Path(name).write_text(text)
    assert "the range from 0.500" in cli("solve", name).refusal


def test_random_doubles_are_not_refused():
    items = np.random.default_rng(0).random((5000, 2))
    np.savetxt("a.kp", items, header="5000 100.5", comments="")
    (run,) = metaopt.solve("a.kp", "mutate-repair").runs
    profit, weight = np.array(list(run.solution), int) @ items
    assert (run.best, weight <= 100.5) == (pytest.approx(profit, rel=1e-12), True)


@settings(max_examples=300)
@given(
    st.lists(st.from_regex(r"[-+]?[0-9]{0,7}\.?[0-9]{1,6}(e-?[0-2])?", fullmatch=True), min_size=1)
)
def test_numbers_are_read_as_decimal_reads_them(words):
    tokens = Tokens(Path("a"), Words(" \n".join(words)))
    try:
        integers, divisor = tokens.amounts(range(len(words)), "a number", signed=True)
    except metaopt.InputError as error:
        assert "too wide" in str(error)
    else:
        assert [Decimal(each) / divisor for each in integers.tolist()] == list(map(Decimal, words))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("asym.sparse", None, "line 4: some entries are mirrored"),
        ("a.sparse", "3 3\n1 2 5\n2 1 5\n2 3 1\n", "line 4: some entries are mirrored"),
        ("a.mc", "2 2\n1 2 5\n2 1 5\n", "line 3: this edge is listed in both directions"),
        ("notes", "Dear all,\n[see below]\n", "no format that metaopt reads fits this file\n  --p"),
        ("short.txt", "3\n5\n3 2\n4 3\n", "as knapsack: short.txt, line 4: the file ends"),
        ("bits.csv", None, "if it is a table, name the column to predict"),
    ],
)
def test_the_cause_is_named_or_that_no_format_fits(cli, name, text, cause):
    if text:
        Path(name).write_text(text)
    assert cause in cli("solve", name).refusal


@pytest.mark.parametrize(
    "words",
    ["mknap2.txt", "lohi.csv --solver moses --test bits.csv", "two-row-header.csv", "loads"],
)
def test_each_file_is_read_once(cli, monkeypatch, words):
    Path("bits.csv").write_text(Path("lohi.csv").read_text())
    (helpers.write_knapsacks(Path("loads"), 2) / "best.csv").write_text("name,best\ns0,5\n")
    read = []
    monkeypatch.setattr(
        documents, "read_text", lambda one: read.append(one) or files.read_text(one)
    )
    assert cli("solve", *words.split(), "--budget", 20, "--jobs", 1).code == 0
    assert 0 < len(read) == len(set(read))


def peak_megabytes(act):
    tracemalloc.start()
    try:
        act()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("name", "header"), [("a.kp.gz", "6000000 100"), ("a", "6000000 100")])
def test_too_many_items_are_refused_from_the_first_line(cli, name, header):
    Path(name).write_bytes(gzip.compress(f"{header}\n".encode() + b"12 34\n" * 6_000_000, 1))

    def refuse():
        assert (
            "line 1: the size must be a whole number from 1 to 5,000,000" in cli("solve", name).err
        )

    assert peak_megabytes(refuse) < 450  # reading reserves 268, and the text has 36


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak from /proc")
def test_a_million_items_take_under_400_megabytes():
    items = np.random.default_rng(0).integers(1, 1000, (10**6, 2))
    Path("a.kp").write_text("1000000 9999\n" + "".join(f"{a} {b}\n" for a, b in items.tolist()))
    metaopt.solve("knapsack")  # so that the other process does not compile
    code = """from metaopt.cli import main
assert main(["solve", "a.kp", "--budget", "1000"]) == 0
print(open("/proc/self/status").read())"""
    status = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert int(status.partition("VmHWM:")[2].split()[0]) * 1024 < 400e6


@pytest.mark.parametrize("suffix", ["gz", "zst", "xz", "bz2"])
def test_one_bad_byte_in_a_compressed_file_gives_no_traceback(cli, suffix):
    path, refused = Path(f"a.kp.{suffix}"), 0
    with xopen(path, "w", threads=0) as file:
        file.write("300 50\n" + "".join(f"{n} {n % 7 + 1}\n" for n in range(300)))
    whole = path.read_bytes()
    for at in range(0, len(whole), 9):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
        finished = cli("solve", path, "--budget", 10, "--jobs", 1)
        refused += finished.code == 2 and str(path) in finished.err
    assert refused > len(whole) / 18


@pytest.mark.skipif(sys.platform != "linux", reason="it limits the address space")
def test_a_population_that_memory_cannot_hold_gets_a_message():
    solve = "-m metaopt solve two-row-header.csv --set population=1000000 --jobs 1"
    command = f"ulimit -v 4000000; exec '{sys.executable}' {solve}"
    finished = subprocess.run(["bash", "-c", command], capture_output=True, text=True)
    assert (finished.returncode, "lower the population" in finished.stderr) == (2, True)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("solve s0.kp --optima unmatched-optima.csv", "no row names any of the instances"),
        ("solve s0.kp --optima gone.csv", "gone.csv: No such file"),
        ("solve knapsack --optima unmatched-optima.csv", "optima are for instance files"),
        ("solve my.py --optima gone.csv", "optima are for instance files"),
        ("solve lohi.csv --solver moses --optima gone.csv", "optima are for instance files"),
        ("solve s0.kp --test s0.kp", "solve takes --test only for"),
        ("solve knapsack --test s0.kp", "solve takes --test only for"),
        ("solve parity-3 --test bits.csv", "solve takes --test only for"),
        ("solve lohi.csv --solver moses --ioh-log log", "ga solver only"),
        ("solve knapsack --target y", "--target names a table's column"),
        ("solve s0.kp --problem knapsack --target y", "--target names a table's column"),
        ("solve s0.kp --set decimal=comma", "unknown parameter 'decimal'"),
        ("solve lohi.csv --solver moses --set escapes=true", "unknown parameter 'escapes'"),
    ],
)
def test_no_option_is_accepted_and_ignored(cli, tmp_path, words, cause):
    helpers.write_knapsacks(tmp_path, 1)
    assert cause in cli(*words.split()).refusal


def test_a_setting_that_another_makes_idle_is_named(cli):
    finished = cli("solve", "knapsack", "--set", "temperature=2")
    assert "temperature: it has no effect where acceptance is not-worse" in finished.err


def test_optima_apply_to_the_files_of_a_class_file(tmp_path):
    helpers.write_knapsacks(tmp_path / "loads", 1)
    Path("c.toml").write_text('instances = "loads"\n')
    Path("best.csv").write_text("Instance;Best known\nS0.KP;1.309\n")
    with pytest.raises(metaopt.InputError, match="--set decimal=comma"):
        load_class("c.toml", optima="best.csv")
    (instance,) = load_class("c.toml", optima="best.csv", settings={"decimal": "comma"}).instances
    assert instance.optimum == 1309


def test_two_optima_for_one_instance_are_refused(cli, tmp_path):
    helpers.write_knapsacks(tmp_path, 1)
    Path("best.csv").write_text("file,value\ns0.kp,5\ns0,6\n")
    assert "line 3: an earlier row" in cli("solve", "s0.kp", "--optima", "best.csv").refusal


def test_an_operator_for_another_family_is_named_with_both(cli):
    finished = cli("solve", "setcover", "--operator", "trained-knapsack")
    assert "made for knapsack problems, but these are setcover" in finished.err
    assert "made for" not in cli("solve", "knapsack", "--operator", "trained-knapsack").err
    assert "made for" not in cli("solve", "twenty.csv", "--target", "y", "--budget", 5).err


@pytest.mark.parametrize("line", ["budget = 777", "[ga]\nbudget = 777"])
def test_a_class_files_budget_wins_over_a_trained_operators(line):
    Path("c.toml").write_text(f'problem = "knapsack"\n{line}\n')
    assert metaopt.solve("c.toml", "trained-knapsack").budget == 777
