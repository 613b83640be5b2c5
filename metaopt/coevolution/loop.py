"""Candidates evolve to pass tests, while the tests evolve to tell candidates apart."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from metaopt.native.blocks import Float64s, Int64s
from metaopt.parameters import Parameter
from metaopt.selection import cluster_objectives, cluster_tests, pareto_merit, select

Population = NDArray[Any]  # a row for each member
_METHOD = Parameter("method", "doc", choices=("doc", "scalar"))
_SIZE = Parameter("population", 50, limits=(2, 5000))
_COMPARED_AT_ONCE = 1 << 20  # or memory would grow with the cube of the population


class Game(Protocol):
    def first_candidates(self, rng: Generator, count: int) -> Population: ...

    def first_tests(self, rng: Generator, count: int) -> Population: ...

    def vary_candidates(self, rng: Generator, parents: Population) -> Population: ...

    def vary_tests(self, rng: Generator, parents: Population) -> Population: ...

    def play(self, candidates: Population, tests: Population) -> Float64s:
        """Outcomes in 0..1, a row for each candidate."""

    def quality(self, rng: Generator, candidate: Population) -> float:
        """An outside measure, which the search never sees."""


@dataclass(frozen=True)
class Coevolution:
    best: Population  # by its mean outcome on the last tests
    quality: float
    candidates: Population
    objectives: Float64s  # DOC's view of the candidates, a column for each cluster of tests


def _distinctions(outcomes: Float64s) -> Float64s:
    """For each test, the pairs of candidates that it orders, each shared with others that do."""
    rewards, step = np.zeros(outcomes.shape[1]), max(_COMPARED_AT_ONCE // outcomes.size, 1)
    for first in range(0, len(outcomes), step):
        orders = (outcomes[first : first + step, None] > outcomes).reshape(-1, len(rewards))
        rewards += 1 / np.maximum(orders.sum(axis=1), 1) @ orders
    return rewards


def _best_first(merit: Float64s) -> Int64s:
    """Children come before their parents, so they win ties."""
    return np.argsort(-merit, kind="stable")


def coevolve(
    game: Game,
    method: str = "doc",
    *,
    generations: int = 100,
    population: int = 30,
    objectives: int = 2,
    seed: int | None = None,
) -> Coevolution:
    """Both populations keep the best of parents and children.

    Candidates are ranked by NSGA-II over DOC's objectives or, under `scalar`, by mean outcome.
    """
    method, count, rng = _METHOD.check(method), _SIZE.check(population), np.random.default_rng(seed)
    candidates, tests = game.first_candidates(rng, count), game.first_tests(rng, count)

    def derived(outcomes: Float64s) -> Float64s:
        return cluster_objectives(outcomes, cluster_tests(outcomes, rng=rng, objectives=objectives))

    for _ in range(generations):
        parents, test_parents = select(-np.arange(count), 2 * count, "tournament", rng=rng).reshape(
            2, -1
        )
        candidates = np.concatenate([game.vary_candidates(rng, candidates[parents]), candidates])
        tests = np.concatenate([game.vary_tests(rng, tests[test_parents]), tests])
        outcomes = game.play(candidates, tests)
        merit = pareto_merit(derived(outcomes)) if method == "doc" else outcomes.mean(axis=1)
        candidates = candidates[_best_first(merit)[:count]]
        tests = tests[_best_first(_distinctions(outcomes))[:count]]
    outcomes = game.play(candidates, tests)
    best = candidates[outcomes.mean(axis=1).argmax()]
    return Coevolution(best, game.quality(rng, best), candidates, derived(outcomes))
