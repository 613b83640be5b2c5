"""Random numbers in kernels: Wang Yi's wyrand, whose whole state is one integer."""

import math
from typing import Protocol

from metaopt.native.intrinsics import folded_product, high_product, wrapping_add
from metaopt.native.jit import inlined

_STEP = 0x2D358DCCAA6C78A5
_MIX = 0x8BB84B93962EACC9 - (1 << 64)
SCRAMBLER = 0x5851F42D4C957F2D  # a multiplier for hashes; stored fingerprints depend on it


class Stream(Protocol):
    """Any block with a `random` field."""

    random: int


@inlined
def random_bits(stream: Stream) -> int:
    state = wrapping_add(stream.random, _STEP)
    stream.random = state
    bits: int = folded_product(state, state ^ _MIX)
    return bits


@inlined
def below(stream: Stream, bound: int) -> int:
    """An integer in 0..bound-1; 0 when the bound is 0."""
    drawn: int = high_product(random_bits(stream), bound)
    return drawn


@inlined
def uniform(stream: Stream) -> float:
    """A real in [0, 1)."""
    return below(stream, 1 << 53) * 2.0**-53


@inlined
def exponential(stream: Stream) -> float:
    return -math.log(1.0 - uniform(stream))


@inlined
def normal(stream: Stream) -> float:
    return math.sqrt(2.0 * exponential(stream)) * math.cos(2.0 * math.pi * uniform(stream))


@inlined
def keyed(seed: int, key: int) -> int:
    """The start of a stream that depends on both arguments."""
    mixed = folded_product(wrapping_add(seed, _STEP), _MIX)
    state: int = folded_product(wrapping_add(mixed ^ key, _STEP), _MIX)
    return state
