"""Weighted clauses, hard and soft, in NumPy: the model of MAX-SAT and set cover."""

from functools import cached_property
from typing import Any

import numpy as np

from metaopt.core.arrays import grouped, ranks, squashed
from metaopt.native.blocks import Int8s


class Clauses:
    """Minimise the weight of the falsified soft clauses.

    `literals` are as in DIMACS: signed, from 1, and each clause closed by 0. Weight -1 is hard.
    A literal's code is twice its variable, from 0, plus the bit that satisfies it.
    """

    maximise = False

    def __init__(self, size: int, literals: Any, weight: Any) -> None:
        weight = np.asarray(weight)
        self.size, self.soft_weight = size, weight[weight > 0].sum().item()
        self._tidy(*self._sorted(np.asarray(literals, np.int32)), weight)
        order, self.starts = grouped(self.codes, 2 * size)
        self.occurrences = self.clause_of[order]

    def _sorted(self, literals: Any) -> tuple[Any, Any]:
        """Each literal's clause and code, in that order and without repeats."""
        widths = np.diff(np.flatnonzero(literals == 0), prepend=-1) - 1
        literals = literals[literals != 0]
        keys = (np.arange(len(widths)) << 32).repeat(widths)
        keys += 2 * np.abs(literals) - 2 + (literals > 0)
        keys.sort()
        is_new = np.r_[True, keys[1:] != keys[:-1]][: len(keys)]
        codes = keys.astype(np.int32)[is_new]
        return np.right_shift(keys, 32, out=keys).astype(np.int32)[is_new], codes

    def _tidy(self, clause_of: Any, codes: Any, weight: Any) -> None:
        """Put hard clauses first, and drop those that cannot change."""
        widths = np.bincount(clause_of, minlength=len(weight))
        self.least_cost, kept = weight[widths == 0].sum().item(), widths > 0
        kept[clause_of[1:][(np.diff(codes >> 1) == 0) & (np.diff(clause_of) == 0)]] = False
        sides = kept & (weight < 0), kept & (weight > 0)
        self.codes = np.concatenate([codes[side[clause_of]] for side in sides])
        self.clause_starts = np.concatenate([[0], *(widths[side] for side in sides)]).cumsum()
        self.weight = np.concatenate([weight[side] for side in sides]).clip(0)
        self.hard_count, self.clause_count = int(sides[0].sum()), len(self.weight)

    @property
    def clause_of(self) -> Any:
        return np.arange(self.clause_count, dtype=np.int32).repeat(np.diff(self.clause_starts))

    @cached_property
    def scale(self) -> float:
        return float(self.weight[self.hard_count :].mean() if self.weight.any() else 1.0)

    def _urgency(self) -> Any:
        """Each clause's weight times the chance that random bits falsify it."""
        weight = np.where(self.weight > 0, self.weight / self.scale, 2.0)
        return weight * 0.5 ** np.diff(self.clause_starts)

    def feature(self, name: str) -> Any:
        votes = np.bincount(self.codes, self._urgency()[self.clause_of], 2 * self.size)
        for_0, for_1 = votes[::2], votes[1::2]
        if name == "polarity":
            return squashed(for_1 - for_0)
        return ranks(for_1 + for_0 if name == "degree" else -np.abs(for_1 - for_0))

    def _true_counts(self, bits: Int8s) -> Any:
        true = bits[self.codes >> 1] == self.codes & 1
        return np.bincount(self.clause_of[true], minlength=self.clause_count)

    def _satisfied_by(self, position: int, bit: int) -> Any:
        code = 2 * int(position) + int(bit)
        return self.occurrences[self.starts[code] : self.starts[code + 1]]

    def score(self, bits: Int8s) -> tuple[Any, float]:
        falsified = self._true_counts(bits) == 0
        cost = self.least_cost + self.weight @ falsified
        return -cost, self.scale * falsified[: self.hard_count].sum()

    def greedy(self) -> Int8s:
        """Johnson's: fix each bit in turn so that the expected cost is least."""
        bits, urgency = np.zeros(self.size, np.int8), self._urgency()
        urgency[: self.hard_count] *= self.soft_weight / self.scale + 1
        for position in np.argsort(self.feature("core"), kind="stable"):
            sides = [self._satisfied_by(position, bit) for bit in (0, 1)]
            bits[position] = bit = int(urgency[sides[1]].sum() > urgency[sides[0]].sum())
            urgency[sides[bit]] = 0
            urgency[sides[1 - bit]] *= 2
        return bits
