"""The numbers games and the multi-choice iterated prisoner's dilemma."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from metaopt.coevolution.loop import Population
from metaopt.native.blocks import Float64s

_OPPONENTS = 2000


@dataclass(frozen=True)
class NumbersGame:
    """A vector passes a test that it matches in every dimension, or in the test's largest.

    Its quality is its smallest coordinate.
    """

    compare_on_all: bool = False
    dimensions: int = 3
    step: float = 0.1
    bias: float = 0.0

    def first_candidates(self, rng: Generator, count: int) -> Population:
        return np.zeros((count, self.dimensions))

    def vary_candidates(self, rng: Generator, parents: Population) -> Population:
        moved = rng.random(parents.shape).argsort(axis=1) < 2
        return np.asarray(
            parents + moved * (rng.uniform(-self.step, self.step, parents.shape) - self.bias)
        )

    first_tests, vary_tests = first_candidates, vary_candidates

    def play(self, candidates: Population, tests: Population) -> Float64s:
        if self.compare_on_all:
            return np.asarray((candidates[:, None] >= tests).all(axis=2), float)
        return np.asarray(candidates[:, tests.argmax(axis=1)] >= tests.max(axis=1), float)

    def quality(self, rng: Generator, candidate: Population) -> float:
        return float(candidate.min())


@dataclass(frozen=True)
class PrisonersDilemma:
    """A strategy is a level for each pair of its own and the other's last moves, then a first one.

    Levels run from defecting to cooperating. The higher total wins. Quality is the mean outcome
    against random strategies.
    """

    levels: int = 9
    rounds: int = 150
    change_rate: float = 0.2

    def first_candidates(self, rng: Generator, count: int) -> Population:
        return rng.integers(self.levels, size=(count, self.levels**2 + 1))

    def vary_candidates(self, rng: Generator, parents: Population) -> Population:
        changed = rng.random(parents.shape) < self.change_rate
        return np.where(changed, self.first_candidates(rng, len(parents)), parents)

    first_tests, vary_tests = first_candidates, vary_candidates

    def play(self, candidates: Population, tests: Population) -> Float64s:
        width, lead = candidates.shape[1], 0
        rows, columns = width * np.arange(len(candidates))[:, None], width * np.arange(len(tests))
        own, other = candidates[:, -1:], tests[:, -1]
        for _ in range(self.rounds):
            # A player earns 2.5 - 0.5 * own + 2 * other, so the one who cooperates less leads.
            lead = lead + other - own
            own, other = (
                candidates.take(rows + own * self.levels + other),
                tests.take(columns + other * self.levels + own),
            )
        return np.asarray((np.sign(lead) + 1) / 2)

    def quality(self, rng: Generator, candidate: Population) -> float:
        return float(self.play(candidate[None], self.first_tests(rng, _OPPONENTS)).mean())
