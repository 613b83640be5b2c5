"""Weighted clauses, hard and soft: the model and kernels of MAX-SAT and set cover."""

from typing import Any

import numpy as np

from metaopt.native.blocks import Fixed, Int8s, Int32s, Int64s
from metaopt.native.intrinsics import choose
from metaopt.native.jit import inlined
from metaopt.native.random import below
from metaopt.problems.arrays import grouped, ranks, squashed
from metaopt.problems.family import Instance, by_role, fingerprint, make_instance
from metaopt.search.state import NO_FALLBACK, Member, Problem, Search

_FULL_BYTE = 127
_LOOP_STEPS = 6  # a loop of unknown length ends in a mispredicted branch


class Clauses:
    """Minimise the weight of the falsified soft clauses.

    `literals` are as in DIMACS: signed, from 1, and each clause closed by 0. Weight -1 is hard.
    """

    def __init__(self, size: int, literals: Any, weight: Any) -> None:
        literals, weight = np.asarray(literals), np.asarray(weight)
        self.size, self.soft_weight = size, weight[weight > 0].sum().item()
        self._tidy(np.cumsum(literals == 0)[literals != 0], literals[literals != 0], weight)
        self.variable, self.clause_count = self.codes >> 1, len(self.weight)
        self.clause_starts = grouped(self.clause_of, self.clause_count)[1]
        order, self.starts = grouped(self.codes, 2 * size)
        self.occurrences = self.clause_of[order]
        self.scale = float(self.weight[self.hard_count :].mean() if self.weight.any() else 1.0)
        self.features = self._features()

    def _tidy(self, clause_of: Any, literals: Any, weight: Any) -> None:
        """Put hard clauses first, and drop repeated literals and clauses that cannot change."""
        codes = 2 * (np.abs(literals) - 1) + (
            literals > 0
        )  # a variable, and the bit that satisfies
        keys = np.sort(clause_of * 2 * self.size + codes)
        keys = keys[np.diff(keys, prepend=-1) > 0]
        clause_of, codes = np.divmod(keys, 2 * self.size)
        kept = np.bincount(clause_of, minlength=len(weight)) > 0
        self.least_cost = weight[~kept].sum().item()
        kept[clause_of[1:][np.diff(keys >> 1) == 0]] = False
        hard, soft = np.flatnonzero(kept & (weight < 0)), np.flatnonzero(kept & (weight > 0))
        numbers = np.full(len(weight), -1)
        numbers[np.r_[hard, soft]] = np.arange(len(hard) + len(soft))
        order = np.argsort(numbers[clause_of], kind="stable")[(numbers[clause_of] < 0).sum() :]
        self.clause_of, self.codes = numbers[clause_of][order], codes[order]
        self.hard_count, self.weight = len(hard), np.maximum(weight[np.r_[hard, soft]], 0)

    def _urgency(self) -> Any:
        """Each clause's weight times the chance that random bits falsify it."""
        weight = np.where(self.weight > 0, self.weight / self.scale, 2.0)
        return weight * 0.5 ** np.diff(self.clause_starts)

    def _features(self) -> dict[str, Any]:
        votes = np.bincount(self.codes, self._urgency()[self.clause_of], 2 * self.size)
        for_0, for_1 = votes[::2], votes[1::2]
        return {
            "polarity": squashed(for_1 - for_0),
            "degree": ranks(for_1 + for_0),
            "core": ranks(-np.abs(for_1 - for_0)),
        }

    def _true_counts(self, bits: Int8s) -> Any:
        true = bits[self.variable] == self.codes & 1
        return np.bincount(self.clause_of[true], minlength=self.clause_count)

    def _members(self, clause: Any) -> Any:
        return self.variable[self.clause_starts[clause] : self.clause_starts[clause + 1]]

    def _satisfied_by(self, position: int, bit: int) -> Any:
        code = 2 * int(position) + int(bit)
        return self.occurrences[self.starts[code] : self.starts[code + 1]]

    def score(self, bits: Int8s) -> tuple[Any, float]:
        falsified = self._true_counts(bits) == 0
        cost = self.least_cost + self.weight @ falsified
        return -cost, self.scale * falsified[: self.hard_count].sum()

    def slack(self, bits: Int8s) -> float:
        return -float((self._true_counts(bits)[: self.hard_count] == 0).sum())

    def violated(self, bits: Int8s, rng: np.random.Generator) -> Any:
        falsified = np.flatnonzero(self._true_counts(bits) == 0)
        hard = falsified[falsified < self.hard_count]
        return self._members(rng.choice(hard if len(hard) else falsified)) if len(falsified) else []

    def near(self, position: int, rng: np.random.Generator) -> Any:
        own = self.occurrences[self.starts[2 * position] : self.starts[2 * position + 2]]
        return self._members(rng.choice(own)) if len(own) else []

    def damage(self, bits: Int8s, position: int) -> tuple[Any, float]:
        own = self._satisfied_by(position, bits[position])
        broken = own[self._true_counts(bits)[own] == 1]
        return self.weight[broken].sum(), self.scale * (broken < self.hard_count).sum()

    def greedy(self) -> Int8s:
        """Johnson's: fix each bit in turn so that the expected cost is least."""
        bits, urgency = np.zeros(self.size, np.int8), self._urgency()
        urgency[: self.hard_count] *= self.soft_weight / self.scale + 1
        for position in np.argsort(self.features["core"], kind="stable"):
            sides = [self._satisfied_by(position, bit) for bit in (0, 1)]
            bits[position] = bit = int(urgency[sides[1]].sum() > urgency[sides[0]].sum())
            urgency[sides[bit]] = 0
            urgency[sides[1 - bit]] *= 2
        return bits


