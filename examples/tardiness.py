"""A class of your own whose solutions are permutations: weighted tardiness on one machine.

metaopt train examples/tardiness.py:problem
"""

import numba

import metaopt

JOBS = 40


def sample(rng):
    duration, weight = rng.integers(1, 101, JOBS), rng.integers(1, 11, JOBS)
    due = (rng.uniform(0.2, 0.6, JOBS) * duration.sum()).astype(duration.dtype)
    return duration, weight, due


@numba.njit
def tardiness(order, instance):
    duration, weight, due = instance
    now = total = 0
    for job in order:
        now += duration[job]
        total += weight[job] * max(now - due[job], 0)
    return total


problem = metaopt.UserClass(
    kind="permutation",
    size=JOBS,
    sample=sample,
    objective=tardiness,
    maximise=False,
    features=lambda instance: {"urgency": instance[1] / instance[0], "due": instance[2]},
)
