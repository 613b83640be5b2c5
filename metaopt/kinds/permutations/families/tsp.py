"""The travelling salesman problem, symmetric or not."""

import math
from typing import Any, Self

import numpy as np

from metaopt.core import prices
from metaopt.core.arrays import ranks
from metaopt.core.family import Instance, endless, fingerprint, size_option, timed_instance
from metaopt.core.state import NO_FALLBACK
from metaopt.kinds.permutations import greedy_tour, tours, tsplib
from metaopt.kinds.permutations.distances import EXPLICIT, GEO, METRICS, Map, distance
from metaopt.kinds.permutations.kind import KIND, order_family
from metaopt.kinds.permutations.neighbours import find_neighbours, set_up
from metaopt.kinds.permutations.rearranging import item_at
from metaopt.kinds.permutations.state import (
    NEIGHBOURS,
    REVERSAL,
    SWAP,
    UNKNOWN,
    Ordering,
    OrderKernels,
    OrderSearch,
)
from metaopt.native.jit import inlined
from metaopt.native.linking import address_of
from metaopt.parameters import Parameter
from metaopt.problems.documents import Document

_TSPLIB_PI = 3.141592
_MOST_TABLED = 3000  # cities on the globe, whose formula is slow
_MOST_GUIDED = 10_000
_SIDE = 1_000_000
_LAYOUTS = ("mixed", "uniform", "clustered", "grid", "rows")


class Cities:
    """A row of coordinates for each city, and one of TSPLIB's types of distance."""

    scale: float
    spacing: Any  # each city's mean distance to its two nearest

    maximise = False

    def __init__(self, points: Any, metric: str = "EUC_2D") -> None:
        self.coordinates, self.metric = np.asarray(points, float), METRICS.index(metric)
        self.size, self.matrix = len(points), np.zeros((0, 0), np.int64)

    @classmethod
    def from_matrix(cls, matrix: Any) -> Self:
        cities = cls(np.zeros((len(matrix), 2)))
        cities.metric, cities.matrix = EXPLICIT, np.asarray(matrix)
        return cities

    def feature(self, name: str) -> Any:
        if name == "isolation":
            return ranks(self.spacing)
        if self.metric == EXPLICIT:
            return ranks(self.matrix.sum(axis=1))
        return ranks(((self.coordinates - self.coordinates.mean(axis=0)) ** 2).sum(axis=1))


def _points(model: Cities) -> Any:
    points = np.zeros((model.size, 3))
    points[:, : model.coordinates.shape[1]] = model.coordinates
    if model.metric == GEO:  # written as degrees.minutes
        return _TSPLIB_PI * (np.trunc(points) + 5 * (points - np.trunc(points)) / 3) / 180
    return points


def new_problem(model: Cities) -> Map:
    size, points, is_explicit = model.size, _points(model), model.metric == EXPLICIT
    is_tabled = is_explicit or (model.metric == GEO and size <= _MOST_TABLED)
    near_count = min(NEIGHBOURS, size - 1)
    problem = Map(
        size=size,
        fallback=NO_FALLBACK,
        is_cyclic=True,
        is_reversible=np.array_equal(model.matrix, model.matrix.T),
        metric=model.metric,
        is_tabled=is_tabled,
        points=points,
        table=model.matrix if is_explicit else size * size * is_tabled,
        near_count=near_count,
        near=size * near_count,
        near_distances=size * near_count,
        by_length=size * near_count,
        ints=greedy_tour.WORDS_PER_CITY * size,
        longs=(tours.DEEPEST_CHAIN + 1) * tours.LEVEL_WORDS,
    )
    find_neighbours(problem)
    model.spacing = np.reshape(problem.near_distances, (size, -1))[:, :2].mean(axis=1)
    model.scale = problem.scale = float(np.abs(model.spacing).mean()) or 1.0
    return problem


@inlined
def _edge(search: OrderSearch, problem: Map, place: int, other: int) -> int:
    return distance(problem, item_at(search, place), item_at(search, other))


def evaluate(search: OrderSearch, problem: Map, tour: Ordering) -> None:
    length = 0
    for place in range(search.size):
        length += _edge(search, problem, place - 1, place)
    tour.total = -length
    search.steps += prices.DISTANCE * search.size


@inlined
def _detour(search: OrderSearch, problem: Map, place: int, visited: int) -> int:
    """The two edges of a place, if it held the city of another."""
    return _edge(search, problem, place - 1, visited) + _edge(search, problem, visited, place + 1)


@inlined
def _gain(search: OrderSearch, problem: Map) -> int:
    first, middle, last = search.first, search.middle, search.last
    search.steps += 5 * prices.DISTANCE
    if last - first >= search.size - (search.move == SWAP):  # its ends meet
        return UNKNOWN
    if search.move == SWAP:
        gain = _detour(search, problem, first, first) + _detour(search, problem, last, last)
        return gain - _detour(search, problem, first, last) - _detour(search, problem, last, first)
    gain = _edge(search, problem, first - 1, first) + _edge(search, problem, last - 1, last)
    if search.move == REVERSAL:
        gain -= _edge(search, problem, first - 1, last - 1) + _edge(search, problem, first, last)
        return gain if problem.is_reversible else UNKNOWN
    gain += _edge(search, problem, middle - 1, middle) - _edge(search, problem, last - 1, first)
    return (
        gain - _edge(search, problem, first - 1, middle) - _edge(search, problem, middle - 1, last)
    )


