"""DOC against scalar coevolution on Krawiec's (2017) test beds, with a plot like its Figure 2.

python studies/coevolution.py PLOT.png
"""

import sys
from concurrent.futures import ProcessPoolExecutor

import matplotlib.pyplot as plt
import numpy as np
from scipy import stats
from tabulate import tabulate

from metaopt.coevolution import DensityClassification, NumbersGame, PrisonersDilemma, coevolve

RUNS = 30
# A game, its number of derived objectives, and generations.
BEDS = {
    "compare-on-one": (NumbersGame(compare_on_all=False), 3, 200),
    "compare-on-all": (NumbersGame(compare_on_all=True), 3, 200),
    "compare-on-one, harder": (NumbersGame(False, dimensions=5, bias=0.05), 5, 200),
    "compare-on-all, harder": (NumbersGame(True, dimensions=5, bias=0.05), 5, 200),
    "density classification": (DensityClassification(), 3, 60),
    "prisoner's dilemma": (PrisonersDilemma(), 3, 60),
}


def qualities(name, method):
    game, objectives, generations = BEDS[name]
    options = {"objectives": objectives, "generations": generations}
    return np.array([coevolve(game, method, seed=seed, **options).quality for seed in range(RUNS)])


def plot(path):
    final = coevolve(NumbersGame(dimensions=2), "doc", population=50, seed=0)
    _, axes = plt.subplots(figsize=(4, 4), layout="constrained")
    axes.scatter(*final.objectives.T, color="green", alpha=0.5)
    axes.set(xlabel="first derived objective", ylabel="second derived objective")
    axes.set_title("The last candidates on compare-on-one")
    plt.savefig(path, dpi=100)


if __name__ == "__main__":
    plot(sys.argv[1])
    with ProcessPoolExecutor() as pool:
        doc, scalar = (
            pool.map(qualities, BEDS, [method] * len(BEDS)) for method in ("doc", "scalar")
        )
    rows = []
    for name, ours, theirs in zip(BEDS, doc, scalar, strict=True):
        test = stats.mannwhitneyu(ours, theirs)
        p_value = min(test.pvalue * len(BEDS), 1)
        ahead = "DOC" if test.statistic > RUNS**2 / 2 else "scalar"
        spreads = [f"{each.mean():.3f} ± {each.std(ddof=1):.3f}" for each in (ours, theirs)]
        rows.append([name, *spreads, f"{p_value:.1g}", ahead if p_value < 0.05 else "neither"])
    print(tabulate(rows, ["test bed", "DOC", "scalar", "p (Bonferroni)", "ahead"], "github"))
