"""Set cover, as clauses: a hard one for each row, and a soft one against each column."""

from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from metaopt.core import prices
from metaopt.core.arrays import ranks, squashed
from metaopt.core.family import Instance, check_entries, distinct_draws, endless, size_option
from metaopt.core.moves import may_look, spend_looks
from metaopt.errors import InputError
from metaopt.kinds.bits import clauses
from metaopt.kinds.bits.clause_model import Clauses
from metaopt.kinds.bits.clauses import Assignment, Formula, pick_clause, start_of, tally
from metaopt.kinds.bits.kind import bit_family
from metaopt.kinds.bits.moves import flip_and_look
from metaopt.kinds.bits.ordering import clear_marks, mark_rank, take_mark
from metaopt.kinds.bits.state import BitSearch
from metaopt.native.blocks import Float64s, Int8s, Int64s
from metaopt.native.jit import inlined
from metaopt.parameters import Parameter
from metaopt.problems.documents import Document
from metaopt.problems.tokens import Tokens

_NEARLY_FREE = 1e-200  # a free column's cost, which can be divided by


class SetCover(Clauses):
    """Column `column[k]` covers row `row[k]`. Both count from 0."""

    def __init__(self, cost: Any, row: Any, column: Any) -> None:
        self.cost, order = np.asarray(cost), np.argsort(row, kind="stable")
        size, ends = len(self.cost), np.cumsum(np.bincount(row))
        covers = np.insert(np.asarray(column)[order] + 1, ends, 0)
        charges = np.column_stack([-1 - np.arange(size), np.zeros(size, int)]).ravel()
        super().__init__(size, np.r_[covers, charges], np.r_[np.full(len(ends), -1), self.cost])

    def _cost_per_row(self) -> Any:
        coverage = np.diff(self.starts)[1::2]
        return np.where(coverage, self.cost / np.maximum(coverage, 1), np.inf)

    def _relaxation(self) -> tuple[Any, Any]:
        """The rows' duals, by subgradient steps, and what each column is then worth."""
        entries = self.clause_starts[self.hard_count]
        row, column = self.clause_of[:entries], self.codes[:entries] >> 1
        duals = np.minimum.reduceat(
            self._cost_per_row()[column], self.clause_starts[: self.hard_count]
        )
        for step in range(40):
            taken = np.bincount(column, duals[row], self.size) > self.cost
            lacking = np.maximum(1 - np.bincount(row, taken[column]), -2)
            duals = duals * np.exp(0.3 * 0.93**step * lacking)
        return duals, np.bincount(column, duals[row], self.size) - self.cost

    @cached_property
    def scale(self) -> float:
        """Most columns are too dear to matter, so it follows the duals."""
        mean_cost = self.weight[self.hard_count :].mean() if self.weight.any() else 1.0
        return float(2 * self._relaxation()[0].mean() or mean_cost)

    def feature(self, name: str) -> Any:
        if name == "ratio":
            return ranks(-self._cost_per_row())
        if name in ("cost", "coverage"):
            return ranks(self.cost if name == "cost" else np.diff(self.starts)[1::2])
        margin = self._relaxation()[1]
        if name == "core":
            return ranks(-np.abs(margin))
        return squashed(np.maximum(margin, -3 * self.scale) + 1e-9 * margin)

    def greedy(self) -> Int8s:
        """Chvatal's: take the least cost for each newly covered row; then drop the needless."""
        bits, counts = np.zeros(self.size, np.int8), np.zeros(self.hard_count, int)
        news = np.diff(self.starts)[1::2].astype(float)
        while not counts.all():
            best = np.argmin(np.where(news > 0, self.cost / np.maximum(news, 1), np.inf))
            bits[best], rows = 1, self._satisfied_by(int(best), 1)
            for row in rows[counts[rows] == 0]:
                news[self.codes[self.clause_starts[row] : self.clause_starts[row + 1]] >> 1] -= 1
            counts[rows] += 1
        for column in np.argsort(-self.feature("ratio"), kind="stable")[::-1]:
            if bits[column] and (counts[self._satisfied_by(column, 1)] > 1).all():
                bits[column] = 0
                counts[self._satisfied_by(column, 1)] -= 1
        return bits


class Cover(Formula):
    """Only its rows have weights."""

    cheapness: Float64s  # 1 over each column's cost, in units of a typical move


