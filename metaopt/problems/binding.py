"""Giving kernels the addresses of a user's functions: native ones, or callbacks to Python."""

import math
import re
import weakref
from collections.abc import Mapping
from functools import cache
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import is_jitted, overload

from metaopt.native.callbacks import Callbacks
from metaopt.native.holding import held_values
from metaopt.native.jit import COMPILE_LOCK
from metaopt.native.linking import Assembled
from metaopt.problems.callers import Caller, Functions, callers_of, violation_of

LARGEST_EXACT = 2**53
_ARGUMENTS = 7
_LINKED = ("constraints", "delta", "update")
_COUNTING = re.compile(r"^.*\bcall .*@NRT_(in|de)cref\(.*$", re.MULTILINE)
# Whatever allocates, draws or calls Python has such a name.
_NUMBAS_OWN = re.compile(r"\bcall .*@(NRT_(?!MemInfo_call_dtor)|numba_|_?Py)")


def are_compiled(functions: Functions) -> bool:
    return all(map(is_jitted, filter(None, functions)))


def unless_rounded(value: Any) -> Any:
    """In compiled code: NaN for an integer that a float cannot hold."""


@overload(unless_rounded, strict=False)  # type: ignore[untyped-decorator]
def _unless_rounded(value: Any) -> Any:
    if isinstance(value, types.Integer):
        return lambda value: float(value) if abs(value) < LARGEST_EXACT else math.nan
    return lambda value: value


@overload(violation_of, strict=False)  # type: ignore[untyped-decorator]
def _violation_of(amounts: Any) -> Any:
    def summed(amounts: Any) -> float:
        total = 0.0
        for amount in amounts:
            total += 0.0 if amount <= 0 else amount
        return total

    if isinstance(amounts, types.Number):
        return lambda amounts: 0.0 if amounts <= 0 else float(amounts)
    return summed


def _native(caller: Caller, as_real: Any) -> Any:
    inner = numba.njit(caller, inline="always")

    def guarded(at: int, size: int, data: int, kept: int, words: int, one: int, two: int) -> float:
        try:
            return 1.0 * as_real(inner(at, size, data, kept, words, one, two))  # type: ignore[no-any-return]
        except Exception:
            return math.nan

    return numba.cfunc(numba.float64(*[numba.int64] * _ARGUMENTS))(guarded)


def _assembled(native: Any) -> Assembled | None:
    """Code that needs nothing from Numba can become part of the loop, and needs no counts of
    references, which take longer than many a `delta`."""
    text = _COUNTING.sub("", native.inspect_llvm())
    return None if _NUMBAS_OWN.search(text) else Assembled(native.native_name, text)


@cache
def _compiled(functions: Functions, numbers: int, dtype: Any, kind: Any) -> tuple[Any, Any]:
    callers = callers_of(functions, numbers, dtype, held_values(kind).take)
    natives = {
        name: _native(caller, float if name in _LINKED else unless_rounded)
        for name, caller in callers.items()
    }
    return natives, {name: _assembled(natives[name]) for name in _LINKED if name in natives}


class Binding(Callbacks):
    """Its `fields` are for `black_box.Called`, and are good for as long as it lives.

    A function that fails gives the kernel NaN.
    """

    def __init__(
        self,
        functions: Functions,
        data: Any,
        numbers: int,
        state: Any,
        in_python: Mapping[str, Any],
    ) -> None:
        """`in_python` holds callers to use in place of the usual ones, where Python runs."""
        super().__init__()
        fitted = functions, numbers, state.dtype.type
        callers = callers_of(*fitted, lambda _: data) | dict(in_python)
        self.fields: dict[str, Any] = {
            name: self.add(name, caller, _ARGUMENTS, math.nan) for name, caller in callers.items()
        }
        self.fields |= {"diagnose": self.fields["objective"], "state_size": len(state)}
        # What settings are when code is linked. None has them read from the block.
        self.linked: dict[str, Assembled | None] = {
            name: None for name in _LINKED if name in callers
        }
        self.is_native = are_compiled(functions)
        if self.is_native:
            with COMPILE_LOCK:
                natives, self.linked = _compiled(*fitted, kind := numba.typeof(data))
                holder = held_values(kind)
                holder.hold(data, (held := np.zeros(holder.words, np.int64)).ctypes.data)
            self.fields |= {name: native.address for name, native in natives.items()}
            self.fields["data"] = held.ctypes.data
            weakref.finalize(self, lambda: holder.release(held.ctypes.data)).atexit = False