class Formula(Problem):
    """A member's bytes count each clause's true literals; bytes keep large formulas in the cache.

    Its state has three runs of a word for each clause: the true literals that its byte cannot
    hold, its place in a list of falsified clauses, and those lists (hard ones from the start, soft
    ones from `hard_count`). Two more words are the lists' lengths.
    """

    clause_count: Fixed
    hard_count: Fixed
    least_cost: int
    width: Fixed  # of every clause; 0 if they differ
    weight_mask: Fixed  # 0 if all clauses weigh the same, so that only the first weight is read
    weight: Int64s  # 0 for a hard clause
    starts: Int32s  # in `occurrences`, by twice the variable plus the bit that satisfies
    occurrences: Int32s
    clause_starts: Int32s
    variable: Int32s


@inlined
def broken_hard(problem: Formula, member: Member) -> int:
    return int(member.state[3 * problem.clause_count])


@inlined
def _note_falsified(search: Search, problem: Formula, member: Member, clause: int) -> None:
    state, count, soft = member.state, problem.clause_count, clause >= problem.hard_count
    if search.tracks_violations:
        place = 2 * count + soft * problem.hard_count + state[3 * count + soft]
        state[place], state[count + clause] = clause, place
    state[3 * count + soft] += 1
    member.total -= problem.weight[clause & problem.weight_mask]


@inlined
def _note_satisfied(search: Search, problem: Formula, member: Member, clause: int) -> None:
    state, count, soft = member.state, problem.clause_count, clause >= problem.hard_count
    state[3 * count + soft] -= 1
    if search.tracks_violations:
        last = state[2 * count + soft * problem.hard_count + state[3 * count + soft]]
        place = state[count + clause]
        state[place], state[count + last] = last, place
    member.total += problem.weight[clause & problem.weight_mask]


@inlined
def _count_up(member: Member, clause: int) -> bool:
    """True if the clause was falsified."""
    count = member.bytes[clause]
    if count == _FULL_BYTE:
        member.state[clause] += 1
    else:
        member.bytes[clause] = count + 1
    return bool(count == 0)


@inlined
def _count_down(member: Member, clause: int) -> bool:
    """True if the clause is now falsified."""
    count = member.bytes[clause]
    if count == _FULL_BYTE and member.state[clause]:
        member.state[clause] -= 1
    else:
        member.bytes[clause] = count - 1
    return bool(count == 1)


def reset(search: Search, problem: Formula, member: Member) -> None:
    state, count = member.state, problem.clause_count
    for clause in range(count):
        state[clause] = member.bytes[clause] = 0
    for position in range(search.size):
        code = 2 * position + member.bits[position]
        for entry in range(problem.starts[code], problem.starts[code + 1]):
            _count_up(member, problem.occurrences[entry])
    state[3 * count] = state[3 * count + 1] = 0
    member.total = -problem.least_cost
    for clause in range(count):
        if not member.bytes[clause]:
            _note_falsified(search, problem, member, clause)
    member.excess = problem.scale * broken_hard(problem, member)
    search.steps += 2 * count + problem.starts[2 * search.size]


