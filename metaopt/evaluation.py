"""Running candidates on trials, in parallel. Nothing else knows joblib."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metaopt.machine.program import Program, bind
from metaopt.machine.simplifier import simplify
from metaopt.operator_file import Operator
from metaopt.parameters import Space, Values, active
from metaopt.problems.splits import Trial
from metaopt.solvers.interface import Budget, Outcomes, Run, Solver


@dataclass(frozen=True, eq=False)
class Candidate:
    """An operator with a value for each of the solver's parameters and of its own constants."""

    operator: Operator
    values: Values

    @cached_property
    def program(self) -> Program:
        return simplify(bind(self.operator.program, self.values))

    def with_values(self, values: Values) -> "Candidate":
        return Candidate(self.operator, {**self.values, **values})

    def with_program(self, program: Program) -> "Candidate":
        constants = {constant.name for constant in self.operator.constants}
        values = {name: value for name, value in self.values.items() if name not in constants}
        return Candidate(Operator("trained", program), values)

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
    jobs: int | None = None  # None for every core
    runs_made: int = field(default=0, init=False)

    @cached_property
    def workers(self) -> int:
        if self.jobs:
            return self.jobs
        from joblib import cpu_count

        return int(cpu_count())

    def score(
        self,
        candidates: Sequence[Candidate],
        trials: Sequence[Trial],
        budget: Budget,
        seeds: int | Sequence[int],
    ) -> Outcomes:
        """A row for each candidate and a column for each trial. Candidates may share one seed."""
        seeds = [seeds] * len(candidates) if isinstance(seeds, int) else seeds
        pieces = -(-4 * self.workers // len(candidates)) if self.workers > 1 else 1
        length = -(-len(trials) // pieces)
        tasks = (
            (candidate.program, candidate.values, trials[start : start + length], budget, seed)
            for candidate, seed in zip(candidates, seeds, strict=True)
            for start in range(0, len(trials), length)
        )
        self.runs_made += len(candidates) * len(trials)
        outcomes = np.concatenate(list(self._map(self.solver.score, tasks)))
        return outcomes.reshape(len(candidates), len(trials))

    def score_some(
        self,
        candidates: Sequence[Candidate],
        trials: Sequence[Trial],
        wanted: NDArray[np.bool_],
        budget: Budget,
        seed: int,
    ) -> Outcomes:
        """Only the runs where the matrix `wanted` is true, row by row."""
        tasks = (
            (candidate.program, candidate.values, list(compress(trials, row)), budget, seed)
            for candidate, row in zip(candidates, wanted, strict=True)
            if row.any()
        )
        self.runs_made += int(wanted.sum())
        return np.concatenate(list(self._map(self.solver.score, tasks)))

    def solve(
        self, candidate: Candidate, batches: Iterable[Sequence[Trial]], budget: Budget, seed: int
    ) -> Iterator[list[Run]]:
        tasks = ((candidate.program, candidate.values, batch, budget, seed) for batch in batches)
        return self._map(self.solver.solve, tasks)

    def _map(self, function: Callable[..., Any], tasks: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
        if self.workers == 1:
            return (function(*task) for task in tasks)
        from joblib import Parallel, delayed

        prefer = "threads" if self.solver.in_process else "processes"
        parallel = Parallel(self.workers, prefer=prefer, return_as="generator", max_nbytes=None)
        results: Iterator[Any] = parallel(delayed(function)(*task) for task in tasks)
        return results
