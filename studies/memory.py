"""A training's memory over 100,000 candidates.

python studies/memory.py OUT_FOLDER
"""

import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from tabulate import tabulate
from timing import command_line

OFFSPRING, GENERATIONS = 200, 500
# Runs are tiny, so that the time goes into making, compiling and dropping candidates.
TRAINING = ["hamming-p1-32", "--budget", 60, "--set", "effort=0.125"]


def main(out):
    length = ["--generations", GENERATIONS, "--set", f"offspring={OFFSPRING}"]
    words = command_line("train", *TRAINING, *length, "--out", out)
    run = psutil.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peaks = {}
    while run.poll() is None:
        with suppress(FileNotFoundError, psutil.NoSuchProcess):
            number = int(re.search(r"--generations (\d+)", (out / "latest.rm").read_text())[1])
            tenth = min(number * 10 // GENERATIONS, 9) + 1
            peaks[tenth] = max(peaks.get(tenth, 0), run.memory_info().rss >> 20)
        time.sleep(0.2)
    assert run.returncode == 0
    rows = [[tenth * GENERATIONS * OFFSPRING // 10, peak] for tenth, peak in peaks.items()]
    print(tabulate(rows, ["candidates", "resident MiB"], "github", intfmt=","))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