def new_problem(model: SetCover) -> Formula:
    inverses = 1 / np.maximum(model.cost / model.scale, _NEARLY_FREE)
    return clauses.new_problem(model, Cover, fallback=1, weighs_soft=False, cheapness=inverses)


def cheapness(search: BitSearch, problem: Cover, member: Assignment, column: int) -> float:
    return float(problem.cheapness[column])


@inlined
def _cheapest_column(search: BitSearch, problem: Cover, member: Assignment, row: int) -> int:
    """The row's column that costs least for each newly covered row. -1 if the budget runs out."""
    cheapest, most = -1, 0.0
    for entry in range(start_of(problem, row), start_of(problem, row + 1)):
        if not spend_looks(search, 1):
            return -1
        column = problem.codes[entry] >> 1
        worth = problem.cheapness[column] * tally(search, problem, member, 2 * column + 1, 0)[1]
        if worth > most:
            cheapest, most = column, worth
    return cheapest


@inlined
def _is_needless(search: BitSearch, problem: Cover, member: Assignment, column: int) -> bool:
    return tally(search, problem, member, 2 * column + 1, 1)[1] == 0


def repair(search: BitSearch, problem: Cover, member: Assignment) -> None:
    """Beasley and Chu's: cover each row cheaply, then drop needless columns, the worst first."""
    if not may_look(search):
        return
    while member.broken_hard:
        column = _cheapest_column(search, problem, member, pick_clause(search, problem, member))
        if column < 0 or not flip_and_look(search, column):
            return
    words, last = clear_marks(search), search.size - 1
    for index in range(member.ones):
        if _is_needless(search, problem, member, member.order[index]):
            mark_rank(search, last - search.features.rank_of[member.order[index]])
    for word in range(words):
        while search.marks[word]:
            column = search.features.ranked[last - take_mark(search, word)]
            search.steps += prices.BRANCH
            if _is_needless(search, problem, member, column) and not flip_and_look(search, column):
                return


def build(cost: Int64s, row: Int64s, column: Int64s, divisor: int = 1) -> Instance:
    model = SetCover(cost, row, column)
    return clauses.build(model, new_problem(model), divisor)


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


def _read_triples(tokens: Tokens) -> Instance | None:
    """A Steiner triple system: each pair of its columns is in exactly one row of three."""
    if tokens.widths(2) != [2, 3]:
        return None
    size, rows = tokens.words.digits[:2].tolist()
    if 6 * rows == size * (size - 1) and tokens.left == 2 + 3 * rows:
        triples = np.sort(tokens.words.digits[2:].reshape(rows, 3)) - 1
        pairs = np.unique(triples[:, [0, 0, 1]] * size + triples[:, [1, 2, 2]])
        if len(pairs) == 3 * rows and np.diff(triples).all():
            columns = tokens.wholes(range(2, tokens.left), "a column", 1, size) - 1
            return build(np.ones(size, np.int64), np.arange(rows).repeat(3), columns)
    return None


def read(document: Document) -> list[Instance]:
    """OR-Library's two layouts, or triples. In the rail files, each line is a column."""
    tokens = document.tokens()
    if triples := _read_triples(tokens):
        return [triples]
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


def _favourites(instance: Instance, work: float) -> list[str]:
    """Where costs differ, a short run on a large instance needs the relaxation's guidance."""
    is_large = instance.size > 5000 and np.ptp(instance.model.cost) > 0
    return ["trained-setcover" if is_large and 20 < work < 200 else "row-weights-tabu"]


FAMILIES = [
    bit_family(
        "setcover",
        clauses.KERNELS | {"repair": repair, "cheapness": cheapness},
        new_member=clauses.new_member,
        new_problem=new_problem,
        favourites=_favourites,
        dear_features=("margin", "core"),
        generate=endless(draw),
        options=(
            size_option(500),
            Parameter("rows", 0, "0 for a fifth of the columns", limits=(0, 5_000_000)),
            Parameter("coverage", 4.0, "mean rows that a column covers", limits=(0, 1e6)),
        ),
        read=read,
        measure="cost",
        features=("ratio", "margin", "core", "cost", "coverage"),
        model=SetCover,
        upkeep={"repair": "partition violations ratio"},
        budget_per_bit=25,
    )
]
