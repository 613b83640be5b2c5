"""Folders that are edited, damaged, interrupted or old never give a wrong result or lose one."""

import json
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import metaopt
from metaopt.problems.user_code import CodeRecord
from metaopt.training import folder as folders
from tests import helpers
from tests.folders.support import COMMANDS, contents, figures, interrupt_at_step, old_folder

TINY = ["--budget", 20, "--generations", 1, "--set", "effort=0.001", "--jobs", 1, "--json"]
LAYERED = """
import functools
from pathlib import Path
import numba, numpy as np
import edited_folder.helper

SCALE = 1

class Item:
    def __init__(self, k):
        self.k, self.calls = k, 0

    def bonus(self, bits):
        self.calls += 1
        return 10 * (bits.sum() > 99)

@functools.cache
def cached():
    return 20

@numba.njit
def compiled(total):
    return total + 30 * (total > 99)

size, instances = 8, [Item(k) for k in range(6)]

def objective(bits, item):
    from edited_folder import late
    extra = float(Path("offsets.txt").read_text().split()[item.k])
    rare = (bits.sum() > 99) * (SCALE + cached() + edited_folder.helper.rare() + late.RARE)
    return compiled(bits.sum()) + item.bonus(bits) + extra + rare
"""


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new, 1))


@pytest.mark.parametrize("stopped", [True, False])
def test_an_edit_that_spares_some_instances_is_noticed(stopped, cli, samples, monkeypatch):
    if stopped:
        interrupt_at_step(monkeypatch, 1)
    words = ["train", "my.py", "--out", "out", *TINY]
    assert cli(*words).code == 130 * stopped
    edit("my.py", "# EDIT", "# A comment changes nothing.")
    assert cli(*words).code == 0
    edit("my.py", "    return value", "    return value + (w[0] > 8.9 and bits.all())")
    assert "your class is not what it was: see objective" in cli(*words).refusal


def test_every_layer_of_a_users_code_is_watched(cli, monkeypatch):
    def run():
        for name in ("edited_folder", "edited_folder.helper", "edited_folder.late"):
            sys.modules.pop(name, None)
        return cli("train", "layered.py", "--out", "out", *TINY)

    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("edited_folder").mkdir()
    Path("layered.py").write_text(LAYERED)
    Path("edited_folder/helper.py").write_text(
        "import time\nBEGAN = time.time()\ndef rare():\n    return 40\n"
    )
    Path("edited_folder/late.py").write_text("RARE = 50\n")
    Path("offsets.txt").write_text("1 2 3 4 5 6 0")
    first = run().json
    edits = [("layered.py", old) for old in ("SCALE = 1", "return 10", "return 20", "total + 30")]
    edits += [("edited_folder/helper.py", "40"), ("edited_folder/late.py", "50")]
    for name, old in [*edits, *(("offsets.txt", number) for number in "160")]:
        edit(name, old, f"{old}7")
        assert "your class is not what it was" in run().refusal, old
        edit(name, f"{old}7", old)
    assert run().json == first


@pytest.mark.parametrize("folder", ["/devel", "/systems", f"{metaopt.__path__[0]}_problems"])
def test_an_edit_is_noticed_in_a_folder_whose_name_begins_like_a_librarys(folder):
    def digests(weight):
        scope = {}
        exec(compile(f"def f(x): return {weight} * x", f"{folder}/mine.py", "exec"), scope)
        return CodeRecord({"objective": scope["f"]}).digests

    assert digests(2) == digests(2)
    assert digests(2) != digests(3)


def test_a_count_of_calls_or_a_memo_is_no_edit(tmp_path):
    calls, memo = [], {}

    def objective(bits, scale):
        calls.append(1)
        return memo.setdefault((scale, *bits), scale * (bits @ np.arange(8)))

    problem = metaopt.UserClass(objective=objective, size=8, instances=range(1, 7))
    options = {"budget": 20, "settings": {"effort": 0.001}, "jobs": 1}
    assert [metaopt.tune(problem, tmp_path, trials=n, **options).looks for n in (2, 3)] == [1, 2]


def test_a_value_that_cannot_matter_is_named_and_can_be_waived(cli, samples):
    edit("my.py", "    # EDIT", "    BEGAN")
    edit("my.py", "size = 16", "import time; size, BEGAN = 16, time.time()")
    words = ["train", "my.py", "--out", "out", *TINY]
    result = cli(*words).json
    assert 'see BEGAN in objective; if that cannot matter, delete "code"' in cli(*words).refusal
    run = json.loads(Path("out/run.json").read_text())
    del run["request"]["code"]
    Path("out/run.json").write_text(json.dumps(run))
    assert cli(*words).json == result


def test_an_extension_spares_an_edited_operator_and_counts_a_deleted_result(cli):
    words = [*COMMANDS["tune"], "--out", "out", "--trials"]
    cli(*words, 2)
    edit("out/operator.rm", "# ", "# Mine. ")
    assert "operator.rm: damaged or edited" in cli(*words, 3).refusal
    Path("out/result.json").unlink()
    assert cli(*words, 3).json["looks"] == 2


