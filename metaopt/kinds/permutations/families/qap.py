"""The quadratic assignment problem: the cost of p is the sum of A[i][j] B[p[i]][p[j]]."""

import math
from typing import Any

import numpy as np

from metaopt.core.arrays import ranks
from metaopt.core.family import Instance, endless, fingerprint, timed_instance
from metaopt.core.moves import spend_looks
from metaopt.core.state import NO_FALLBACK
from metaopt.kinds.permutations.kind import KIND, order_family
from metaopt.kinds.permutations.moves import may_go_on, swapped_places
from metaopt.kinds.permutations.rearranging import swap_places
from metaopt.kinds.permutations.state import (
    NEIGHBOURS,
    UNKNOWN,
    OrderKernels,
    OrderSearch,
)
from metaopt.kinds.permutations.swaps import (
    NO_SWAP,
    Layout,
    Plant,
    best_swap,
    catch_up,
    reset,
    swap_change,
)
from metaopt.native.jit import inlined
from metaopt.native.lanes import FEW_LANES
from metaopt.parameters import Parameter
from metaopt.problems.documents import Document

MAX_PLACES = 2000
_LARGEST_COST = 2**49  # so that sums of a few are exact as reals
_MOST_REMARKS = 3  # numbers after the size, such as the best known cost and bounds
_PATIENCE = 5  # times n², in children
_STRUCTURES = ("uniform", "grid", "clustered")


class Matrices:
    """Two square matrices of whole numbers: A between places, and B between items."""

    maximise = False

    def __init__(self, a: Any, b: Any) -> None:
        self.a, self.b, self.size = np.asarray(a), np.asarray(b), len(a)
        self.scale = float(self.a.std() * self.b.std() * math.sqrt(self.size)) or 1.0

    def feature(self, name: str) -> Any:
        both = self.b + self.b.T
        return ranks(both.sum(axis=1) if name == "flow" else both.std(axis=1))

    def terms(self, order: Any) -> Any:
        return self.a * self.b[np.ix_(order, order)]

    def as_stated(self, order: Any, cost: float) -> Any:
        """Some published solutions are the inverse, which only their cost shows."""
        inverse = np.argsort(order)
        return inverse if self.terms(order).sum() != cost == self.terms(inverse).sum() else order


def _partners(model: Matrices, count: int) -> Any:
    """The sparser matrix is taken for the flows. If that is A, partners are at short distances."""
    is_flow = np.count_nonzero(model.b) <= np.count_nonzero(model.a)
    apart = (model.b + model.b.T) * (-1.0 if is_flow else 1.0)
    np.fill_diagonal(apart, np.inf)
    return np.argsort(apart, axis=1, kind="stable")[:, :count]


def new_problem(model: Matrices) -> Plant:
    a, b, size = model.a, model.b, model.size
    layers = [a.T, a], [b.T, b]
    if np.array_equal(a, a.T):
        layers = [a], [b + b.T]
    elif np.array_equal(b, b.T):
        layers = [a + a.T], [b]
    terms = [[np.add.outer(each.diagonal(), each.diagonal()) - each - each.T] for each in (a, b)]
    width, near_count = size + -size % FEW_LANES, min(NEIGHBOURS, size - 1)
    padded = np.zeros((2 * len(layers[0]) + 2, size, width))
    padded[:, :, :size] = [*terms[0], *terms[1], *layers[0], *layers[1]]
    return Plant(
        size=size,
        scale=model.scale,
        fallback=NO_FALLBACK,
        pair_count=size * size,
        layers=len(layers[0]),
        width=width,
        place_terms=padded[0],
        item_terms=padded[1],
        of_places=padded[2 : 2 + len(layers[0])],
        of_items=padded[2 + len(layers[0]) :],
        near_count=near_count,
        near=_partners(model, near_count),
    )


def new_member(plant: Plant, upkeep: frozenset[str], **fields: Any) -> Layout:
    entries = plant.size * plant.width
    changes = entries * ("swaps" in upkeep)
    return Layout(
        **fields, tabled=plant.size, costs=entries, changes=changes, pulls=3 * plant.width
    )


def evaluate(search: OrderSearch, plant: Plant, layout: Layout) -> None:
    catch_up(search, plant, layout)
    layout.total = -int(layout.cost)


def probe(search: OrderSearch, plant: Plant, layout: Layout) -> int:
    first, last = swapped_places(search)
    if first < 0:
        return UNKNOWN
    catch_up(search, plant, layout)
    return layout.total - int(swap_change(plant, layout, first, last))


def burden(search: OrderSearch, plant: Plant, layout: Layout, item: int) -> float:
    catch_up(search, plant, layout)
    return float(layout.costs[layout.place[item] * plant.width + item]) * search.inverse_scale


