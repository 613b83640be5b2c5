"""What the shipped operators do on instances far larger than those they were trained on.

python studies/scaling.py
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from tabulate import tabulate

import metaopt

SPARSE = ("knapsack", "maxsat", "maxcut", "qubo", "nk")
LARGE = 100_000


def nanoseconds_per_child(name, size):
    """The difference between two budgets, which leaves out making the instance."""
    runs, spent, settings = max(LARGE // size // 2, 1), [], {"size": size, "population": 1}
    for budget in (1, 1, 200 * size):
        began = time.process_time()
        result = metaopt.solve(
            name, f"trained-{name}", runs=runs, jobs=1, budget=budget, settings=settings
        )
        spent.append([time.process_time() - began, sum(run.evaluations for run in result.runs)])
    seconds, children = np.subtract(spent[2], spent[1])
    return 1e9 * seconds / children


def large_files():
    rng = np.random.default_rng(0)
    literals = rng.integers(1, LARGE + 1, (420_000, 3)) * rng.choice([-1, 1], (420_000, 3))
    edges = rng.integers(1, LARGE + 1, (500_000, 2))
    return {
        "maxsat": (f"p cnf {LARGE} {len(literals)}", np.pad(literals, ((0, 0), (0, 1)))),
        "maxcut": (f"{LARGE} {len(edges)}", np.pad(edges, ((0, 0), (0, 1)), constant_values=1)),
        "knapsack": (f"{LARGE} {250 * LARGE}", rng.integers(1, 1001, (LARGE, 2))),
    }


def solve_file(name, header, table):
    """Seconds and peak megabytes of the whole command."""
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(file := Path(folder, "large.txt"), table, "%d", header=header, comments="")
        options = ["--problem", name, "--operator", f"trained-{name}", "--json"]
        began = time.monotonic()
        command = [sys.executable, "-m", "metaopt", "solve", file, *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
            assert json.load(child.stdout)["mean_best"] is not None
            return time.monotonic() - began, os.wait4(child.pid, 0)[2].ru_maxrss / 1024


if __name__ == "__main__":
    rows = [[name, *solve_file(name, *content)] for name, content in large_files().items()]
    print(tabulate(rows, ["100,000 variables", "seconds", "MB"], floatfmt=".1f"), end="\n\n")
    rows = [
        [name, *(nanoseconds_per_child(name, size) for size in (1000, LARGE))] for name in SPARSE
    ]
    header = ["ns a child", "1,000", "100,000", "ratio"]
    print(tabulate([[*row, row[2] / row[1]] for row in rows], header, floatfmt=".1f"))
