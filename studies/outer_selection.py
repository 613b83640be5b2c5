"""The outer loop's selection schemes at equal cost, and what racing saves.

    python studies/outer_selection.py

Every variant of a seed starts from the same first population. Its champion is scored on 300 unseen
instances, as a difference from the default's, in units of the deviation among all that class's
champions. Positive is better.
"""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import product

import numpy as np
from scipy import stats
from tabulate import tabulate

import metaopt

SEEDS, TEST_SEED = range(10), 1000
# The direction of the objective, and a size and budget that keep a training to seconds.
CLASSES = {"multiknapsack": (1, 60, 600), "setcover": (-1, 100, 600), "maxsat": (-1, 80, 600)}
SCHEMES = ("tournament", "lexicase", "epsilon-lexicase", "doc", "sfimx")
VARIANTS = {scheme: {"outer_selection": scheme} for scheme in SCHEMES}
VARIANTS["tournament, no racing"] = {"racing": False}


def trainings(name, seed):
    """For each variant, its held-out quality and the runs that its generations made."""
    (direction, size, budget), rows = CLASSES[name], []
    for variant in VARIANTS.values():
        with tempfile.TemporaryDirectory() as folder:
            settings = {"size": size, "effort": 0.02, "expert_start": False} | variant
            options = {"budget": budget, "jobs": 1}
            training = metaopt.train(
                name, folder, generations=4, seed=seed, settings=settings, **options
            )
            held_out = metaopt.solve(
                name, folder, runs=300, seed=TEST_SEED, settings={"size": size}, **options
            )
        rows.append([direction * held_out.mean_best, training.evolution_runs])
    return rows


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        results = np.array(list(pool.map(trainings, *zip(*product(CLASSES, SEEDS), strict=True))))
    quality, runs = results.T.reshape(2, len(VARIANTS), len(CLASSES), len(SEEDS))
    leads = (quality - quality[0]) / quality.std(axis=(0, 2))[:, None]
    rows = [
        [
            name,
            *lead.mean(axis=1),
            stats.wilcoxon(lead.ravel()).pvalue if lead.any() else None,
            made.mean(),
        ]
        for name, lead, made in zip(VARIANTS, leads, runs, strict=True)
    ]
    print(tabulate(rows, ["", *CLASSES, "p", "runs"], "github", floatfmt=["", *[".2f"] * 4, ".0f"]))
