"""Counting the calls of a user's objective, and keeping them within a limit."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from metaopt.errors import InputError


@dataclass
class Tally:
    limit: float = math.inf
    calls: int = 0
    # What plans go by. It leaves out what differs between machines, such as calls that were saved.
    charged: int = 0

    @property
    def left(self) -> float:
        return self.limit - self.charged

    def add(self, calls: int, charged: int) -> None:
        self.calls, self.charged = self.calls + calls, self.charged + charged

    @contextmanager
    def uncharged(self) -> Iterator[None]:
        """Calls within the block are counted, but plans do not see them."""
        charged = self.charged
        yield
        self.charged = charged

    def check(self, wanted: float) -> None:
        if self.calls + wanted > self.limit:
            cause = f"this needs more than the {self.limit:,} calls of --max-evaluations"
            raise InputError(f"{cause}; raise that, or lower --budget or the number of instances")


_current = ContextVar[Tally]("tally")


def current() -> Tally:
    return _current.get(Tally())


@contextmanager
def counting(limit: float | None = None) -> Iterator[Tally]:
    """Counts this thread's calls within the block. An enclosing tally does not see them."""
    token = _current.set(tally := Tally(limit or math.inf))
    try:
        yield tally
    finally:
        _current.reset(token)
