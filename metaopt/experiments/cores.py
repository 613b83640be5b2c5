"""Running tasks on this machine's cores."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, starmap
from multiprocessing.pool import ThreadPool
from typing import Any

from metaopt.errors import InputError
from metaopt.experiments.tasks import Method, Task
from metaopt.experiments.waiting import gathered
from metaopt.solvers.interface import Solver

_ATTEMPTS = 3
_log = logging.getLogger("metaopt")


@dataclass
class Cores:
    jobs: int | None = None  # None for every core

    @cached_property
    def count(self) -> int:
        if self.jobs:
            return self.jobs
        from joblib import cpu_count

        return int(cpu_count())

    def map(self, solver: Solver, method: Method, tasks: Iterable[Task]) -> Iterator[Any]:
        function = getattr(solver, method)
        if self.count > 1 and solver.in_process and isinstance(tasks, list):
            return self._in_threads(function, tasks)
        if self.count > 1:
            return self._shared_out(function, iter(tasks), solver.in_process)
        if not solver.in_process:  # Python code sees Ctrl-C by itself
            return starmap(function, tasks)
        groups = [tasks] if isinstance(tasks, list) else ([task] for task in tasks)
        return chain.from_iterable(gathered(starmap(function, group)) for group in groups)

    def _in_threads(self, function: Callable[..., Any], tasks: list[Task]) -> Iterator[Any]:
        """joblib looks for results only every 10 ms, which is as long as many a race's stage."""
        with ThreadPool(self.count) as pool:
            yield from pool.imap(lambda task: function(*task), tasks)

    def _shared_out(
        self, function: Callable[..., Any], tasks: Iterator[Task], in_process: bool
    ) -> Iterator[Any]:
        """When a worker's process dies, the tasks without a result go to new workers."""
        from joblib import Parallel, delayed

        pending, deaths = deque[Task](), 0

        def calls(again: list[Task]) -> Iterator[Any]:
            yield from starmap(delayed(function), again)
            for task in tasks:
                pending.append(task)
                yield delayed(function)(*task)

        prefer = "threads" if in_process else "processes"
        while deaths < _ATTEMPTS:
            parallel = Parallel(self.count, prefer=prefer, return_as="generator", max_nbytes=None)
            try:
                for result in parallel(calls(list(pending))):
                    pending.popleft()
                    deaths = 0
                    yield result
                return
            except BrokenExecutor:
                deaths += 1
                _log.warning("A worker died, so its runs are made again.")
        raise InputError(
            f"a worker died {_ATTEMPTS} times on the same runs; the objective may crash, or "
            "memory may be too short for this many --jobs"
        )