@inlined
def _swap_count(search: OrderSearch) -> int:
    return search.size * (search.size - 1) // 2


def descend(search: OrderSearch, plant: Plant, layout: Layout, sideways: int) -> None:
    while may_go_on(search, _swap_count(search)):
        place, other = best_swap(search, plant, layout, 0.0, False)
        if place < 0:
            break
        swap_places(search, place, other)
    layout.is_stale = True


@inlined
def _overdue(search: OrderSearch, layout: Layout) -> tuple[int, int]:
    """Taillard's rule: an item goes to a place that it has long not had. Each child checks one."""
    pair = search.children % search.problem.pair_count
    place, other = pair // search.size, layout.place[pair % search.size]
    is_due = search.children - search.banned_until[pair] > _PATIENCE * search.problem.pair_count
    return (place, other) if is_due and place != other else (-1, -1)


def pick_pair(search: OrderSearch, plant: Plant, layout: Layout) -> int:
    place, other = _overdue(search, layout)
    if place < 0 and spend_looks(search, _swap_count(search)):
        place, other = best_swap(search, plant, layout, NO_SWAP / 2, True)
    if place < 0:
        return -1
    search.partner = layout.order[other]
    return int(layout.order[place])


def build(a: Any, b: Any, divisor: int = 1) -> Instance:
    return timed_instance(new_problem, Matrices(a, b), fingerprint(a, b), divisor=divisor)


def read(document: Document) -> list[Instance]:
    tokens = document.tokens()
    remarks = tokens.widths(1)[0] - 1
    size = tokens.count("the size", 2, MAX_PLACES)
    tokens.take(remarks if remarks <= _MOST_REMARKS else 0, "the first line")
    cells = [tokens.take(size * size, f"matrix {name}") for name in "AB"]
    tokens.end()
    (a, a_divisor), (b, b_divisor) = (tokens.amounts(at, "an entry", signed=True) for at in cells)
    if int(np.abs(a).sum()) * int(np.abs(b).max()) > _LARGEST_COST:
        cause = (
            "costs could pass 2^49 units of their last digit; use smaller numbers or fewer decimals"
        )
        raise tokens.error(cells[1][np.abs(b).argmax()], cause)
    return [build(a.reshape(size, size), b.reshape(size, size), a_divisor * b_divisor)]


def generate(rng: np.random.Generator, size: int, structure: str) -> Instance:
    """In the manner of Taillard's series a, of Nugent's grids and of Taillard's series b."""
    a, b = rng.integers(100, size=(2, size, size))
    if structure == "grid":
        points = np.column_stack(np.divmod(np.arange(size), math.isqrt(size)))
        a, b = np.abs(points[:, None] - points).sum(axis=2), rng.integers(-5, 11, b.shape).clip(0)
    elif structure == "clustered":
        centres = rng.random((size // 8 + 2, 2)) * 1000
        points = rng.choice(centres, size) + rng.normal(0, 20, (size, 2))
        a, b = np.linalg.norm(points[:, None] - points, axis=2), 10 ** rng.uniform(-4, 3, b.shape)
    a, b = (np.triu(each, 1).astype(np.int64) for each in (a, b))
    return build(a + a.T, b + b.T)


def _draw(axes: Any, instance: Instance, solution: str) -> None:
    terms, edge = instance.model.terms(KIND.parse(solution)), instance.size + 0.5
    picture = axes.imshow(terms / instance.divisor, cmap="Blues", extent=(0.5, edge, edge, 0.5))
    axes.figure.colorbar(picture, label="A[i][j] B[p[i]][p[j]]")
    axes.set(xlabel="place j", ylabel="place i")
    axes.grid(False)


FAMILIES = [
    order_family(
        "qap",
        OrderKernels(
            evaluate=evaluate,
            reset=reset,
            probe=probe,
            descend=descend,
            burden=burden,
            pick_pair=pick_pair,
        ),
        upkeep={"descend": "swaps", "pick_pair": "swaps"},
        model=Matrices,
        new_problem=new_problem,
        new_member=new_member,
        favourites=lambda *_: ["robust-tabu", "memetic-descent"],
        features=("flow", "spread"),
        measure="cost",
        generate=endless(generate),
        options=(
            Parameter("size", 40, "places and items", limits=(2, MAX_PLACES)),
            Parameter("structure", "uniform", "of the matrices", _STRUCTURES),
        ),
        read=read,
        suffixes=(".qap",),
        solution_file=lambda instance, solution, cost: f"{instance.size} {cost}\n{solution}\n",
        draw=_draw,
    )
]
