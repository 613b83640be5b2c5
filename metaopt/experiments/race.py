"""Races: candidates make the same runs, and those that fall behind leave after each stage."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from metaopt.experiments.evaluation import Candidate, Evaluator
from metaopt.experiments.ranking import is_clear, normal_scores
from metaopt.native.blocks import Float64s
from metaopt.parameters import Space, Values
from metaopt.problems import tally
from metaopt.problems.own_problems import PROBES
from metaopt.problems.splits import Pool, Trial, first_of_each
from metaopt.solvers.interface import OUTCOME, Budget, Outcomes

# Nominal CPU times, besides those of runs
TASK_SECONDS = 0.0015  # handing one candidate's runs to a worker
_COMPILE_SECONDS = 0.05
_SHORTEST_RUN = 30e-6
_USUAL_ALLOWANCE, _MOST_SAMPLED = 250_000, 16  # in samples of runs; and the runs in one

_CALLS_MARGIN = 1.3
_SURVIVING_SHARE = 0.4
_WANTED_RUNS = 12  # for each candidate in a stage; runs are shortened to afford them
_SHORTENINGS = (1, 1 / 4, 1 / 16)
_FULL_STAGES = 2  # the last ones, which decide
_FAR_BEHIND, _AHEAD = 2.5, 0.5  # standard errors
_FEWEST_CANDIDATES = 3


class Record:
    """Runs that one race after another may use, so that survivors need not repeat theirs."""

    def __init__(self) -> None:
        self.trials: list[Trial] = []
        self.names: dict[object, int] = {}  # a number for each candidate's key
        self.outcomes: dict[tuple[int, int], np.void] = {}

    def refresh(self, pool: Pool, share: float) -> None:
        """Replace the oldest trials, or a leader could live on its luck."""
        count = math.ceil(share * len(self.trials))
        self.trials = (pool.take(count) + self.trials)[: len(self.trials)]
        kept = {trial.repeat for trial in self.trials}
        self.outcomes = {key: one for key, one in self.outcomes.items() if key[1] in kept}


class Heat(NamedTuple):
    """Candidates' runs on the same trials."""

    candidates: list[Candidate]
    trials: list[Trial]
    outcomes: Outcomes

    @property
    def scores(self) -> Float64s:
        return normal_scores(self.outcomes, [each.instance.fingerprint for each in self.trials])

    def leads(self, row: int, other: int) -> Float64s:
        scores = self.only([row, other]).scores
        return np.asarray(scores[0] - scores[1])

    def only(self, rows: Sequence[int]) -> "Heat":
        return Heat([self.candidates[row] for row in rows], self.trials, self.outcomes[list(rows)])


