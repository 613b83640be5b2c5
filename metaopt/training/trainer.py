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
from metaopt.training.champion import prune
from metaopt.training.hill_climber import HillClimber
from metaopt.training.linear_gp import LinearGp
from metaopt.training.phases import Phase, Timetable
from metaopt.training.screening import screen
from metaopt.tuning.panel import refine

# Scored on evaluations alone, programs would grow without end, and training with them.
_WORK_CAP = 16
_MONITOR_SAMPLES = 4
_RUNS_PER_MONITORED = 200  # one run is monitored for so many that the allowance buys

Search = LinearGp | HillClimber


class Generation(NamedTuple):
    """Means are over one fixed set of training runs, so that generations can be compared."""

    number: int
    best: Candidate
    mean: float
    baseline_mean: float
    runs: int  # that evolution has made so far


class Trainer:
    def __init__(self, timetable: Timetable, baselines: Baselines) -> None:
        self._timetable, self._race, self._baselines = timetable, timetable.race, baselines
        self._alphabet = self._race.evaluator.solver.alphabet(expert=baselines.expert)

    def _capped(self, phase: Phase) -> Race:
        race = self._timetable.race_for(phase)
        return replace(race, budget=replace(race.budget, work_cap=_WORK_CAP))

    @cached_property
    def founders(self) -> list[Candidate]:
        """Hand-written programs, best first. The best is tuned further, so that no mere tuning
        can later pass for evolution."""
        race, tuned = self._capped(Phase.STARTS), self._baselines.finalists
        sketches = screen(race.share(0.5), tuned, self._baselines.expert)
        best, *others = race.share(0.15).run([*reversed(tuned), *sketches], 3)
        return [refine(race.share(0.35), best), *others]

    def new_search(self, settings: Values) -> Search:
        race = self._capped(Phase.GENERATION)
        if settings["search"] == "hill-climber":
            return HillClimber(race, self._alphabet, self._baselines.panel.everyone[0])
        return LinearGp(race, self._alphabet, self.founders, settings)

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
        count = _MONITOR_SAMPLES * self._race.runs
        return self._race.pool.take(
            min(count, 1 + int(self._race.affordable / _RUNS_PER_MONITORED))
        )

    def mean_of(self, candidate: Candidate) -> float:
        """Over the runs that generations are compared on."""
        race = self._race
        found = race.evaluator.score([candidate], self._monitored, race.budget, race.seed)
        return float(found["value"].mean())

    def finish(self, entrants: Sequence[Candidate], validation: Pool) -> Candidate:
        """The champion, or the strongest baseline if none beats it."""
        race = self._capped(Phase.CHAMPION)
        best = race.share(0.15).run(entrants)[0]
        best = best if best.operator.tier else prune(race.share(0.35), best)
        champion = self._baselines.champion(race.share(0.5), [best], validation)
        return champion if champion.operator.tier else champion.with_program(champion.program)
