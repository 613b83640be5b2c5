"""MOSES's computational effort and CPU time, beside the dissertation's and OpenCog's.

python studies/moses_effort.py
"""

import time
from statistics import median

from tabulate import tabulate

import metaopt

SEED = 2027  # no default was chosen on runs with this seed
# The runs to make, Looks's effort, and OpenCog MOSES's median seconds.
PROBLEMS = {
    "ant": (200, 23_000, None),
    "parity-3": (100, 5_112, 3.9),
    "parity-4": (100, 72_384, 30),
    "parity-5": (50, 1_581_212, None),
    "parity-6": (20, 100_490_013, None),
    "mux-6": (100, 14_065, 0.8),
    "mux-11": (50, 350_276, 36),
}
SOURCES_KNOBS = {"subtree_size": 2}
SOURCES_ANT_KNOBS = {"subtrees": 0}


def timed_run(name, seed):
    began = time.process_time()
    metaopt.solve(name, seed=seed, jobs=1)
    return time.process_time() - began


def on_defaults(name, runs, published, opencog):
    result = metaopt.solve(name, runs=runs, seed=SEED, jobs=1)
    seconds = median(timed_run(name, SEED + at) for at in range(min(runs, 21)))
    evaluations = median(run.evaluations for run in result.runs)
    solved = f"{result.successes}/{runs}"
    return name, solved, result.effort, published, evaluations, round(seconds, 4), opencog


def with_less(name):
    """Without the larger subtrees, and with all of the source's settings."""
    settings = SOURCES_ANT_KNOBS if name == "ant" else SOURCES_KNOBS
    options = {"runs": 50, "seed": SEED, "jobs": 1, "budget": 100_000}
    results = (
        metaopt.solve(name, settings=settings, **options),
        metaopt.solve(name, "moses-published", settings=settings, **options),
    )
    return name, *(f"{each.effort} ({each.successes}/50)" for each in results), PROBLEMS[name][1]


if __name__ == "__main__":
    header = ["", "solved", "effort", "Looks", "median evaluations", "median CPU s", "OpenCog s"]
    print(tabulate([on_defaults(name, *rest) for name, rest in PROBLEMS.items()], header), "\n")
    rows = map(with_less, ("ant", "parity-3", "parity-4", "mux-6"))
    print(tabulate(rows, ["effort", "source's knobs", "source's settings", "Looks"]))
