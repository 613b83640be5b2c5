"""What `solve` gives."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from metaopt.commands.job import Job
from metaopt.solvers.interface import ProgramRun, Run

_CONFIDENCE = 0.99


@dataclass(frozen=True)
class Solutions:
    runs: list[Run]
    mean_best: float | None  # over the runs that found something feasible
    successes: int  # runs that reached a known optimum, or got every case right
    effort: int | None  # Koza's: the evaluations that give a 99% chance of a success
    operator: str  # or those that were chosen, with commas between
    budget: int | None  # None where only the time bounds a run
    time: float | None
    cost: str
    problem: str  # what the instances were read as

    @classmethod
    def of(cls, runs: list[Run], job: Job, **more: Any) -> Self:
        bests = [run.best for run in runs if run.best is not None]
        is_counted = job.is_budget_given or not job.budget.seconds
        return cls(
            runs=runs,
            mean_best=math.fsum(bests) / len(bests) if bests else None,
            successes=sum(run.solved for run in runs),
            effort=koza_effort([run.found_at for run in runs if run.solved], len(runs)),
            operator=", ".join(dict.fromkeys(run.operator for run in runs)),
            budget=job.budget.for_size(job.solver.size) if is_counted else None,
            time=job.budget.seconds,
            cost=job.budget.cost,
            problem=job.problems.family.name,
            **more,
        )

    @property
    def remarks(self) -> list[str]:
        """Lines to print after the runs."""
        programs = [run for run in self.runs if isinstance(run, ProgramRun)]
        return min(programs, key=lambda run: run.rank).remarks if programs else []

    def to_json(self) -> dict[str, Any]:
        """Without a time limit it holds no measured times, so that a seed repeats all of it."""
        runs = [dict(run.to_json()) for run in self.runs]
        for run in () if self.time else runs:
            del run["seconds"], run["seconds_to_best"]
        return vars(self) | {"runs": runs}


def koza_effort(solved_at: Sequence[int], runs: int) -> int | None:
    """The least cost, over all times to restart at, of enough runs for one to succeed."""
    if not solved_at:
        return None
    chances = np.arange(1, len(solved_at) + 1) / runs
    needed = math.log(1 - _CONFIDENCE) / np.log1p(-np.minimum(chances, _CONFIDENCE))
    return int((np.sort(solved_at) * np.ceil(needed - 1e-9)).min())
