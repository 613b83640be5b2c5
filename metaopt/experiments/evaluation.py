"""The one question that the layers above ask: how do these candidates do on these trials?"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.util import find_spec
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metaopt.errors import InputError
from metaopt.experiments.cores import Cores
from metaopt.experiments.journal import Journal
from metaopt.experiments.tasks import Task, Workers, program_text
from metaopt.machine.program import Program, bind
from metaopt.machine.simplifier import simplify
from metaopt.operator_file import Operator
from metaopt.parameters import Space, Values, active
from metaopt.problems import tally
from metaopt.problems.splits import Trial
from metaopt.solvers.interface import OUTCOME, Budget, Outcomes, Run, Solver

EVOLVED = "trained"


@dataclass(frozen=True, eq=False)
class Candidate:
    """An operator with a value for each of the solver's parameters and of its own constants."""

    operator: Operator
    values: Values

    @cached_property
    def program(self) -> Program:
        return simplify(bind(self.operator.program, self.values))

    @property
    def is_evolved(self) -> bool:
        return self.operator.name == EVOLVED

    def with_values(self, values: Values) -> "Candidate":
        return Candidate(self.operator, {**self.values, **values})

    def with_program(self, program: Program) -> "Candidate":
        constants = {constant.name for constant in self.operator.constants}
        values = {name: value for name, value in self.values.items() if name not in constants}
        return Candidate(Operator(EVOLVED, program), values)

    def settings(self, space: Space) -> dict[str, Any]:
        """The solver's parameters that matter."""
        return active(space, {each.name: self.values[each.name] for each in space})

    def key(self, space: Space) -> tuple[object, ...]:
        """Equal for candidates that behave the same."""
        return self.program, *self.settings(space).items()

    def bound(self, space: Space, **changes: Any) -> Operator:
        """The operator that stands for this candidate without further settings."""
        settled = replace(self.operator, program=self.program, constants=(), tier=None)
        return replace(settled, parameters=self.settings(space), **changes)


@dataclass
class Evaluator:
    """Results depend on the seed and the trial, never on the worker or the number of jobs."""

    solver: Solver
    where: Workers = field(default_factory=Cores)
    journal: Journal | None = None  # outcomes that it holds are not computed again
    watcher: Callable[[int], None] | None = None  # is told the runs made so far
    runs_made: int = field(default=0, init=False)

    @property
    def workers(self) -> int:
        return self.where.count

    @contextmanager
    def searching(self) -> Iterator[None]:
        """Meanwhile measured times mean little; see `Solver.searching`."""
        usual, self.solver = self.solver, replace(self.solver, searching=True)
        try:
            yield
        finally:
            self.solver = usual

    def score(
        self,
        candidates: Sequence[Candidate],
        trials: Sequence[Trial],
        budget: Budget,
        seeds: int | Sequence[int],
    ) -> Outcomes:
        """A row for each candidate and a column for each trial. Candidates may share one seed."""
        seeds = [seeds] * len(candidates) if isinstance(seeds, int) else seeds
        tasks = [
            Task(candidate.program, candidate.values, trials, budget, seed)
            for candidate, seed in zip(candidates, seeds, strict=True)
        ]
        return self._outcomes(tasks).reshape(len(candidates), len(trials))

    def score_some(
        self,
        candidates: Sequence[Candidate],
        trials: Sequence[Trial],
        wanted: NDArray[np.bool_],
        budget: Budget,
        seed: int,
    ) -> Outcomes:
        """Only the runs where the matrix `wanted` is true, row by row."""
        tasks = [
            Task(candidate.program, candidate.values, list(compress(trials, row)), budget, seed)
            for candidate, row in zip(candidates, wanted, strict=True)
            if row.any()
        ]
        return self._outcomes(tasks)

    def solve(
        self, candidate: Candidate, batches: Iterable[Sequence[Trial]], budget: Budget, seed: int
    ) -> Iterator[list[Run]]:
        tasks = (Task(candidate.program, candidate.values, each, budget, seed) for each in batches)
        return self.where.map(self.solver, "solve", tasks)

    def _outcomes(self, tasks: list[Task]) -> Outcomes:
        self.runs_made += sum(len(task.trials) for task in tasks)
        if self.watcher:
            self.watcher(self.runs_made)
        if (count := tally.current()).limit < math.inf:
            count.check(sum(self.solver.most_calls(each.budget, each.trials) for each in tasks))
        if self.journal is None:
            outcomes = self._computed(tasks)
        else:
            data = self.journal.answer(_question(tasks), lambda: self._computed(tasks).tobytes())
            outcomes = np.frombuffer(data, OUTCOME).copy()
        made = int(outcomes["evaluations"].sum()) + self.solver.extra_calls * len(outcomes)
        calls = int(outcomes["calls"].sum()) if self.solver.family.black_box else made
        count.add(calls, max(made, calls))
        return outcomes

    def _computed(self, tasks: list[Task]) -> Outcomes:
        workers = self.workers
        count = -(-4 * workers // len(tasks)) if workers > 1 else 1
        pieces = [piece for task in tasks for piece in _divided(task, count)]
        return np.concatenate(list(self.where.map(self.solver, "counted_score", pieces)))


def workers_for(jobs: int | None, scheduler: str | None) -> Workers:
    if not scheduler:
        return Cores(jobs)
    if not find_spec("distributed"):
        raise InputError("--scheduler needs Dask: pip install 'dask[distributed]'")
    from metaopt.experiments.cluster import Cluster

    return Cluster(scheduler)


def _divided(task: Task, pieces: int) -> Iterator[Task]:
    length = -(-len(task.trials) // pieces)
    for start in range(0, len(task.trials), length):
        yield task._replace(trials=task.trials[start : start + length])


def _question(tasks: Sequence[Task]) -> str:
    """All that the tasks' outcomes depend on, for one solver."""
    parts: list[object] = [OUTCOME]
    last = None
    for program, values, trials, budget, seed in tasks:
        parts += [program_text(program), sorted(values.items()), budget, seed]
        if trials is not last:
            parts.append([(instance.fingerprint, repeat) for instance, repeat, _ in trials])
        last = trials
    return repr(parts)
