"""One training, from the tuned baselines to the champion."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import NamedTuple

from metaopt.evaluation import Candidate
from metaopt.parameters import Values
from metaopt.problems.splits import Pool, Trial
from metaopt.training.baselines import Baselines
from metaopt.training.champion import polish, prune
from metaopt.training.hill_climber import HillClimber
from metaopt.training.linear_gp import LinearGp
from metaopt.training.screening import screen
from metaopt.tuning.arena import Arena

# Scored on evaluations alone, programs would grow without end, and training with them.
_WORK_CAP = 16
_WORK_OVER_BASELINES = 2  # roughly, what evolved programs cost for each evaluation
_MONITOR_EFFORT = 4

Search = LinearGp | HillClimber


class Generation(NamedTuple):
    """Means are over one fixed set of training runs, so that generations can be compared."""

    number: int
    best: Candidate
    mean: float
    baseline_mean: float
    runs: int  # that evolution has made so far


class Trainer:
    def __init__(self, arena: Arena, baselines: Baselines) -> None:
        self._arena, self._baselines = arena, baselines
        self._capped = replace(arena, budget=replace(arena.budget, work_cap=_WORK_CAP))
        if arena.budget.cost != "work":
            self._capped = self._capped.with_effort(1 / _WORK_OVER_BASELINES)
        self._alphabet = arena.evaluator.solver.alphabet(expert=baselines.expert)

    @cached_property
    def _founders(self) -> list[Candidate]:
        tuned = self._baselines.finalists
        return tuned + screen(self._capped, tuned, self._baselines.expert)

    def new_search(self, settings: Values) -> Search:
        if settings["search"] == "hill-climber":
            return HillClimber(self._capped, self._alphabet, self._baselines.panel.everyone[0])
        return LinearGp(self._capped, self._alphabet, self._founders, settings)

    def advance(self, search: Search) -> int:
        """Make one generation, on fresh instances where there are any. Gives the runs it took."""
        before = self._arena.evaluator.runs_made
        self._arena.pool.renew()
        search.step()
        return self._arena.evaluator.runs_made - before

    def evolve(self, search: Search) -> Iterator[Generation]:
        """Without end. The first population is generation 0."""
        arena, baselines, runs = self._arena, self._baselines.finalists, 0
        outcomes = arena.evaluator.score(baselines, self._monitored, arena.budget, arena.seed)
        baseline_mean = float(outcomes["value"][outcomes["quality"].mean(axis=1).argmax()].mean())
        for number in count():
            best = search.leaders[0]
            yield Generation(number, best, self.mean_of(best), baseline_mean, runs)
            runs += self.advance(search)

    @cached_property
    def _monitored(self) -> list[Trial]:
        pool = self._arena.pool
        return pool.take(pool.covering(_MONITOR_EFFORT * self._arena.runs))

    def mean_of(self, candidate: Candidate) -> float:
        """Over the runs that generations are compared on."""
        arena = self._arena
        found = arena.evaluator.score([candidate], self._monitored, arena.budget, arena.seed)
        return float(found["value"].mean())

    def finish(self, entrants: Sequence[Candidate], validation: Pool) -> Candidate:
        """The champion, or the strongest baseline if none beats it."""
        arena = self._capped
        finalists = [standing.candidate for standing in arena.with_effort(2).race(entrants, 3)[:3]]
        short = prune(arena, polish(arena, self._alphabet, finalists[0]))
        champion = self._baselines.champion([short, *finalists], validation)
        return champion if champion.operator.tier else champion.with_program(champion.program)
