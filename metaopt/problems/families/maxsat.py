"""Weighted partial MAX-SAT. The objective is the falsified weight."""

from decimal import Decimal

import numpy as np

from metaopt.errors import located
from metaopt.native.blocks import Int64s
from metaopt.parameters import Parameter
from metaopt.problems import clauses
from metaopt.problems.clauses import Clauses
from metaopt.problems.family import (
    Family,
    Instance,
    check_entries,
    distinct_draws,
    endless,
    size_option,
)
from metaopt.problems.tokens import MAX_ENTRIES, MAX_SIZE, NUMBER, Document, Tokens

HARD = -1
Rows = list[tuple[int, list[str]]]


def draw(rng: np.random.Generator, size: int, ratio: float, width: int, weights: int) -> Instance:
    """Uniform random k-SAT."""
    count, width = max(round(ratio * size), 1), min(width, size)
    check_entries(count * width)
    literals = np.zeros((count, width + 1), np.int64)
    literals[:, :-1] = distinct_draws(rng, count, width, size) + 1
    literals *= rng.choice([-1, 1], literals.shape)
    return clauses.build(Clauses(size, literals.ravel(), rng.integers(1, weights + 1, count)))


def _statements(document: Document) -> Rows:
    """The lines from the header or first clause to the end mark, without comments."""
    rows: Rows = []
    for number, words in document.rows():
        first = words[0].lower()
        if first.startswith("%"):
            break
        if not first.startswith("c") and (rows or first in ("p", "h") or NUMBER.fullmatch(first)):
            rows.append((number, words))
    if not rows:
        raise located(document.path, 1, "the file holds no clauses")
    return rows


def read(document: Document) -> list[Instance]:
    rows = _statements(document)
    size, count, top, weighted = 0, None, None, True
    if rows[0][1][0].lower() == "p":
        (number, words), rows = rows[0], rows[1:]
        if len(words) < 2 or words[1].lower() not in ("cnf", "wcnf"):
            raise located(document.path, number, "a header starts with `p cnf` or `p wcnf`")
        header, weighted = Tokens(document.path, [(number, words[2:])]), words[1].lower() == "wcnf"
        size = header.count("the number of variables")
        count = header.count("the number of clauses", 0, MAX_ENTRIES)
        if weighted and header.left:
            top = header.exact(header.take(1, "top")[0], "the weight of a hard clause")
        header.end()
    elif ".cnf" in map(str.lower, document.path.suffixes):
        raise located(document.path, rows[0][0], "a CNF file needs a `p cnf` line before this one")
    tokens = Tokens(document.path, rows)
    starts = _clause_starts(tokens, weighted)
    if count is not None and len(starts) != count:
        cause = f"the header announces {count:,} clauses, but the file holds {len(starts):,}"
        raise tokens.error(starts[count] if count < len(starts) else len(tokens.words), cause)
    places = np.delete(np.arange(len(tokens.words)), starts if weighted else [])
    literals = tokens.wholes(places.tolist(), "a literal", -(size or MAX_SIZE), size or MAX_SIZE)
    weight, divisor = _weights(tokens, starts, top) if weighted else (np.ones(len(starts), int), 1)
    for odd in (at for at in places[literals == 0] if tokens.words[at] != "0"):
        raise tokens.error(odd, f"a clause ends with a plain 0, not {tokens.words[odd][:40]}")
    is_empty = np.diff(np.flatnonzero(literals == 0), prepend=-1) == 1
    for clause in np.flatnonzero(is_empty & (weight == HARD)):
        raise tokens.error(starts[clause], "this hard clause is empty, so nothing is feasible")
    size = size or int(np.abs(literals).max(initial=1))
    return [clauses.build(Clauses(size, literals, weight), divisor)]


def _clause_starts(tokens: Tokens, weighted: bool) -> list[int]:
    starts, at = [], 0
    while at < len(tokens.words):
        starts.append(at)
        try:
            at = tokens.words.index("0", at + weighted) + 1
        except ValueError:
            raise tokens.error(at, "this clause is not closed by 0") from None
    return starts


def _weights(tokens: Tokens, starts: list[int], top: Decimal | None) -> tuple[Int64s, int]:
    soft = np.array(
        [
            tokens.words[at] not in ("h", "H") and (not top or tokens.exact(at, "a weight") < top)
            for at in starts
        ],
        bool,
    )
    weight = np.full(len(starts), HARD)
    weight[soft], divisor = tokens.amounts(np.array(starts, int)[soft].tolist(), "a weight")
    return weight, divisor


FAMILIES = [
    Family(
        "maxsat",
        clauses.KERNELS,
        endless(draw),
        options=(
            size_option(200),
            Parameter("ratio", 4.26, "clauses for each variable", limits=(0, 1000)),
            Parameter("width", 3, "literals in a clause", limits=(1, 50)),
            Parameter("weights", 1, "the largest weight", limits=(1, 10**9)),
        ),
        read=read,
        suffixes=(".cnf", ".wcnf"),
        features=("polarity", "degree", "core"),
        model=Clauses,
        budget_per_bit=50,
    )
]
