"""A user's error function, which the judge of cases calls back."""

import math
from collections.abc import Callable
from typing import Any

from metaopt.errors import InputError
from metaopt.native.callbacks import Callbacks
from metaopt.problems.objectives import attempt
from metaopt.solvers.push.language import decoded
from metaopt.solvers.push.state import Machine


class OwnError(Callbacks):
    """`function(answer, expected)` gives an error of at least 0.

    After an exception every answer passes, which ends the run, and `check` raises it.
    """

    def __init__(self, function: Callable[[Any, Any], float], machine: Machine) -> None:
        super().__init__()
        self._function, self._heap = function, machine.heap
        self.address = self.add("error", self._error, 3, fallback=0.0)

    def _error(self, stack: int, got: int, wanted: int) -> float:
        answer, expected = (decoded(self._heap, stack, each) for each in (got, wanted))
        error = attempt("error", lambda: float(self._function(answer, expected)))
        if not 0 <= error < math.inf:
            raise InputError(f"`error` gave {error} for {answer!r:.60}; it must be 0 or more")
        return float(error)
