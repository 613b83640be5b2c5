"""DOC's clustering of the tests, by k-means or X-means. A test is its column of outcomes."""

import math

from metaopt.native.jit import inlined, outlined
from metaopt.native.random import uniform
from metaopt.selection.state import Selection

CLUSTERINGS = ("k-means", "x-means")
_ITERATIONS = 30


@outlined
def _measure(s: Selection, cluster: int) -> None:
    """Each test's squared distance from the cluster's centre."""
    distances, outcomes, row = s.distances, s.outcomes, cluster * s.tests
    for test in range(s.tests):
        distances[row + test] = 0.0
    for member in range(s.count):
        centre = s.centres[cluster * s.count + member]
        for test in range(s.tests):
            difference = outcomes[member * s.tests + test] - centre
            distances[row + test] += difference * difference
    s.steps += s.count * s.tests // 2


@outlined
def move_centre(s: Selection, cluster: int) -> int:
    """To the mean of its tests. Gives how many they are."""
    size, listed = 0, s.test_order
    for test in range(s.tests):
        listed[size] = test
        size += s.labels[test] == cluster
    for member in range(s.count if size else 0):
        total = 0.0
        for index in range(size):
            total += s.outcomes[member * s.tests + listed[index]]
        s.centres[cluster * s.count + member] = total / size
    s.steps += s.count * size
    return size


@inlined
def _distance(s: Selection, test: int) -> float:
    return float(s.distances[s.labels[test] * s.tests + test])


@inlined
def _is_among(s: Selection, test: int, first: int, last: int) -> bool:
    return bool(first <= s.labels[test] <= last)


@outlined
def _spread(s: Selection, first: int, last: int) -> float:
    total = 0.0
    for test in range(s.tests):
        total += _distance(s, test) if _is_among(s, test, first, last) else 0.0
    return total


@outlined
def _assign(s: Selection, first: int, last: int) -> int:
    """Gives how many tests moved to a nearer centre."""
    moved = 0
    for test in range(s.tests):
        for cluster in range(first, last + 1 if _is_among(s, test, first, last) else 0):
            if s.distances[cluster * s.tests + test] < _distance(s, test):
                s.labels[test], moved = cluster, moved + 1
    return moved


@outlined
def _seed(s: Selection, first: int, cluster: int, evenly: bool) -> None:
    """Centre a cluster on a test, drawn by its squared distance unless `evenly` (k-means++)."""
    chosen, total = 0, 0.0
    for test in range(s.tests):
        if _is_among(s, test, first, cluster):
            weight = 1.0 if evenly else _distance(s, test)
            total += weight
            chosen = test if uniform(s) * total <= weight else chosen
    for member in range(s.count):
        s.centres[cluster * s.count + member] = s.outcomes[member * s.tests + chosen]
    _measure(s, cluster)


@outlined
def _divide(s: Selection, first: int, last: int) -> None:
    """Share the tests of cluster `first` among the clusters up to `last`, by k-means."""
    for cluster in range(first, last + 1):
        _seed(s, first, cluster, cluster == first)
        _assign(s, first, cluster)
    for _ in range(_ITERATIONS):
        for cluster in range(first, last + 1):
            move_centre(s, cluster)
            _measure(s, cluster)
        if not _assign(s, first, last):
            return


@outlined
def _criterion(s: Selection, first: int, last: int) -> float:
    """The Bayesian information criterion of spherical Gaussians with one variance."""
    clusters, points, likelihood = last - first + 1, 0, 0.0
    for cluster in range(first, last + 1):
        size = move_centre(s, cluster)
        _measure(s, cluster)
        points, likelihood = points + size, likelihood + size * math.log(max(size, 1))
    if points <= clusters:
        return -math.inf
    freedom = s.count * (points - clusters)
    variance = max(_spread(s, first, last) / freedom, 1e-12)
    likelihood -= points * (math.log(points) + s.count / 2 * math.log(2 * math.pi * variance))
    return likelihood - freedom / 2 - clusters * (s.count + 1) / 2 * math.log(points)


@outlined
def _swap_labels(s: Selection, one: int, other: int) -> None:
    for test in range(s.tests):
        label = s.labels[test]
        s.labels[test] = other if label == one else one if label == other else label


@outlined
def _split_while_better(s: Selection) -> int:
    """X-means (Pelleg and Moore). The cluster on trial takes the last label."""
    clusters, settled = 1, 0
    while settled < clusters < s.objectives:
        last = clusters - 1
        _swap_labels(s, settled, last)
        whole = _criterion(s, last, last)
        _divide(s, last, last + 1)
        if _criterion(s, last, last + 1) > whole:
            clusters += 1
        else:
            for test in range(s.tests):
                s.labels[test] = min(s.labels[test], last)
            _swap_labels(s, settled, last)
            settled += 1
    return clusters


@outlined
def find_clusters(s: Selection) -> int:
    """Fill `labels`. Gives a bound on them; a cluster may be empty."""
    for test in range(s.tests):
        s.labels[test] = 0
    if s.clustering:
        return _split_while_better(s)
    _divide(s, 0, s.objectives - 1)
    return s.objectives
