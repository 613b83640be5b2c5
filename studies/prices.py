"""How long a step takes in each shipped operator, on its family's catalogue class.

    python studies/prices.py [FAMILY ...] [--budget N] [--all]

Within a family the slowest step should take at most 1.5 times the quickest.
"""

import argparse

from tabulate import tabulate

from metaopt.commands.job import prepare
from metaopt.operator_file import catalogue_operators
from metaopt.problems.splits import Pool, generated

FAMILIES = ("knapsack", "multiknapsack", "maxsat", "maxcut", "qubo", "nk", "setcover")
FAMILIES += ("tsp", "flowshop", "qap", "colouring")
RUNS = 3


def nanoseconds(job, operator, trials):
    """The least of a few tries, since noise only adds time."""
    candidate = job.candidate(operator)
    tries = [job.evaluator.score([candidate], trials, job.budget, seed)[0] for seed in range(2)]
    return min(1e9 * each["seconds"].sum() / each["steps"].sum() for each in tries)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=FAMILIES)
    parser.add_argument("--budget", type=int, default=2_000_000)
    parser.add_argument("--all", action="store_true", help="show every operator")
    arguments, rows = parser.parse_args(), []
    for family in arguments.families:
        # A run that has found a solution stops.
        settings = {"maxsat": {"ratio": 5}, "colouring": {"colours": 27}}.get(family, {})
        job = prepare(family, {"budget": arguments.budget, "jobs": 1, "settings": settings})
        trials = Pool(supply=generated(job.problems, 0, "prices")).take(RUNS)
        operators = job.solver.panel()
        operators += [each for each in catalogue_operators() if each.name == f"trained-{family}"]
        times = sorted((nanoseconds(job, each, trials), each.name) for each in operators)
        shown = [f"{name} {time:.2f}" for time, name in times]
        cells = [", ".join(shown)] if arguments.all else [shown[0], shown[-1]]
        rows.append([family, len(times), times[-1][0] / times[0][0], *cells])
    ends = ["ns a step"] if arguments.all else ["quickest, ns", "slowest, ns"]
    print(tabulate(rows, ["family", "operators", "ratio", *ends], "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
