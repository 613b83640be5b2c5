"""How Python functions become native code, and where that code is cached.

Native code is a set of kernels: C functions whose arguments are numbers and pointers to blocks.
Kernels call one another by address, so each is compiled once, whatever it is combined with.
"""

import ctypes
import hashlib
import inspect
import logging
import os
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.extending import register_jitable

from metaopt.native.blocks import numba_type

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels never allocate, so they need no reference counts; and they never raise.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
COMPILE_LOCK = threading.RLock()
_log = logging.getLogger("metaopt")


def inlined(function: Function) -> Function:
    """Mark a function as part of whichever kernel calls it."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def outlined(function: Function) -> Function:
    """Like `inlined`, for a function that is off the hot path."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def summing(function: Function) -> Function:
    """Like `outlined`, and free to add up reals in any order, so that its loops vectorise."""
    return cast(Function, register_jitable(fastmath={"reassoc"}, **_OPTIONS)(function))


@cache
def cache_folder() -> Path:
    """A folder for this exact set of kernel sources.

    Numba checks only a kernel's own file, so it would run stale code after a helper changed.
    """
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        source = path.read_bytes()
        if b"metaopt.native" in source or b"metaopt.search" in source:
            digest.update(source)
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("metaopt")
    folder = Path(root) / f"kernels-{digest.hexdigest()[:16]}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@cache
def announce_compiling() -> None:
    _log.info("Compiling kernels; later runs reuse them.")


def compile_kernel(function: Callable[..., Any], *, cached: bool) -> Any:
    """Compile a function whose annotations are `int`, `float` and block classes."""
    hints = inspect.get_annotations(function, eval_str=True)
    result = numba_type(hints.pop("return"))
    signature = result(*map(numba_type, hints.values()))
    with COMPILE_LOCK:
        users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())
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
                if not any(cache_folder().glob(f"*/{stem}-*.nbi")):
                    announce_compiling()
                _kernels[function] = compile_kernel(function, cached=True)
    return int(_kernels[function].address)


def run_kernel(function: Callable[..., None], *blocks: Any) -> None:
    """Call a kernel that takes only blocks. The interpreter lock is released meanwhile."""
    prototype = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(blocks))
    prototype(address_of(function))(*[block.address for block in blocks])
