"""Python functions that kernels call back."""

import ctypes
import weakref
from collections.abc import Callable
from typing import Any

_C_TYPES: dict[type, Any] = {int: ctypes.c_int64, float: ctypes.c_double}


class Callbacks:
    """Gives addresses, which are good for as long as it lives.

    No exception can pass through a kernel, not even Ctrl-C. So the first is kept in `failure`, with
    its function's name, and no function is called while it is there.
    """

    def __init__(self, on_failure: Callable[[], None] = lambda: None) -> None:
        self.failure: tuple[str, BaseException] | None = None
        self._on_failure, self._pointers = on_failure, list[Any]()

    def add(self, name: str, function: Callable[..., Any], arguments: int, fallback: float) -> int:
        """The address of a function of so many integers.

        The kernel gets its result as the type of `fallback`, or after a failure `fallback` itself.
        """
        # A cycle would keep a run's memory until the next collection. `ctypes.cast` makes one too.
        owner, result = weakref.proxy(self), type(fallback)

        def guarded(*numbers: int) -> float:
            try:
                return fallback if owner.failure else result(function(*numbers))
            except BaseException as error:
                owner.failure = name, error
                owner._on_failure()
                return fallback

        pointer = ctypes.CFUNCTYPE(_C_TYPES[result], *[ctypes.c_int64] * arguments)(guarded)
        self._pointers.append(pointer)
        return ctypes.c_int64.from_address(ctypes.addressof(pointer)).value

    def check(self) -> None:
        """Raise the exception that a function raised, if any did."""
        if self.failure:
            raise self.failure[1]
