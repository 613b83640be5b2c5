"""One training, from tuning the baselines to the champion."""

import time
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from metaopt.evaluation import Candidate
from metaopt.parameters import Values
from metaopt.problems.splits import Pool
from metaopt.training.champion import final_race, polish, prune
from metaopt.training.hill_climber import HillClimber
from metaopt.training.linear_gp import LinearGp
from metaopt.training.screening import screen
from metaopt.tuning.arena import Arena
from metaopt.tuning.panel import tune_panel

# Scored on evaluations alone, programs would grow without end, and training with them.
_WORK_CAP = 16
_WORK_OVER_BASELINES = 2  # roughly, what evolved programs cost for each evaluation
_MONITOR_EFFORT = 4


class Generation(NamedTuple):
    """Means are over one fixed set of training runs, so that generations can be compared."""

    number: int
    best: Candidate
    mean: float
    baseline_mean: float
    runs: int  # that evolution has made so far


class Trainer:
    def __init__(self, arena: Arena, settings: Values) -> None:
        solver, expert = arena.evaluator.solver, settings["expert_start"]
        self._arena, self._expert = arena, expert
        self._capped = replace(arena, budget=replace(arena.budget, work_cap=_WORK_CAP))
        if arena.budget.cost != "work":
            self._capped = self._capped.with_effort(1 / _WORK_OVER_BASELINES)
        self._alphabet = solver.alphabet(expert=expert)
        self.panel = tune_panel(arena, solver.panel())
        self._archive: list[Candidate] = []
        self.search: LinearGp | HillClimber
        if settings["search"] == "hill-climber":
            self.search = HillClimber(self._capped, self._alphabet, self.panel.everyone[0])
        else:
            founders = self._baselines + screen(self._capped, self._baselines, expert)
            self.search = LinearGp(self._capped, self._alphabet, founders, settings)

    @property
    def _baselines(self) -> list[Candidate]:
        """Those that training may start from and fall back on."""
        tiers = ("general", "expert") if self._expert else ("general",)
        return [each for each in self.panel.finalists if each.operator.tier in tiers]

    def evolve(self, generations: float, deadline: float) -> Iterator[Generation]:
        """The first population is generation 0. The deadline is on `time.monotonic`."""
        arena = self._arena
        trials = arena.pool.take(arena.pool.covering(_MONITOR_EFFORT * arena.runs))
        outcomes = arena.evaluator.score(self._baselines, trials, arena.budget, arena.seed)
        baseline_mean = float(outcomes["value"][outcomes["quality"].mean(axis=1).argmax()].mean())
        runs = 0
        while True:
            number, best = len(self._archive), self.search.leaders[0]
            self._archive.append(best)
            values = arena.evaluator.score([best], trials, arena.budget, arena.seed)["value"]
            yield Generation(number, best, float(values.mean()), baseline_mean, runs)
            if number >= generations or time.monotonic() >= deadline:
                return
            arena.pool.renew()
            runs -= arena.evaluator.runs_made
            self.search.step()
            runs += arena.evaluator.runs_made

    def finish(self, validation: Pool) -> Candidate:
        """The champion, or the strongest baseline if none beats it."""
        arena = self._capped
        standings = arena.with_effort(2).race([*self.search.leaders, *self._archive], 3)
        finalists = [standing.candidate for standing in standings[:3]]
        short = prune(arena, polish(arena, self._alphabet, finalists[0]))
        # The baselines get to try whatever parameters evolution has found.
        self.panel = self.panel.retuned(self._arena, 2, [short.values])
        held_out = replace(self._arena, pool=validation)
        champion = final_race(held_out, [short, *finalists], self._baselines)
        return champion if champion.operator.tier else champion.with_program(champion.program)
