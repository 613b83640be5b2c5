"""What hBOA's model building is worth, what it learns, and where a run's time goes.

python studies/moses_models.py
"""

from collections import Counter
from itertools import combinations

import numpy as np
from tabulate import tabulate

import metaopt

SEED = 2027
TRAPS = {"trap": (25, 50, 100, 200), "hierarchical-trap": (27, 81, 243)}
OPTIMISERS = ("hboa", "univariate")
SOURCES_KNOBS = {"ant": {"subtrees": 0}, "parity-mux": {"subtree_size": 2, "pruning": "reduction"}}


def solve(name, operator, runs, budget=None, **settings):
    options = {"runs": runs, "budget": budget, "settings": settings}
    return metaopt.solve(name, operator, seed=SEED, jobs=1, **options)


def traps():
    for name, sizes in TRAPS.items():
        rows = []
        for size in sizes:
            linked = solve(name, "hboa", 5 if size > 100 else 10, size=size)
            most = max(run.evaluations for run in linked.runs)
            separate = solve(name, "univariate", 3, 2 * most, size=size)
            mean = np.mean([run.evaluations for run in linked.runs])
            solved = f"{linked.successes}/{len(linked.runs)}"
            rows.append([size, solved, mean, f"{separate.successes}/3"])
        exponent = np.polyfit(np.log(sizes), np.log([row[2] for row in rows]), 1)[0]
        header = [name, "hBOA solved", "mean evaluations", "univariate, twice hBOA's longest"]
        print(tabulate(rows, header, floatfmt=".0f"), f"\ngrowth: n^{exponent:.2f}\n", flush=True)


def model_building(deme_size):
    """With the source's knobs. Its demes have size 5."""
    rows = []
    for name, knobs in SOURCES_KNOBS.items():
        settings = {"deme_size": deme_size, **knobs}
        results = [solve(name, each, 50, 200_000, **settings) for each in OPTIMISERS]
        rows.append([name, *(f"{each.effort} ({each.successes}/50)" for each in results)])
    print(tabulate(rows, [f"effort, deme_size {deme_size}", *OPTIMISERS]), "\n", flush=True)


def linkage():
    """The splits of hBOA's trees that join each pair of variables. Blocks are adjacent pairs."""
    pairs, rows = list(combinations(range(6), 2)), []
    for penalty in (0.5, 1.5):
        settings = {"split_penalty": penalty, **SOURCES_KNOBS["parity-mux"]}
        links = sum(
            (Counter(run.linkage) for run in solve("parity-mux", "hboa", 50, **settings).runs),
            Counter(),
        )
        rows.append([penalty, *(links[a, b] + links[b, a] for a, b in pairs)])
    print(tabulate(rows, ["split_penalty", *(f"x{a + 1} x{b + 1}" for a, b in pairs)]), "\n")


def time_shares():
    rows = []
    for name in ("parity-5", "mux-11"):
        for operator in ("hill-climbing", "moses-published"):
            runs = solve(name, operator, 3, 50_000).runs
            parts = list(runs[0].time_shares)
            shares = np.mean([list(run.time_shares.values()) for run in runs], axis=0)
            rows.append([name, operator, *(f"{share:.0%}" for share in shares)])
    print(tabulate(rows, ["", "", *parts]))


if __name__ == "__main__":
    traps()
    model_building(1)
    model_building(5)
    linkage()
    time_shares()
