"""`train` and `tune`, each killed with SIGKILL at 20 random moments, against unbroken runs.

    python studies/kills.py OUT_FOLDER

Each run is killed and resumed until it ends, and new runs follow until there have been 20 kills.
"""

import json
import random
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import optuna
import psutil
from timing import command_line

KILLS = 20
SMALL = ["knapsack", "--budget", 600, "--set", "size=40", "--set", "effort=0.01"]
VERBS = {"train": ["--generations", 8, "--set", "offspring=12"], "tune": ["--trials", 60]}
FILES = ("operator.rm", "split.json", "results.csv", "budgets.csv", "history.csv")
UNREPEATABLE = {"time", "seconds", "summary", "limit", "verdict", "is_slower", "operator", "folder"}


def cpu_seconds(process):
    return sum(process.cpu_times()[:2])


def run(words, folder, seconds):
    """Kill it after this much CPU time past its imports. Gives the time if it ends first."""
    marker = folder / "run.json"
    before = marker.stat().st_mtime_ns if marker.exists() else None
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process, began, spent = psutil.Popen(command_line(*words, "--out", folder), **quiet), None, 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            if began is None and marker.exists() and marker.stat().st_mtime_ns != before:
                began = cpu_seconds(process)
            if began is not None and (spent := cpu_seconds(process) - began) >= seconds:
                process.kill()
                process.wait()
                return None
        time.sleep(0.002)
    assert process.returncode == 0
    return spent


def outcome(folder):
    def repeatable(table):
        return {key: table[key] for key in table.keys() - UNREPEATABLE}

    study = optuna.load_study(study_name=None, storage=f"sqlite:///{folder}/study.db")
    return (
        json.loads((folder / "result.json").read_text(), object_hook=repeatable),
        [(each.state, each.params, each.value) for each in study.trials],
        [(folder / name).read_bytes() for name in FILES],
    )


def stage(folder):
    marks = {"result.json": "exiting", "operator.rm": "testing", "latest.rm": "searching"}
    return next((name for file, name in marks.items() if (folder / file).exists()), "starting")


def main(out):
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    rng = random.Random(0)
    for verb, length in VERBS.items():
        words, kills, same = [verb, *SMALL, *length], Counter(), []
        whole = run(words, out / verb, float("inf"))
        while kills.total() < KILLS:
            folder = out / f"{verb}-{len(same)}"
            while kills.total() < KILLS and run(words, folder, rng.uniform(0, 0.6 * whole)) is None:
                kills[stage(folder)] += 1
            run(words, folder, float("inf"))
            same.append(outcome(folder) == outcome(out / verb))
        print(f"{verb}: {sum(same)} of {len(same)} runs as if unbroken; kills: {dict(kills)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
