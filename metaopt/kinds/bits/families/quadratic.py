"""Max-Cut and QUBO: both maximise a quadratic function of the bits."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from metaopt.core import prices
from metaopt.core.arrays import grouped, ranks, squashed
from metaopt.core.direction import sign_for
from metaopt.core.family import (
    MAX_ENTRIES,
    Instance,
    endless,
    fingerprint,
    make_instance,
    random_pairs,
    size_option,
)
from metaopt.core.lists import random_neighbour
from metaopt.core.moves import request_move, settle, spend_looks
from metaopt.errors import located
from metaopt.kinds.bits.kind import bit_family
from metaopt.kinds.bits.moves import add_to_pull, disturb_neighbours
from metaopt.kinds.bits.state import BitKernels, BitProblem, BitSearch, BitString
from metaopt.native.blocks import Int8s, Int32s, Int64s
from metaopt.native.jit import inlined
from metaopt.native.lanes import LANES
from metaopt.parameters import Parameter
from metaopt.problems.documents import Document
from metaopt.problems.tokens import Tokens

_HEADROOM = 4  # a cut's terms are twice its weights, and each is seen from both ends
_SCANNED_FOR_A_NEIGHBOUR = 100  # positions that can be scanned while one changes its bucket
_WIDEST_SPAN, _MOST_BUCKETED = 256, 1 << 28


class Quadratic:
    """Maximise the sum of value * x[first] * x[second] over the terms. Positions count from 0."""

    def __init__(self, size: int, first: Any, second: Any, value: Any) -> None:
        first, second, value = (
            np.asarray(first, np.int32),
            np.asarray(second, np.int32),
            np.asarray(value),
        )
        self.size, self.linear = size, np.zeros(size, value.dtype)
        np.add.at(self.linear, first[first == second], value[first == second])
        pair = (first != second) & (value != 0)
        order, self.starts = grouped(np.concatenate([first[pair], second[pair]]), size)
        self.neighbours = np.concatenate([second[pair], first[pair]])[order]
        self.couplings = value[pair].take(order, mode="wrap")

    @classmethod
    def cut(cls, size: int, first: Any, second: Any, weight: Any) -> "Quadratic":
        """The weight of the edges between the two sides."""
        weight = np.asarray(weight) * np.not_equal(first, second)
        model = cls(size, first, second, -2 * weight)
        np.add.at(model.linear, first, weight)
        np.add.at(model.linear, second, weight)
        return model

    def sums(self, entries: Any) -> Any:
        """For each position, the sum of the entries of its neighbours."""
        sums, starts = np.zeros(self.size, entries.dtype), self.starts
        sums[starts[1:] > starts[:-1]] = np.add.reduceat(entries, np.unique(starts)[:-1])
        return sums

    def _moments(self) -> tuple[Any, Any]:
        """The mean and the deviation of what setting each bit adds, if the others are random."""
        halves = self.couplings / 2
        return self.linear + self.sums(halves), np.sqrt(self.sums(np.square(halves, out=halves)))

    @cached_property
    def scale(self) -> float:
        return float(np.hypot(*self._moments()).mean()) or 1.0

    def feature(self, name: str) -> Any:
        bias, spread = self._moments()
        if name == "bias":
            return squashed(bias)
        return ranks(spread if name == "degree" else spread / (np.abs(bias) + self.scale))

    def score(self, bits: Int8s) -> tuple[Any, float]:
        is_later = self.neighbours > np.arange(self.size).repeat(np.diff(self.starts))
        terms = self.couplings.astype(self.linear.dtype) * is_later * bits[self.neighbours]
        return (self.linear + self.sums(terms)) @ bits, 0.0

    def greedy(self) -> Int8s:
        """Fix each bit in turn to its better value, with those still open at one half."""
        bits = np.full(self.size, 0.5)
        for position in np.argsort(-self.feature("degree"), kind="stable"):
            own = slice(self.starts[position], self.starts[position + 1])
            pull = self.linear[position] + self.couplings[own] @ bits[self.neighbours[own]]
            bits[position] = pull > 0
        return bits.astype(np.int8)


class Couplings(BitProblem):
    """Where pulls could pass 32 bits, they and the couplings are in the wide arrays."""

    linear: Int64s
    starts: Int32s
    neighbours: Int32s
    narrow_couplings: Int32s
    wide_couplings: Int64s


class Spins(BitString):
    wide_pulls: Int64s


def new_problem(model: Quadratic) -> Couplings:
    sums = (
        model.linear + model.sums(side(model.couplings, 0)) for side in (np.minimum, np.maximum)
    )
    span = int(max(np.abs(each).max() for each in sums))
    is_sparse = model.size**2 > _SCANNED_FOR_A_NEIGHBOUR * len(model.neighbours)
    is_narrow, is_bucketed = (
        span < 2**30,
        is_sparse and span * model.size < _MOST_BUCKETED and span < _WIDEST_SPAN,
    )
    return Couplings(
        size=model.size,
        scale=model.scale,
        keeps_pulls=is_narrow,
        is_bucketed=is_bucketed,
        span=span * is_bucketed,
        linear=model.linear,
        starts=model.starts,
        neighbours=model.neighbours,
        **{"narrow_couplings" if is_narrow else "wide_couplings": model.couplings},
    )


def new_member(problem: Couplings, upkeep: frozenset[str], **fields: Any) -> Spins:
    name = "pulls" if problem.keeps_pulls else "wide_pulls"
    return Spins(**fields, **{name: problem.size + LANES})


@inlined
def _fill(problem: Couplings, bits: Int8s, pulls: Any, couplings: Any) -> int:
    total = 0
    for position in range(problem.size):
        pull = own = problem.linear[position]
        for entry in range(problem.starts[position], problem.starts[position + 1]):
            neighbour = problem.neighbours[entry]
            pull += couplings[entry] * bits[neighbour]
            own += couplings[entry] * bits[neighbour] * (neighbour < position)
        pulls[position] = pull
        total += bits[position] * own
    return total


def reset(search: BitSearch, problem: Couplings, member: Spins) -> None:
    if problem.keeps_pulls:
        member.total = _fill(problem, member.bits, member.pulls, problem.narrow_couplings)
    else:
        member.total = _fill(problem, member.bits, member.wide_pulls, problem.wide_couplings)
    search.steps += prices.ENTRY * problem.starts[search.size] + prices.BRANCH * search.size


@inlined
def _pull(problem: Couplings, member: Spins, position: int) -> Any:
    return member.pulls[position] if problem.keeps_pulls else member.wide_pulls[position]


@inlined
def _coupling(problem: Couplings, entry: int) -> Any:
    return problem.narrow_couplings[entry] if problem.keeps_pulls else problem.wide_couplings[entry]


def flip(search: BitSearch, problem: Couplings, member: Spins, position: int) -> None:
    direction = 2 * member.bits[position] - 1
    first, last = problem.starts[position], problem.starts[position + 1]
    member.total += direction * _pull(problem, member, position)
    for entry in range(first, last):
        neighbour = problem.neighbours[entry]
        if problem.keeps_pulls:
            add_to_pull(search, member, neighbour, direction * problem.narrow_couplings[entry])
        else:
            member.wide_pulls[neighbour] += direction * problem.wide_couplings[entry]
    search.steps += prices.BRANCH + prices.ENTRY * (last - first)


def probe(search: BitSearch, problem: Couplings, member: Spins, position: int) -> None:
    search.total = member.total + (1 - 2 * member.bits[position]) * _pull(problem, member, position)


def pick_near(search: BitSearch, problem: Couplings, member: Spins, position: int) -> int:
    return random_neighbour(search, problem.starts, problem.neighbours, position)


def disturb(search: BitSearch, problem: Couplings, member: Spins, position: int) -> None:
    disturb_neighbours(search, problem.starts, problem.neighbours, position)


@inlined
def _gather_cluster(search: BitSearch, problem: Couplings, member: Spins, first: int) -> Any:
    """Fills `cluster`, and gives its size and the gain of flipping it.

    `merged` holds each position's side. Those gathered get a new stamp, and those counted the next.
    """
    cluster, stamps, found, counted, gain = search.cluster, search.stamps, 1, 0, 0
    search.stamp += 2
    cluster[0], stamps[first] = first, search.stamp - 1
    while counted < found:
        position = cluster[counted]
        pull, stamps[position] = _pull(problem, member, position), search.stamp
        for entry in range(problem.starts[position], problem.starts[position + 1]):
            other = problem.neighbours[entry]
            if stamps[other] == search.stamp:
                pull += (1 - 2 * member.bits[other]) * _coupling(problem, entry)
            elif stamps[other] < search.stamp - 1 and search.merged[other] == search.merged[first]:
                cluster[found], stamps[other], found = other, search.stamp - 1, found + 1
            search.steps += prices.BRANCH
        gain, counted = gain + (1 - 2 * member.bits[position]) * pull, counted + 1
    return found, gain


def merge(search: BitSearch, problem: Couplings, member: Spins) -> None:
    """Iterative partial transcription (Moebius, Freisleben, Merz and Schreiber)."""
    for position in range(search.size):
        search.merged[position] ^= member.bits[position]
    for side in (1, 0):  # the differing clusters first, which keeps it no worse than either string
        before = search.stamp
        for first in range(search.size):
            if search.merged[first] == side and search.stamps[first] <= before:
                found, gain = _gather_cluster(search, problem, member, first)
                if spend_looks(search, 1) and gain > 0:
                    for index in range(found):
                        request_move(search, search.cluster[index])
                    settle(search)


class Entries(NamedTuple):
    size: int
    first: Int64s
    second: Int64s
    value: Int64s
    divisor: int = 1


def _fingerprint(entries: Entries) -> int:
    size, first, second, value, _ = entries
    order = np.lexsort([np.minimum(first, second), np.maximum(first, second), value])
    table = np.empty((len(order), 3), np.int64)
    table[:, 0], table[:, 1], table[:, 2] = first[order], second[order], value[order]
    table[:, :2].sort()
    return fingerprint(size, table)


def _build(key: int, model: Quadratic, maximise: bool, divisor: int) -> Instance:
    problem = new_problem(model)
    instance = make_instance(problem, model, key, problem.span, divisor=divisor)
    instance.maximise = maximise
    return instance


def _mirrored(entries: Entries) -> Any:
    """Which entries off the diagonal are listed in the other order too."""
    size, first, second, value, _ = entries
    if (first <= second).all() or (first >= second).all():
        return np.zeros(len(value), bool)
    is_pair = (first != second) & (value != 0)
    mirrors = np.append(np.sort((second * size + first)[is_pair]), -1)
    keys = first * size + second
    return is_pair & (mirrors[np.searchsorted(mirrors[:-1], keys)] == keys)


def build_cut(entries: Entries) -> Instance:
    return _build(_fingerprint(entries), Quadratic.cut(*entries[:4]), True, entries.divisor)


def build_qubo(entries: Entries, maximise: bool) -> Instance:
    """x'Qx for a symmetric Q, given by one triangle or in full."""
    size, first, second, value, _ = entries
    terms = value * (1 if _mirrored(entries).any() else 1 + (first != second))
    terms *= sign_for(maximise)
    return _build(
        _fingerprint(entries), Quadratic(size, first, second, terms), maximise, entries.divisor
    )


