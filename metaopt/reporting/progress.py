"""One progress bar on standard error, which goes through a command's stages."""

import sys
from collections.abc import Iterable
from threading import Lock
from typing import Any, Self

from tqdm import tqdm

_BAR = "{desc}: {percentage:3.0f}%|{bar:20}| {n_fmt}/{total_fmt} [{elapsed}{postfix}]"
_SHARE_BAR = "{desc}: {percentage:3.0f}%|{bar:20}| [{elapsed}{postfix}]"
_NO_BAR = "{desc} [{elapsed}{postfix}]"
_SECONDS_ON_SCREEN, _SECONDS_IN_LOG = 0.1, 2.0  # between updates; a log keeps every one


def _new_bar(name: str, total: int | None, form: str, delay: float) -> "tqdm[Any]":
    pause = _SECONDS_ON_SCREEN if sys.stderr.isatty() else _SECONDS_IN_LOG
    return tqdm(desc=name, total=total, bar_format=form, delay=delay, miniters=0, mininterval=pause)


class Progress:
    def __init__(self, shown: bool, delay: float = 0) -> None:
        self._shown, self._delay, self._note = shown, delay, ""
        self._bar: tqdm[Any] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def stage(self, name: str, total: int | None = None) -> None:
        self.__exit__()
        self._note, form = "", _BAR if total else _NO_BAR
        if self._shown:
            self._bar = _new_bar(name, total, form, self._delay)

    def count_runs(self, runs: int) -> None:
        if self._bar is not None:
            self._bar.set_postfix_str(
                ", ".join(filter(None, [self._note, f"{runs:,} runs"])), False
            )
            self._bar.update(0)

    def reach(self, count: float, note: str = "") -> None:
        if self._bar is not None:
            self._bar.set_postfix_str(note, refresh=False)
            self._note = note
            self._bar.update(count - self._bar.n)


class RunsProgress(Progress):
    """How far `solve` has got, counting the runs under way, with the best so far."""

    def __init__(self, shown: bool, runs: int, measure: str) -> None:
        super().__init__(shown)
        self.is_shown, self._runs, self._measure, self._lock = shown, runs, measure, Lock()
        self._done, self._under_way, self._best = 0.0, dict[object, float](), list[float]()
        self._share, self._pick = 1.0, min
        if shown:
            self._bar = _new_bar("Solving", runs, _SHARE_BAR, 0.5)

    def __exit__(self, failure: object, *_: object) -> None:  # type: ignore[override]
        if not failure:
            self._done = self._runs
            self._show([])
        super().__exit__()

    def begin(self, share: float, maximise: bool) -> None:
        """The next runs each have that share of a whole run's budget."""
        self._share, self._pick = share, max if maximise else min

    def watch(self, run: object, spent: float, best: float | None) -> None:
        with self._lock:
            self._under_way[run] = spent * self._share
            if not spent:
                del self._under_way[run]
            else:
                self._show([best])

    def finish(self, runs: int, bests: Iterable[float | None]) -> None:
        with self._lock:
            self._done += runs * self._share
            self._show(bests)

    def _show(self, bests: Iterable[float | None]) -> None:
        if known := [*self._best, *(each for each in bests if each is not None)]:
            self._best = [self._pick(known)]
        note = f"best {self._measure} {self._best[0]:.10g}" if known else ""
        self.reach(min(self._done + sum(self._under_way.values()), self._runs), note)
