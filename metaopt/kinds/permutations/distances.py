"""TSPLIB's distances between cities, and each city's near neighbours."""

import math

from metaopt.kinds.permutations.state import OrderProblem
from metaopt.native.blocks import Fixed, Float64s, Int32s, Int64s, Setting
from metaopt.native.jit import inlined, outlined

METRICS = ("EUC_2D", "EUC_3D", "CEIL_2D", "MAN_2D", "MAN_3D", "MAX_2D", "MAX_3D", "ATT", "GEO")
_EUC_2D, _EUC_3D, _CEIL, _MAN_2D, _MAN_3D, _MAX_2D, _MAX_3D, _ATT, GEO = range(len(METRICS))
EXPLICIT = len(METRICS)
EARTH_RADIUS = 6378.388
QUADRANTS = 4
_FAR = 1 << 62


class Map(OrderProblem):
    metric: Setting
    is_tabled: Setting
    slope: float  # no distance is less than this times the difference in x
    reach: Fixed  # how many cities on each side, by x, may be tried as neighbours
    points: Float64s  # x, y and z of each city; for GEO, latitude and longitude in radians
    table: Int64s
    by_x: Int32s
    near_distances: Int64s
    by_length: Int32s  # the entries of `near`, the shortest first
    corners: (
        Int64s  # while neighbours are sought: the distance and the nearest city in each quadrant
    )


@inlined
def _on_the_globe(problem: Map, one: int, other: int) -> int:
    north, other_north = problem.points[3 * one], problem.points[3 * other]
    across = math.cos(problem.points[3 * one + 1] - problem.points[3 * other + 1])
    apart, together = math.cos(north - other_north), math.cos(north + other_north)
    cosine = 0.5 * ((1.0 + across) * apart - (1.0 - across) * together)
    return int(EARTH_RADIUS * math.acos(max(min(cosine, 1.0), -1.0)) + 1.0)


@inlined
def _gap(problem: Map, one: int, other: int, axis: int) -> float:
    return float(problem.points[3 * one + axis] - problem.points[3 * other + axis])


@outlined
def _by_formula(problem: Map, one: int, other: int) -> int:
    x, y = abs(_gap(problem, one, other, 0)), abs(_gap(problem, one, other, 1))
    z, metric = abs(_gap(problem, one, other, 2)), problem.metric
    if metric == GEO:
        return _on_the_globe(problem, one, other)
    if metric in (_CEIL, _ATT):
        return math.ceil(math.sqrt((x * x + y * y) / (10.0 if metric == _ATT else 1.0)))
    if metric in (_MAN_2D, _MAN_3D):
        return int(x + y + z + 0.5)
    return int((math.sqrt(x * x + y * y + z * z) if metric == _EUC_3D else max(x, y, z)) + 0.5)


@inlined
def distance(problem: Map, one: int, other: int) -> int:
    if problem.metric == _EUC_2D:
        x, y = _gap(problem, one, other, 0), _gap(problem, one, other, 1)
        return int(math.sqrt(x * x + y * y) + 0.5)
    if problem.is_tabled:
        return int(problem.table[one * problem.size + other])
    return _by_formula(problem, one, other)


@inlined
def _enter(problem: Map, city: int, other: int, length: int) -> None:
    """In place of the last of the city's neighbours, and then in order."""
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
def _try_neighbour(problem: Map, city: int, other: int, side: int) -> bool:
    """False if none that is further along that side can be wanted."""
    corners, farthest = problem.corners, problem.near_distances[(city + 1) * problem.near_count - 1]
    wanted = max(farthest, corners[4 * side], corners[4 * side + 2])
    length = distance(problem, city, other)
    if length < farthest:
        _enter(problem, city, other, length)
    if problem.metric == EXPLICIT:
        return True
    corner = 4 * side + 2 * (_gap(problem, city, other, 1) > 0.0)
    if length < corners[corner]:
        corners[corner], corners[corner + 1] = length, other
    return bool(problem.slope * abs(_gap(problem, city, other, 0)) < wanted)


@inlined
def _add_corners(problem: Map, city: int) -> None:
    """A cluster's cities are nearest to one another, but a tour must also leave the cluster."""
    first, count, corners = city * problem.near_count, problem.near_count, problem.corners
    farthest, kept = problem.near_distances[first + count - 1], count
    for corner in range(0, 2 * QUADRANTS, 2):
        if farthest < corners[corner] < _FAR:
            kept -= 1
            problem.near_distances[first + kept] = _FAR
    for corner in range(0, 2 * QUADRANTS, 2):
        if farthest < corners[corner] < _FAR:
            _enter(problem, city, corners[corner + 1], corners[corner])


def set_up(problem: Map) -> None:
    """Fills the table, if it is not given, and the neighbour lists."""
    size = problem.size
    for entry in range(size * size if problem.is_tabled and problem.metric != EXPLICIT else 0):
        problem.table[entry] = _by_formula(problem, entry // size, entry % size)
    for entry in range(size * problem.near_count):
        problem.near_distances[entry] = _FAR
    for rank in range(size):
        city, left, right = problem.by_x[rank], True, True
        for corner in range(2 * QUADRANTS):
            problem.corners[corner] = _FAR
        for step in range(1, problem.reach + 1):
            left = (
                left
                and step <= rank
                and _try_neighbour(problem, city, problem.by_x[rank - step], 0)
            )
            right = (
                right
                and rank + step < size
                and _try_neighbour(problem, city, problem.by_x[rank + step], 1)
            )
            if not (left or right):
                break
        _add_corners(problem, city)
