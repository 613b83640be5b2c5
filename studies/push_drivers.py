"""Search drivers beside tournament and lexicase, on the Boolean and algebra benchmarks.

    python studies/push_drivers.py

A cell is the successes and the mean error. Marks compare the errors with tournament's and then
with lexicase's: + is lower and - higher, by Mann-Whitney tests at 5% with Holm's correction.
"""

from statistics import fmean

from scipy import stats
from tabulate import tabulate

import metaopt
from metaopt.validation.statistics import ALPHA, holm

CLASSES = ["cmp-6", "maj-6", "mux-6", "par-5", "malcev-a1", "discriminator-a1"]
RUNS, BUDGET = 20, 10_000
COMMON = {
    "population": 200,
    "survival": 0,
    "tournament_size": 7,
    "max_points": 300,
    "simplification": 0,
}
ALONE = {"selection": "combined", "drive_doc": "false"}
SCHEMES = {
    name: {"selection": name}
    for name in ("tournament", "lexicase", "fitness-sharing", "doc", "dof", "sfimx")
}
SCHEMES |= {"inputs": ALONE | {"drive_inputs": "true"}, "trace": ALONE | {"drive_trace": "true"}}


def errors(name, settings):
    options = {
        "solver": "push",
        "jobs": 1,
        "runs": RUNS,
        "budget": BUDGET,
        "settings": COMMON | settings,
    }
    return [run.best for run in metaopt.solve(name, **options).runs]


def marks(found, reference):
    others = [scheme for scheme in found if scheme != reference]
    tests = [stats.mannwhitneyu(found[each], found[reference]) for each in others]
    corrected = holm([float(test.pvalue) if test.pvalue <= 1 else 1.0 for test in tests])
    return {reference: "·"} | {
        each: "=" if p_value >= ALPHA else "+" if test.statistic < RUNS**2 / 2 else "-"
        for each, test, p_value in zip(others, tests, corrected, strict=True)
    }


def row(name):
    found = {scheme: errors(name, settings) for scheme, settings in SCHEMES.items()}
    first, second = marks(found, "tournament"), marks(found, "lexicase")
    return {"class": name} | {
        scheme: f"{each.count(0)}, {fmean(each):.1f} {first[scheme]}{second[scheme]}"
        for scheme, each in found.items()
    }


if __name__ == "__main__":
    print(tabulate(map(row, CLASSES), "keys", "github"))
