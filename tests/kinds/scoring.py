"""Objectives from the text of well-formed files, in plain Python. Solutions count from 1."""

import math
import re
from itertools import pairwise


def _globe(one, other):
    def radians(x):
        return 3.141592 * (int(x) + 5 * (x - int(x)) / 3) / 180

    (north, east), (other_north, other_east) = map(radians, one), map(radians, other)
    q1, q2 = math.cos(east - other_east), math.cos(north - other_north)
    q3 = math.cos(north + other_north)
    return int(6378.388 * math.acos(0.5 * ((1 + q1) * q2 - (1 - q1) * q3)) + 1)


def _gaps(one, other):
    return [abs(x - y) for x, y in zip(one, other, strict=True)]


def _pseudo_euclidean(one, other):
    length = math.sqrt(sum(gap * gap for gap in _gaps(one, other)) / 10)
    return int(length + 0.5) + (int(length + 0.5) < length)


DISTANCES = {
    "EUC": lambda *pair: int(math.dist(*pair) + 0.5),
    "CEIL": lambda *pair: math.ceil(math.dist(*pair)),
    "MAN": lambda *pair: int(sum(_gaps(*pair)) + 0.5),
    "MAX": lambda *pair: max(int(gap + 0.5) for gap in _gaps(*pair)),
    "ATT": _pseudo_euclidean,
    "GEO": _globe,
}


def listed_pairs(layout, size):
    """In the order of a matrix's numbers."""
    pairs = [(i, j) for i in range(size) for j in range(size)]
    if layout == "FULL_MATRIX":
        return pairs
    pairs = [(j, i) for i, j in pairs] if layout.endswith("COL") else pairs
    return [
        (i, j)
        for i, j in pairs
        if (i == j and "DIAG" in layout) or (i < j, i > j)["LOWER" in layout]
    ]


def tsp(text, tour):
    def field(name):
        return re.search(rf"{name}\s*:\s*(\w+)", text)[1]

    def section(name):
        return re.split(r"\n\s*[A-Z]", text.split(f"{name}_SECTION")[1])[0].split()

    size, metric = int(field("DIMENSION")), field("EDGE_WEIGHT_TYPE")
    assert sorted(tour) == list(range(1, size + 1))
    edges = list(pairwise(city - 1 for city in [*tour, tour[0]]))
    if metric == "EXPLICIT":
        pairs = listed_pairs(field("EDGE_WEIGHT_FORMAT"), size)
        weights = dict(zip(pairs, section("EDGE_WEIGHT"), strict=True))
        return sum(int(weights.get(edge) or weights[edge[::-1]]) for edge in edges)
    numbers, width = list(map(float, section("NODE_COORD"))), 4 if "3D" in metric else 3
    points = [numbers[at + 1 : at + width] for at in range(0, len(numbers), width)]
    return sum(DISTANCES[metric.split("_")[0]](points[a], points[b]) for a, b in edges)


def flowshop(text, order):
    jobs, machines, *rest = map(int, re.findall(r"\d+", text))
    assert sorted(order) == list(range(1, jobs + 1))
    times = [rest[3 + job :: jobs] for job in range(jobs)]
    if "jobs" not in text:
        times = [rest[1::2][job * machines :][:machines] for job in range(jobs)]
    ends = [0] * (machines + 1)
    for job in order:
        for machine, time in enumerate(times[job - 1], 1):
            ends[machine] = max(ends[machine], ends[machine - 1]) + time
    return ends[-1]


def qap(text, p):
    size, *rest = map(int, text.split())
    assert sorted(p) == list(range(1, size + 1))
    a, b = rest[-2 * size * size : -size * size], rest[-size * size :]
    return sum(
        a[i * size + j] * b[(p[i] - 1) * size + p[j] - 1] for i in range(size) for j in range(size)
    )


def conflicts(text, colours):
    edges = {frozenset(map(int, ends)) for ends in re.findall(r"(?m)^e +(\d+) +(\d+)", text)}
    return sum(len(edge) == 2 and len({colours[end - 1] for end in edge}) == 1 for edge in edges)


def colouring(text, colours):
    assert not conflicts(text, colours)
    assert len(set(colours)) == max(colours)
    return max(colours)
