import resource
import shlex
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest

import metaopt
from metaopt.experiments import journal
from metaopt.training.study import StudyFile
from tests import helpers
from tests.folders.support import (
    COMMANDS,
    contents,
    figures,
    interrupt_at_step,
    old_folder,
    started,
    trials_of,
    wait_until,
)

TINY = {"budget": 30, "jobs": 1, "settings": {"effort": 0.001}}


def assert_same_run(result, expected):
    assert figures(result) == figures(expected)
    assert trials_of(result["folder"]) == trials_of(expected["folder"])
    files, wanted = contents(result["folder"]), contents(expected["folder"])
    assert files.keys() == wanted.keys()
    for name in ("operator.rm", "split.json", "budgets.csv", "history.csv"):
        assert files[name] == wanted[name]


@pytest.mark.parametrize("verb", COMMANDS)
def test_a_killed_run_resumes_in_a_moved_folder(verb, unbroken, cli, tmp_path, tasks_run):
    expected, first = unbroken(verb), tmp_path / "first"
    with started("-m", "metaopt", *COMMANDS[verb], "--out", first) as process:
        wait_until((first / "latest.rm").exists, process)
        process.send_signal(signal.SIGSTOP)
        code, _, err = cli(*COMMANDS[verb], "--out", first)
        assert code == 2
        assert "another process is working in this folder" in err
    assert not (first / "result.json").exists()
    tasks_run.clear()
    result = cli(*COMMANDS[verb], "--out", first.rename(tmp_path / "moved"), "--jobs", 2).json
    assert_same_run(result, expected)
    # After the check of the objective, it goes on past the runs that tuned the baselines.
    assert tasks_run[1].trials[0].repeat > 50


def test_ctrl_c_says_how_to_go_on_and_the_command_finds_its_folder(unbroken, cli, monkeypatch):
    expected = unbroken("train")
    interrupt_at_step(monkeypatch, 3)
    code, out, err = cli(*COMMANDS["train"])
    assert (code, out) == (130, "")
    assert f"in {Path('runs/maxcut-1')}; run the same command again" in err
    assert len(trials_of("runs/maxcut-1")) == 3
    assert_same_run(cli(*COMMANDS["train"]).json, expected)
    assert [path.name for path in Path("runs").iterdir()] == ["maxcut-1"]


def test_a_full_disk_damages_nothing(unbroken, cli):
    expected, usual = unbroken("tune"), resource.getrlimit(resource.RLIMIT_FSIZE)
    for largest_file in (100, 50_000, 400_000):  # too small for run.json, the study, the journal
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, usual[1]))
        try:
            code, _, err = cli(*COMMANDS["tune"], "--out", "out")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
        assert code == 2
        assert "if the disk is full, make room and run the same command again" in err
    assert_same_run(cli(*COMMANDS["tune"], "--out", "out").json, expected)


@pytest.mark.parametrize("verb", COMMANDS)
def test_a_finished_folder_gives_its_stored_result(verb, unbroken, cli, tasks_run):
    expected = unbroken(verb)
    before = contents(shutil.copytree(expected["folder"], "copy"))
    tasks_run.clear()
    paths = {"folder": "copy", "operator": str(Path("copy/operator.rm"))}
    assert cli(*COMMANDS[verb], "--out", "copy").json == expected | paths
    assert len(tasks_run) == 1  # the check that the objective is the same
    assert contents("copy") == before
    assert ("journal.db" in before) == (verb == "tune")


def test_time_counts_across_an_interruption(cli, monkeypatch):
    words = [word for word in COMMANDS["tune"] if word not in ("--trials", "24")]
    now, original = [0], StudyFile.record

    def record(self, number, trial):
        now[0] += 10 * self.lacks(number)
        original(self, number, trial)

    monkeypatch.setattr(journal, "monotonic", lambda: now[0])
    monkeypatch.setattr(StudyFile, "record", record)
    interrupt_at_step(monkeypatch, 3)
    assert cli(*words, "--time", "75s").code == 130
    now[0] += 1000
    result = cli(*words, "--time", "75s").json  # the last quarter is for the verdict
    assert result["trials"] == 5
    assert shlex.split(result["command"])[-2:] == ["--trials", "5"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("tune files --budget 200", "budget was 100, and is now 200"),
        ("tune maxcut --budget 100", "class was files, and is now maxcut"),
        ("train files --budget 100", "verb was tune, and is now train"),
        ("tune files --budget 100 --seed 1", "seed was 0, and is now 1"),
        ("tune files --budget 100 --set population=4", "population was 1, and is now 4"),
        ("tune other/files --budget 100", "s0.kp is changed, s5.kp is gone"),
    ],
)
def test_another_request_is_named_and_overwrites_nothing(words, cause, cli, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    other = shutil.copytree(helpers.write_knapsacks(Path("files"), 6), Path("other/files"))
    helpers.write_knapsacks(other, 1, seed=1)
    (other / "s5.kp").unlink()
    monkeypatch.setattr("metaopt.training.baselines.tune_panel", stop)
    assert cli("tune", "files", "--budget", 100, "--out", "out").code == 130
    before = contents("out")
    code, _, err = cli(*words.split(), "--out", "out")
    assert code == 2
    assert cause in err
    assert contents("out") == before


def test_generations_outlast_a_failing_objective_and_an_edited_one_is_noticed(
    tmp_path, monkeypatch
):
    state = {"offset": 0}
    problems = metaopt.UserClass(
        objective=lambda bits, weights: bits @ weights + state["offset"],
        size=12,
        instances={f"w{at}": np.random.default_rng(at).normal(size=12) for at in range(6)},
    )
    interrupt_at_step(monkeypatch, 1, lambda: state.update(offset=np.nan))
    with pytest.raises(metaopt.InputError, match=r"instance w\d: the objective returned"):
        metaopt.train(problems, tmp_path, generations=3, **TINY)
    assert len(trials_of(tmp_path)) == 2
    state["offset"] = 1
    with pytest.raises(metaopt.InputError, match="your class is not what it was: see state"):
        metaopt.train(problems, tmp_path, generations=3, **TINY)
    state["offset"] = 0
    assert metaopt.train(problems, tmp_path, generations=3, **TINY).generations == 3


def test_foreign_and_old_folders_are_left_alone(cli, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/notes.txt").write_text("keep")
    for folder in (tmp_path / "mine", old_folder(tmp_path / "old")):
        before = contents(folder)
        assert "overwrites nothing" in cli(*COMMANDS["train"], "--out", folder).err
        assert contents(folder) == before


def test_an_old_folder_still_works_as_an_operator(cli, tmp_path):
    folder, small = old_folder(tmp_path / "old"), ["--set", "size=40", "--jobs", 1, "--json"]
    assert cli("solve", "knapsack", "--operator", folder, *small).json["budget"] == 600
    assert cli("explain", folder, "--bits", 40, "--json").json["parameters"]["population"] == 1
    against = ["--against", "nop.rm", "--set", "effort=0.005"]
    Path("nop.rm").write_text("Nop\n")
    assert cli("validate", folder, "knapsack", *against, *small).json["verdict"] == "better"
