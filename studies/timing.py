"""Running a command of metaopt on one core, and measuring its CPU time."""

import json
import os
import shutil
import subprocess
import sys

# With CPU time as its clock, `--time` gives the same allowance on a busy machine.
MAIN = "import time; time.monotonic = time.process_time; import metaopt.__main__"


def command_line(*words):
    return [sys.executable, "-c", MAIN, *map(str, words), "--jobs", "1", "--json"]


def timed_command(folder, *words):
    """Its JSON, with `cpu` for the whole process. A result beside `folder` is used again."""
    record = folder.with_name(f"{folder.name}.json")
    if not record.exists():
        shutil.rmtree(folder, ignore_errors=True)  # resuming would hide the time already spent
        before = os.times()
        run = subprocess.run(command_line(*words, "--out", folder), capture_output=True, check=True)
        seconds = sum(os.times()[2:4]) - sum(before[2:4])
        record.write_text(json.dumps(json.loads(run.stdout) | {"cpu": seconds}))
    return json.loads(record.read_text())
