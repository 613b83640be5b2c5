"""One training, from the tuned baselines to the champion."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import NamedTuple

from metaopt.experiments.evaluation import Candidate
from metaopt.experiments.race import Race
from metaopt.parameters import Values
from metaopt.problems.splits import Pool, Trial
from metaopt.training.baselines import Baselines
from metaopt.training.champion import polish, prune
from metaopt.training.hill_climber import HillClimber
from metaopt.training.linear_gp import LinearGp
from metaopt.training.screening import screen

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
    def __init__(self, race: Race, baselines: Baselines) -> None:
        self._race, self._baselines = race, baselines
        self._capped = replace(race, budget=replace(race.budget, work_cap=_WORK_CAP))
        if race.budget.cost != "work":
            self._capped = self._capped.with_effort(1 / _WORK_OVER_BASELINES)
        self._alphabet = race.evaluator.solver.alphabet(expert=baselines.expert)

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
        before = self._race.evaluator.runs_made
        self._race.pool.renew()
        search.step()
        return self._race.evaluator.runs_made - before

    def evolve(self, search: Search) -> Iterator[Generation]:
        """Without end. The first population is generation 0."""
        race, baselines, runs = self._race, self._baselines.finalists, 0
        outcomes = race.evaluator.score(baselines, self._monitored, race.budget, race.seed)
        baseline_mean = float(outcomes["value"][outcomes["quality"].mean(axis=1).argmax()].mean())
        for number in count():
            best = search.leaders[0]
            yield Generation(number, best, self.mean_of(best), baseline_mean, runs)
            runs += self.advance(search)

    @cached_property
    def _monitored(self) -> list[Trial]:
        pool = self._race.pool
        return pool.take(pool.covering(_MONITOR_EFFORT * self._race.runs))

    def mean_of(self, candidate: Candidate) -> float:
        """Over the runs that generations are compared on."""
        race = self._race
        found = race.evaluator.score([candidate], self._monitored, race.budget, race.seed)
        return float(found["value"].mean())

    def finish(self, entrants: Sequence[Candidate], validation: Pool) -> Candidate:
        """The champion, or the strongest baseline if none beats it."""
        race = self._capped
        finalists = [standing.candidate for standing in race.with_effort(2).run(entrants, 3)[:3]]
        short = prune(race, polish(race, self._alphabet, finalists[0]))
        champion = self._baselines.champion([short, *finalists], validation)
        return champion if champion.operator.tier else champion.with_program(champion.program)
