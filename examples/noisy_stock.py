"""A class of your own with noise and a constraint: how much of each product to stock.

metaopt solve examples/noisy_stock.py:problem
"""

import numpy as np

import metaopt

PRODUCTS, LEVELS, SHELF = 12, 8, 30


def profit(stock, demand, rng):
    """Over 20 simulated days. A sale earns 3, and a unit in stock costs 1."""
    sold = np.minimum(stock, rng.poisson(demand, (20, PRODUCTS)))
    return 3 * sold.sum(axis=1).mean() - stock.sum()


problem = metaopt.UserClass(
    kind="assignment",
    size=PRODUCTS,
    values=LEVELS,
    sample=lambda rng: rng.uniform(1, 6, PRODUCTS),
    objective=profit,
    constraints=lambda stock, demand: stock.sum() - SHELF,
)
