"""Objectives that can only be called: a user's Python or Numba function of a solution."""

import ctypes
import math
import weakref
from collections.abc import Callable, Sequence
from functools import cache
from numbers import Rational, Real
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import is_jitted, overload

from metaopt.core.family import Instance
from metaopt.errors import InputError
from metaopt.native.holding import array_at, held_values
from metaopt.native.jit import COMPILE_LOCK
from metaopt.problems import noise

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


def attempt(name: str, function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except Exception as error:
        raise InputError(f"`{name}` raised {type(error).__name__}: {error}") from error


class Binding:
    """An objective and one instance's data, as the kernels of this process can call them."""

    def __init__(self, objective: Callable[..., Any], data: Any) -> None:
        self._objective, self.data = objective, data
        self.failure: BaseException | None = None
        self._callback = _CALLBACK(_callback_to(weakref.proxy(self)))
        self.diagnose = self.objective = ctypes.cast(self._callback, ctypes.c_void_p).value
        self.address = 0
        self.kept: list[Any] = []  # callbacks, which must live as long
        self._takes_rng = noise.takes_rng(objective)

    def evaluate(self, bits: Any) -> float:
        try:
            value = self._objective(bits, self.data, *[noise.generator()] * self._takes_rng)
        except Exception as error:
            raise InputError(f"the objective raised {type(error).__name__}: {error}") from error
        return exact_float(value, "the objective")

    def go_native(self) -> None:
        """Call a Numba objective without Python in between."""
        with COMPILE_LOCK:
            holder = held_values(kind := numba.typeof(self.data))
            held = np.zeros(holder.words, np.int64)
            self.objective, self.address = (
                _native_objective(self._objective, kind).address,
                held.ctypes.data,
            )
            holder.hold(self.data, self.address)
        weakref.finalize(self, lambda: holder.release(held.ctypes.data)).atexit = False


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


@cache
def _native_objective(objective: Any, kind: Any) -> Any:
    take = held_values(kind).take

    def call(solution: int, size: int, data: int) -> float:
        try:
            return float(
                unless_rounded(objective(array_at(solution, size, np.int64), take(data, True)))
            )
        except Exception:
            return math.nan

    return numba.cfunc("float64(int64, int64, int64)")(call)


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
    raise InputError(f"the objective or its delta failed or gave no number, on one of {names}")
