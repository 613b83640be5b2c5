"""Races: candidates run on the same fresh trials, and the worst leave after each stage."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from metaopt.experiments.evaluation import Candidate, Evaluator
from metaopt.native.blocks import Float64s
from metaopt.parameters import Space, Values
from metaopt.problems.splits import Pool
from metaopt.solvers.interface import OUTCOME, Budget, Outcomes

_SURVIVING_SHARE = 1 / 3
_FEWEST_RUNS = 2
_CLEAR_LEAD = 0.7  # standard errors


class Standing(NamedTuple):
    candidate: Candidate
    outcomes: Outcomes  # on the stages that it ran

    @property
    def merit(self) -> tuple[float, float]:
        """Mean quality; among equals, finding it sooner."""
        quality, found = self.outcomes["quality"], self.outcomes["found"]
        return round(float(quality.mean()), 12), -float(found.mean())

    def is_clearly_ahead_of(self, other: "Standing") -> bool:
        lead = self.outcomes["quality"] - other.outcomes["quality"]
        if not lead.any():
            lead = other.outcomes["found"] - self.outcomes["found"]
        return bool(lead.mean() > _CLEAR_LEAD * standard_error(lead))


@dataclass(frozen=True)
class Race:
    evaluator: Evaluator
    pool: Pool
    budget: Budget
    pinned: Values  # parameters that the user fixed
    rng: np.random.Generator
    seed: int
    effort: float  # the runs that a candidate can be afforded in a first stage

    @property
    def space(self) -> Space:
        return self.evaluator.solver.parameters

    @property
    def runs(self) -> int:
        return max(round(self.effort), _FEWEST_RUNS)

    def afford(self, candidates: int) -> int:
        """Where runs are too dear to make fewer of each, there are fewer candidates."""
        return math.ceil(candidates * min(max(self.effort / _FEWEST_RUNS, 0.25), 1))

    def with_effort(self, factor: float) -> "Race":
        return replace(self, effort=self.effort * factor)

    def score(self, candidates: Sequence[Candidate], runs: int) -> Outcomes:
        return self.evaluator.score(candidates, self.pool.take(runs), self.budget, self.seed)

    def unique(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        firsts: dict[object, Candidate] = {}
        for candidate in candidates:
            firsts.setdefault(candidate.key(self.space), candidate)
        return list(firsts.values())

    def run(self, candidates: Sequence[Candidate], finalists: int = 2) -> list[Standing]:
        return self.run_groups([candidates], finalists)[0]

    def run_in_full(self, candidates: Sequence[Candidate], finalists: int) -> list[Standing]:
        """No race: everyone makes as many runs as a race's finalists would."""
        others, stages = len(candidates) - 1, 1
        while others > finalists:
            others, stages = _going_on(others, finalists), stages + 1
        rows = self.score(candidates, self.runs * (2**stages - 1))
        return _after_stage(list(map(Standing, candidates, rows)), len(candidates))[1]

    def run_groups(
        self, groups: Sequence[Sequence[Candidate]], finalists: int = 2
    ) -> list[list[Standing]]:
        """Each group's standings, best first.

        A group's first candidate is the incumbent. It runs every stage, and only a clear lead
        displaces it: otherwise noise alone would lead a long series of races astray.
        """
        nothing = np.zeros(0, OUTCOME)
        running = [[Standing(each, nothing) for each in self.unique(group)] for group in groups]
        results: list[list[Standing]] = [[] for _ in groups]
        runs = self.runs
        while entrants := [standing.candidate for group in running for standing in group]:
            rows = iter(self.score(entrants, runs))
            for at, group in enumerate(running):
                scored = [Standing(one, np.concatenate([past, next(rows)])) for one, past in group]
                running[at], leaving = _after_stage(scored, finalists)
                results[at] = leaving + results[at]
            runs *= 2
        return results


def _going_on(entrants: int, finalists: int) -> int:
    return max(math.ceil(entrants * _SURVIVING_SHARE), finalists)


def _after_stage(scored: list[Standing], finalists: int) -> tuple[list[Standing], list[Standing]]:
    """Those who go on, and those who leave."""
    incumbent, others = scored[:1], sorted(scored[1:], key=lambda each: each.merit, reverse=True)
    if len(others) > finalists:
        going_on = _going_on(len(others), finalists)
        return incumbent + others[:going_on], others[going_on:]
    ahead = [each for each in others if each.is_clearly_ahead_of(incumbent[0])]
    behind = [each for each in others if not each.is_clearly_ahead_of(incumbent[0])]
    return [], ahead + incumbent + behind


def standard_error(differences: Float64s) -> float:
    return float(differences.std() / math.sqrt(len(differences)))
