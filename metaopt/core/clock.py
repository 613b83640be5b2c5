"""Runs that end by the clock, or that someone watches.

A kernel counts steps, and now and then calls back to a stopwatch. That reads the thread's CPU
clock, and says after how many steps it wants the next call.
"""

import math
import time
from collections.abc import Callable
from typing import Self

import numpy as np

from metaopt.core.state import UNLIMITED, Context
from metaopt.native.callbacks import Callbacks
from metaopt.native.intrinsics import call_for_int
from metaopt.native.jit import inlined

# It is told the run's stopwatch, the share of its budget that is spent and its best so far.
Watcher = Callable[[object, float, float | None], None]
_READINGS = 128  # of the clock in a run, as far as the next two limits allow
_SHORTEST_GAP, _LONGEST_GAP = 50e-6, 5e-3  # seconds between readings
_GROWTH = 8  # the steps between readings grow by at most this factor
_WATCHER_GAP = 0.1


@inlined
def is_out_of_time(context: Context, steps: int) -> bool:
    if steps >= context.next_reading:
        stopwatch = context.stopwatch
        context.next_reading = call_for_int(stopwatch, steps) if stopwatch else UNLIMITED
    return context.time_share >= 1.0


class Stopwatch:
    """Times one run, in a `with` block. `spent` is what preparing its instance took."""

    def __init__(
        self,
        context: Context,
        limit: float | None,
        watcher: Watcher | None = None,
        best: Callable[[], float | None] = lambda: None,
        spent: float = 0.0,
    ) -> None:
        self._context, self._limit, self._watcher, self._best = context, limit, watcher, best
        self._steps, self._times = [0], [spent]
        self._gap = min(max((limit or math.inf) / _READINGS, _SHORTEST_GAP), _LONGEST_GAP)
        self._told_at = spent

    def __enter__(self) -> Self:
        self._callbacks = Callbacks(on_failure=self._end_run)
        is_read = self._limit or self._watcher
        address = self._callbacks.add("clock", self._read, 1, UNLIMITED) if is_read else 0
        self._context.stopwatch, self._context.next_reading = address, 1
        self._context.time_share = 0.0
        self._began = time.thread_time() - self._times[0]
        return self

    def __exit__(self, *_: object) -> None:
        self.seconds = self.now()
        self._context.stopwatch = 0
        callbacks = self._callbacks
        del self._callbacks  # a cycle would keep the run's memory until the next collection
        if self._watcher:
            self._watcher(self, 0.0, None)
        callbacks.check()

    def now(self) -> float:
        return time.thread_time() - self._began

    def seconds_at(self, steps: int, all_steps: int) -> float:
        """Between readings, steps are taken to be evenly spread."""
        readings = [*self._steps, max(all_steps, self._steps[-1] + 1)]
        return float(np.interp(steps, readings, [*self._times, self.seconds]))

    def _end_run(self) -> None:
        self._context.time_share = math.inf

    def _read(self, steps: int) -> int:
        """Gives the steps at which the next reading is due."""
        now = self.now()
        made, took, gap = steps - self._steps[-1], now - self._times[-1], self._gap
        self._steps.append(steps)
        self._times.append(now)
        if self._limit:
            self._context.time_share, gap = now / self._limit, min(gap, self._limit - now)
        if self._watcher and now > self._told_at + _WATCHER_GAP:
            self._told_at = now
            self._watcher(self, min(self._context.progress, 1.0), self._best())
        return steps + 1 + int(made * min(gap / max(took, 1e-9), _GROWTH))