def probe(search: OrderSearch, problem: Map, tour: Ordering) -> int:
    gain = _gain(search, problem)
    return UNKNOWN if gain == UNKNOWN else tour.total + gain


def best_place(search: OrderSearch, problem: Map, tour: Ordering, count: int) -> int:
    city, before, best, least = tour.order[count - 1], tour.order[count - 2], 0, 0
    for place in range(count - 1):
        after = tour.order[place]
        added = distance(problem, before, city) + distance(problem, city, after)
        added -= distance(problem, before, after)
        if added < least or not place:
            best, least = place, added
        before = after
    search.steps += 2 * prices.DISTANCE * count
    return best


def burden(search: OrderSearch, problem: Map, tour: Ordering, city: int) -> float:
    first, place = city * problem.near_count, tour.place[city]
    least = problem.near_distances[first] + problem.near_distances[first + (search.size > 2)]
    search.steps += 2 * prices.DISTANCE
    return float(_detour(search, problem, place, place) - least) * search.inverse_scale


def build(model: Cities, divisor: int = 1) -> Instance:
    address_of(set_up)
    key = fingerprint(model.metric, model.matrix if model.metric == EXPLICIT else model.coordinates)
    instance = timed_instance(new_problem, model, key, divisor=divisor)
    if model.metric == EXPLICIT:  # one copy serves both
        model.matrix = instance.problem.table.reshape(model.size, -1)
    return instance


def read(document: Document) -> list[Instance]:
    metric, points, matrix, divisor = tsplib.read_tsplib(document)
    if matrix is None:
        return [build(Cities(points, metric))]
    instance = build(Cities.from_matrix(matrix), divisor)
    if points is not None:
        instance.model.coordinates = points
    return [instance]


def generate(rng: np.random.Generator, size: int, layout: str) -> Instance:
    """The first two layouts follow the DIMACS challenge's. The others are like boards to drill."""
    layout = rng.choice(_LAYOUTS[1:]) if layout == "mixed" else layout
    points = rng.random((size, 2))
    if layout == "clustered":
        centres = points[: size // 100 + 2]
        points = rng.choice(centres, size) + rng.normal(size=(size, 2)) / math.sqrt(size)
    elif layout == "grid":
        side = math.isqrt(3 * size) + 1
        points = (
            np.column_stack(np.divmod(rng.choice(side * side, size, replace=False), side)) / side
        )
    elif layout == "rows":
        row = rng.integers(size // 30 + 2, size=size)
        along = np.argsort(np.argsort(row, kind="stable")) - np.searchsorted(np.sort(row), row)
        points = points[row % size] + np.eye(2)[row % 2] * along[:, None] / 300
    return build(Cities(np.rint(points * _SIDE)))


def _favourites(instance: Instance, work: float) -> list[str]:
    """A kick between far cities moves much of the tour, which is dear in a large one."""
    return ["guided-lin-kernighan" if instance.size <= _MOST_GUIDED else "chained-lin-kernighan"]


def _tour_file(instance: Instance, solution: str, length: float) -> str:
    head = f"COMMENT : Length {length}\nTYPE : TOUR\nDIMENSION : {instance.size}\nTOUR_SECTION\n"
    return head + solution.replace(" ", "\n") + "\n-1\nEOF\n"


def _draw(axes: Any, instance: Instance, solution: str) -> None:
    """Cities without coordinates are placed by classical scaling of their distances."""
    model, order = instance.model, KIND.parse(solution)
    points = model.coordinates[:, 1::-1] if model.metric == GEO else model.coordinates[:, :2]
    if model.metric == EXPLICIT and not points.any():
        from sklearn.utils.extmath import randomized_svd

        squares = (model.matrix + model.matrix.T).astype(float) ** 2
        squares -= squares.mean(axis=0)
        vectors, values, _ = randomized_svd(
            squares - squares.mean(axis=1)[:, None], 2, random_state=0
        )
        points = vectors * np.sqrt(values)
    axes.plot(*points[np.r_[order, order[0]]].T, ".-", linewidth=0.8, markersize=2.5)
    axes.set_aspect("equal")
    axes.set_axis_off()


FAMILIES = [
    order_family(
        "tsp",
        OrderKernels(
            evaluate=evaluate,
            probe=probe,
            construct=greedy_tour.construct,
            best_place=best_place,
            descend=tours.descend,
            chain=tours.chain,
            burden=burden,
        ),
        upkeep={"descend": "awake", "chain": "awake"},
        model=Cities,
        new_problem=new_problem,
        favourites=_favourites,
        features=("isolation", "remoteness"),
        measure="tour length",
        generate=endless(generate),
        options=(size_option(500), Parameter("layout", "mixed", "of the cities", _LAYOUTS)),
        read=read,
        resembles=tsplib.resembles,
        suffixes=(".tsp", ".atsp"),
        solution_file=_tour_file,
        draw=_draw,
    )
]
