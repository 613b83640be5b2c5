"""Max-Cut and QUBO: both maximise a quadratic function of the bits."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from metaopt.errors import located
from metaopt.native.blocks import Int8s, Int32s, Int64s
from metaopt.native.random import below
from metaopt.parameters import Parameter
from metaopt.problems.arrays import grouped, ranks, squashed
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
from metaopt.problems.tokens import MAX_ENTRIES, Tokens
from metaopt.search.state import Member, Problem, Search

_HEADROOM = 4  # a cut's terms are twice its weights, and each is seen from both ends


class Quadratic:
    """Maximise the sum of value * x[first] * x[second] over the terms. Positions count from 0."""

    def __init__(self, size: int, first: Any, second: Any, value: Any) -> None:
        first, second, value = np.asarray(first), np.asarray(second), np.asarray(value)
        self.size, self.terms, self.linear = (
            size,
            (first, second, value),
            np.zeros(size, value.dtype),
        )
        np.add.at(self.linear, first[first == second], value[first == second])
        pair = (first != second) & (value != 0)
        ends = np.concatenate([first[pair], second[pair]])
        order, self.starts = grouped(ends, size)
        self.neighbours = np.concatenate([second[pair], first[pair]])[order]
        self.couplings = np.tile(value[pair], 2)[order]
        halves = np.tile(value[pair], 2) / 2
        bias = self.linear + np.bincount(ends, halves, size)
        spread = np.sqrt(np.bincount(ends, halves**2, size))
        self.scale = float(np.hypot(bias, spread).mean()) or 1.0
        self.features = {
            "degree": ranks(spread),
            "bias": squashed(bias),
            "core": ranks(spread / (np.abs(bias) + self.scale)),
        }

    @classmethod
    def cut(cls, size: int, first: Any, second: Any, weight: Any) -> "Quadratic":
        """The weight of the edges between the two sides."""
        weight = np.asarray(weight)
        values = np.concatenate([weight, weight, -2 * weight])
        return cls(size, np.r_[first, second, first], np.r_[first, second, second], values)

    def score(self, bits: Int8s) -> tuple[Any, float]:
        first, second, value = self.terms
        return value @ (bits[first] * bits[second]), 0.0

    def near(self, position: int, rng: np.random.Generator) -> Any:
        return self.neighbours[self.starts[position] : self.starts[position + 1]]

    def greedy(self) -> Int8s:
        """Fix each bit in turn to its better value, with those still open at one half."""
        bits = np.full(self.size, 0.5)
        for position in np.argsort(-self.features["degree"], kind="stable"):
            own = slice(self.starts[position], self.starts[position + 1])
            pull = self.linear[position] + self.couplings[own] @ bits[self.neighbours[own]]
            bits[position] = pull > 0
        return bits.astype(np.int8)


class Couplings(Problem):
    """A member's state is what setting each bit adds, given the others."""

    linear: Int64s
    starts: Int32s
    neighbours: Int32s
    couplings: Int64s


def reset(search: Search, problem: Couplings, member: Member) -> None:
    total = 0
    for position in range(search.size):
        pull = 0
        for entry in range(problem.starts[position], problem.starts[position + 1]):
            pull += problem.couplings[entry] * member.bits[problem.neighbours[entry]]
        member.state[position] = problem.linear[position] + pull
        total += member.bits[position] * (2 * problem.linear[position] + pull)
    member.total = total // 2
    search.steps += problem.starts[search.size] + 4 * search.size


def flip(search: Search, problem: Couplings, member: Member, position: int) -> None:
    direction, pulls = 2 * member.bits[position] - 1, member.state
    first, last = problem.starts[position], problem.starts[position + 1]
    neighbours, couplings = problem.neighbours, problem.couplings
    member.total += direction * pulls[position]
    for entry in range(first, last):
        pulls[neighbours[entry]] += direction * couplings[entry]
    search.steps += 6 + (last - first) // 2


def probe(search: Search, problem: Couplings, member: Member, position: int) -> None:
    search.total = member.total + (1 - 2 * member.bits[position]) * member.state[position]


def pick_near(search: Search, problem: Couplings, position: int) -> int:
    first = problem.starts[position]
    degree = problem.starts[position + 1] - first
    return int(problem.neighbours[first + below(search, degree)]) if degree else -1


def disturb(search: Search, problem: Couplings, position: int) -> None:
    first, last = problem.starts[position], problem.starts[position + 1]
    for entry in range(first, last):
        search.unrest[problem.neighbours[entry]] += 1
    search.steps += 6 + (last - first) // 2


class Entries(NamedTuple):
    size: int
    first: Int64s
    second: Int64s
    value: Int64s
    divisor: int = 1


def _build(model: Quadratic, entries: Entries, maximise: bool) -> Instance:
    ends = np.sort([entries.first, entries.second], axis=0)
    return make_instance(
        Couplings,
        model,
        fingerprint(entries.size, sorted_rows(np.column_stack([*ends, entries.value]))),
        maximise=maximise,
        divisor=entries.divisor,
        state_size=model.size,
        linear=model.linear,
        starts=model.starts,
        neighbours=model.neighbours,
        couplings=model.couplings,
    )


def _mirrored(entries: Entries) -> Any:
    """Which entries off the diagonal are listed in the other order too."""
    size, first, second, value, _ = entries
    is_pair = (first != second) & (value != 0)
    return is_pair & np.isin(first * size + second, (second * size + first)[is_pair])


