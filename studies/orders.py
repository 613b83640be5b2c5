"""Tours against the package fast-tsp, and Taillard's flow shops at their published time limit.

    python studies/orders.py DATA [--tsp OPERATOR] [--flowshop OPERATOR]

Without an operator, `solve` chooses. fast-tsp is given its distance matrix outside its time.
"""

import argparse
from pathlib import Path
from statistics import fmean

import fast_tsp
import numpy as np
from tabulate import tabulate

import metaopt
from metaopt.problems.classes import load_class

TOUR_RUNS = {0.05: 6, 0.5: 2}  # on each instance, by their seconds
SECONDS_PER_OPERATION = 0.015


def own_gap(problems, operator, seconds, runs, jobs=1):
    instances = problems.instances * runs
    found = metaopt.solve(problems, operator, time=seconds, runs=len(instances), jobs=jobs).runs
    return fmean(
        100 * (run.best / one.optimum - 1) for run, one in zip(found, instances, strict=True)
    )


def peer_gap(instance, seconds, runs):
    points = instance.model.coordinates
    matrix = (np.linalg.norm(points[:, None] - points, axis=2) + 0.5).astype(int)
    tours = (fast_tsp.find_tour(matrix.tolist(), seconds) for _ in range(runs))
    return fmean(
        100 * (matrix[tour, np.roll(tour, 1)].sum() / instance.optimum - 1) for tour in tours
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tsp")
    parser.add_argument("--flowshop")
    arguments, rows = parser.parse_args(), []
    tours = load_class(arguments.data / "benchmarks/tsplib/euclidean-large")
    for seconds, runs in TOUR_RUNS.items():
        peer = fmean(peer_gap(instance, seconds, runs) for instance in tours.instances)
        rows.append(["tsp", seconds, own_gap(tours, arguments.tsp, seconds, runs), peer])
    shops = load_class(arguments.data / "benchmarks/flowshop/taillard/50x20")
    seconds = SECONDS_PER_OPERATION * shops.instances[0].model.times.size
    rows.append(["flowshop", seconds, own_gap(shops, arguments.flowshop, seconds, 1, None)])
    print(tabulate(rows, ["", "seconds", "gap", "fast-tsp's"], "github", floatfmt=".3g"))


if __name__ == "__main__":
    main()
