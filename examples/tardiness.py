"""A class of your own whose solutions are permutations: weighted tardiness on one machine.

metaopt train examples/tardiness.py:problem
"""

import numba

import metaopt

JOBS = 200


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


@numba.njit
def ends(order, instance):
    """The state: when the job in each place ends."""
    return instance[0][order].cumsum()


@numba.njit
def delta(order, end, i, j, instance):
    """What swapping the places i < j adds."""
    duration, weight, due = instance
    early, late = order[i], order[j]
    shift = duration[late] - duration[early]
    change = weight[early] * (max(end[j] - due[early], 0) - max(end[i] - due[early], 0))
    change += weight[late] * (max(end[i] + shift - due[late], 0) - max(end[j] - due[late], 0))
    for place in range(i + 1, j):
        lateness = end[place] - due[order[place]]
        change += weight[order[place]] * (max(lateness + shift, 0) - max(lateness, 0))
    return change


@numba.njit
def update(order, end, i, j, instance):
    for place in range(i, j):
        end[place] += instance[0][order[i]] - instance[0][order[j]]


problem = metaopt.UserClass(
    kind="permutation",
    size=JOBS,
    sample=sample,
    objective=tardiness,
    maximise=False,
    delta=delta,
    state=ends,
    update=update,
    features=lambda instance: {"urgency": instance[1] / instance[0], "due": instance[2]},
)
