import json
import shlex
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import optuna

from metaopt.training.study import StudyFile

ROOT = Path(__file__).parents[2]
FORMAT_1 = ROOT / "tests" / "format-1"
SMALL = "--budget 200 --set size=30 --set effort=0.003 --set expert_start=false --jobs 1 --json"
COMMANDS = {
    "train": shlex.split(f"train maxcut --generations 6 --set offspring=8 {SMALL}"),
    "tune": shlex.split(f"tune maxcut --trials 24 {SMALL}"),
}


def timed_in(table):
    return {"interval"} if "limit" in table else set()  # a speed-up's


def figures(result):
    """A result's JSON without its paths, its measured times and what follows from those."""
    kept = {key: value for key, value in result.items() if key not in ("operator", "folder")}
    timed = {"time", "seconds", "summary", "limit", "verdict", "is_slower"}
    return json.loads(
        json.dumps(kept),
        object_hook=lambda table: {
            key: table[key] for key in table.keys() - timed - timed_in(table)
        },
    )


def study_of(folder):
    return optuna.load_study(study_name=None, storage=f"sqlite:///{folder}/study.db")


def trials_of(folder):
    return [(one.state, one.params, one.value, one.user_attrs) for one in study_of(folder).trials]


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


def old_folder(path, name="before-checkpoints"):
    """A copy of a folder that an earlier release wrote."""
    path.mkdir()
    for file, data in contents(FORMAT_1 / name).items():
        if file == "study.sql":
            with closing(sqlite3.connect(path / "study.db")) as database:
                database.executescript(data.decode())
        else:
            (path / file).write_bytes(data)
    return path


def interrupt_at_step(monkeypatch, step, act=None):
    """Ctrl-C, or `act`, just before this step would be recorded. It happens once."""
    original, steps = StudyFile.record, {step}

    def record(self, number, trial):
        if number in steps:
            steps.clear()
            act() if act else signal.raise_signal(signal.SIGINT)
        original(self, number, trial)

    monkeypatch.setattr(StudyFile, "record", record)


@contextmanager
def started(*words):
    """Python with these arguments, in a process that does not outlive the block."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, *map(str, words)], cwd=ROOT, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)
