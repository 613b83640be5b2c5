"""Running tasks on a Dask cluster, through joblib's back end."""

import logging
import weakref
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib.metadata import version
from itertools import chain, islice
from typing import Any

from distributed import Client, Future
from joblib import Parallel, delayed
from joblib._dask import DaskDistributedBackend

from metaopt.errors import InputError
from metaopt.experiments.parcels import Sender, run_bundle
from metaopt.experiments.tasks import Method, Task
from metaopt.experiments.waiting import gathered
from metaopt.solvers.interface import Solver

_CONNECTING_SECONDS = 10
_BUNDLES_PER_WORKER = 4  # a bundle costs Dask some milliseconds, and a long one leaves others idle
_log = logging.getLogger("metaopt")


class _Client(Client):  # type: ignore[misc]
    """Notes the tasks that Dask gives up on, for which joblib would wait for ever."""

    lost = False

    def submit(self, *arguments: Any, **keywords: Any) -> Future:
        future = super().submit(*arguments, **keywords)
        future.add_done_callback(self._note)
        return future

    def _note(self, future: Future) -> None:
        self.lost |= future.status == "error"


class _Backend(DaskDistributedBackend):  # type: ignore[misc]
    def effective_n_jobs(self, n_jobs: int) -> int:
        """With one worker joblib would run the tasks here, and with none it would give up."""
        return 2


class Cluster:
    """The connection lasts as long as this does."""

    def __init__(self, address: str) -> None:
        self._address = address
        try:
            self._client = _Client(address, timeout=_CONNECTING_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
        self._sender = Sender(self._client)
        weakref.finalize(self, _close, self._client, self._sender)
        if not self._client.nthreads():
            _log.info("Waiting for workers at %s.", address)
        self._check_workers()

    def _check_workers(self) -> None:
        """A worker that lacks the package would die of the first task."""
        wanted = version("metaopt-operators")
        found = self._client.run(version, "metaopt-operators", on_error="return")
        for worker, has in found.items():
            if has != wanted:
                has = has if isinstance(has, str) else "none"
                raise InputError(f"the worker at {worker} needs metaopt {wanted}, and has {has}")

    @property
    def count(self) -> int:
        with self._connected():
            return max(int(sum(self._client.nthreads().values())), 1)

    def map(self, solver: Solver, method: Method, tasks: Iterable[Task]) -> Iterator[Any]:
        # In rounds, because joblib would draw tasks in the thread that has to send their parcels.
        bundles, left = _BUNDLES_PER_WORKER * self.count, iter(tasks)
        at_once = len(tasks) if isinstance(tasks, list) else 2 * bundles
        while these := list(islice(left, at_once)):
            length = -(-len(these) // bundles)
            pieces = [these[start : start + length] for start in range(0, len(these), length)]
            with self._connected():
                sent = [self._sender.bundle(solver, method, piece) for piece in pieces]
                results = gathered(self._results(sent), self._check)
                self._sender.trim()
            yield from chain.from_iterable(results)

    def _results(self, bundles: list[bytes]) -> Iterator[list[Any]]:
        parallel = Parallel(-1, _Backend(client=self._client), batch_size=1, pre_dispatch="all")
        yield from parallel(map(delayed(run_bundle), bundles))

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            self._check()
            yield
        except (CancelledError, OSError) as error:
            cause = f"lost the connection to the Dask scheduler at {self._address} ({error})"
            raise InputError(" ".join(cause.split())) from error

    def _check(self) -> None:
        if self._client.status != "running":
            raise ConnectionError(self._client.status)
        if self._client.lost:
            raise InputError(
                f"the cluster at {self._address} gave up on runs whose workers kept dying; see "
                "their logs, and check that each has metaopt and enough memory"
            )


def _close(client: Client, sender: Sender) -> None:
    if client.status == "running":
        sender.clear()
        client.close()
        return
    # Dask would log each failed attempt to reconnect, with its traceback.
    loggers = [logging.getLogger(name) for name in ("distributed.client", "distributed.utils")]
    for logger in loggers:
        logger.addFilter(_never)
    client.close()
    for logger in loggers:
        logger.removeFilter(_never)


def _never(_: logging.LogRecord) -> bool:
    return False
