"""What an exported program runs on. Each export carries only the parts that it uses."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from metaopt.problems.arrays import ranks


class Objective:
    """Your own problem: `objective(bits)` is maximised, and `scale` is a typical change in it."""

    def __init__(self, objective: Any, features: Any = (), scale: float = 1.0) -> None:
        self.objective, self.scale = objective, scale
        self.features = {name.lower(): ranks(values) for name, values in dict(features).items()}

    def score(self, bits: Any) -> tuple[Any, float]:
        return self.objective(bits.astype(np.int64)), 0.0


class Memory:
    """What lasts from child to child in one run. Call `tell` once each child has been judged."""

    def __init__(self, size: int, rng: np.random.Generator, sweep: int = 0) -> None:
        self.children, self.sweep, self.hints = 0, sweep, np.zeros(size)
        self.changed_at, self.tried_at = np.full((2, size), -(2**40))
        self.last_flip, self.number = int(rng.integers(size)), 0.0
        self.staleness = np.ones(size)
        self.pending: tuple[list[int], float, Any] = [], 0.0, []

    def tell(self, accepted: bool, gain: float = 0.0) -> None:
        """`gain` is the child's fitness minus its parent's, divided by `problem.scale`."""
        flips, number, disturbed = self.pending
        self.children += 1
        if accepted:
            self.changed_at[flips], self.number = self.children, number
            self.last_flip = flips[-1] if flips else self.last_flip
            np.add.at(self.staleness, disturbed, 1)
        if len(flips) == 1:
            self.hints[flips], self.staleness[flips] = -gain if accepted else gain, 0


class OutOfPasses(Exception):
    """The loops of one call may go round 8(n + 1) times in all."""


def whole(value: float) -> int:
    return int(abs(value)) if abs(value) < 2**31 else 0


class Child:
    """A child in the making. Positions count from 1, and 0 is no position."""

    def __init__(
        self, parent: Any, problem: Any, rng: Any, run: Memory, progress: float, penalty: float
    ) -> None:
        self.parent = np.asarray(parent).astype(np.int8)
        self.bits, self.size = self.parent.copy(), len(self.parent)
        self.problem, self.rng, self.run = problem, rng, run
        self.progress, self.penalty, self.memory = progress, penalty, run.number
        self.flips: list[int] = []
        self.cells: dict[int, float] = {}  # those written, each times its bit's sign
        self.passes_left = 8 * (self.size + 1)
        self.best_offer = 0.0, -math.inf
        self.constraint: Any = []

    def finish(self) -> Any:
        changed = [at for at in self.cells if at and (self.cell(at) > 0) != self.bits[at - 1]]
        self.bits[[at - 1 for at in changed]] ^= 1
        flips = self.flips + [at - 1 for at in changed]
        near: Any = getattr(self.problem, "near", lambda *_: [])
        disturbed = [each for flip in flips for each in near(flip, self.rng)]
        self.run.pending = flips, self.memory, disturbed
        return self.bits

    def _cell_of(self, value: float) -> int:
        return whole(value) % (self.size + 1)

    def _read(self, values: Any, position: float) -> float:
        return float(values[at - 1]) if (at := self._cell_of(position)) else 0.0

    def _one_of(self, indices: Any) -> float:
        return float(indices[self.rng.integers(len(indices))] + 1) if len(indices) else 0.0

    def cell(self, position: float) -> float:
        at = self._cell_of(position)
        return self.cells.get(at, float(at > 0)) * (self.bit(at) or 1.0)

    def set_cell(self, position: float, value: float) -> None:
        self.cells[self._cell_of(position)] = value * (self.bit(position) or 1.0)

    def repeat(self, count: int) -> Iterator[None]:
        for done in range(count):
            self.passes_left -= done > 0
            if self.passes_left < 0:
                raise OutOfPasses
            yield

    def while_infeasible(self, count: int) -> Iterator[None]:
        for _ in self.repeat(count):
            if not self.problem.score(self.bits)[1]:
                return
            yield

    def binomial(self, mean: float, nonzero: bool) -> float:
        rate = min(mean if mean > 0.001 else 0.001, self.size / 2, 500) / self.size
        count = self.rng.binomial(self.size, rate)
        while nonzero and not count:
            count = self.rng.binomial(self.size, rate)
        return float(count)

    def power_law(self, exponent: float) -> float:
        weights = np.cumsum(np.arange(1.0, max(self.size // 2, 1) + 1) ** -exponent)
        return 1.0 + int((weights[:-1] <= self.rng.random() * weights[-1]).sum())

    def flip(self, position: float) -> None:
        if (at := self._cell_of(position)) and len(self.flips) < 4 * (self.size + 1):
            self.bits[at - 1] ^= 1
            self.flips.append(at - 1)
            self.run.tried_at[at - 1] = self.run.children

    def offer(self, position: float, score: float) -> None:
        if self._cell_of(position) and score > self.best_offer[1]:
            self.best_offer = position, score

    def commit(self) -> None:
        self.flip(self.best_offer[0])
        self.best_offer = 0.0, -math.inf

    def scatter(self, count: float) -> None:
        flips = int(min(abs(count), self.size)) if abs(count) >= 1 else 0
        for index in self.rng.choice(self.size, flips, replace=False):
            self.flip(index + 1)

    def asymmetric(self, to_set: float, to_clear: float) -> None:
        zeros, ones = np.flatnonzero(self.bits == 0), np.flatnonzero(self.bits)
        for indices, mean in ((zeros, to_set), (ones, to_clear)):
            for index in indices[self.rng.random(len(indices)) * len(indices) < mean]:
                self.flip(index + 1)

    def repair(self) -> None:
        for index in self.problem.repairs(self.bits, self.rng):
            self.flip(index + 1)

    def pick_any(self) -> float:
        return self._one_of(range(self.size))

    def pick_bit(self, bit: int) -> float:
        return self._one_of(np.flatnonzero(self.bits == bit))

    def pick_sweep(self) -> float:
        self.run.sweep = self.run.sweep % self.size + 1
        return float(self.run.sweep)

    def _ranked(self, feature: str, reverse: bool) -> Any:
        order = np.argsort(-self.problem.features[feature].astype(np.float32), kind="stable")
        return order[::-1] if reverse else order

    def pick_top(self, feature: str, percent: float) -> float:
        count = max(int(min(abs(percent), 100) * self.size / 100), 1)
        return self._one_of(self._ranked(feature, percent < 0)[:count])

    def pick_best(self, side: float, feature: str, slip: float) -> float:
        order = self._ranked(feature, side < 0)
        passed_over = int(min(abs(slip) * self.rng.exponential(), self.size))
        return self._one_of(order[self.bits[order] == (side < 0)][passed_over:][:1])

    def pick_violated(self) -> float:
        members = self.problem.violated(self.bits, self.rng)
        self.constraint = np.roll(members, -self.rng.integers(len(members) or 1))
        return self._one_of(self.constraint[:1])

    def pick_next(self) -> float:
        self.constraint = np.roll(self.constraint, -1)
        return self._one_of(self.constraint[:1])

    def pick_near(self) -> float:
        last = self.flips[-1] if self.flips else self.run.last_flip
        return self._one_of(self.problem.near(last, self.rng))

    def width(self) -> float:
        return float(len(self.constraint))

    def bit(self, position: float) -> float:
        return 2 * self._read(self.bits, position) - bool(self._cell_of(position))

    def place(self, position: float) -> float:
        return self._cell_of(position) / self.size

    def feature(self, position: float, name: str) -> float:
        return float(np.float32(self._read(self.problem.features[name], position)))

    def lean(self, position: float, name: str) -> float:
        return -self.bit(position) * self.feature(position, name)

    def _elapsed(self, times: Any, position: float) -> float:
        age = self.run.children - self._read(times, position)
        return age / (age + self.size) if self._cell_of(position) else 0.0

    def age(self, position: float) -> float:
        return self._elapsed(self.run.changed_at, position)

    def idle(self, position: float) -> float:
        return self._elapsed(self.run.tried_at, position)

    def hint(self, position: float) -> float:
        return self._read(self.run.hints, position)

    def unrest(self, position: float) -> float:
        return math.sqrt(self._read(self.run.staleness, position))

    def _difference(self, bits: Any, other: Any) -> float:
        (total, excess), (base, base_excess) = self.problem.score(bits), self.problem.score(other)
        return float((total - base - self.penalty * (excess - base_excess)) / self.problem.scale)

    def gain(self, position: float) -> float:
        flipped = self.bits ^ (np.arange(1, self.size + 1) == self._cell_of(position))
        return self._difference(flipped, self.bits)

    def change(self) -> float:
        return self._difference(self.bits, self.parent)

    def damage(self, position: float) -> float:
        at = self._cell_of(position)
        weight, excess = self.problem.damage(self.bits, at - 1) if at else (0, 0)
        return float((weight + self.penalty * excess) / self.problem.scale)

    def slack(self) -> float:
        return float(self.problem.slack(self.bits))
