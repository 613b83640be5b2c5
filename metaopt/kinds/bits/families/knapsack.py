"""The 0/1 knapsack problem, with one constraint or several."""

from functools import cached_property
from typing import Any

import numpy as np

from metaopt.core import prices
from metaopt.core.arrays import ranks, squashed
from metaopt.core.family import (
    Family,
    Instance,
    check_entries,
    endless,
    fingerprint,
    make_instance,
    size_option,
    sorted_rows,
)
from metaopt.core.moves import may_look
from metaopt.kinds.bits.kind import bit_family
from metaopt.kinds.bits.knapsack_files import Stated, read_knapsacks, read_multiknapsacks
from metaopt.kinds.bits.moves import flip_and_look
from metaopt.kinds.bits.ordering import clear_marks, mark_rank, take_mark
from metaopt.kinds.bits.state import BitKernels, BitProblem, BitSearch, BitString
from metaopt.native.blocks import Float64s, Int8s, Int64s, Setting
from metaopt.native.intrinsics import choose, count_trailing_zeros
from metaopt.native.jit import inlined
from metaopt.native.lanes import LANES, first_lanes, lanes, mask_of
from metaopt.native.random import below
from metaopt.parameters import Parameter
from metaopt.problems.documents import Document


class Knapsack:
    """Items with profits and weights, where `weight` has a row for each capacity."""

    def __init__(self, profit: Any, weight: Any, capacity: Any) -> None:
        self.profit, self.weight = np.asarray(profit), np.atleast_2d(weight)
        self.capacity = np.atleast_1d(capacity)
        self.size = len(self.profit)
        self.scale = float(self.profit.mean()) or 1.0
        self.item_weight = np.where(self.weight.any(axis=1), self.weight.mean(axis=1), 1.0)
        self.excess_price = self.scale / self.item_weight / len(self.capacity)

    def feature(self, name: str) -> Any:
        if name == "profit":
            return ranks(self.profit)
        burden = np.maximum(self._row_prices @ self.weight, 1e-12)
        if name in ("ratio", "weight"):
            return ranks(self.profit / burden if name == "ratio" else burden)
        by_ratio = np.argsort(-self.profit / burden, kind="stable")
        fits = np.cumsum(self.weight[:, by_ratio], axis=1) <= self.capacity[:, None]
        critical = by_ratio[min(fits.all(0).sum(), self.size - 1)]
        margin = self.profit - burden * (self.profit[critical] / burden[critical])
        return squashed(margin) if name == "margin" else ranks(-np.abs(margin))

    @cached_property
    def _row_prices(self) -> Any:
        """The linear relaxation's duals, by subgradient steps; they weigh rows against others."""
        price = self.excess_price
        if len(price) == 1:
            return price
        # In these units every row's dual starts at 1.
        weight, capacity, duals = price[:, None] * self.weight, price * self.capacity, price**0
        for step in 0.6 * 0.85 ** np.arange(32):
            over = weight @ (self.profit > duals @ weight) - capacity
            binds = (duals > 1e-3) | (over > 0)
            # All rows react sharply to the duals' common level, so that part of a step is damped.
            pull = binds * (over - 0.85 * (over @ binds) / max(binds.sum(), 1))
            duals = np.maximum(duals + pull * (step / (abs(pull).max() or 1.0)), 1e-3)
        return duals * price

    def score(self, bits: Int8s) -> tuple[Any, float]:
        over = np.maximum(self.weight @ bits - self.capacity, 0)
        return self.profit @ bits, float(self.excess_price @ over)

    def greedy(self) -> Int8s:
        bits, room = np.zeros(self.size, np.int8), self.capacity
        for item in np.argsort(-self.feature("ratio"), kind="stable"):
            if (self.weight[:, item] <= room).all():
                bits[item], room = 1, room - self.weight[:, item]
        return bits


class Items(BitProblem):
    rows: Setting
    profit: Int64s
    by_item: Int64s  # the weights
    by_row: Int64s
    capacity: Int64s
    excess_price: Float64s
    inverse_item_weight: Float64s


