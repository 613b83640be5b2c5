"""Waiting for long work without missing Ctrl-C."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from itertools import takewhile
from threading import Event, Thread
from typing import TypeVar

Result = TypeVar("Result")
_GLANCE_SECONDS = 0.2


def gathered(results: Iterable[Result], watch: Callable[[], None] = lambda: None) -> list[Result]:
    """Draw the results in another thread, while this one calls `watch` now and then.

    Python handles signals only in the main thread, and only once its kernel has returned.
    """
    future, abandoned = Future[list[Result]](), Event()

    def gather() -> None:
        try:
            future.set_result(list(takewhile(lambda _: not abandoned.is_set(), results)))
        except BaseException as error:
            future.set_exception(error)

    # Not an executor's thread, for which the process would wait before it exits.
    Thread(target=gather, daemon=True).start()
    try:
        while not wait([future], _GLANCE_SECONDS).done:
            watch()
        return future.result()
    finally:
        abandoned.set()
