"""Woodward and Swan's (2012) tables, in brackets beside ours.

    python studies/paper.py OUT_FOLDER

Each of our figures is the mean and deviation of 30 samples that each average 20 runs, and the
p-values are from t-tests on those samples.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from scipy import stats
from tabulate import tabulate

import metaopt

SAMPLES, RUNS, TEST_SEED = 30, 20, 1000
# Uniform, one-point, trained, and p against the first two. The published p2 figures are those of
# x squared. Cells that are missing from the slides' text are left out.
PUBLISHED = {
    "p1-32": ("30.82 ± 0.17", "30.96 ± 0.14", "31.11 ± 0.16", "2e-08", "6e-04"),
    "square-32": ("951 ± 9.3", "959.7 ± 10.7", "984.9 ± 10.8", "1e-18", "1e-12"),
    "p3-32": ("506.7 ± 7.5", "512.2 ± 6.2", "528.9 ± 6.4", "2e-17", "2e-14"),
    "p4-32": ("945.8", "954.9", "978", "5e-23", "1e-16"),
    "p5-32": ("0.26 ± 0.009", "", "0.298 ± 0.012", "1e-16", "2e-15"),
    "p6-32": ("0.434", "", "0.462 ± 0.004", "3e-27", "4e-24"),
    "p7-32": ("0.889 ± 0.002", "", "0.901 ± 0.002", "1e-24", "3e-18"),
    "p1-64": ("55.31 ± 0.33", "56.08 ± 0.29", "56.47 ± 0.33", "2e-19", "1e-05"),
    "square-64": ("3064 ± 33", "3141 ± 35", "3168 ± 33", "2e-17", "0.004"),
    "p3-64": ("2229 ± 31", "2294 ± 28", "2314 ± 27", "3e-16", "0.007"),
    "p4-64": ("3065 ± 36", "3130 ± 24", "3193 ± 28", "2e-21", "9e-13"),
    "p5-64": ("0.839 ± 0.012", "0.846", "0.861 ± 0.012", "5e-09", "4e-06"),
    "p6-64": ("0.643 ± 0.004", "0.643 ± 0.004", "0.663 ± 0.003", "3e-24", "4e-28"),
    "p7-64": ("0.752 ± 0.0028", "0.7529 ± 0.004", "0.7684 ± 0.0031", "1e-28", "5e-23"),
    "p2-32": ("",) * 5,
    "p2-64": ("",) * 5,
}
# The slides' own listings, here without their Nops, only approximate the operators that they name.
LISTINGS = {
    32: "Rpt 33 9\nInc 3\nIfRand 3 6\nIvt -3\n",
    64: "Rpt 65 9\nInc 3\nIfRand 1 6\nIvt -3\n",
}


def samples(name, operator, **options):
    result = metaopt.solve(name, operator, runs=SAMPLES * RUNS, seed=TEST_SEED, jobs=1, **options)
    return np.reshape([run.best for run in result.runs], (SAMPLES, RUNS)).mean(axis=1)


def trained(folder, name, **options):
    if not folder.exists():
        metaopt.train(name, folder, jobs=1, **options)
    return folder


def spread(values):
    return f"{values.mean():.4g} ± {values.std(ddof=1).round(10):.2g}"


def measure(key, out):
    name, published = f"hamming-{key}", {"preset": "published"}
    uniform, one_point, evolved = (
        samples(name, operator, **published)
        for operator in (
            "standard",
            "one-point",
            trained(out / f"published-{key}", name, **published),
        )
    )
    ours = [*map(spread, (uniform, one_point, evolved))]
    ours += [f"{stats.ttest_ind(evolved, rival).pvalue:.0e}" for rival in (uniform, one_point)]
    cells = [f"{a} [{b}]" if b else a for a, b in zip(ours, PUBLISHED[key], strict=True)]
    listings = []
    for ending in ("", "Stp\n"):
        (listing := out / f"listing-{key}.rm").write_text(LISTINGS[int(key[-2:])] + ending)
        listings.append(f"{samples(name, listing, **published).mean():.4g}")
    # These classes are easy for the full machine, so a short training is enough.
    short = {"cost": "evaluations", "generations": 2, "settings": {"effort": 0.05}}
    full = samples(name, trained(out / f"full-{key}", name, **short))
    return [key, *cells, ", ".join(listings), spread(full)]


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor() as pool:
        rows = list(pool.map(measure, PUBLISHED, [folder] * len(PUBLISHED)))
    header = ["class", "uniform", "one-point", "trained", "p, uniform", "p, one-point"]
    header += ["the slides' two listings", "full machine"]
    print(tabulate(rows, header, "github", disable_numparse=True))
