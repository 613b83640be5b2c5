"""The budget at which baselines, retuned for it, catch up with an operator."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from metaopt.evaluation import Candidate
from metaopt.solvers.interface import Outcomes
from metaopt.tuning.arena import Arena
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


class Ladder:
    """The baselines' best test results at budgets that double or halve. Rungs are made once."""

    def __init__(
        self,
        arena: Arena,
        leaders: Sequence[Candidate],
        others: Sequence[Candidate],
        first: Point,
        test: Callable[[Candidate, float, bool], Outcomes],
    ) -> None:
        self._arena, self._others, self._test = arena, others, test
        self._rungs = {1.0: (list(leaders), first)}

    def _rung(self, factor: float) -> tuple[list[Candidate], Point]:
        if factor not in self._rungs:
            leaders, last = self._rung(factor / 2 if factor > 1 else factor * 2)
            is_dear = last.steps > _DEAR_STEPS
            if self._others:
                leaders = self._retuned(leaders, factor, is_dear)
            tested = leaders[:1] if self._others else leaders
            points = [point_of(self._test(leader, factor, is_dear)) for leader in tested]
            self._rungs[factor] = leaders, max(points, key=lambda point: point.quality)
        return self._rungs[factor]

    def _retuned(self, leaders: list[Candidate], factor: float, is_dear: bool) -> list[Candidate]:
        """The winner depends on the budget, so the whole panel races again, if affordable."""
        arena = replace(self._arena, budget=self._arena.budget.times(factor))
        if is_dear and leaders[0].operator.tier:
            return refine(replace(arena, effort=0), leaders[:1], 1)
        arena = arena.with_effort(min(1 / factor**0.75, 1))
        standings = arena.race([*leaders, *self._others], _RETUNED)[:_RETUNED]
        best = [standing.candidate for standing in standings]
        tunable = [candidate for candidate in best if candidate.operator.tier]
        return [each.candidate for each in arena.race([*refine(arena, tunable, 2), *best])]

    def speedup(self, operator: Point) -> Speedup:
        behind = self._rung(1.0)[1].quality < operator.quality
        step, factor = 2.0 if behind else 0.5, 1.0
        while 1 / MAX_SPEEDUP < factor < MAX_SPEEDUP:
            near, far = self._rung(factor)[1], self._rung(factor * step)[1]
            if (far.quality < operator.quality) != behind:
                share = (operator.quality - near.quality) / (far.quality - near.quality)
                costs = np.array(near[1:]) ** (1 - share) * np.array(far[1:]) ** share
                return _ratios(Point(operator.quality, *costs), operator, None)
            factor *= step
        return _ratios(self._rung(factor)[1], operator, "at least" if behind else "at most")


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
