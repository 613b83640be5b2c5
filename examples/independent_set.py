"""A class of your own with incremental evaluation: the heaviest set of vertices without an edge.

metaopt train examples/independent_set.py:problem
"""

import numba
import numpy as np

import metaopt

SIZE, DEGREE, PENALTY = 2000, 10, 100


def sample(rng):
    """The weights, and each vertex's neighbours on a few random rings."""
    rings = [rng.permutation(SIZE) for _ in range(DEGREE // 2)]
    sides = [np.roll(ring, step)[ring.argsort()] for ring in rings for step in (1, -1)]
    return rng.integers(1, PENALTY, SIZE), np.column_stack(sides)


@numba.njit
def chosen_around(bits, instance):
    """The state: how many of each vertex's neighbours are in the set."""
    return np.array([bits[row].sum() for row in instance[1]])


@numba.njit
def weight(bits, instance):
    return (bits * (instance[0] - PENALTY / 2 * chosen_around(bits, instance))).sum()


@numba.njit
def delta(bits, around, vertex, instance):
    return (1 - 2 * bits[vertex]) * (instance[0][vertex] - PENALTY * around[vertex])


@numba.njit
def update(bits, around, vertex, instance):
    for other in instance[1][vertex]:
        around[other] += 2 * bits[vertex] - 1


problem = metaopt.UserClass(
    size=SIZE,
    sample=sample,
    objective=weight,
    delta=delta,
    state=chosen_around,
    update=update,
    neighbours=lambda instance: instance[1],
    features=lambda instance: {"weight": instance[0]},
)