@pytest.mark.parametrize("moment", ["a trial", "the report", "the replacing"])
def test_a_killed_extension_loses_no_result(moment, unbroken, cli, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    first, longer = ([*COMMANDS["tune"], "--trials", n, "--out", "out"] for n in (3, 24))
    result, before = cli(*first).json, contents("out")
    with monkeypatch.context() as patch:
        if moment == "a trial":
            interrupt_at_step(patch, 5)
        elif moment == "the report":
            patch.setattr("metaopt.reporting.report.render", stop)
        else:
            patch.setattr(folders, "_complete_extension", stop)
        assert cli(*longer).code == 130
    for name in before.keys() - {"journal.db", "study.db"}:
        assert Path("out", name).read_bytes() == before[name]
    if moment != "the replacing":  # by then the new result exists
        assert cli(*first).json == result
    extended = cli(*longer).json
    assert (extended["listing"], extended["looks"]) == (unbroken("tune")["listing"], 2)
    assert contents("out").keys() == before.keys()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_utf_8_do_no_harm(cli):
    odd = os.fsdecode(b"caf\xe9")
    for file in list(helpers.write_knapsacks(Path(odd), 6).iterdir()):
        file.rename(file.with_name(odd + file.name))
    result = cli("train", odd, "--out", f"{odd}.out", *TINY).json
    assert all(name.startswith("caf\\xe9") for name in result["instances"])
    assert cli("train", odd, "--out", f"{odd}.out", *TINY).json == result
    against = ["--against", f"{odd}.out", "--budget", 20, "--set", "effort=0.001", "--out", "new"]
    assert cli("validate", "standard", odd, *against).code == 0
    assert cli("solve", odd, "--operator", f"{odd}.out", "--ioh-log", "log").code == 0


def test_a_damaged_entry_of_the_journal_is_made_again(unbroken, cli, monkeypatch):
    expected = unbroken("train")
    interrupt_at_step(monkeypatch, 3)
    cli(*COMMANDS["train"], "--out", "out")
    with closing(sqlite3.connect("out/journal.db")) as journal, journal:
        (answer,) = journal.execute("SELECT answer FROM answers WHERE number = 5").fetchone()
        flipped = answer[:20] + bytes([answer[20] ^ 1]) + answer[21:]
        journal.execute("UPDATE answers SET answer = ? WHERE number = 5", (flipped,))
    finished = cli(*COMMANDS["train"], "--out", "out")
    assert figures(finished.json) == figures(expected)
    assert "one entry is damaged, so its runs are made again" in finished.err


@pytest.mark.parametrize("name", ["journal.db", "study.db"])
def test_a_damaged_database_gets_a_remedy_that_works(name, unbroken, cli, monkeypatch):
    expected = unbroken("train")
    interrupt_at_step(monkeypatch, 3)
    cli(*COMMANDS["train"], "--out", "out")
    whole = Path("out", name).read_bytes()
    Path("out", name).write_bytes(whole[:100] + b"\xff" * (len(whole) - 100))
    message = cli(*COMMANDS["train"], "--out", "out").refusal
    assert f"{name}: damaged" in message and "delete it" in message
    Path("out", name).unlink()
    assert figures(cli(*COMMANDS["train"], "--out", "out").json) == figures(expected)


@pytest.mark.parametrize(
    ("name", "damage", "remedy"),
    [
        ("operator.rm", None, "missing; restore it, or delete result.json"),
        ("operator.rm", lambda text: text + "Flip 0\n", "damaged or edited; restore it"),
        ("result.json", lambda text: text[:200], "delete result.json"),
        ("result.json", lambda text: text.replace('"mean"', '"mein"', 1), "delete result.json"),
        (
            "result.json",
            lambda text: text.replace('"mean": ', '"mean": 1', 1),
            "delete result.json",
        ),
        ("run.json", lambda text: text[:200], "give another --out"),
        ("run.json", lambda text: '{"format": 2, "request": 7}', "give another --out"),
    ],
)
def test_a_damaged_result_is_never_given(name, damage, remedy, unbroken, cli):
    expected = unbroken("train")
    file = Path(shutil.copytree(expected["folder"], "out"), name)
    file.write_text(damage(file.read_text())) if damage else file.unlink()
    message = cli(*COMMANDS["train"], "--out", "out").refusal
    assert name in message and remedy in message
    if damage is None:
        Path("out/result.json").unlink()
        assert figures(cli(*COMMANDS["train"], "--out", "out").json) == figures(expected)


def test_a_tuning_of_format_1_gives_its_result_and_can_be_extended(cli, tmp_path):
    stored = json.loads((old_folder(tmp_path / "old", "tuned") / "result.json").read_text())
    words = [*COMMANDS["tune"], "--out", "old", "--trials"]
    result = cli(*words, 3).json
    assert (result["summary"], result["p_value"]) == (stored["summary"], stored["p_value"])
    before = contents("old")
    assert cli(*words[:-1], "--trials", 4).json["looks"] == 2
    assert contents("old/earlier-release") == before


def test_a_users_training_of_format_1_still_knows_its_instances(cli, samples, tmp_path):
    stored = json.loads((old_folder(tmp_path / "old", "user") / "result.json").read_text())
    finished = cli("train", "my.py", "--out", "old", *TINY)
    assert finished.json["mean"] == stored["mean"]
    assert "no record of your code" in finished.err
    (tmp_path / "old/result.json").unlink()  # as if it had been stopped
    assert cli("train", "my.py", "--out", "old", *TINY).json["mean"] == stored["mean"]
    assert cli("train", "my.py", "--out", "old", *TINY).json["mean"] == stored["mean"]
    shutil.rmtree("old")
    old_folder(tmp_path / "old", "user")
    options = {"against": "standard", "settings": {"effort": 0.001}, "jobs": 1}
    result = metaopt.validate("old", "my.py", **options)
    assert (sorted(result.instances), result.left_out) == (sorted(stored["instances"]), 10)
