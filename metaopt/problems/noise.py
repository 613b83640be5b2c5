"""Seeding whatever a user's objective may draw its noise from."""

import inspect
import random
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted

NOISY_SAMPLES = 8  # that a run's best is scored by afresh
_current = threading.local()


def takes_rng(objective: Callable[..., Any]) -> bool:
    with suppress(TypeError, ValueError):  # some built-in functions have no signature
        return list(inspect.signature(objective).parameters)[2:3] == ["rng"]
    return False


def generator() -> np.random.Generator:
    """This thread's, for an objective that takes one."""
    if not hasattr(_current, "rng"):  # making one takes longer than many an objective
        _current.rng = np.random.default_rng(0)
    rng: np.random.Generator = _current.rng
    return rng


@cache
def _compiled_seeding() -> Any:
    def seed(number: int) -> None:
        np.random.seed(number)
        random.seed(number)

    return numba.njit(seed)


@contextmanager
def seeded(objective: Callable[..., Any], *keys: int) -> Iterator[None]:
    """Numba has generators for each thread. Python's are shared, and are put back afterwards."""
    _current.rng = np.random.default_rng([key % 2**64 for key in keys])
    seed = int(_current.rng.integers(2**32))
    if is_jitted(objective):
        _compiled_seeding()(seed)
        yield
        return
    plain, numpys = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed)
    try:
        yield
    finally:
        random.setstate(plain)
        np.random.set_state(numpys)
