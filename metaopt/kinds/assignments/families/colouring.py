"""Graph colouring: the fewest colours, or the fewest conflicts with a given number of them."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from metaopt.core.arrays import grouped, ranks
from metaopt.core.family import (
    Family,
    Instance,
    check_entries,
    endless,
    fingerprint,
    random_pairs,
    size_option,
    timed_instance,
)
from metaopt.core.state import NO_FALLBACK
from metaopt.errors import locating
from metaopt.kinds.assignments import conflicts, dimacs
from metaopt.kinds.assignments.conflicts import EXCESS, Colouring, Graph
from metaopt.kinds.assignments.kind import KIND, assignment_family
from metaopt.kinds.assignments.state import AssignmentKernels
from metaopt.native.lanes import LANES
from metaopt.native.linking import address_of, run_kernel
from metaopt.parameters import Parameter, Values
from metaopt.problems.documents import Document
from metaopt.solvers.ga.settings import PENALTY

COLOURS = Parameter("colours", 0, "if above 0, conflicts are minimised", limits=(0, 10**6))
_ONE_CONFLICT = PENALTY.default * EXCESS  # in fitness, where colours are minimised


class Edges:
    """A row of two vertices for each edge, counted from 0. Loops and repeats are dropped.

    With `colours` above 0, the conflicts are minimised, and otherwise the colours.
    """

    scale = 1.0

    maximise = False

    def __init__(self, size: int, edges: Any, colours: int = 0) -> None:
        ends = np.reshape(edges, (-1, 2)).astype(np.int64)
        ends = ends[ends[:, 0] != ends[:, 1]]
        keys = np.sort(np.r_[ends[:, 0] * size + ends[:, 1], ends[:, 1] * size + ends[:, 0]])
        vertices, self.adjacent = np.divmod(keys[np.diff(keys, prepend=-1) > 0], size)
        self.size, self.colour_count, self.starts = size, colours, grouped(vertices, size)[1]

    def feature(self, name: str) -> Any:
        if name == "degree":
            return ranks(np.diff(self.starts))
        sums = np.r_[0, np.diff(self.starts)[self.adjacent].cumsum()]
        return ranks(np.diff(sums[self.starts]))


def colour_greedily(graph: Graph) -> None:
    """Welsh and Powell's: by falling degree, each vertex takes the lowest colour that is free."""
    taken_by = graph.colours
    for rank in range(graph.size):
        vertex, colour = graph.by_degree[rank], 1
        for entry in range(graph.starts[vertex], graph.starts[vertex + 1]):
            taken_by[graph.feasible[graph.adjacent[entry]]] = rank + 1
        while taken_by[colour] == rank + 1:
            colour += 1
        graph.feasible[vertex] = colour


def new_problem(model: Edges) -> Graph:
    size, count, feasible = model.size, min(model.colour_count, model.size), np.zeros(0)
    by_degree = np.argsort(-np.diff(model.starts), kind="stable")
    shared = {
        "size": size,
        "starts": model.starts,
        "adjacent": model.adjacent,
        "by_degree": by_degree,
    }
    if is_tightened := not count:
        run_kernel(colour_greedily, plain := Graph(**shared, feasible=size, colours=size + 2))
        feasible, count = np.subtract(plain.feasible, 1), int(np.max(plain.feasible))
    width = count + -count % LANES
    check_entries(size * width / 4)
    return Graph(
        **shared,
        scale=_ONE_CONFLICT if is_tightened else 1.0,
        fallback=0 if is_tightened else NO_FALLBACK,
        fallback_total=-count if is_tightened else -len(model.adjacent),
        is_bounded=True,
        bound=-min(count, 2) * is_tightened,
        is_tightened=is_tightened,
        feasible=feasible,
        value_count=count,
        width=width,
        pair_count=size * width,
        ints=size * width,
        colours=np.arange(width),
    )


def new_member(graph: Graph, upkeep: frozenset[str], **fields: Any) -> Colouring:
    lists = dict.fromkeys(("conflicted", "conflicted_at"), graph.size)
    return Colouring(**fields, **lists, around=graph.pair_count, class_sizes=graph.width)


def build(size: int, edges: Any, colours: int) -> Instance:
    address_of(colour_greedily)
    model = Edges(size, edges, colours)
    instance = timed_instance(new_problem, model, fingerprint(model.starts, model.adjacent))
    instance.shape = (*instance.shape, instance.problem.width)
    return instance


def read(document: Document) -> list[Instance]:
    size, edges = dimacs.read_graph(document)
    with locating(document.path, 1):
        return [build(size, edges, document.settings.get(COLOURS.name, 0))]


def generate(rng: np.random.Generator, size: int, density: float, colours: int) -> Instance:
    return build(size, random_pairs(rng, size, density * (size - 1)).T, colours)


def _draw(axes: Any, instance: Instance, solution: str) -> None:
    colours, model = KIND.parse(solution), instance.model
    own = colours.repeat(np.diff(model.starts))
    clashing = np.unique(model.adjacent[colours[model.adjacent] == own])
    for vertices, label in ((colours, "vertices"), (colours[clashing], "of which in conflict")):
        sizes = np.bincount(vertices, minlength=colours.max() + 1)
        axes.bar(np.arange(len(sizes)) + 1, sizes, label=label)
    axes.set(xlabel="colour")
    axes.locator_params(integer=True)
    axes.figure.legend(loc="outside right center")


@cache
def _with_given_colours() -> Family:
    return replace(FAMILIES[0], measure="conflicting edges")


def _variant(settings: Values) -> Family | None:
    return _with_given_colours() if settings.get(COLOURS.name) else None


FAMILIES = [
    assignment_family(
        "colouring",
        AssignmentKernels(
            reset=conflicts.reset,
            assign=conflicts.assign,
            probe=conflicts.probe,
            construct=conflicts.construct,
            tighten=conflicts.tighten,
            pick_conflict=conflicts.pick_conflict,
            burden=conflicts.burden,
            pick_close=conflicts.pick_close,
            pick_pair=conflicts.pick_pair,
        ),
        model=Edges,
        new_problem=new_problem,
        new_member=new_member,
        favourites=lambda *_: ["tabucol"],
        features=("degree", "crowding"),
        measure="colours",
        variant=_variant,
        budget_per_bit=1000,
        generate=endless(generate),
        options=(size_option(250), Parameter("density", 0.5, "of edges", limits=(0, 1)), COLOURS),
        read=read,
        resembles=dimacs.resembles,
        read_settings=(COLOURS,),
        suffixes=(".col",),
        draw=_draw,
    )
]
