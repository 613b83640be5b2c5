"""Write a folder of knapsack files, to stand in for your own.

python examples/make_instances.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np

folder, rng = Path(sys.argv[1]), np.random.default_rng(0)
folder.mkdir()
for number in range(40):
    weights = rng.integers(50, 500, 60)
    profits = weights + rng.integers(0, 80, 60)
    head = f"{len(weights)} {weights.sum() // 3}"
    np.savetxt(folder / f"load{number}.kp", np.c_[profits, weights], "%d", header=head, comments="")
