"""The 0/1 knapsack problem, with one constraint or several."""

from typing import Any

import numpy as np

from metaopt.native.blocks import Float64s, Int8s, Int64s
from metaopt.native.intrinsics import choose
from metaopt.native.jit import inlined
from metaopt.native.random import below
from metaopt.parameters import Parameter
from metaopt.problems.arrays import ranks, squashed
from metaopt.problems.documents import Document
from metaopt.problems.family import (
    Family,
    Instance,
    by_role,
    check_entries,
    endless,
    fingerprint,
    make_instance,
    size_option,
    sorted_rows,
)
from metaopt.problems.knapsack_files import Stated, read_knapsacks, read_multiknapsacks
from metaopt.search.moves import flip_and_look, look
from metaopt.search.state import Member, Problem, Search


class Knapsack:
    """Items with profits and weights, where `weight` has a row for each capacity."""

    def __init__(self, profit: Any, weight: Any, capacity: Any) -> None:
        self.profit, self.weight = np.asarray(profit), np.atleast_2d(weight)
        self.capacity = np.atleast_1d(capacity)
        self.size = len(self.profit)
        self.scale = float(self.profit.mean()) or 1.0
        self.item_weight = np.where(self.weight.any(axis=1), self.weight.mean(axis=1), 1.0)
        self.excess_price = self.scale / self.item_weight / len(self.capacity)
        burden = np.maximum(self._row_prices() @ self.weight, 1e-12)
        self.by_ratio = np.argsort(-self.profit / burden, kind="stable").astype(np.int32)
        fits = np.cumsum(self.weight[:, self.by_ratio], axis=1) <= self.capacity[:, None]
        critical = self.by_ratio[min(fits.all(0).sum(), self.size - 1)]
        margin = self.profit - burden * (self.profit[critical] / burden[critical])
        self.features = {
            "ratio": ranks(self.profit / burden).astype(np.float32),
            "margin": squashed(margin).astype(np.float32),
            "core": ranks(-np.abs(margin)).astype(np.float32),
            "profit": ranks(self.profit).astype(np.float32),
            "weight": ranks(burden).astype(np.float32),
        }

    def _row_prices(self) -> Any:
        """The linear relaxation's duals, by subgradient steps; they weigh rows against others."""
        prices: Any = self.excess_price.copy()
        for step in range(100 if len(prices) > 1 else 0):
            over = self.weight @ (self.profit > prices @ self.weight) - self.capacity
            pull = over / self.item_weight
            prices += self.excess_price * pull / (np.abs(pull).max() or 1.0) * 0.3 * 0.95**step
            prices = np.maximum(prices, 1e-3 * self.excess_price)
        return prices

    def score(self, bits: Int8s) -> tuple[Any, float]:
        over = np.maximum(self.weight @ bits - self.capacity, 0)
        return self.profit @ bits, float(self.excess_price @ over)

    def slack(self, bits: Int8s) -> float:
        return float(((self.capacity - self.weight @ bits) / self.item_weight).min())

    def violated(self, bits: Int8s, rng: np.random.Generator) -> Any:
        return np.flatnonzero(bits == (self.slack(bits) < 0))

    def repairs(self, bits: Int8s, rng: np.random.Generator | None = None) -> list[int]:
        """The flips that make the bits feasible and maximal."""
        flips, bits, room = [], bits.copy(), self.capacity - self.weight @ bits
        for item in self.by_ratio[::-1]:
            if bits[item] and (room < 0).any():
                bits[item], room = 0, room + self.weight[:, item]
                flips.append(item)
        for item in self.by_ratio:
            if not bits[item] and (self.weight[:, item] <= room).all():
                room = room - self.weight[:, item]
                flips.append(item)
        return flips

    def greedy(self) -> Int8s:
        bits = np.zeros(self.size, np.int8)
        bits[self.repairs(bits)] = 1
        return bits


