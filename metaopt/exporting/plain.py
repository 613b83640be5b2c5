"""What kernels get from the compiler, in plain Python. An export carries those that it uses."""

import struct
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from metaopt.native.lanes import FEW_LANES, LANES


class Block:
    """Fields start at 0. An array field takes its contents, or a length for that many zeros."""

    arrays: ClassVar[str] = ""

    def __init__(self, **values: Any) -> None:
        for name, value in values.items():
            if name in self.arrays.split():
                value = [0] * value if isinstance(value, int) else np.ravel(value).tolist()
            setattr(self, name, value.item() if isinstance(value, np.generic) else value)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        setattr(self, name, 0)
        return 0


class OutOfPasses(Exception):
    """The loops of one call may go round only so often in all."""


def passes(frame: Any, count: float) -> Iterator[int]:
    for done in range(int(count)):
        frame.passes_left -= done > 0
        if frame.passes_left < 0:
            raise OutOfPasses
        yield done


def call(kernel: Any, *arguments: Any) -> Any:
    return kernel(*arguments)


def run_kernel(kernel: Any, *blocks: Block) -> None:
    kernel(*blocks)


def choose(condition: Any, chosen: Any, other: Any) -> Any:
    return chosen if condition else other


def assume(condition: bool) -> None:
    assert condition


def wrapping_add(left: int, right: int) -> int:
    return (left + right) % 2**64


def high_product(left: int, right: int) -> int:
    return (left % 2**64) * (right % 2**64) >> 64


def folded_product(left: int, right: int) -> int:
    return high_product(left, right) ^ left * right % 2**64


def count_ones(word: int) -> int:
    return word.bit_count()


def count_trailing_zeros(word: int) -> int:
    return (word & -word).bit_length() - 1


def bits_of(real: float) -> Any:
    return struct.unpack("Q", struct.pack("d", real))[0]


def real_from(bits: int) -> Any:
    return struct.unpack("d", struct.pack("Q", bits % 2**64))[0]


def lanes(array: list[Any], first: int) -> Any:
    return np.array(array[first : first + LANES])


def few_lanes(array: list[Any], first: int) -> Any:
    return np.array(array[first : first + FEW_LANES])


def put_lanes(array: list[Any], first: int, stored: Any) -> None:
    array[first : first + len(stored)] = stored.tolist()


def blend(condition: Any, chosen: Any, other: Any) -> Any:
    return np.where(condition, chosen, other)


def mask_of(condition: Any) -> int:
    return int.from_bytes(np.packbits(condition, bitorder="little").tobytes(), "little")


def largest(integers: Any) -> Any:
    return integers.max().item()
