"""How Python functions become native code.

Native code is a set of kernels: C functions whose arguments are numbers and pointers to blocks.
Kernels call one another by address, so each is compiled once, whatever it is combined with.
"""

import ctypes
import inspect
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from metaopt.native.blocks import numba_type
from metaopt.native.cache import cache_folder, guarding_numba_files

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels never allocate, so they need no reference counts; and they never raise.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
COMPILE_LOCK = threading.RLock()


def inlined(function: Function) -> Function:
    """Mark a function as part of whichever kernel calls it."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def outlined(function: Function) -> Function:
    """Like `inlined`, for a function that is off the hot path."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def summing(function: Function) -> Function:
    """Like `outlined`, and free to add up reals in any order, so that its loops vectorise."""
    return cast(Function, register_jitable(fastmath={"reassoc"}, **_OPTIONS)(function))


def compile_kernel(function: Callable[..., Any], *, cached: bool) -> Any:
    """Compile a function whose annotations are `int`, `float` and block classes."""
    hints = inspect.get_annotations(function, eval_str=True)
    result = numba_type(hints.pop("return"))
    signature = result(*map(numba_type, hints.values()))
    folder = cache_folder(function.__module__)
    with COMPILE_LOCK:
        users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            return numba.cfunc(signature, cache=cached, **_OPTIONS)(function)
        finally:
            numba.config.CACHE_DIR = users_folder


_kernels: dict[Callable[..., Any], Any] = {}


def address_of(function: Callable[..., Any]) -> int:
    """The address of `function` as a kernel, compiled or loaded on first use."""
    if function not in _kernels:
        with COMPILE_LOCK:
            if function not in _kernels:
                stem = f"{Path(inspect.getfile(function)).stem}.{function.__name__}"
                with guarding_numba_files(cache_folder(function.__module__), stem):
                    _kernels[function] = compile_kernel(function, cached=True)
    return int(_kernels[function].address)


def run_kernel(function: Callable[..., None], *blocks: Any) -> None:
    """Call a kernel that takes only blocks. The interpreter lock is released meanwhile."""
    prototype = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(blocks))
    prototype(address_of(function))(*[block.address for block in blocks])