def flip(search: Search, problem: Formula, member: Member, position: int) -> None:
    starts, occurrences = problem.starts, problem.occurrences
    code = 2 * position + member.bits[position]
    for entry in range(starts[code], starts[code + 1]):
        if _count_up(member, occurrences[entry]):
            _note_satisfied(search, problem, member, occurrences[entry])
    for entry in range(starts[code ^ 1], starts[(code ^ 1) + 1]):
        if _count_down(member, occurrences[entry]):
            _note_falsified(search, problem, member, occurrences[entry])
    member.excess = problem.scale * broken_hard(problem, member)
    search.steps += 4 * _LOOP_STEPS + starts[2 * position + 2] - starts[2 * position]


@inlined
def tally(
    search: Search, problem: Formula, member: Member, code: int, true: int
) -> tuple[int, int]:
    """The soft weight, and the hard clauses, that hold a literal and have `true` true literals."""
    weight, hard, first, last = 0, 0, problem.starts[code], problem.starts[code + 1]
    for entry in range(first, last):
        clause = problem.occurrences[entry]
        counted = member.bytes[clause] == true
        weight += counted * problem.weight[clause & problem.weight_mask]
        hard += counted & (clause < problem.hard_count)
    search.steps += _LOOP_STEPS + last - first
    return weight, hard


def probe(search: Search, problem: Formula, member: Member, position: int) -> None:
    code = 2 * position + member.bits[position]
    lost, broken = tally(search, problem, member, code, 1)
    won, mended = tally(search, problem, member, code ^ 1, 0)
    search.total = member.total + won - lost
    search.excess = problem.scale * (broken_hard(problem, member) + broken - mended)


def damage(search: Search, problem: Formula, member: Member, position: int) -> float:
    lost, broken = tally(search, problem, member, 2 * position + member.bits[position], 1)
    return lost + search.penalty * problem.scale * broken


def slack(search: Search, problem: Formula, member: Member) -> float:
    return -float(broken_hard(problem, member))


@inlined
def _start(problem: Formula, clause: int) -> int:
    return clause * problem.width if problem.width else int(problem.clause_starts[clause])


def pick_next(search: Search, problem: Formula) -> int:
    first = _start(problem, search.constraint)
    return int(problem.variable[first + search.constraint_cursor])


@inlined
def pick_clause(search: Search, problem: Formula, member: Member) -> int:
    """A falsified clause, hard if possible; or -1."""
    count, soft = problem.clause_count, broken_hard(problem, member) == 0
    length = member.state[3 * count + soft]
    first = 2 * count + choose(soft, problem.hard_count, 0)
    return int(member.state[first + below(search, length)]) if length else -1


def pick_violated(search: Search, problem: Formula, member: Member) -> int:
    clause = pick_clause(search, problem, member)
    if clause < 0:
        return -1
    first = _start(problem, clause)
    search.constraint, search.constraint_width = clause, _start(problem, clause + 1) - first
    search.constraint_cursor = below(search, search.constraint_width)
    return int(problem.variable[first + search.constraint_cursor])


def pick_near(search: Search, problem: Formula, position: int) -> int:
    first = problem.starts[2 * position]
    degree = problem.starts[2 * position + 2] - first
    if not degree:
        return -1
    clause = problem.occurrences[first + below(search, degree)]
    first = _start(problem, clause)
    return int(problem.variable[first + below(search, _start(problem, clause + 1) - first)])


def outcome(search: Search, problem: Formula, member: Member, clause: int) -> float:
    return 1.0 * bool(member.bytes[clause])


KERNELS = by_role(outcome, reset, flip, probe, damage, slack, pick_violated, pick_next, pick_near)


def build(model: Clauses, divisor: int = 1, fallback: int = NO_FALLBACK) -> Instance:
    # Sums of scrambled codes, so that the order of the clauses does not matter.
    scrambled = (model.codes + 1) * 0x5851F42D4C957F2D
    sums = np.zeros(model.clause_count, np.int64)
    np.add.at(sums, model.clause_of, scrambled ^ scrambled >> 29)
    widths = np.unique(np.diff(model.clause_starts))
    return make_instance(
        Formula,
        model,
        fingerprint(model.size, np.sort(sums ^ model.weight.astype(np.int64))),
        maximise=False,
        divisor=divisor,
        state_size=3 * model.clause_count + 2,
        width=widths[0] if len(widths) == 1 else 0,
        test_count=model.clause_count,
        byte_count=model.clause_count,
        weight_mask=0 if (model.weight == model.weight[:1]).all() else -1,
        fallback=fallback,
        fallback_total=-model.soft_weight,
        clause_count=model.clause_count,
        hard_count=model.hard_count,
        least_cost=model.least_cost,
        weight=model.weight,
        starts=model.starts,
        occurrences=model.occurrences,
        clause_starts=model.clause_starts,
        variable=model.variable,
    )
