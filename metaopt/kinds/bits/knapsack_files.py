"""The layouts of knapsack files, with one constraint or several."""

import re
from collections.abc import Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from metaopt.errors import located
from metaopt.native.blocks import Int64s
from metaopt.problems.documents import Document, Line
from metaopt.problems.tokens import NUMBER, Tokens, Words


class Stated(NamedTuple):
    """What a file says of one instance."""

    profit: Int64s  # times `divisor`
    weight: Int64s  # a row for each capacity
    capacity: Int64s
    divisor: int
    optimum: float | None = None


def _stated(tokens: Tokens, profits: range, weights: Sequence[range], capacities: range) -> Stated:
    profit, divisor = tokens.amounts(profits, "a profit")
    places = (
        np.r_[row.start : row.stop : row.step, capacity]
        for row, capacity in zip(weights, capacities, strict=True)
    )
    what = "a weight or capacity"
    rows = np.array([tokens.amounts(at, what, ends_in_capacity=True)[0] for at in places])
    return Stated(profit, rows[:, :-1], rows[:, -1], divisor)


def read_knapsacks(document: Document) -> list[Stated]:
    """kplib's layout, Pisinger's two, or Jooken's."""
    keys = [line.words[0].lower() for line in islice(document.lines(), 10)]
    if ("n", "c") in pairwise(keys):
        lines = list(document.lines())
        starts = [at for at, line in enumerate(lines) if line.words[0].lower() == "n"]
        ends = [*(lines[at - 1].start for at in starts[1:]), None]  # a name precedes each
        return [
            _read_block(document, lines[a : a + 5], b) for a, b in zip(starts, ends, strict=True)
        ]
    return [_read_items(document.tokens())]


def _read_items(tokens: Tokens) -> Stated:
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
    return _stated(tokens, profits, [weights], capacity)


def _read_block(document: Document, first: list[Line], end: int | None) -> Stated:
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
    optimum = _stated_optimum(header["z"]) if "z" in header else None
    return _stated(tokens, profits, [weights], capacity)._replace(optimum=optimum)


def _stated_optimum(tokens: Tokens) -> float | None:
    (optimum,), divisor = tokens.amounts(tokens.take(1, "the optimum"), "the optimum", signed=True)
    return None if optimum <= 0 else int(optimum) if divisor == 1 else int(optimum) / divisor


def read_multiknapsacks(document: Document) -> list[Stated]:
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


def _read_rows(tokens: Tokens, is_mknap2: bool) -> Stated:
    if is_mknap2:
        rows, size = tokens.count("the number of constraints"), tokens.count("the number of items")
        profits, capacities = tokens.take(size, "profits"), tokens.take(rows, "capacities")
        cells, optimum = tokens.take(size * rows, "weights"), _stated_optimum(tokens)
    else:
        size, rows = tokens.count("the number of items"), tokens.count("the number of constraints")
        optimum, profits = _stated_optimum(tokens), tokens.take(size, "profits")
        cells, capacities = tokens.take(size * rows, "weights"), tokens.take(rows, "capacities")
    weights = [cells[row * size : (row + 1) * size] for row in range(rows)]
    return _stated(tokens, profits, weights, capacities)._replace(optimum=optimum)
