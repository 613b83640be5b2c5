"""PSB2 problems from their case files alone.

    python studies/push_synthesis.py FOLDER [--whole] [PROBLEM ...]

The folder holds NAME_200_train.csv and NAME_200_test.csv. A run gets a third of the published
budget of 60 million executions, or with --whole all of it.
"""

import sys
from pathlib import Path
from statistics import fmean

from tabulate import tabulate

import metaopt

# Published successes in 100 runs (Helmuth and Kelly, 2021).
PUBLISHED = {"fizz-buzz": 25, "fuel-cost": 50, "gcd": 8, "middle-character": 57}
PUBLISHED |= {"substitution-cipher": 60, "twitter": None}
RUNS = {"gcd": 50}  # its solutions are too rare for the usual 10
BUDGET = 100_000 * (3 if "--whole" in sys.argv else 1)  # evaluations of all 200 cases


def row(folder, name):
    training, test = (folder / f"{name}_200_{part}.csv" for part in ("train", "test"))
    result = metaopt.solve(training, test=test, runs=RUNS.get(name, 10), budget=BUDGET, jobs=1)
    runs = result.runs
    seconds = sum(run.seconds for run in runs)
    found = {
        "problem": name,
        "runs": len(runs),
        "pass training": sum(run.best == 0 for run in runs),
        "pass every test case": result.successes,
        "published, %": PUBLISHED.get(name),
        "mean test accuracy": fmean(run.test_accuracy for run in runs),
        "CPU s a run": seconds / len(runs),
        "CPU s a solution": seconds / result.successes if result.successes else None,
    }
    print(*found.values(), file=sys.stderr)
    return found


if __name__ == "__main__":
    names = [name for name in sys.argv[2:] if name != "--whole"]
    rows = (row(Path(sys.argv[1]), name) for name in names or PUBLISHED)
    print(tabulate(rows, "keys", "github", floatfmt=".4g"))