class Packing(BitString):
    room: Int64s  # that is left in each row


def new_problem(model: Knapsack) -> Items:
    return Items(
        size=model.size,
        scale=model.scale,
        rows=len(model.capacity),
        profit=model.profit,
        by_item=model.weight.T,
        by_row=np.pad(model.weight.ravel(), (0, LANES)),
        capacity=model.capacity,
        excess_price=model.excess_price,
        inverse_item_weight=1 / model.item_weight,
    )


def new_member(problem: Items, upkeep: frozenset[str], **fields: Any) -> Packing:
    return Packing(**fields, room=problem.rows)


@inlined
def _excess(problem: Items, row: int, room: int) -> float:
    return float(problem.excess_price[row] * choose(room < 0, -room, 0))


def reset(search: BitSearch, problem: Items, member: Packing) -> None:
    size, bits = search.size, member.bits
    total, excess = 0, 0.0
    for item in range(size):
        total += bits[item] * problem.profit[item]
    for row in range(problem.rows):
        room = problem.capacity[row]
        for item in range(size):
            room -= bits[item] * problem.by_row[row * size + item]
        member.room[row] = room
        excess += _excess(problem, row, room)
    member.total, member.excess = total, excess
    search.steps += prices.ENTRY * size * problem.rows


def flip(search: BitSearch, problem: Items, member: Packing, item: int) -> None:
    direction, rows = 2 * member.bits[item] - 1, problem.rows
    for row in range(rows):
        member.room[row] -= direction * problem.by_item[item * rows + row]
    member.total += direction * problem.profit[item]
    search.steps += prices.ENTRY * rows
    if not search.flips_to_come:
        member.excess = 0.0
        for row in range(rows):
            member.excess += _excess(problem, row, member.room[row])


def probe(search: BitSearch, problem: Items, member: Packing, item: int) -> None:
    direction, rows, excess = 1 - 2 * member.bits[item], problem.rows, 0.0
    for row in range(rows):
        room = member.room[row] - direction * problem.by_item[item * rows + row]
        excess += _excess(problem, row, room)
    search.total, search.excess = member.total + direction * problem.profit[item], excess
    search.steps += prices.ENTRY * rows


def slack(search: BitSearch, problem: Items, member: Packing) -> float:
    tightest = np.inf
    for row in range(problem.rows):
        tightest = min(tightest, member.room[row] * problem.inverse_item_weight[row])
    return tightest


def pick_violated(search: BitSearch, problem: Items, member: Packing) -> int:
    """A packed item when too heavy, and otherwise one that is left out."""
    heavy = member.excess > 0.0
    first, count = choose(heavy, 0, member.ones), member.ones
    count = choose(heavy, count, search.size - count)
    return int(member.order[first + below(search, count)]) if count else -1


@inlined
def _fits(problem: Items, member: Packing, item: int) -> bool:
    signs = 0
    for row in range(problem.rows):
        signs |= member.room[row] - problem.by_item[item * problem.rows + row]
    return signs >= 0


@inlined
def _tightest_rows(problem: Items, member: Packing) -> tuple[int, int]:
    first = second = 0
    least = next_least = np.inf
    for row in range(problem.rows):
        room = member.room[row] * problem.inverse_item_weight[row]
        second = choose(room < least, first, choose(room < next_least, row, second))
        first = choose(room < least, row, first)
        least, next_least = min(least, room), min(next_least, max(least, room))
    return first, second


@inlined
def _mark_fitting(search: BitSearch, problem: Items, member: Packing) -> None:
    """Mark the ranks of the unpacked items that fit the two tightest rows."""
    size, rows = search.size, _tightest_rows(problem, member)
    for first in range(0, size, LANES):
        fits = lanes(member.bits, first) == 0
        for row in rows:
            fits = fits & (lanes(problem.by_row, row * size + first) <= member.room[row])
        fitting = mask_of(fits) & first_lanes(size - first)
        search.steps += prices.BRANCH + 2 * prices.LANES
        while fitting:
            mark_rank(search, search.features.rank_of[first + count_trailing_zeros(fitting)])
            fitting &= fitting - 1


