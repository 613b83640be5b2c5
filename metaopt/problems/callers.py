"""A user's functions in the one form that kernels call, whether they are compiled or not."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from metaopt.native.holding import array_at

# It takes the solution's address and length, the instance's address, the state's address and
# length, and two numbers for a move.
Caller = Callable[[int, int, int, int, int, int, int], Any]


class Functions(NamedTuple):
    objective: Callable[..., Any]
    constraints: Callable[..., Any] | None
    delta: Callable[..., Any] | None
    state: Callable[..., Any] | None
    update: Callable[..., Any] | None


def violation_of(amounts: Any) -> Any:
    """A constraint holds where its amount is at most 0."""
    if np.asarray(amounts).dtype == bool:
        raise TypeError("give each constraint's excess as a number, which is 0 or less if it holds")
    return np.maximum(amounts, 0).sum()


def callers_of(functions: Functions, numbers: int, dtype: Any, take: Any) -> dict[str, Caller]:
    """A move has so many `numbers`, the state has that `dtype`, and `take` gives the instance."""
    objective, constraints, delta, state, update = functions
    leading = 1 + bool(state)

    def score(at: int, size: int, data: int, kept: int, words: int, one: int, two: int) -> Any:
        return objective(array_at(at, size, np.int64), take(data))

    def excess(at: int, size: int, data: int, kept: int, words: int, one: int, two: int) -> Any:
        return violation_of(constraints(array_at(at, size, np.int64), take(data)))  # type: ignore[misc]

    def change(at: int, size: int, data: int, kept: int, words: int, one: int, two: int) -> Any:
        arrays = array_at(at, size, np.int64), array_at(kept, words, dtype)
        return delta(*(arrays[:leading] + (one, two)[:numbers] + (take(data),)))  # type: ignore[misc]

    def fill(at: int, size: int, data: int, kept: int, words: int, one: int, two: int) -> Any:
        array_at(kept, words, dtype)[:] = state(array_at(at, size, np.int64), take(data))  # type: ignore[misc]
        return 0

    def follow(at: int, size: int, data: int, kept: int, words: int, one: int, two: int) -> Any:
        arrays = array_at(at, size, np.int64), array_at(kept, words, dtype)
        update(*(arrays + (one, two)[:numbers] + (take(data),)))  # type: ignore[misc]
        return 0

    callers = score, excess, change, fill, follow
    return {name: callers[at] for at, name in enumerate(Functions._fields) if functions[at]}
