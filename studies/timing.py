"""Running a command of metaopt on one core, and measuring its CPU time."""

import json
import os
import shutil
import subprocess
import sys

# With CPU time as its clock, `--time` gives the same allowance on a busy machine.
MAIN = "import time; time.monotonic = time.process_time; import metaopt.__main__"
# A child of this process would report this one's peak memory as its own.
LAUNCHER = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)"""


def through_the_command_line(verb, *given, settings=(), **options):
    """CPU seconds and peak megabytes of the whole process. Options are named as in Python."""
    words = [word for name in options for word in (f"--{name.replace('_', '-')}", options[name])]
    words += [word for name in settings for word in ("--set", f"{name}={settings[name]}")]
    command = [sys.executable, "-m", "metaopt", verb, *given, *words]
    launch = list(map(str, [sys.executable, "-c", LAUNCHER, *command]))
    run = subprocess.run(launch, capture_output=True, text=True)
    assert not run.returncode, run.stderr
    seconds, kilobytes = run.stdout.split()
    return float(seconds), int(kilobytes) / 1024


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