@dataclass(frozen=True)
class Race:
    """All that a decision may use. What it spends follows from `seconds`, never from a clock."""

    evaluator: Evaluator
    pool: Pool
    budget: Budget
    pinned: Values  # parameters that the user fixed
    rng: np.random.Generator
    seed: int
    seconds: float  # the allowance, in nominal CPU time
    is_late: Callable[[], bool] = field(default=lambda: False)  # then decisions are cut short
    may_shorten: bool = True
    call_price: float = 0.0  # the least nominal time of an evaluation, where those are limited

    @property
    def space(self) -> Space:
        return self.evaluator.solver.parameters

    @property
    def run_seconds(self) -> float:
        nominal = self.evaluator.solver.nominal_seconds(self.budget)
        return max(nominal, self.call_price * self.run_calls, _SHORTEST_RUN)

    @property
    def run_calls(self) -> int:
        """The objective's calls for one run, counting those that probe a fresh instance."""
        solver = self.evaluator.solver
        return (
            self.budget.for_size(solver.size)
            + solver.extra_calls
            + PROBES * solver.family.is_called
        )

    def has_calls_for(self, runs: float) -> bool:
        """Whether the calls that are left cover so many runs, with a margin for large instances."""
        return _CALLS_MARGIN * runs * self.run_calls <= tally.current().left

    @property
    def affordable(self) -> float:
        """The whole runs that the allowance buys."""
        return self.seconds / self.run_seconds

    @property
    def runs(self) -> int:
        """The unit of a sample of fixed size."""
        return min(max(round(self.affordable / _USUAL_ALLOWANCE), 2), _MOST_SAMPLED)

    def afford(self, candidates: int) -> int:
        """How many of them the allowance can try."""
        shortest = self.shortened(_SHORTENINGS[-1]).run_seconds
        most = int(self.seconds / max(_COMPILE_SECONDS, 3 * shortest))
        return min(candidates, max(most, _FEWEST_CANDIDATES))

    def share(self, factor: float) -> "Race":
        return replace(self, seconds=self.seconds * factor)

    def shortened(self, factor: float) -> "Race":
        solver = self.evaluator.solver
        least = min(solver.least_budget / self.budget.for_size(solver.size), 1)
        least = least if self.may_shorten else 1
        return replace(self, budget=self.budget.times(max(factor, least)))

    def fitted(self, runs: float) -> "Race":
        """With the longest runs of which it can afford so many. The shortest may mislead, so
        they are used only where the others would be far too few."""
        whole, short, shortest = map(self.shortened, _SHORTENINGS)
        if whole.affordable >= runs:
            return whole
        return short if short.affordable >= runs / 4 else shortest

    def spent_on(self, outcomes: Outcomes, overhead: float = TASK_SECONDS) -> float:
        """A run that ends at a solution costs less."""
        used = np.where(outcomes["solved"], outcomes["found"], 1).clip(0, 1)
        seconds = np.maximum(used * self.run_seconds, _SHORTEST_RUN).sum()
        return float(seconds + overhead * len(outcomes))

    def heat(self, candidates: Sequence[Candidate], runs: int) -> Heat:
        trials = self.pool.take(runs)
        outcomes = self.evaluator.score(candidates, trials, self.budget, self.seed)
        return Heat(list(candidates), trials, outcomes)

    def contest(self, candidates: Sequence[Candidate]) -> Heat:
        """One stage, for the whole allowance."""
        return self._extended(self.heat(candidates, 1), None)[0]

    def unique(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        return first_of_each(candidates, lambda candidate: candidate.key(self.space))

    def run_in_full(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """No race: everyone makes as many runs."""
        return [candidates[row] for row in _standings(self.contest(candidates).scores)]

    def run(
        self, candidates: Sequence[Candidate], finalists: int = 2, record: Record | None = None
    ) -> list[Candidate]:
        """Best first. Early stages may have shorter runs.

        The first candidate is the incumbent. It runs every stage, and only a lead beyond a little
        of the noise displaces it.
        """
        heat, leavers, left = _unrun(self.unique(candidates)), list[Candidate](), self.seconds
        cuts = math.log(max(len(heat.candidates) / (finalists + 1), 1), 1 / _SURVIVING_SHARE)
        stages, last = math.ceil(cuts) + _FULL_STAGES, self
        for to_come in range(stages, 0, -1):
            count = len(heat.candidates)
            if count == 1 or self.is_late():
                break
            race = replace(self, seconds=left / to_come)
            race = race.fitted(_WANTED_RUNS * count) if to_come > _FULL_STAGES else race
            heat, last = heat if race.budget == last.budget else _unrun(heat.candidates), race
            heat, spent = race._extended(heat, record if race.budget == self.budget else None)
            order, left = _standings(scores := heat.scores), left - spent
            close = [
                row for row in order if not is_clear(scores[order[0]] - scores[row], _FAR_BEHIND)
            ]
            going_on = order[: max(min(len(close), math.ceil(count * _SURVIVING_SHARE)), finalists)]
            if to_come == 1:
                return [heat.candidates[row] for row in order] + leavers
            leavers = [
                heat.candidates[row] for row in order if row and row not in going_on
            ] + leavers
            heat = heat.only([0, *filter(None, going_on)])
        return heat.candidates + leavers

    def _extended(self, heat: Heat, record: Record | None) -> tuple[Heat, float]:
        """With more runs for the whole allowance, and what they cost."""
        spent, each = 0.0, self.run_seconds * len(heat.candidates)
        for fewest in (1, 0):  # the first runs show whether runs end early
            if heat.trials:
                each = self.spent_on(heat.outcomes) / len(heat.trials)
            if (count := max(int((self.seconds - spent) / each), fewest)) > 0:
                if record:
                    more, cost = self._recalled(heat, count, record)
                else:
                    cost = self.spent_on((more := self.heat(heat.candidates, count)).outcomes)
                outcomes = np.hstack([heat.outcomes, more.outcomes])
                heat, spent = (
                    Heat(more.candidates, heat.trials + more.trials, outcomes),
                    spent + cost,
                )
        return heat, spent

    def _recalled(self, heat: Heat, count: int, record: Record) -> tuple[Heat, float]:
        """The record's next trials. Only the runs that it lacks are made."""
        first, known = len(heat.trials), record.outcomes
        record.trials += self.pool.take(max(first + count - len(record.trials), 0))
        trials = record.trials[first : first + count]
        names = [
            record.names.setdefault(each.key(self.space), len(record.names))
            for each in heat.candidates
        ]
        keys = [(name, trial.repeat) for name in names for trial in trials]
        lacking = np.array([key not in known for key in keys])
        cost, wanted = 0.0, lacking.reshape(-1, count)
        if lacking.any():
            found = self.evaluator.score_some(
                heat.candidates, trials, wanted, self.budget, self.seed
            )
            known.update(zip(compress(keys, lacking), found, strict=True))
            cost = self.spent_on(found[None])
        outcomes = np.array([known[key] for key in keys], OUTCOME).reshape(-1, count)
        return Heat(heat.candidates, trials, outcomes), cost


def _unrun(candidates: list[Candidate]) -> Heat:
    return Heat(candidates, [], np.zeros((len(candidates), 0), OUTCOME))


def _standings(scores: Float64s) -> list[int]:
    """Rows, best first. The first row gives way only to those that are ahead of it."""
    order = [row for row in np.argsort(-scores.mean(axis=1), kind="stable").tolist() if row]
    ahead = [row for row in order if is_clear(scores[row] - scores[0], _AHEAD)]
    return [*ahead, 0, *(row for row in order if row not in ahead)]
