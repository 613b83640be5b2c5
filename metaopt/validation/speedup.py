"""The budget at which baselines, retuned for it, catch up with an operator."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from metaopt.experiments.evaluation import Candidate
from metaopt.experiments.race import Race
from metaopt.solvers.interface import Outcomes
from metaopt.tuning.tuner import refine
from metaopt.validation.results import Speedup

MAX_SPEEDUP = 32
_RETUNED = 2
_DEAR_STEPS = 15_000_000  # for one run


class Point(NamedTuple):
    quality: float
    evaluations: float
    seconds: float
    steps: float


def point_of(outcomes: Outcomes) -> Point:
    return Point(*(round(float(outcomes[field].mean()), 12) for field in Point._fields))


class BudgetScan:
    """The baselines' best test results at budgets that double or halve. Each is run once."""

    def __init__(
        self,
        race: Race,
        leaders: Sequence[Candidate],
        others: Sequence[Candidate],
        first: Point,
        test: Callable[[Candidate, float, bool], Outcomes],
    ) -> None:
        self._race, self._others, self._test = race, others, test
        self._results = {1.0: (list(leaders), first)}

    def _result_at(self, factor: float) -> tuple[list[Candidate], Point]:
        if factor not in self._results:
            leaders, last = self._result_at(factor / 2 if factor > 1 else factor * 2)
            is_costly = last.steps > _DEAR_STEPS
            if self._others:
                leaders = self._retuned(leaders, factor, is_costly)
            tested = leaders[:1] if self._others else leaders
            points = [point_of(self._test(leader, factor, is_costly)) for leader in tested]
            self._results[factor] = leaders, max(points, key=lambda point: point.quality)
        return self._results[factor]

    def _retuned(self, leaders: list[Candidate], factor: float, is_costly: bool) -> list[Candidate]:
        """The winner depends on the budget, so the whole panel races again, if affordable."""
        race = replace(self._race, budget=self._race.budget.times(factor))
        if is_costly and leaders[0].operator.tier:
            return refine(replace(race, effort=0), leaders[:1], 1)
        race = race.with_effort(min(1 / factor**0.75, 1))
        standings = race.run([*leaders, *self._others], _RETUNED)[:_RETUNED]
        best = [standing.candidate for standing in standings]
        tunable = [candidate for candidate in best if candidate.operator.tier]
        return [each.candidate for each in race.run([*refine(race, tunable, 2), *best])]

    def speedup(self, operator: Point) -> Speedup:
        behind = self._result_at(1.0)[1].quality < operator.quality
        step, factor = 2.0 if behind else 0.5, 1.0
        while 1 / MAX_SPEEDUP < factor < MAX_SPEEDUP:
            near, far = self._result_at(factor)[1], self._result_at(factor * step)[1]
            if (far.quality < operator.quality) != behind:
                share = (operator.quality - near.quality) / (far.quality - near.quality)
                costs = np.array(near[1:]) ** (1 - share) * np.array(far[1:]) ** share
                return _ratios(Point(operator.quality, *costs), operator, None)
            factor *= step
        return _ratios(self._result_at(factor)[1], operator, "at least" if behind else "at most")


def least(speedups: Sequence[Speedup]) -> Speedup:
    """A tier that is weaker at the operator's budget may still be the first to catch up."""
    by_count, by_time = (min(speedups, key=attrgetter(unit)) for unit in ("evaluations", "time"))
    is_less = any(each.limit == "at most" for each in speedups)
    limit = "at most" if is_less else by_count.limit or by_time.limit
    return Speedup(by_count.evaluations, by_time.time, limit)


def _ratios(baseline: Point, operator: Point, limit: str | None) -> Speedup:
    evaluations = baseline.evaluations / operator.evaluations
    time = baseline.seconds / max(operator.seconds, 1e-12)
    limit = limit or ("at least" if max(evaluations, time) >= MAX_SPEEDUP else None)
    return Speedup(float(min(evaluations, MAX_SPEEDUP)), float(min(time, MAX_SPEEDUP)), limit)
