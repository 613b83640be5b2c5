"""PSB2 problems from their case files alone, and the catalogue's bowling and wc.

    python studies/push_synthesis.py FOLDER [PROBLEM ...]

The folder holds NAME_200_train.csv and NAME_200_test.csv. A run gets a third of the published
budget of 60 million executions.
"""

import sys
import time
from pathlib import Path
from statistics import fmean

from tabulate import tabulate

import metaopt

# Published successes in 100 runs (Helmuth and Kelly, 2021).
PUBLISHED = {"fizz-buzz": 25, "fuel-cost": 50, "gcd": 8, "middle-character": 57}
PUBLISHED |= {"substitution-cipher": 60, "bowling": 0, "wc": None}
BUDGET = 100_000  # evaluations of all 200 cases


def row(folder, name):
    is_listed, began = name in ("bowling", "wc"), time.process_time()
    files = [folder / f"{name}_200_{part}.csv" for part in ("train", "test")]
    given, test = (name, None) if is_listed else files
    result = metaopt.solve(given, test=test, runs=2 if is_listed else 10, budget=BUDGET, jobs=1)
    runs = result.runs
    return {
        "problem": name,
        "runs": len(runs),
        "pass training": sum(run.best == 0 for run in runs),
        "pass every test case": result.successes,
        "published, %": PUBLISHED[name],
        "mean test accuracy": fmean(run.test_accuracy for run in runs),
        "best": max(run.test_accuracy for run in runs),
        "CPU s a run": (time.process_time() - began) / len(runs),
    }


if __name__ == "__main__":
    rows = (row(Path(sys.argv[1]), name) for name in sys.argv[2:] or PUBLISHED)
    print(tabulate(rows, "keys", "github", floatfmt=".4g"))
