"""A user's error function, which the judge of cases calls back."""

import ctypes
import math
from collections.abc import Callable
from typing import Any

from metaopt.errors import InputError
from metaopt.problems.objectives import attempt
from metaopt.solvers.push.language import decoded
from metaopt.solvers.push.state import Machine

_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_double, *[ctypes.c_int64] * 3)


class OwnError:
    """`function(answer, expected)` gives an error of at least 0.

    An exception cannot pass through a kernel. So after one every answer passes, which ends the
    run, and `check` raises it.
    """

    def __init__(self, function: Callable[[Any, Any], float], machine: Machine) -> None:
        self._function, self._heap = function, machine.heap
        self._failures = list[BaseException]()
        self._callback = _CALLBACK(self._error)
        self.address = ctypes.cast(self._callback, ctypes.c_void_p).value or 0

    def _error(self, stack: int, got: int, wanted: int) -> float:
        try:
            if not self._failures:
                return self._checked(*(decoded(self._heap, stack, each) for each in (got, wanted)))
        except BaseException as error:
            self._failures.append(error)
        return 0.0

    def _checked(self, answer: Any, expected: Any) -> float:
        error = attempt("error", lambda: float(self._function(answer, expected)))
        if not 0 <= error < math.inf:
            raise InputError(f"`error` gave {error} for {answer!r:.60}; it must be 0 or more")
        return float(error)

    def check(self) -> None:
        if self._failures:
            raise self._failures[0]
