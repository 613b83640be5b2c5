"""Woodward and Swan's classes: a function of the Hamming distance to a hidden target."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from metaopt.core import prices
from metaopt.core.family import Instance, fingerprint, size_option
from metaopt.core.reals import encode_reals
from metaopt.core.state import NO_FALLBACK
from metaopt.kinds.bits.kind import bit_family
from metaopt.kinds.bits.state import BitKernels, BitProblem, BitSearch, BitString
from metaopt.native.blocks import Float64s, Int8s, Int64s
from metaopt.native.lanes import LANES
from metaopt.parameters import Parameter

FUNCTIONS: dict[str, Callable[[Float64s], Float64s]] = {
    "p1": lambda x: x,
    "p2": lambda x: np.sin(x / 4 - 16) ** 2,
    "p3": lambda x: (x - 4) * (x - 12),
    "p4": lambda x: x * x - 10 * np.cos(x),
    "p5": lambda x: np.sin(np.pi * x / 64 - 4) * np.cos(np.pi * x / 64 - 12),
    "p6": lambda x: np.sin(np.pi * np.cos(np.pi * x / 64 - 12) / 4),
    "p7": lambda x: 1 / (1 + x / 64),
    "square": lambda x: x * x,
}
_BITS_PER_BATCH = 1 << 14
_LEADING_BITS = 32


class Hamming(BitProblem):
    target: Int8s
    totals: Int64s  # by distance


class Distance(BitString):
    distance: int


def new_member(problem: Hamming, upkeep: frozenset[str], **fields: Any) -> Distance:
    return Distance(**fields)


def reset(search: BitSearch, problem: Hamming, member: Distance) -> None:
    distance = 0
    for position in range(search.size):
        distance += member.bits[position] ^ problem.target[position]
    member.distance, member.total = distance, problem.totals[distance]
    search.steps += prices.LANES * (1 + search.size // LANES)


def flip(search: BitSearch, problem: Hamming, member: Distance, position: int) -> None:
    distance = member.distance + 2 * (member.bits[position] ^ problem.target[position]) - 1
    member.distance, member.total = distance, problem.totals[distance]


def probe(search: BitSearch, problem: Hamming, member: Distance, position: int) -> None:
    change = 1 - 2 * (member.bits[position] ^ problem.target[position])
    search.total = problem.totals[member.distance + change]


def draw_targets(rng: np.random.Generator, count: int, size: int) -> Int8s:
    """At most `count` strings that spell t = N(-0.7, 0.5) within -1..1, lowest bit first."""
    drawn = rng.normal(-0.7, 0.5, count)
    leading = ((drawn[np.abs(drawn) < 1] + 1) * 2 ** (_LEADING_BITS - 1)).astype(np.int64)
    targets = rng.integers(2, size=(len(leading), size), dtype=np.int8)
    spelt = min(size, _LEADING_BITS)
    targets[:, -spelt:] = leading[:, None] >> np.arange(_LEADING_BITS - spelt, _LEADING_BITS) & 1
    return targets


def generate(rng: np.random.Generator, size: int, function: str) -> Iterator[Instance]:
    values = FUNCTIONS[function](np.arange(size + 1.0))
    scale, optimum = float(np.abs(np.diff(values)).mean()), float(values.max())
    template = Hamming(
        size=size,
        many_flips=6 + size // 16,
        scale=scale,
        fallback=NO_FALLBACK,
        is_bounded=True,
        bound=encode_reals(values).max(),
        target=size,
        totals=encode_reals(values),
    )
    function_key = fingerprint(values)
    while True:
        # A run takes microseconds, so instances are made in batches.
        targets = draw_targets(rng, _BITS_PER_BATCH // size + 1, size)
        packed = np.packbits(np.pad(targets, ((0, 0), (0, -size % 64))), axis=1).view(np.int64)
        keys = (packed * (2 * np.arange(packed.shape[1]) + 1)).sum(axis=1) ^ function_key
        for problem, key in zip(template.copies(target=targets), keys.tolist(), strict=True):
            yield Instance("", problem, size, size, key, scale * size, True, 1, optimum)


FAMILIES = [
    bit_family(
        "hamming",
        BitKernels(reset=reset, flip=flip, probe=probe),
        new_member=new_member,
        generate=generate,
        options=(
            size_option(64),
            Parameter("function", "p1", "of the distance", choices=tuple(FUNCTIONS)),
        ),
        real=True,
    )
]
