"""The 0/1 knapsack problem, with one constraint or several."""

import re
from collections.abc import Sequence
from itertools import islice, pairwise
from typing import Any

import numpy as np

from metaopt.errors import located
from metaopt.native.blocks import Float64s, Int8s, Int64s
from metaopt.native.intrinsics import choose
from metaopt.native.jit import inlined
from metaopt.native.random import below
from metaopt.parameters import Parameter
from metaopt.problems.arrays import ranks, squashed
from metaopt.problems.documents import Document, Line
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
from metaopt.problems.tokens import NUMBER, Tokens, Words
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


_Numbers = tuple[Int64s, Int64s, Int64s, int]  # the arguments of `build`


def _numbers(
    tokens: Tokens, profits: range, weights: Sequence[range], capacities: range
) -> _Numbers:
    profit, divisor = tokens.amounts(profits, "a profit")
    places = (
        np.r_[row.start : row.stop : row.step, capacity]
        for row, capacity in zip(weights, capacities, strict=True)
    )
    what = "a weight or capacity"
    rows = np.array([tokens.amounts(at, what, ends_in_capacity=True)[0] for at in places])
    return profit, rows[:, :-1], rows[:, -1], divisor


def read(document: Document) -> list[Instance]:
    keys = [line.words[0].lower() for line in islice(document.lines(), 10)]
    if ("n", "c") in pairwise(keys):
        lines = list(document.lines())
        starts = [at for at, line in enumerate(lines) if line.words[0].lower() == "n"]
        ends = [*(lines[at - 1].start for at in starts[1:]), None]  # a name precedes each
        return [
            _read_block(document, lines[a : a + 5], b) for a, b in zip(starts, ends, strict=True)
        ]
    return [build(*_read_items(document.tokens()))]


def _read_items(tokens: Tokens) -> _Numbers:
    has_ids, size = tokens.widths(2) == [1, 3], tokens.count("the number of items")
    if has_ids:  # Jooken's, with the capacity last
        ids, profits, weights = tokens.table(size, 3, "items")
        if len(np.unique(tokens.wholes(ids, "an item's id", 0, size))) < size:
            raise tokens.error(ids[-1], "two items have the same id")
        capacity = tokens.take(1, "the capacity")
    else:
        capacity = tokens.take(1, "the capacity")
        profits, weights = tokens.table(size, 2, "items")
        if tokens.left == size and tokens.words.are("01")[tokens.at :].all():
            tokens.take(size, "a solution")
    tokens.end()
    return _numbers(tokens, profits, [weights], capacity)


def _read_block(document: Document, first: list[Line], end: int | None) -> Instance:
    """One instance of Pisinger's CSV layout, from its first lines and the place of its end."""
    header: dict[str, Tokens] = {}
    for number, _, (key, *rest) in first[:4]:
        if not NUMBER.fullmatch(key):
            header[key.lower()] = Tokens(document.path, Words(" ".join(rest), number))
    if "c" not in header:
        raise located(document.path, first[0].number, "no line `c CAPACITY` follows this one")
    size = header["n"].count("the number of items")
    header["c"].take(1, "the capacity")
    # From the capacity on, without the other headings and the closing rule.
    text = re.sub(r"(?im)^ *(c\b|(z|time|--).*)", "", document.plain[first[1].start : end])
    tokens = Tokens(document.path, Words(text, first[1].number))
    capacity = tokens.take(1, "the capacity")
    _, profits, weights, _ = tokens.table(size, 4, "items")
    tokens.end()
    instance = build(*_numbers(tokens, profits, [weights], capacity))
    instance.optimum = _stated_optimum(header["z"]) if "z" in header else None
    return instance


def _stated_optimum(tokens: Tokens) -> float | None:
    (optimum,), divisor = tokens.amounts(tokens.take(1, "the optimum"), "the optimum", signed=True)
    return None if optimum <= 0 else int(optimum) if divisor == 1 else int(optimum) / divisor


def read_multiple(document: Document) -> list[Instance]:
    """OR-Library's two layouts, with or without the leading count of instances."""
    tokens = document.tokens()
    is_bundle = tokens.widths(1) == [1]
    count = tokens.count("the number of instances") if is_bundle else 1
    instances = [_read_rows(tokens, _is_mknap2(tokens, is_bundle)) for _ in range(count)]
    tokens.end()
    return instances


def _is_mknap2(tokens: Tokens, is_bundle: bool) -> bool:
    """Both layouts have equally many numbers, so only their lines tell them apart.

    In mknap2 the two counts have a line of their own, and so has the optimum at the end.
    """
    first, second = tokens.widths(2)
    if first == 3 or tokens.left < 3 or tokens.words[tokens.at + 2] == "0":
        return False
    rows, size = tokens.words.digits[tokens.at : tokens.at + 2].tolist()
    ends_alone = size > 1 and tokens.at + 2 + size + rows + size * rows in tokens.words.row_starts
    if first == 2 and second > 1 and ends_alone:
        return True
    if is_bundle or (second and first != 2 and not ends_alone):
        return False
    layouts = "`items constraints optimum` as in mknap1, or `constraints items` as in mknap2"
    raise tokens.error(tokens.at, f"the first line must be {layouts}, with the profits below it")


def _read_rows(tokens: Tokens, is_mknap2: bool) -> Instance:
    if is_mknap2:
        rows, size = tokens.count("the number of constraints"), tokens.count("the number of items")
        profits, capacities = tokens.take(size, "profits"), tokens.take(rows, "capacities")
        cells, optimum = tokens.take(size * rows, "weights"), _stated_optimum(tokens)
    else:
        size, rows = tokens.count("the number of items"), tokens.count("the number of constraints")
        optimum, profits = _stated_optimum(tokens), tokens.take(size, "profits")
        cells, capacities = tokens.take(size * rows, "weights"), tokens.take(rows, "capacities")
    weights = [cells[row * size : (row + 1) * size] for row in range(rows)]
    instance = build(*_numbers(tokens, profits, weights, capacities))
    instance.optimum = optimum
    return instance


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
