"""Objectives that can only be called: a user's Python or Numba function of a solution."""

import ctypes
import math
import weakref
from collections.abc import Callable, Sequence
from functools import cache
from numbers import Rational, Real
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from numba.extending import intrinsic, is_jitted, overload

from metaopt.core.family import Instance
from metaopt.errors import InputError
from metaopt.native.jit import COMPILE_LOCK

_LARGEST_EXACT = 2**53
_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)


def exact_float(value: Any, source: str) -> float:
    is_exact = not isinstance(value, float) and isinstance(value, Rational)
    if is_exact and not -_LARGEST_EXACT < value < _LARGEST_EXACT:
        cause = "a whole number beyond 2^53, which would be rounded"
        raise InputError(f"{source} returned {cause}; subtract a constant, or return a float")
    if not isinstance(value, float | Real | np.bool_) or not math.isfinite(value):
        raise InputError(f"{source} returned {value!r:.60}, not a finite number")
    return float(value)


class Binding:
    """An objective and one instance's data, as the kernels of this process can call them."""

    def __init__(self, objective: Callable[..., Any], data: Any) -> None:
        self._objective, self.data = objective, data
        self.failure: BaseException | None = None
        self._callback = _CALLBACK(_callback_to(weakref.proxy(self)))
        self.diagnose = self.objective = ctypes.cast(self._callback, ctypes.c_void_p).value
        self.address = 0

    def evaluate(self, bits: Any) -> float:
        try:
            value = self._objective(bits, self.data)
        except Exception as error:
            raise InputError(f"the objective raised {type(error).__name__}: {error}") from error
        return exact_float(value, "the objective")

    def go_native(self) -> None:
        """Call a Numba objective without Python in between."""
        with COMPILE_LOCK:
            native = _native(self._objective, numba.typeof(self.data))
            held = np.zeros(native.words, np.int64)
            self.objective, self.address = native.call.address, held.ctypes.data
            native.hold(self.data, self.address)
        weakref.finalize(self, lambda: native.release(held.ctypes.data)).atexit = False


def _callback_to(binding: Binding) -> Callable[[int, int, int], float]:
    def callback(address: int, size: int, _: int) -> float:
        try:
            bits = np.frombuffer(bytearray(ctypes.string_at(address, 8 * size)), np.int64)
            return binding.evaluate(bits)
        except BaseException as error:  # even Ctrl-C cannot pass through the kernel
            binding.failure = binding.failure or error
            return math.nan

    return callback


def is_compiled(objective: object) -> bool:
    return bool(is_jitted(objective))


def unless_rounded(value: Any) -> Any:
    """In compiled code: NaN for an integer that a float cannot hold."""


@overload(unless_rounded, strict=False)  # type: ignore[untyped-decorator]
def _unless_rounded(value: Any) -> Any:
    if isinstance(value, types.Integer):
        return lambda value: float(value) if abs(float(value)) < _LARGEST_EXACT else math.nan
    return lambda value: value


class _Native(NamedTuple):
    call: Any
    hold: Any  # copies Numba's form of a value to an address, and keeps what it refers to alive
    release: Any
    words: int


@cache
def _native(objective: Any, kind: Any) -> _Native:
    def slot(context: Any, builder: Any, address: Any, pointee: Any) -> Any:
        return builder.inttoptr(address, context.get_value_type(pointee).as_pointer())

    @intrinsic  # type: ignore[untyped-decorator]
    def store(_: Any, value: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            context.nrt.incref(builder, kind, arguments[0])
            builder.store(arguments[0], slot(context, builder, arguments[1], kind))

        return types.void(kind, types.int64), generate

    @intrinsic  # type: ignore[untyped-decorator]
    def take(_: Any, address: Any, keep: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            value = builder.load(slot(context, builder, arguments[0], kind))
            with builder.if_then(arguments[1]):
                context.nrt.incref(builder, kind, value)
            return value

        return kind(types.int64, types.boolean), generate

    @intrinsic  # type: ignore[untyped-decorator]
    def pointer(_: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return slot(context, builder, arguments[0], types.int64)

        return types.CPointer(types.int64)(types.int64), generate

    def call(bits: int, size: int, data: int) -> float:
        try:
            return float(
                unless_rounded(objective(numba.carray(pointer(bits), size), take(data, True)))
            )
        except Exception:
            return math.nan

    def release(address: int) -> None:
        take(address, False)

    context = numba.core.registry.cpu_target.target_context
    return _Native(
        numba.cfunc("float64(int64, int64, int64)")(call),
        numba.njit(lambda value, address: store(value, address)),
        numba.njit("void(int64)")(release),
        context.get_abi_sizeof(context.get_value_type(kind)) // 8 + 1,
    )


def check_runs(instances: Sequence[Instance], failed: bool) -> None:
    """After runs that called a user's objective."""
    if failed:
        _raise_failure(instances)
    for instance in dict.fromkeys(instances):
        instance.check_unchanged()


def _raise_failure(instances: Sequence[Instance]) -> None:
    for instance in instances:
        failure, instance.model.failure = instance.model.failure, None
        if isinstance(failure, InputError):
            raise InputError(f"instance {instance.name}: {failure}") from failure.__cause__
        if failure:
            raise failure
    names = ", ".join(sorted({instance.name for instance in instances}))
    raise InputError(f"the objective failed once, but not when called again, on one of {names}")