def draw_cut(rng: np.random.Generator, size: int, degree: float, weights: str) -> Instance:
    first, second = random_pairs(rng, size, degree)
    weight = rng.choice([1] if weights == "unit" else [-1, 1], len(first))
    return build_cut(Entries(size, first, second, weight))


def draw_qubo(rng: np.random.Generator, size: int, degree: float) -> Instance:
    """Beasley's recipe, with a full diagonal."""
    first, second = np.hstack([random_pairs(rng, size, degree), [np.arange(size)] * 2])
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
    is_bundle, blocks = _is_bundle(tokens), _read(tokens, _asymmetry)
    del tokens  # they may be large
    if maximise is None:
        maximise = ".sparse" not in document.suffixes
        if maximise and not is_bundle:
            cause = "nothing says whether to minimise or maximise this QUBO"
            advice = "give --problem qubo-min or --problem qubo-max"
            raise located(document.path, 1, f"{cause}; {advice}")
    return [build_qubo(entries, maximise) for entries in blocks]


_DEGREE = Parameter("degree", 10.0, "mean neighbours of a variable", limits=(0, 1e6))
_family = partial(
    bit_family,
    kernels=BitKernels(
        reset=reset, flip=flip, probe=probe, pick_near=pick_near, disturb=disturb, merge=merge
    ),
    new_member=new_member,
    new_problem=new_problem,
    favourites=lambda _, work: ["thermal-cycling" if work > 10_000 else "sweep-annealing"],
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
