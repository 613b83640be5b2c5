"""Solvers, programs and instances on their way to a cluster's workers.

Each goes to the scheduler once, under a key. Tasks hold only keys, and a worker fetches what it
lacks, so one that joins late or replaces a dead one needs no special care.
"""

import pickle
from collections import OrderedDict
from collections.abc import Hashable, Sequence
from itertools import count
from threading import Lock
from typing import Any
from uuid import uuid4

import cloudpickle
from distributed import Client, get_worker
from distributed.utils import sync
from zict import LRU

from metaopt.experiments.tasks import Method, Task
from metaopt.problems.splits import Trial
from metaopt.solvers.interface import Solver

_KEPT_BYTES = 256 << 20  # on the scheduler, and on each worker
_LEAST_BYTES = 16 << 10  # that a parcel counts for, which bounds their number
SHELF = "metaopt"  # in the scheduler's metadata


class Sender:
    def __init__(self, client: Client) -> None:
        self._client, self._shelf, self._numbers = client, uuid4().hex, count()
        self._sent = OrderedDict[Hashable, tuple[str, int]]()  # least recently used first
        self._bytes = 0
        self._solvers: dict[int, Solver] = {}  # held, so that no other object gets their ids

    def bundle(self, solver: Solver, method: Method, tasks: Sequence[Task]) -> bytes:
        """What `run_bundle` takes."""
        self._solvers[id(solver)] = solver
        packed = [
            (
                self._key(program, program),
                dict(values),
                [(self._key(instance, instance), rest) for instance, *rest in trials],
                budget,
                seed,
            )
            for program, values, trials, budget, seed in tasks
        ]
        return pickle.dumps((self._shelf, self._key(id(solver), solver), method, packed))

    def _key(self, identity: Hashable, content: object) -> str:
        if identity not in self._sent:
            key, data = str(next(self._numbers)), cloudpickle.dumps(content)
            self._client.set_metadata([SHELF, self._shelf, key], data)
            self._sent[identity] = key, _weight(data)
            self._bytes += _weight(data)
        self._sent.move_to_end(identity)
        return self._sent[identity][0]

    def trim(self) -> None:
        """Take back the parcels that are longest out of use. No task may be under way."""
        while self._bytes > _KEPT_BYTES and len(self._sent) > 1:
            _, (key, weight) = self._sent.popitem(last=False)
            self._client.set_metadata([SHELF, self._shelf, key], None)
            self._bytes -= weight

    def clear(self) -> None:
        self._client.set_metadata([SHELF, self._shelf], None)


def _weight(data: bytes) -> int:
    return max(len(data), _LEAST_BYTES)


_received: LRU[tuple[str, str], tuple[Any, int]] = LRU(
    _KEPT_BYTES, {}, weight=lambda _, held: held[1]
)
_receiving = Lock()


def _fetched(shelf: str, key: str) -> Any:
    with _receiving:
        if (held := _received.get((shelf, key))) is None:
            worker = get_worker()
            data = sync(worker.loop, worker.scheduler.get_metadata, keys=[SHELF, shelf, key])
            held = _received[shelf, key] = pickle.loads(data), _weight(data)
        return held[0]


def run_bundle(bundle: bytes) -> list[Any]:
    """On a worker."""
    shelf, solver, method, packed = pickle.loads(bundle)
    function, results = getattr(_fetched(shelf, solver), method), []
    for program, values, keyed, budget, seed in packed:
        instances = {key: _fetched(shelf, key) for key in dict(keyed)}
        trials = [Trial(instances[key], *rest) for key, rest in keyed]
        results.append(function(_fetched(shelf, program), values, trials, budget, seed))
    return results
