"""The permutation flow shop: all machines take the jobs in one order, and the makespan counts."""

from typing import Any

import numpy as np

from metaopt.core import prices
from metaopt.core.arrays import ranks
from metaopt.core.clock import is_out_of_time
from metaopt.core.family import Instance, endless, fingerprint, timed_instance
from metaopt.core.state import NO_FALLBACK
from metaopt.errors import InputError
from metaopt.kinds.permutations import flowshop_files as files
from metaopt.kinds.permutations.insertions import (
    LARGEST_SHORT,
    Shop,
    best_insertion,
    scratch_length,
)
from metaopt.kinds.permutations.kind import KIND, order_family
from metaopt.kinds.permutations.moves import may_go_on
from metaopt.kinds.permutations.rearranging import put, shift
from metaopt.kinds.permutations.state import NEIGHBOURS, Ordering, OrderKernels, OrderSearch
from metaopt.native.jit import outlined
from metaopt.native.lanes import LANES
from metaopt.native.random import below
from metaopt.parameters import Parameter
from metaopt.problems.documents import Document


class Jobs:
    """Whole processing times, with a row for each job and a column for each machine."""

    maximise = False

    def __init__(self, times: Any) -> None:
        self.times = np.asarray(times)
        self.size, self.machines = self.times.shape
        self.scale = float(self.times.mean()) or 1.0

    def feature(self, name: str) -> Any:
        if name == "slope":  # Palmer's: high where the late machines take longest
            return ranks(self.times @ (2 * np.arange(self.machines) - self.machines + 1))
        return ranks(self.times.sum(axis=1) if name == "work" else self.times.std(axis=1))


def _alike(model: Jobs, count: int) -> Any:
    """For each job, those next to it in the order of their slopes."""
    by_slope = np.argsort(model.feature("slope"), kind="stable")
    steps = np.arange(2, count + 2) // 2 * (-1) ** np.arange(count)
    return by_slope[(np.argsort(by_slope)[:, None] + steps) % model.size]


def new_problem(model: Jobs) -> Shop:
    times, near_count = model.times, min(NEIGHBOURS, model.size - 1)
    longest_path = times.max(axis=0).sum() + times.max(axis=1).sum()
    is_short, scratch = int(longest_path < LARGEST_SHORT), scratch_length(*times.shape)
    return Shop(
        size=model.size,
        scale=model.scale,
        fallback=NO_FALLBACK,
        machines=model.machines,
        is_short=is_short,
        times=times,
        short_times=times if is_short else 0,
        by_work=np.argsort(-times.sum(axis=1), kind="stable"),
        near_count=near_count,
        near=_alike(model, near_count),
        shorts=scratch * is_short,
        ints=scratch * (1 - is_short),
        longs=model.machines,
    )


@outlined
def _makespan(search: OrderSearch, shop: Shop, member: Ordering, count: int) -> int:
    """The makespan of the first `count` jobs."""
    free, end = search.longs, 0
    for machine in range(shop.machines):
        free[machine] = 0
    for place in range(count):
        row, end = member.order[place] * shop.machines, 0
        for machine in range(shop.machines):
            free[machine] = end = max(end, free[machine]) + shop.times[row + machine]
    search.steps += prices.ENTRY * count * shop.machines
    return end


def evaluate(search: OrderSearch, shop: Shop, member: Ordering) -> None:
    member.total = -_makespan(search, shop, member, search.size)


def best_place(search: OrderSearch, shop: Shop, member: Ordering, count: int) -> int:
    return best_insertion(search, shop, count - 1, count, True)[1]


def construct(search: OrderSearch, shop: Shop, member: Ordering) -> None:
    """NEH. Only a run's first member takes the longest jobs first, so that members differ.

    When the time is up, the jobs that are left stay at the end.
    """
    for place in range(0 if search.children else search.size):
        put(search, place, shop.by_work[place])
    for count in range(2, search.size + 1):
        if is_out_of_time(search, search.steps):
            return
        shift(search, count - 1, best_insertion(search, shop, count - 1, count, True)[1])


def descend(search: OrderSearch, shop: Shop, member: Ordering, sideways: int) -> None:
    count = search.size - search.lifted
    makespan, first, untried = _makespan(search, shop, member, count), below(search, count), count
    while untried > 0 and count > 1 and may_go_on(search, min(count, LANES) * (count - 1)):
        place, target, found = best_insertion(search, shop, first, count, False)
        first, untried = (first + LANES) % count, untried - LANES
        if found < makespan + (sideways > 0):
            shift(search, place, target)
            makespan, untried, sideways = found, count, sideways - (found == makespan)
    member.total, member.is_stale = -makespan, search.lifted > 0


def build(times: Any, divisor: int = 1) -> Instance:
    return timed_instance(
        new_problem, Jobs(times), fingerprint(times), times.shape[1], divisor=divisor
    )


def read(document: Document) -> list[Instance]:
    return [build(*stated) for stated in files.read_flowshops(document)]


def generate(rng: np.random.Generator, size: int, machines: int) -> Instance:
    """Taillard's recipe."""
    if size * machines > files.MAX_OPERATIONS:
        raise InputError(f"jobs times machines may be at most {files.MAX_OPERATIONS:,}")
    return build(rng.integers(1, 100, (size, machines)))


def _draw(axes: Any, instance: Instance, solution: str) -> None:
    """A Gantt chart."""
    times, ends = instance.model.times[KIND.parse(solution)] / instance.divisor, 0
    colours = [f"C{place % 10}" for place in range(instance.size)]
    for machine, own in enumerate(times.T, 1):
        ends = own.cumsum() + np.maximum.accumulate(ends - own.cumsum() + own)
        axes.broken_barh(np.c_[ends - own, own], (machine - 0.4, 0.8), facecolors=colours)
    axes.set(xlabel="time", ylabel="machine", xlim=(0, None), ylim=(len(times.T) + 0.6, 0.4))
    axes.locator_params(axis="y", integer=True)
    axes.grid(False)


FAMILIES = [
    order_family(
        "flowshop",
        OrderKernels(
            evaluate=evaluate, construct=construct, best_place=best_place, descend=descend
        ),
        model=Jobs,
        new_problem=new_problem,
        favourites=lambda *_: ["partial-iterated-greedy"],
        features=("work", "slope", "spread"),
        measure="makespan",
        generate=endless(generate),
        options=(
            Parameter("size", 50, "jobs", limits=(2, files.MAX_JOBS)),
            Parameter("machines", 20, "that each job passes", limits=(1, files.MAX_OPERATIONS)),
        ),
        read=read,
        resembles=files.resembles,
        read_settings=(files.ROWS,),
        suffixes=(".fsp",),
        draw=_draw,
    )
]
