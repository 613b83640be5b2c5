"""A user's own class: split jobs between two machines so that the later one ends early.

metaopt train examples/scheduling.py:problem
"""

import numba
import numpy as np

import metaopt


@numba.njit  # without this line it still works, more slowly
def makespan(bits, durations):
    """Row m holds each job's duration on machine m."""
    first = second = 0.0
    for job, bit in enumerate(bits):
        first += (1 - bit) * durations[0, job]
        second += bit * durations[1, job]
    return max(first, second)


problem = metaopt.UserClass(
    sample=lambda rng: rng.uniform(1, 100, size=(2, 60)),
    size=60,
    objective=makespan,
    features=lambda durations: {
        "advantage": durations[0] / durations[1],
        "closeness": -np.abs(durations[0] - durations[1]),
    },
    maximise=False,
)
