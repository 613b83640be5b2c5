"""What kernels get from the compiler, in plain Python. Every export carries this file."""

import copy
import inspect
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np

from metaopt.native.lanes import FEW_LANES, LANES
from metaopt.problems.callers import callers_of

Int8s = Int16s = Int32s = Int64s = Float32s = Float64s = list
Fixed = Setting = int


class InputError(ValueError):
    pass


class Block:
    """Fields start at 0. An array field takes its contents, or a length for that many zeros."""

    def __init_subclass__(cls) -> None:
        hints = (each for base in cls.__mro__ for each in inspect.get_annotations(base).items())
        cls.arrays = {name for name, hint in hints if hint is list}  # type: ignore[attr-defined]

    def __init__(self, **values: Any) -> None:
        for name, value in values.items():
            if name in self.arrays:
                value = [0] * value if isinstance(value, int) else np.ravel(value).tolist()
            setattr(self, name, value.item() if isinstance(value, np.generic) else value)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        setattr(self, name, 0)
        return 0


class Binding:
    def __init__(self, functions: Any, data: Any, numbers: int, state: Any, _: Any) -> None:
        callers = callers_of(functions, numbers, state.dtype, lambda _: data)
        self.fields = {**callers, "diagnose": callers["objective"], "state_size": len(state)}
        self.failure, self.linked = None, dict[str, Any]()


def unchanged(thing: Any) -> Any:
    return thing


inlined = outlined = rare = summing = address_of = address_of_array = reference = unchanged


def ignoring_instance(objective: Any) -> Any:
    return lambda solution, _: objective(solution)


def with_arrays(member: Any) -> Any:
    """What a user's functions are given must be NumPy's."""
    member.copy, member.state = (np.array(one, np.int64) for one in (member.copy, member.state))
    return member


def array_at(array: Any, size: int, dtype: Any) -> Any:
    return array.view(dtype)


def block_at(example: Block, block: Block) -> Block:
    return block


def copy_block(target: Block, source: Block, size: int) -> None:
    vars(target).clear()
    vars(target).update({name: copy.copy(value) for name, value in vars(source).items()})


def size_of(block: Block) -> int:
    return 0


def replicas(block: Block, number: int) -> tuple[Any, None]:
    return [copy.deepcopy(block) for _ in range(number)], None


def run_loop(operator: Any, parts: Any, linked: Any, batch: Any, search: Any) -> None:
    vars(search).update(parts["kernels"])
    batch.operator = lambda search, _: operator["run_program"](operator, search)
    operator["loop"](batch, search)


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


call_for_int = call_for_float = call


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
    return struct.unpack("q", struct.pack("d", real))[0]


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
