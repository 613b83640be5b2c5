"""Handing Python's values and kernels' arrays to functions that Numba has compiled."""

import ctypes
from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from numba.extending import intrinsic, lower_builtin, type_callable
from numba.np.arrayobj import populate_array


class Holder(NamedTuple):
    hold: Any  # copies Numba's form of a value to an address, and keeps what it refers to alive
    take: Any  # in compiled code: the value at an address
    release: Any
    words: int


@cache
def held_values(kind: Any) -> Holder:
    """For values of that Numba type."""

    def slot(context: Any, builder: Any, address: Any, pointee: Any) -> Any:
        return builder.inttoptr(address, context.get_value_type(pointee).as_pointer())

    @intrinsic  # type: ignore[untyped-decorator]
    def store(_: Any, value: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            context.nrt.incref(builder, kind, arguments[0])
            builder.store(arguments[0], slot(context, builder, arguments[1], kind))

        return types.void(kind, types.int64), generate

    def loader(is_counted: bool) -> Any:
        def load(_: Any, address: Any) -> Any:
            def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
                value = builder.load(slot(context, builder, arguments[0], kind))
                value.set_metadata("invariant.load", builder.module.add_metadata([]))
                if is_counted:
                    context.nrt.incref(builder, kind, value)
                return value

            return kind(types.int64), generate

        return intrinsic(load)

    take_back = loader(False)

    def release(address: int) -> None:
        take_back(address)

    context = numba.core.registry.cpu_target.target_context
    return Holder(
        numba.njit(lambda value, address: store(value, address)),
        loader(True),
        numba.njit("void(int64)")(release),
        context.get_abi_sizeof(context.get_value_type(kind)) // 8 + 1,
    )


def array_at(address: int, size: int, dtype: Any) -> Any:
    """A view of memory, in Python and in compiled code."""
    return np.frombuffer(
        (ctypes.c_char * (size * np.dtype(dtype).itemsize)).from_address(address), dtype
    )


@type_callable(array_at)  # type: ignore[untyped-decorator]
def _typing(_: Any) -> Any:
    return lambda address, size, dtype: types.Array(dtype.dtype, 1, "C")


@lower_builtin(array_at, types.Integer, types.Integer, types.Any)  # type: ignore[untyped-decorator]
def _lowering(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Unlike Numba's `carray`, it works where references are not counted."""
    kind, (address, size, _) = signature.return_type, arguments
    array, width = context.make_array(kind)(context, builder), kind.dtype.bitwidth // 8
    data = builder.inttoptr(address, context.get_data_type(kind.dtype).as_pointer())
    size = context.cast(builder, size, signature.args[1], types.intp)
    populate_array(array, data, [size], [size.type(width)], width, meminfo=None)
    return array._getvalue()
