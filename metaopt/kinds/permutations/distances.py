"""TSPLIB's distances between cities."""

import math

from metaopt.kinds.permutations.state import OrderProblem
from metaopt.native.blocks import Float64s, Int32s, Int64s, Setting
from metaopt.native.jit import inlined, outlined

METRICS = ("EUC_2D", "EUC_3D", "CEIL_2D", "MAN_2D", "MAN_3D", "MAX_2D", "MAX_3D", "ATT", "GEO")
_EUC_2D, _EUC_3D, _CEIL, _MAN_2D, _MAN_3D, _MAX_2D, _MAX_3D, _ATT, GEO = range(len(METRICS))
EXPLICIT = len(METRICS)
EARTH_RADIUS = 6378.388


class Map(OrderProblem):
    metric: Setting
    is_tabled: Setting
    points: Float64s  # x, y and z of each city; for GEO, latitude and longitude in radians
    table: Int64s
    near_distances: Int64s
    by_length: Int32s  # the entries of `near`, the shortest first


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
def by_formula(problem: Map, one: int, other: int) -> int:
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
    return by_formula(problem, one, other)
