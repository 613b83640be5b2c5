"""The calculator: the original 146 cases, then all seven families and unseen key sequences.

python studies/push_calculator.py
"""

import time
from statistics import fmean, median

from tabulate import tabulate

import metaopt

ORIGINAL_RUNS, FULL_RUNS = 10, 2
GENERATED = 300


def row(label, name, runs, settings):
    results, seconds = [], []
    for seed in range(runs):
        began = time.process_time()
        results += metaopt.solve(name, settings=settings, seed=seed, jobs=1).runs
        seconds.append(time.process_time() - began)
    tested = [run.test_accuracy for run in results if run.test_accuracy is not None]
    return {
        "cases": label,
        "runs that pass them all": f"{sum(run.best == 0 for run in results)} of {runs}",
        "mean share passed": fmean(run.training_accuracy for run in results),
        "unseen sequences passed": fmean(tested) if tested else None,
        "in the best run": max(tested, default=None),
        "median evaluations": int(median(run.evaluations for run in results)),
        "median CPU s": median(seconds),
        "most CPU s": max(seconds),
    }


if __name__ == "__main__":
    rows = [
        row("the original 146", "calculator", ORIGINAL_RUNS, {}),
        row("seven families", "calculator-full", FULL_RUNS, {}),
        row(f"and {GENERATED} generated", "calculator-full", FULL_RUNS, {"generated": GENERATED}),
    ]
    print(tabulate(rows, "keys", "github", floatfmt=".3g", intfmt=","))