def repair(search: BitSearch, problem: Items, member: Packing) -> None:
    """Chu and Beasley's: drop the lowest ratios until it fits, then add the highest that fit."""
    if not may_look(search):
        return
    ranked, rank = search.features.ranked, search.size
    while member.excess > 0.0 and rank > 0:
        rank -= 1
        if member.bits[ranked[rank]] and not flip_and_look(search, ranked[rank]):
            return
    search.steps += 2 * prices.BRANCH + prices.ENTRY * (search.size - rank)
    words = clear_marks(search)
    _mark_fitting(search, problem, member)
    for word in range(words):
        while search.marks[word]:
            item = ranked[take_mark(search, word)]
            search.steps += prices.BRANCH + prices.ENTRY * problem.rows
            if _fits(problem, member, item) and not flip_and_look(search, item):
                return


def build(profit: Int64s, weight: Int64s, capacity: Int64s, divisor: int = 1) -> Instance:
    key = fingerprint(sorted_rows(np.column_stack([profit, np.atleast_2d(weight).T])), capacity)
    model = Knapsack(profit, weight, capacity)
    return make_instance(new_problem(model), model, key, divisor=divisor)


def draw(rng: np.random.Generator, size: int, correlation: str, tightness: float) -> Instance:
    """Pisinger's three classic kinds, with weights in 1..1000."""
    weight = rng.integers(1, 1001, size)
    profit = {
        "none": rng.integers(1, 1001, size),
        "weak": rng.integers(np.maximum(weight - 100, 1), weight + 101),
        "strong": weight + 100,
    }[correlation]
    return build(profit, weight, np.array([int(tightness * weight.sum())]))


def draw_multiple(rng: np.random.Generator, size: int, rows: int, tightness: float) -> Instance:
    """Chu and Beasley's recipe."""
    check_entries(rows * size)
    weight = rng.integers(1, 1001, (rows, size))
    profit = (weight.mean(axis=0) + 500 * rng.random(size)).astype(np.int64)
    return build(profit, weight, (tightness * weight.sum(axis=1)).astype(np.int64))


def _instance(stated: Stated) -> Instance:
    instance = build(stated.profit, stated.weight, stated.capacity, stated.divisor)
    instance.optimum = stated.optimum
    return instance


def read(document: Document) -> list[Instance]:
    return list(map(_instance, read_knapsacks(document)))


def read_multiple(document: Document) -> list[Instance]:
    return list(map(_instance, read_multiknapsacks(document)))


def _family(name: str, **particular: Any) -> Family:
    return bit_family(
        name,
        BitKernels(
            reset=reset,
            flip=flip,
            probe=probe,
            slack=slack,
            pick_violated=pick_violated,
            repair=repair,
        ),
        new_member=new_member,
        new_problem=new_problem,
        favourites=lambda *_: [f"trained-{name}", "chu-beasley"],
        features=("ratio", "margin", "core", "profit", "weight"),
        model=Knapsack,
        measure="profit",
        upkeep={"pick_violated": "partition", "repair": "ratio"},
        **particular,
    )


_TIGHTNESS = Parameter("tightness", 0.5, "capacity over total weight", limits=(0, 1))
FAMILIES = [
    _family(
        "knapsack",
        generate=endless(draw),
        read=read,
        suffixes=(".kp",),
        options=(
            size_option(100),
            Parameter("correlation", "weak", "of profit and weight", ("none", "weak", "strong")),
            _TIGHTNESS,
        ),
    ),
    _family(
        "multiknapsack",
        generate=endless(draw_multiple),
        read=read_multiple,
        options=(
            size_option(100),
            Parameter("rows", 5, "constraints", limits=(1, 1000)),
            _TIGHTNESS,
        ),
    ),
]