class Items(Problem):
    """A member's state is the room left in each row."""

    rows: int
    profit: Int64s
    weight: Int64s  # item by item
    capacity: Int64s
    excess_price: Float64s
    inverse_item_weight: Float64s


@inlined
def _excess(problem: Items, row: int, room: int) -> float:
    return float(problem.excess_price[row] * choose(room < 0, -room, 0))


def reset(search: Search, problem: Items, member: Member) -> None:
    size, rows, bits = search.size, problem.rows, member.bits
    total, excess = 0, 0.0
    for item in range(size):
        total += bits[item] * problem.profit[item]
    for row in range(rows):
        room = problem.capacity[row]
        for item in range(size):
            room -= bits[item] * problem.weight[item * rows + row]
        member.state[row] = room
        excess += _excess(problem, row, room)
    member.total, member.excess = total, excess
    search.steps += size * rows


def flip(search: Search, problem: Items, member: Member, item: int) -> None:
    direction, rows, excess = 2 * member.bits[item] - 1, problem.rows, 0.0
    for row in range(rows):
        room = member.state[row] - direction * problem.weight[item * rows + row]
        member.state[row] = room
        excess += _excess(problem, row, room)
    member.total += direction * problem.profit[item]
    member.excess = excess
    search.steps += rows


def probe(search: Search, problem: Items, member: Member, item: int) -> None:
    direction, rows, excess = 1 - 2 * member.bits[item], problem.rows, 0.0
    for row in range(rows):
        room = member.state[row] - direction * problem.weight[item * rows + row]
        excess += _excess(problem, row, room)
    search.total, search.excess = member.total + direction * problem.profit[item], excess
    search.steps += rows


def slack(search: Search, problem: Items, member: Member) -> float:
    tightest = np.inf
    for row in range(problem.rows):
        tightest = min(tightest, member.state[row] * problem.inverse_item_weight[row])
    return tightest


def pick_violated(search: Search, problem: Items, member: Member) -> int:
    """A packed item when too heavy, and otherwise one that is left out."""
    heavy = member.excess > 0.0
    first, count = choose(heavy, 0, member.ones), member.ones
    count = choose(heavy, count, search.size - count)
    return int(member.order[first + below(search, count)]) if count else -1


@inlined
def _fits(problem: Items, member: Member, item: int) -> bool:
    for row in range(problem.rows):
        if problem.weight[item * problem.rows + row] > member.state[row]:
            return False
    return True


def repair(search: Search, problem: Items, member: Member) -> None:
    """Chu and Beasley's: drop the lowest ratios until it fits, then add the highest that fit."""
    if not look(search):
        return
    rank = search.size
    while member.excess > 0.0 and rank > 0:
        rank -= 1
        if member.bits[problem.ranked[rank]] and not flip_and_look(search, problem.ranked[rank]):
            return
    search.steps += 2 * search.size - rank
    for rank in range(search.size):
        item = problem.ranked[rank]
        if not member.bits[item] and _fits(problem, member, item):  # noqa: SIM102
            if not flip_and_look(search, item):
                return


def build(profit: Int64s, weight: Int64s, capacity: Int64s, divisor: int = 1) -> Instance:
    key = fingerprint(sorted_rows(np.column_stack([profit, np.atleast_2d(weight).T])), capacity)
    model = Knapsack(profit, weight, capacity)
    return make_instance(
        Items,
        model,
        key,
        divisor=divisor,
        state_size=len(capacity),
        rows=len(capacity),
        profit=profit,
        weight=model.weight.T,
        capacity=capacity,
        excess_price=model.excess_price,
        inverse_item_weight=1 / model.item_weight,
    )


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
    return Family(
        name,
        by_role(reset, flip, probe, slack, pick_violated, repair),
        features=("ratio", "margin", "core", "profit", "weight"),
        model=Knapsack,
        measure="profit",
        partitioning=("pick_violated",),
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
