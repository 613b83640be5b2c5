"""`train` against `tune`, each with the same time, on the same unseen instances.

    python studies/train_or_tune.py OUT_FOLDER [SEEDS]

What OUT_FOLDER holds is not run again.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
from scipy import stats
from tabulate import tabulate
from timing import timed_command

SEARCH = ["--time", "30s"]


def row(out, name, expert, seed):
    words = [name, *SEARCH, "--set", f"expert_start={expert}", "--seed", seed]
    train, tune = (
        timed_command(out / f"{verb}-{name}-{expert}-{seed}", verb, *words)
        for verb in ("train", "tune")
    )
    assert train["instances"] == tune["instances"]
    leads = np.subtract(train["entries"][0]["values"], tune["entries"][0]["values"])
    leads *= 1 if train["maximised"] else -1
    p_value = stats.wilcoxon(leads).pvalue
    winner = "neither" if p_value >= 0.05 else "train" if leads.mean() > 0 else "tune"
    return [
        *(name, expert, seed, f"{train['mean']:,.2f}", f"{tune['mean']:,.2f}"),
        *(f"{winner} ({p_value:.1g})", f"{train['generations']} / {tune['trials']}"),
        f"{train['cpu']:.0f} / {tune['cpu']:.0f}",
    ]


def main(out, seeds):
    cases = product(range(seeds), ("knapsack", "maxsat"), ("true", "false"))
    rows = sorted(row(out, name, expert, seed) for seed, name, expert in cases)
    header = ["class", "expert start", "seed", "train", "tune", "better (p)"]
    header += ["generations / trials", "CPU s in all"]
    print(tabulate(rows, header, "github", disable_numparse=True))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 1)
