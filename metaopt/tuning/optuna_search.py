"""An Optuna study in memory, whose trials all make the same runs until they fall clearly behind."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, Protocol

import numpy as np
import optuna
from optuna.trial import FrozenTrial, Trial, TrialState

from metaopt.experiments.evaluation import Candidate
from metaopt.experiments.race import Race
from metaopt.experiments.ranking import is_clear
from metaopt.parameters import Values
from metaopt.problems.splits import stream
from metaopt.solvers.interface import OUTCOME, Outcomes

_RUNS_PER_EFFORT = 32
_STAGES = (1 / 8, 1 / 4, 1 / 2, 1)
# Where calls are limited, a trial's runs are cut so that this many trials fit, down to the fewest.
_WANTED_TRIALS, _FEWEST_RUNS = 100, 8
_LEADERS = 12
_CLEAR_LEAD = 0.7  # standard errors


class Standing(NamedTuple):
    candidate: Candidate
    outcomes: Outcomes

    @property
    def merit(self) -> tuple[float, float]:
        """Mean quality; among equals, finding it sooner."""
        quality, found = self.outcomes["quality"], self.outcomes["found"]
        return round(float(quality.mean()), 12), -float(found.mean())

    def is_clearly_ahead_of(self, other: "Standing") -> bool:
        lead = self.outcomes["quality"] - other.outcomes["quality"]
        lead = lead if lead.any() else other.outcomes["found"] - self.outcomes["found"]
        return is_clear(lead, _CLEAR_LEAD)


class SearchSpace(Protocol):
    @property
    def starts(self) -> Sequence[Values]:
        """The parameters of the first trials."""

    def candidate(self, trial: Trial) -> Candidate: ...


@contextmanager
def quietly() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)


class OptunaSearch:
    """A trial's value is its mean quality. The same seed gives the same trials."""

    def __init__(self, race: Race, space: SearchSpace) -> None:
        self._race, self._space, self._starts = race, space, list(space.starts)
        count = race.pool.covering(_RUNS_PER_EFFORT * race.runs)
        if race.call_price:
            count = min(count, max(int(race.affordable / _WANTED_TRIALS), _FEWEST_RUNS))
        self._runs = race.pool.take(count)
        sampler = optuna.samplers.TPESampler(seed=int(stream(race.seed, "tpe").integers(1 << 32)))
        with quietly():
            self._study = optuna.create_study(direction="maximize", sampler=sampler)
        self._leaders: list[tuple[Standing, FrozenTrial]] = []  # complete ones, best first

    @property
    def leaders(self) -> list[Candidate]:
        return [standing.candidate for standing, _ in self._leaders]

    @property
    def best_trial(self) -> FrozenTrial:
        return self._leaders[0][1]

    def step(self) -> FrozenTrial:
        with quietly():
            if self._starts:
                self._study.enqueue_trial(dict(self._starts.pop(0)))
            trial = self._study.ask()
            standing = self._raced(trial, self._space.candidate(trial))
            shown = standing.candidate.bound(self._race.space)
            trial.set_user_attr("listing", shown.listing)
            trial.set_user_attr("runs", len(standing.outcomes))
            mean = float(standing.outcomes["value"].mean())
            if len(standing.outcomes) < len(self._runs):
                trial.set_user_attr("partial_mean", mean)
                return self._study.tell(trial, state=TrialState.PRUNED)
            trial.set_user_attr("mean", mean)
            finished = self._study.tell(trial, standing.merit[0])
        ranked = sorted([*self._leaders, (standing, finished)], key=_merit, reverse=True)
        self._leaders = ranked[:_LEADERS]
        return finished

    def _raced(self, trial: Trial, candidate: Candidate) -> Standing:
        """Against the last of the leaders, run by run.

        Against the first, too few trials would finish for the sampler and the importances.
        """
        race, standing = self._race, Standing(candidate, np.zeros(0, OUTCOME))
        for share in _STAGES if len(self._leaders) == _LEADERS else (1,):
            end = round(share * len(self._runs))
            runs = self._runs[len(standing.outcomes) : end]
            found = race.evaluator.score([candidate], runs, race.budget, race.seed)[0]
            standing = Standing(candidate, np.concatenate([standing.outcomes, found]))
            if share < 1:
                last = self._leaders[-1][0]
                rival = Standing(last.candidate, last.outcomes[:end])
                # An estimate of the final value, so that easy first instances flatter no trial.
                trial.report(last.merit[0] + standing.merit[0] - rival.merit[0], end)
                if rival.is_clearly_ahead_of(standing):
                    break
        return standing


def _merit(leader: tuple[Standing, FrozenTrial]) -> tuple[float, float]:
    return leader[0].merit
