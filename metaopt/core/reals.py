"""Real objectives as integer totals that sort the same way."""

from typing import TypeVar

import numpy as np

from metaopt.native.blocks import Float64s, Int64s
from metaopt.native.intrinsics import bits_of, real_from
from metaopt.native.jit import inlined

Bits = TypeVar("Bits", int, Int64s)


@inlined
def _reorder(bits: Bits) -> Bits:
    """Negative doubles sort backwards as integers. This turns them round, or back again."""
    return bits ^ (bits >> 63 & (1 << 63) - 1)


@inlined
def encode_real(value: float) -> int:
    bits: int = bits_of(value)
    return _reorder(bits)


@inlined
def decode_real(total: int) -> float:
    value: float = real_from(_reorder(total))
    return value


def encode_reals(values: Float64s) -> Int64s:
    return _reorder(values.view(np.int64))


def decode_reals(totals: Int64s) -> Float64s:
    return _reorder(totals).view(np.float64)
