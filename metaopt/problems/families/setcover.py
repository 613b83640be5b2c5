"""Set cover, as clauses: a hard one for each row, and a soft one against each column."""

from itertools import islice
from typing import Any

import numpy as np

from metaopt.errors import InputError
from metaopt.native.blocks import Int8s, Int64s
from metaopt.native.jit import inlined
from metaopt.parameters import Parameter
from metaopt.problems import clauses
from metaopt.problems.arrays import ranks, squashed
from metaopt.problems.clauses import Clauses, Formula, broken_hard, pick_clause, tally
from metaopt.problems.documents import Document
from metaopt.problems.family import (
    Family,
    Instance,
    check_entries,
    distinct_draws,
    endless,
    size_option,
)
from metaopt.problems.tokens import Tokens
from metaopt.search.moves import flip_and_look, look, spend_look
from metaopt.search.state import Member, Search


class SetCover(Clauses):
    """Column `column[k]` covers row `row[k]`. Both count from 0."""

    def __init__(self, cost: Any, row: Any, column: Any) -> None:
        self.cost, order = np.asarray(cost), np.argsort(row, kind="stable")
        size, ends = len(self.cost), np.cumsum(np.bincount(row))
        covers = np.insert(np.asarray(column)[order] + 1, ends, 0)
        charges = np.column_stack([-1 - np.arange(size), np.zeros(size, int)]).ravel()
        super().__init__(size, np.r_[covers, charges], np.r_[np.full(len(ends), -1), self.cost])

    def _features(self) -> dict[str, Any]:
        hard = self.clause_of < self.hard_count
        row, column = self.clause_of[hard], self.variable[hard]
        coverage = np.bincount(column, minlength=self.size)
        per_row = np.where(coverage, self.cost / np.maximum(coverage, 1), np.inf)
        prices = np.minimum.reduceat(per_row[column], self.clause_starts[: self.hard_count])
        for step in range(40):  # subgradient steps towards the linear relaxation's duals
            taken = np.bincount(column, prices[row], self.size) > self.cost
            lacking = np.maximum(1 - np.bincount(row, taken[column]), -2)
            prices = prices * np.exp(0.3 * 0.93**step * lacking)
        margin = np.bincount(column, prices[row], self.size) - self.cost
        self.scale = float(2 * prices.mean()) or self.scale  # most columns are too dear to matter
        return {
            "ratio": ranks(-per_row),
            "margin": squashed(np.maximum(margin, -3 * self.scale) + 1e-9 * margin),
            "core": ranks(-np.abs(margin)),
            "cost": ranks(self.cost),
            "coverage": ranks(coverage),
        }

    def repairs(self, bits: Int8s, rng: np.random.Generator) -> list[int]:
        """The flips that cover every row and leave no needless column."""
        flips, bits, counts = [], bits.copy(), self._true_counts(bits)[: self.hard_count]
        while len(uncovered := np.flatnonzero(counts == 0)):
            columns = self._members(rng.choice(uncovered))
            news = [(counts[self._satisfied_by(column, 1)] == 0).sum() for column in columns]
            flips.append(columns[np.argmin(self.cost[columns] / news)])
            bits[flips[-1]] = 1
            counts[self._satisfied_by(flips[-1], 1)] += 1
        for column in np.argsort(-self.features["ratio"], kind="stable")[::-1]:
            if bits[column] and (counts[self._satisfied_by(column, 1)] > 1).all():
                flips.append(column)
                counts[self._satisfied_by(column, 1)] -= 1
        return flips

    def greedy(self) -> Int8s:
        """Chvatal's: take the least cost for each newly covered row; then drop the needless."""
        bits, uncovered = np.zeros(self.size, np.int8), np.ones(self.hard_count, bool)
        news = np.diff(self.starts)[1::2].astype(float)
        while uncovered.any():
            best = np.argmin(np.where(news > 0, self.cost / np.maximum(news, 1), np.inf))
            bits[best], rows = 1, self._satisfied_by(int(best), 1)
            for row in rows[uncovered[rows]]:
                news[self._members(row)] -= 1
            uncovered[rows] = False
        bits[self.repairs(bits, np.random.default_rng(0))] = 0
        return bits


@inlined
def _cheapest_column(search: Search, problem: Formula, member: Member, row: int) -> int:
    """By cost for each row that it newly covers. -1 if the budget runs out."""
    cheapest, least = -1, np.inf
    for entry in range(problem.clause_starts[row], problem.clause_starts[row + 1]):
        if not spend_look(search):
            return -1
        column = problem.variable[entry]
        own = problem.starts[2 * column]  # its soft clause, unless it is free
        is_free = own == problem.starts[2 * column + 1]
        cost = 0 if is_free else problem.weight[problem.occurrences[own]]
        price = cost / tally(search, problem, member, 2 * column + 1, 0)[1]
        if price < least:
            cheapest, least = column, price
    return cheapest


