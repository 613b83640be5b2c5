"""Each city's near neighbours: the nearest, and the nearest in each quadrant around it.

The cities are cut into upright strips of equally many, each sorted by y. The search goes outwards
from a city through these, for as long as a nearer one could come.
"""

import math
from typing import Any

import numpy as np

from metaopt.kinds.permutations.distances import (
    EARTH_RADIUS,
    EXPLICIT,
    GEO,
    METRICS,
    Map,
    by_formula,
    distance,
)
from metaopt.native.blocks import Block, Fixed, Float64s, Int32s, Int64s
from metaopt.native.jit import inlined, outlined
from metaopt.native.linking import run_kernel

QUADRANTS = 4
_FAR = 1 << 62
_LEFT, _RIGHT, _OWN = range(3)


class Strips(Block):
    length: Fixed
    # No distance is less than these times the differences in x and in y.
    x_slope: float
    y_slope: float
    cities: Int32s
    heights: Float64s  # their y
    borders: Float64s  # the x at which each strip begins
    # For the city in hand, by side and then by up or down: a distance and the nearest city.
    corners: Int64s


@inlined
def _enter(problem: Map, city: int, other: int, length: int) -> None:
    """Insert `other` into the city's sorted neighbours, and drop the farthest."""
    first = city * problem.near_count
    at = first + problem.near_count - 1
    while at > first and problem.near_distances[at - 1] > length:
        problem.near[at], problem.near_distances[at] = (
            problem.near[at - 1],
            problem.near_distances[at - 1],
        )
        at -= 1
    problem.near[at], problem.near_distances[at] = other, length


@inlined
def _reach(problem: Map, strips: Strips, city: int, side: int, is_up: int) -> int:
    """How far away a wanted city could be, in that quadrant."""
    farthest, corners = problem.near_distances[(city + 1) * problem.near_count - 1], strips.corners
    left, right = corners[2 * is_up], corners[4 + 2 * is_up]
    return int(max(farthest, left if side != _RIGHT else 0, right if side != _LEFT else 0))


@inlined
def _try_neighbour(
    problem: Map, strips: Strips, city: int, other: int, side: int, is_up: int
) -> None:
    length = distance(problem, city, other)
    if length < problem.near_distances[(city + 1) * problem.near_count - 1]:
        _enter(problem, city, other, length)
    side = side if side != _OWN else int(problem.points[3 * other] > problem.points[3 * city])
    corner = 4 * side + 2 * is_up
    if length < strips.corners[corner] and problem.metric != EXPLICIT:
        strips.corners[corner], strips.corners[corner + 1] = length, other


@outlined
def _scan_strip(
    problem: Map, strips: Strips, city: int, strip: int, side: int, least: float
) -> None:
    """Try the strip's cities as neighbours. None of them is nearer than `least`."""
    first, height = strip * strips.length, problem.points[3 * city + 1]
    end = min(first + strips.length, problem.size)
    above, count = first, end - first
    while count:  # bisection
        is_below = strips.heights[above + count // 2] <= height
        above, count = above + is_below * (count // 2 + 1), (count - is_below) // 2
    for is_up in range(2):
        at = above - 1 + is_up
        while first <= at < end:
            bound = max(least, strips.y_slope * abs(strips.heights[at] - height))
            if problem.metric != EXPLICIT and bound >= _reach(problem, strips, city, side, is_up):
                break
            if strips.cities[at] != city:
                _try_neighbour(problem, strips, city, strips.cities[at], side, is_up)
            at += 2 * is_up - 1


@inlined
def _scan_side(problem: Map, strips: Strips, city: int, strip: int, side: int) -> None:
    strip += 2 * side - 1
    while 0 <= strip * strips.length < problem.size:
        least = strips.x_slope * abs(strips.borders[strip + 1 - side] - problem.points[3 * city])
        if least >= max(
            _reach(problem, strips, city, side, 0), _reach(problem, strips, city, side, 1)
        ):
            return
        _scan_strip(problem, strips, city, strip, side, least)
        strip += 2 * side - 1


@inlined
def _add_corners(problem: Map, strips: Strips, city: int) -> None:
    """A cluster's cities are nearest to one another, but a tour must also leave the cluster."""
    first, count, corners = city * problem.near_count, problem.near_count, strips.corners
    farthest, kept = problem.near_distances[first + count - 1], count
    for corner in range(0, 2 * QUADRANTS, 2):
        if farthest < corners[corner] < _FAR:
            kept -= 1
            problem.near_distances[first + kept] = _FAR
    for corner in range(0, 2 * QUADRANTS, 2):
        if farthest < corners[corner] < _FAR:
            _enter(problem, city, corners[corner + 1], corners[corner])


def set_up(problem: Map, strips: Strips) -> None:
    """Fills the table, if it is not given, and the neighbour lists."""
    size = problem.size
    for entry in range(size * size if problem.is_tabled and problem.metric != EXPLICIT else 0):
        problem.table[entry] = by_formula(problem, entry // size, entry % size)
    for entry in range(size * problem.near_count):
        problem.near_distances[entry] = _FAR
    for rank in range(size):
        city, strip = strips.cities[rank], rank // strips.length
        for corner in range(2 * QUADRANTS):
            strips.corners[corner] = _FAR
        _scan_strip(problem, strips, city, strip, _OWN, 0.0)
        _scan_side(problem, strips, city, strip, _LEFT)
        _scan_side(problem, strips, city, strip, _RIGHT)
        _add_corners(problem, strips, city)


def _stable_order(lengths: Any) -> Any:
    """A stable argsort that is several times faster than NumPy's."""
    count = len(lengths)
    return np.sort(lengths.clip(-(2**37), 2**37) * count + np.arange(count)) % count


def find_neighbours(problem: Map) -> None:
    size, (x, y, _) = problem.size, np.reshape(problem.points, (-1, 3)).T
    length = size if problem.metric == EXPLICIT else 3 * math.isqrt(size)
    by_x = np.argsort(x, kind="stable")
    cities = by_x[np.lexsort([y[by_x], np.arange(size) // length])]
    slope = {GEO: EARTH_RADIUS, METRICS.index("ATT"): 0.1**0.5}.get(problem.metric, 1.0)
    strips = Strips(
        length=length,
        x_slope=slope,
        y_slope=slope * (problem.metric != GEO),
        cities=cities,
        heights=y[cities],
        borders=x[by_x[::length]],
        corners=2 * QUADRANTS,
    )
    run_kernel(set_up, problem, strips)
    problem.by_length[:] = _stable_order(np.asarray(problem.near_distances))
