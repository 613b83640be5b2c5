"""Calling a user's objective from Python: checked, counted, and not twice for one solution."""

import hashlib
import math
import time
from collections.abc import Callable, Sequence
from numbers import Rational, Real
from typing import Any

import numpy as np

from metaopt.core.family import Instance
from metaopt.errors import InputError
from metaopt.native.holding import array_at
from metaopt.problems import noise, tally
from metaopt.problems.binding import LARGEST_EXACT

_DEAR_SECONDS, _MOST_REMEMBERED = 1e-4, 500_000
_remembered: dict[bytes, float] = {}


def exact_float(value: Any, source: str) -> float:
    is_exact = not isinstance(value, float) and isinstance(value, Rational)
    if is_exact and not -LARGEST_EXACT < value < LARGEST_EXACT:
        cause = "a whole number beyond 2^53, which would be rounded"
        raise InputError(f"{source} returned {cause}; subtract a constant, or return a float")
    if not isinstance(value, float | Real | np.bool_) or not math.isfinite(value):
        raise InputError(f"{source} returned {value!r:.60}, not a finite number")
    return float(value)


def _raised(name: str, error: BaseException) -> InputError:
    function = "the objective" if name == "objective" else f"`{name}`"
    return InputError(f"{function} raised {type(error).__name__}: {error}")


def attempt(name: str, function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except Exception as error:
        raise _raised(name, error) from error


class Scorer:
    """An objective on one instance. Given the instance's `key`, it keeps values that were slow."""

    def __init__(self, objective: Callable[..., Any], data: Any, key: bytes | None = None) -> None:
        self._objective, self._data, self._key = objective, data, key
        self._takes_rng, self._is_dear = noise.takes_rng(objective), bool(key and _remembered)
        self.seconds = 0.0  # that the last call took

    def evaluate(self, solution: Any) -> float:
        (count := tally.current()).check(1)
        count.add(1, 1)
        arguments = [noise.generator()] if self._takes_rng else []
        began = time.perf_counter()
        value = attempt("objective", self._objective, solution, self._data, *arguments)
        self.seconds = time.perf_counter() - began
        return exact_float(value, "the objective")

    def for_kernel(self, address: int, size: int, *_: int) -> float:
        solution = array_at(address, size, np.int64)
        if self._is_dear and (known := _remembered.get(self._digest(solution))) is not None:
            return known
        value = self.evaluate(solution.copy())
        if self._key and self.seconds > _DEAR_SECONDS:
            if len(_remembered) > _MOST_REMEMBERED:
                _remembered.clear()
            _remembered[self._digest(solution)], self._is_dear = value, True
        return value

    def _digest(self, solution: Any) -> bytes:
        return hashlib.blake2b(solution, digest_size=16, key=self._key or b"").digest()


def check_runs(instances: Sequence[Instance], search: Any) -> None:
    """After runs, report a failure or a changed instance, and count the compiled calls."""
    if search.failed:
        _raise_failure(instances)
    if search.calls and instances[0].model.is_native:  # only the kernel saw them
        tally.current().add(search.calls, search.calls)
    for instance in dict.fromkeys(instances):
        instance.check_unchanged()


def _raise_failure(instances: Sequence[Instance]) -> None:
    for instance in instances:
        if failure := instance.model.failure:
            (name, error), instance.model.failure = failure, None
            if not isinstance(error, Exception):
                raise error
            own = error if isinstance(error, InputError) else _raised(name, error)
            raise InputError(f"instance {instance.name}: {own}") from error.__cause__ or error
    names = ", ".join(sorted({instance.name for instance in instances}))
    raise InputError(f"a function of the class failed or gave no number, on one of {names}")
