"""Lexicase beside the `lexicase` package, and the time that the derived objectives take.

python studies/selection_speed.py
"""

import time
from functools import partial

import lexicase
import numpy as np
from tabulate import tabulate

from metaopt.selection import select

COUNT = 1000


def milliseconds(function, repeats):
    times = []
    for _ in range(repeats):
        began = time.process_time()
        function()
        times.append(time.process_time() - began)
    return 1000 * min(times)


def matrices(rng, tests):
    ancestors = rng.integers(2, size=(20, tests))[rng.integers(20, size=COUNT)]
    return {
        "binary": rng.integers(2, size=(COUNT, tests)),
        "integer": rng.integers(100, size=(COUNT, tests)),
        "clustered": ancestors ^ (rng.random(ancestors.shape) < 0.005),
        "real": rng.exponential(size=(COUNT, tests)),
    }


if __name__ == "__main__":
    rng, rows = np.random.default_rng(0), []
    peers = {
        "lexicase": lexicase.lexicase_selection,
        "epsilon-lexicase": lexicase.epsilon_lexicase_selection,
    }
    for kind, errors in matrices(rng, 200).items():
        for scheme, peer in peers.items():
            ours = milliseconds(partial(select, -errors, COUNT, scheme), 10)
            theirs = milliseconds(partial(peer, -errors, COUNT, seed=0), 3)
            rows.append([kind, scheme, ours, theirs, theirs / ours])
    print(tabulate(rows, ["1,000 x 200", "", "ms", "the package", "ratio"], floatfmt=".1f"), "\n")
    schemes = {"doc": {}, "doc, x-means": {"clustering": "x-means"}, "dof": {}, "sfimx": {}}
    rows = [
        [
            kind,
            *(
                milliseconds(partial(select, matrix, COUNT, name.split(",")[0], **options), 5)
                for name, options in schemes.items()
            ),
        ]
        for kind, matrix in matrices(rng, 64).items()
    ]
    print(tabulate(rows, ["ms at 1,000 x 64", *schemes], floatfmt=".1f"))