@inlined
def _is_needless(search: Search, problem: Formula, member: Member, column: int) -> bool:
    return tally(search, problem, member, 2 * column + 1, 1)[1] == 0


def repair(search: Search, problem: Formula, member: Member) -> None:
    """Beasley and Chu's: cover each row cheaply, then drop needless columns, the worst first."""
    if not look(search):
        return
    while broken_hard(problem, member):
        column = _cheapest_column(search, problem, member, pick_clause(search, problem, member))
        if column < 0 or not flip_and_look(search, column):
            return
    needless, count = search.shortlist, 0
    for index in range(member.ones):
        needless[count] = member.order[index]
        count += _is_needless(search, problem, member, member.order[index])
    while count:
        worst = 0
        for index in range(1, count):
            if problem.rank_of[needless[index]] > problem.rank_of[needless[worst]]:
                worst = index
        search.steps += count
        count -= 1
        column, needless[worst] = needless[worst], needless[count]
        if _is_needless(search, problem, member, column) and not flip_and_look(search, column):
            return


def build(cost: Int64s, row: Int64s, column: Int64s, divisor: int = 1) -> Instance:
    return clauses.build(SetCover(cost, row, column), divisor, fallback=1)


def draw(rng: np.random.Generator, size: int, rows: int, coverage: float) -> Instance:
    """Like Beasley's, with costs in 1..100, but not sorted by cost."""
    rows = rows or max(size // 5, 1)
    width = int(np.clip(round(coverage * size / rows), 2, size))
    check_entries(rows * width)
    columns = distinct_draws(rng, rows, width, size).ravel()
    return build(rng.integers(1, 101, size), np.arange(rows).repeat(width), columns)


def _lists(tokens: Tokens, count: int, costs: list[int] | None, limit: int, what: str) -> Int64s:
    """`count` lists that each start with their length, after a cost if `costs` is to be filled."""
    starts, lengths = [], []
    for _ in range(count):
        if costs is not None:
            costs += tokens.take(1, "a cost")
        lengths.append(tokens.count(f"the number of {what}s listed", int(costs is None), limit))
        starts.append(tokens.take(lengths[-1], f"a list of {what}s").start)
    tokens.end()
    owners = np.arange(count).repeat(lengths)
    places = np.arange(len(owners)) + (starts + np.array(lengths) - np.cumsum(lengths))[owners]
    return np.array([owners, tokens.wholes(places, f"a {what}", 1, limit) - 1], np.int64)


def _read_layout(tokens: Tokens, by_column: bool) -> Instance:
    rows, size = tokens.count("the number of rows"), tokens.count("the number of columns")
    costs = [] if by_column else list(tokens.take(size, "costs"))
    if by_column:
        column, row = _lists(tokens, size, costs, rows, "row")
    else:
        row, column = _lists(tokens, rows, None, size, "column")
    for uncovered in np.flatnonzero(np.bincount(row, minlength=rows) == 0):
        raise tokens.error(0, f"no column covers row {uncovered + 1}")
    cost, divisor = tokens.amounts(costs, "a cost")
    return build(cost, row, column, divisor)


def read(document: Document) -> list[Instance]:
    """OR-Library's two layouts. In the rail files, each line is a column."""
    tokens = document.tokens()
    header = tokens.words.line_of(0)
    body = (line.words for line in document.lines() if line.number > header)
    by_column = all(words[1:2] == [str(len(words) - 2)] for words in islice(body, 20))
    try:
        return [_read_layout(tokens, by_column)]
    except InputError as likelier:
        try:
            tokens.at = 0
            return [_read_layout(tokens, not by_column)]
        except InputError:
            raise likelier from None


FAMILIES = [
    Family(
        "setcover",
        clauses.KERNELS | {"repair": repair},
        endless(draw),
        options=(
            size_option(500),
            Parameter("rows", 0, "0 for a fifth of the columns", limits=(0, 5_000_000)),
            Parameter("coverage", 4.0, "mean rows that a column covers", limits=(0, 1e6)),
        ),
        read=read,
        measure="cost",
        features=("ratio", "margin", "core", "cost", "coverage"),
        model=SetCover,
        partitioning=("repair",),
        budget_per_bit=25,
    )
]