def build_cut(entries: Entries) -> Instance:
    return _build(Quadratic.cut(*entries[:4]), entries, True)


def build_qubo(entries: Entries, maximise: bool) -> Instance:
    """x'Qx for a symmetric Q, given by one triangle or in full."""
    size, first, second, value, _ = entries
    terms = value * (1 if _mirrored(entries).any() else 1 + (first != second))
    terms *= 1 if maximise else -1
    return _build(Quadratic(size, first, second, terms), entries, maximise)


def _random_pairs(rng: np.random.Generator, size: int, degree: float) -> Int64s:
    check_entries(size * degree)
    wanted = min(round(size * degree / 2), size * (size - 1) // 2)
    drawn = rng.choice(size * (size - 1) // 2, wanted, replace=False)
    second = ((1 + np.sqrt(1 + 8 * drawn)) // 2).astype(np.int64)
    return np.array([drawn - second * (second - 1) // 2, second])


def draw_cut(rng: np.random.Generator, size: int, degree: float, weights: str) -> Instance:
    first, second = _random_pairs(rng, size, degree)
    weight = rng.choice([1] if weights == "unit" else [-1, 1], len(first))
    return build_cut(Entries(size, first, second, weight))


def draw_qubo(rng: np.random.Generator, size: int, degree: float) -> Instance:
    """Beasley's recipe, with a full diagonal."""
    first, second = np.hstack([_random_pairs(rng, size, degree), [np.arange(size)] * 2])
    return build_qubo(Entries(size, first, second, rng.integers(-100, 101, len(first))), False)


def _repeated_edge(entries: Entries) -> tuple[int, str] | None:
    for at in np.flatnonzero(_mirrored(entries))[-1:]:
        cause = "this edge is listed in both directions, so it could count once or twice"
        return at, f"{cause}; list each edge once"
    return None


def _asymmetry(entries: Entries) -> tuple[int, str] | None:
    """A triangle's entries count twice and a full matrix's once, so nothing between will do."""
    if not _mirrored(entries).any():
        return None
    size, first, second, value, _ = entries
    _, pair = np.unique(
        np.minimum(first, second) * size + np.maximum(first, second), return_inverse=True
    )
    balance = np.zeros(len(value), np.int64)
    np.add.at(balance, pair, value * np.sign(second - first))
    for at in np.flatnonzero(balance[pair])[:1]:
        cause = "some entries are mirrored, but this one's mirror is missing or has another value"
        return at, f"{cause}; give one triangle of Q, or all of a symmetric Q"
    return None


_Fault = Callable[[Entries], tuple[int, str] | None]  # an entry at fault, and the cause


def _read_entries(tokens: Tokens, fault: _Fault) -> Entries:
    size = tokens.count("the number of variables")
    count = tokens.count("the number of entries", 0, MAX_ENTRIES)
    first, second, values = tokens.table(count, 3, "entries")
    first_at, second_at = (tokens.wholes(at, "a variable", 1, size) - 1 for at in (first, second))
    amounts = tokens.amounts(values, "a weight", signed=True, headroom=2 * _HEADROOM)
    entries = Entries(size, first_at, second_at, *amounts)
    if found := fault(entries):
        raise tokens.error(first[found[0]], found[1])
    return entries


def _is_bundle(tokens: Tokens) -> bool:
    return tokens.widths(1) == [1]


def _read(tokens: Tokens, fault: _Fault) -> list[Entries]:
    count = tokens.count("the number of instances") if _is_bundle(tokens) else 1
    blocks = [_read_entries(tokens, fault) for _ in range(count)]
    tokens.end()
    return blocks


def read_cut(document: Document) -> list[Instance]:
    return list(map(build_cut, _read(document.tokens(), _repeated_edge)))


def read_qubo(document: Document, maximise: bool | None = None) -> list[Instance]:
    """Only Biq Mac's file names and OR-Library's bundles tell the direction."""
    tokens = document.tokens()
    is_bundle = _is_bundle(tokens)
    blocks = _read(tokens, _asymmetry)
    if maximise is None:
        maximise = ".sparse" not in document.suffixes
        if maximise and not is_bundle:
            cause = "nothing says whether to minimise or maximise this QUBO"
            advice = "give --problem qubo-min or --problem qubo-max"
            raise located(document.path, 1, f"{cause}; {advice}")
    return [build_qubo(entries, maximise) for entries in blocks]


_DEGREE = Parameter("degree", 10.0, "mean neighbours of a variable", limits=(0, 1e6))
_family = partial(
    Family,
    kernels=by_role(reset, flip, probe, pick_near, disturb),
    features=("degree", "bias", "core"),
    model=Quadratic,
    budget_per_bit=50,
)
FAMILIES = [
    _family(
        "maxcut",
        generate=endless(draw_cut),
        read=read_cut,
        measure="cut weight",
        model_constructor="cut",
        suffixes=(".mc",),
        features=("degree",),
        options=(
            size_option(200),
            _DEGREE,
            Parameter("weights", "unit", "1, or -1 and 1", ("unit", "signed")),
        ),
    ),
    _family(
        "qubo",
        generate=endless(draw_qubo),
        read=read_qubo,
        measure="x'Qx",
        suffixes=(".sparse",),
        options=(size_option(200), _DEGREE),
        readings={
            "qubo-min": partial(read_qubo, maximise=False),
            "qubo-max": partial(read_qubo, maximise=True),
        },
    ),
]
