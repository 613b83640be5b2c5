"""Designs of the outer search, each with the same allowance.

    python studies/search_designs.py [SEEDS]

Each trains on small random 3-SAT. Its champion then solves unseen formulas, and is measured by the
work for each solution, as a ratio to the usual design's with the same seed. Lower is better.
"""

import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from itertools import product
from statistics import geometric_mean
from unittest.mock import patch

import numpy as np
from tabulate import tabulate

import metaopt
from metaopt.commands.job import prepare
from metaopt.operator_file import load_operator
from metaopt.problems.splits import Pool, generated
from metaopt.training import growth, linear_gp

CLASS, SIZE, BUDGET, EFFORT = "3-sat", {"size": 150}, 100_000, 0.15
TEST_SEED, FORMULAS, RUNS = 1000, 60, 20
# Settings, and what is replaced in the search.
DESIGNS = {
    "the usual search": ({}, []),
    "numbers alone": (
        {},
        [
            (growth, "draw_term", lambda *_: None),
            (linear_gp, "breed", lambda *_: []),
        ],
    ),
    "breeding alone, without growing and tuning": (
        {},
        [
            (linear_gp, "grow", lambda *_: []),
            (linear_gp, "_SCREENING", 0.6),
            (linear_gp, "_DECIDING", 0.4),
        ],
    ),
    "no racing": ({"racing": False}, []),
    "parents by lexicase": ({"outer_selection": "lexicase"}, []),
}


def work_for_a_solution(folder):
    """On each formula; infinite where no run solves it."""
    job = prepare(CLASS, {"settings": SIZE, "budget": BUDGET, "jobs": 1})
    formulas = [
        one.instance
        for one in Pool(supply=generated(job.problems, TEST_SEED, "run")).take(FORMULAS)
    ]
    heat = job.race(Pool(formulas)).heat([job.candidate(load_operator(folder))], FORMULAS * RUNS)
    runs = heat.outcomes.reshape(RUNS, FORMULAS)
    with np.errstate(divide="ignore"):
        return runs["steps"].sum(axis=0) / runs["solved"].sum(axis=0)


def trial(design, seed):
    settings, changes = DESIGNS[design]
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        for change in changes:
            stack.enter_context(patch.object(*change))
        began, settings = time.process_time(), {**SIZE, "effort": EFFORT, **settings}
        metaopt.train(CLASS, folder, seed=seed, budget=BUDGET, settings=settings, jobs=1)
        return time.process_time() - began, work_for_a_solution(folder)


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 4)
    with ProcessPoolExecutor() as pool:
        seconds, work = zip(
            *pool.map(trial, *zip(*product(DESIGNS, seeds), strict=True)), strict=True
        )
    work, seconds = (
        np.reshape(work, (len(DESIGNS), len(seeds), -1)),
        np.reshape(seconds, (len(DESIGNS), -1)),
    )
    means = np.exp(np.log(work[..., np.isfinite(work).all(axis=(0, 1))]).mean(axis=2))
    rows = [
        [name, geometric_mean(ratios), min(ratios), max(ratios), spent.mean()]
        for name, ratios, spent in zip(DESIGNS, means / means[0], seconds, strict=True)
    ]
    print(tabulate(rows, ["design", "work", "least", "most", "CPU s"], "github", floatfmt=".2f"))
