"""Kauffman's NK landscapes: the mean of n random tables, each read at k + 1 of the bits."""

from typing import Any

import numpy as np

from metaopt.core import prices
from metaopt.core.arrays import grouped, ranks, squashed
from metaopt.core.family import (
    Instance,
    check_entries,
    distinct_draws,
    endless,
    fingerprint,
    make_instance,
    size_option,
)
from metaopt.kinds.bits.kind import bit_family
from metaopt.kinds.bits.state import BitKernels, BitProblem, BitSearch, BitString
from metaopt.native.blocks import Int8s, Int32s, Setting
from metaopt.native.random import below
from metaopt.parameters import Parameter

_RESOLUTION = 1_000_000  # tables hold integers, so that totals are exact


class Landscape:
    """Maximise the sum of `tables[t][i]`, where bit j of i is the bit at `inputs[t][j]`."""

    def __init__(self, size: int, inputs: Any, tables: Any) -> None:
        self.size, self.inputs, self.tables = size, np.asarray(inputs), np.asarray(tables)
        self.width = self.inputs.shape[1]
        self.uses, self.starts = grouped(self.inputs.ravel(), size)
        self.digits = np.arange(2**self.width)[:, None] >> np.arange(self.width) & 1
        self.scale = float(self.tables.std() * np.sqrt(2 * self.inputs.size / size)) or 1.0

    def feature(self, name: str) -> Any:
        if name == "degree":
            return ranks(np.diff(self.starts))
        effects = self.tables @ (2 * self.digits - 1) / 2 ** (self.width - 1)
        bias = np.bincount(self.inputs.ravel(), effects.ravel(), self.size)
        return squashed(bias) if name == "bias" else ranks(-np.abs(bias))

    def score(self, bits: Int8s) -> tuple[Any, float]:
        rows = bits[self.inputs] @ (1 << np.arange(self.width))
        return self.tables[np.arange(len(rows)), rows].sum(), 0.0

    def greedy(self) -> Int8s:
        """Fix each bit in turn so that the expected sum is greatest."""
        bits = np.full(self.size, 0.5)
        for position in np.argsort(self.feature("core"), kind="stable"):
            own = self.uses[self.starts[position] : self.starts[position + 1]] // self.width
            chances = np.abs(1 - self.digits - bits[self.inputs[own]][:, None]).prod(axis=2)
            signs = (self.inputs[own] == position) @ (2 * self.digits.T - 1)
            bits[position] = (chances * signs * self.tables[own]).sum() > 0
        return bits.astype(np.int8)


class Tables(BitProblem):
    width: Setting
    values: Int32s
    inputs: Int32s
    starts: Int32s  # in the next two, by position
    used_in: Int32s
    masks: Int32s


class Entries(BitString):
    entries: Int32s  # of `values`, that each table is read at


def new_problem(model: Landscape) -> Tables:
    return Tables(
        size=model.size,
        scale=model.scale,
        test_count=model.size,
        width=model.width,
        values=model.tables,
        inputs=model.inputs,
        starts=model.starts,
        used_in=model.uses // model.width,
        masks=1 << model.uses % model.width,
    )


def new_member(problem: Tables, upkeep: frozenset[str], **fields: Any) -> Entries:
    return Entries(**fields, entries=problem.size)


def reset(search: BitSearch, problem: Tables, member: Entries) -> None:
    total, width = 0, problem.width
    for table in range(search.size):
        entry = table << width
        for digit in range(width):
            entry |= member.bits[problem.inputs[table * width + digit]] << digit
        member.entries[table] = entry
        total += problem.values[entry]
    member.total = total
    search.steps += prices.ENTRY * search.size * width


def probe(search: BitSearch, problem: Tables, member: Entries, position: int) -> None:
    total, first, last = member.total, problem.starts[position], problem.starts[position + 1]
    for use in range(first, last):
        entry = member.entries[problem.used_in[use]]
        total += problem.values[entry ^ problem.masks[use]] - problem.values[entry]
    search.total = total
    search.steps += prices.BRANCH + prices.ENTRY * (last - first)


def flip(search: BitSearch, problem: Tables, member: Entries, position: int) -> None:
    total, first, last = member.total, problem.starts[position], problem.starts[position + 1]
    for use in range(first, last):
        old = member.entries[problem.used_in[use]]
        member.entries[problem.used_in[use]] = new = old ^ problem.masks[use]
        total += problem.values[new] - problem.values[old]
    member.total = total
    search.steps += 2 * prices.BRANCH + prices.ENTRY * (last - first)


def pick_near(search: BitSearch, problem: Tables, member: Entries, position: int) -> int:
    first = problem.starts[position]
    table = problem.used_in[first + below(search, problem.starts[position + 1] - first)]
    return int(problem.inputs[table * problem.width + below(search, problem.width)])


def disturb(search: BitSearch, problem: Tables, member: Entries, position: int) -> None:
    first, last, width = problem.starts[position], problem.starts[position + 1], problem.width
    for use in range(first, last):
        for digit in range(width):
            search.unrest[problem.inputs[problem.used_in[use] * width + digit]] += 1
    search.steps += prices.BRANCH + prices.ENTRY * (last - first) * width


def outcome(search: BitSearch, problem: Tables, member: Entries, table: int) -> float:
    return float(problem.values[member.entries[table]] / _RESOLUTION)


def draw(rng: np.random.Generator, size: int, k: int, neighbours: str) -> Instance:
    k = min(k, size - 1)
    check_entries(size << k + 1)
    offsets = distinct_draws(rng, size, k, size - 1) if neighbours == "random" else np.arange(k)
    own = np.arange(size)[:, None]
    inputs = np.hstack([own, (own + 1 + offsets) % size])
    model = Landscape(size, inputs, rng.integers(_RESOLUTION, size=(size, 2 << k)))
    key = fingerprint(inputs, model.tables)
    return make_instance(new_problem(model), model, key, divisor=_RESOLUTION * size)


FAMILIES = [
    bit_family(
        "nk",
        BitKernels(
            reset=reset,
            flip=flip,
            probe=probe,
            pick_near=pick_near,
            disturb=disturb,
            outcome=outcome,
        ),
        new_member=new_member,
        new_problem=new_problem,
        favourites=lambda *_: ["sweep-annealing"],
        generate=endless(draw),
        options=(
            size_option(100),
            Parameter("k", 3, "other bits that each table reads", limits=(0, 16)),
            Parameter("neighbours", "random", "which they are", ("random", "adjacent")),
        ),
        features=("bias", "degree", "core"),
        model=Landscape,
        budget_per_bit=50,
    )
]
