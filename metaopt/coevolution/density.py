"""Density classification: a cellular automaton must turn a ring into its majority state."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from metaopt.coevolution.loop import Population
from metaopt.native.blocks import Block, Fixed, Float64s, Int8s
from metaopt.native.jit import inlined
from metaopt.native.linking import run_kernel

_RINGS = 4000


class _Automata(Block):
    cells: Fixed
    radius: Fixed
    steps: int
    rule_count: int
    ring_count: int
    rules: Int8s
    rings: Int8s
    now: Int8s  # the ring, with `radius` cells repeated at each end
    following: Int8s
    outcomes: Float64s


@inlined
def _step(a: _Automata, rule: int) -> bool:
    """True if anything changed."""
    now, cells, radius, changes = a.now, a.cells, a.radius, 0
    for offset in range(radius):
        now[offset], now[radius + cells + offset] = now[cells + offset], now[radius + offset]
    window, mask = 0, (2 << 2 * radius) - 1
    for index in range(2 * radius):
        window = window << 1 | now[index]
    for cell in range(cells):
        window = (window << 1 | now[cell + 2 * radius]) & mask
        a.following[cell] = a.rules[rule * (mask + 1) + window]
    for cell in range(cells):
        changes |= now[radius + cell] ^ a.following[cell]
        now[radius + cell] = a.following[cell]
    return changes != 0


@inlined
def _classifies(a: _Automata, rule: int, ring: int) -> bool:
    ones, wrong = 0, 0
    for cell in range(a.cells):
        a.now[a.radius + cell] = a.rings[ring * a.cells + cell]
        ones += a.now[a.radius + cell]
    for _ in range(a.steps + 1):
        if not _step(a, rule):
            for cell in range(a.cells):
                wrong += a.now[a.radius + cell] != (2 * ones > a.cells)
            return wrong == 0
    return False


def _play(a: _Automata) -> None:
    for rule in range(a.rule_count):
        for ring in range(a.ring_count):
            a.outcomes[rule * a.ring_count + ring] = _classifies(a, rule, ring)


@dataclass(frozen=True)
class DensityClassification:
    """A rule has a bit for each neighbourhood, read with its leftmost cell highest.

    Its quality is the share of unbiased random rings that it classifies.
    """

    cells: int = 31
    radius: int = 2
    steps: int = 110

    def first_candidates(self, rng: Generator, count: int) -> Population:
        return rng.random((count, 2 << 2 * self.radius)) < rng.random((count, 1))

    def first_tests(self, rng: Generator, count: int) -> Population:
        return rng.random((count, self.cells)) < rng.random((count, 1))

    def vary_candidates(self, rng: Generator, parents: Population) -> Population:
        return np.asarray(parents ^ (rng.random(parents.shape) < 2 / parents.shape[1]))

    vary_tests = vary_candidates

    def play(self, candidates: Population, tests: Population) -> Float64s:
        automata = _Automata(
            **vars(self),
            rule_count=len(candidates),
            ring_count=len(tests),
            rules=candidates.reshape(len(candidates), 2 << 2 * self.radius),
            rings=tests.reshape(len(tests), self.cells),
            now=self.cells + 2 * self.radius,
            following=self.cells,
            outcomes=len(candidates) * len(tests),
        )
        run_kernel(_play, automata)
        return automata.outcomes.reshape(len(candidates), -1)

    def quality(self, rng: Generator, candidate: Population) -> float:
        return float(self.play(candidate[None], rng.random((_RINGS, self.cells)) < 0.5).mean())
