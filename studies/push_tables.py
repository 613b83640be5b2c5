"""Spector's tables: lexicase beside tournament, and ULTRA beside subtree variation.

    python studies/push_tables.py selection
    python studies/push_tables.py bioavailability FILE

The file is Silva and Vanneschi's table, with the target last and no header.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from tabulate import tabulate

import metaopt

# Class, tournament size (None for the default, lexicase), runs, and a budget if not the class's.
SELECTION = [("malcev-a1", size, 100, None) for size in (None, 2, 3, 5, 7, 9)]
SELECTION += [("multiplier-3", None, 20, None), ("multiplier-3", 7, 5, 1_000_000)]
SELECTION += [("factorial", None, 30, None), ("factorial", 7, 10, None)]
VARIATION = {
    "81/9/10": ("subtree", {"crossed": 90}),
    "45/45/10": ("subtree", {"crossed": 50}),
    "ULTRA": ("ultra", {}),
}
SPLITS, TRAINING_ROWS = 6, 251


def selection_rows():
    for name, size, runs, budget in SELECTION:
        settings = {"selection": "tournament", "tournament_size": size} if size else {}
        result = metaopt.solve(
            name, runs=runs, budget=budget, settings=settings | {"simplification": 0}, jobs=1
        )
        yield {
            "class": name,
            "selection": f"tournament {size}" if size else "lexicase",
            "budget": result.budget,
            "successes": f"{result.successes} of {runs}",
            "effort": result.effort,
            "mean best": result.mean_best,
        }


def bioavailability_rows(path):
    table, runs = np.loadtxt(path), {name: [] for name in VARIATION}
    for seed in range(SPLITS):
        rows = np.random.default_rng(seed).permutation(table)
        with tempfile.TemporaryDirectory() as folder:
            training, test = Path(folder, "a.csv"), Path(folder, "b.csv")
            np.savetxt(training, rows[:TRAINING_ROWS], "%.10g", ",")
            np.savetxt(test, rows[TRAINING_ROWS:], "%.10g", ",")
            for name, (operator, settings) in VARIATION.items():
                options = {"solver": "push", "preset": "published", "test": test, "seed": seed}
                settings = settings | {"simplification": 0}
                runs[name] += metaopt.solve(training, operator, settings=settings, **options).runs
    for name, each in runs.items():
        yield {
            "variation": name,
            "median training RMSE": np.median([run.best for run in each]),
            "median test RMSE": np.median([run.test_error for run in each]),
            "mean points of the best": np.mean([run.size for run in each]),
            "mean tokens at the end": np.mean([run.costs["tokens"] for run in each]),
        }


if __name__ == "__main__":
    rows = selection_rows() if sys.argv[1] == "selection" else bioavailability_rows(sys.argv[2])
    print(tabulate(rows, "keys", "github", floatfmt=",.4g", intfmt=","))
