"""The kernels of weighted clauses. Each count is kept up to date only if the program reads it."""

from typing import Any

import numpy as np

from metaopt.core import prices
from metaopt.core.family import Instance, fingerprint, make_instance, scrambled
from metaopt.core.lists import place_item
from metaopt.core.state import NO_FALLBACK, UNLIMITED
from metaopt.kinds.bits.clause_model import Clauses
from metaopt.kinds.bits.moves import add_to_score
from metaopt.kinds.bits.state import WEIGHT_UNIT, BitKernels, BitProblem, BitSearch, BitString
from metaopt.native.blocks import Fixed, Int32s, Int64s, Setting
from metaopt.native.intrinsics import choose
from metaopt.native.jit import inlined, outlined
from metaopt.native.random import below

_COUNT_MASK = (1 << 32) - 1  # masks the count in an entry of `truths`
# Each new stress is larger than the last. After growing by so many bits, all are scaled back.
_LEAST_STRESS, _STRESS_BITS = 1 << 12, 20


class Formula(BitProblem):
    clause_count: Fixed
    hard_count: Fixed
    least_cost: int
    has_hard: Setting
    is_uniform: Setting  # all clauses cost the same
    weighs_soft: Setting  # soft clauses have weights too
    width: Setting  # of every clause; 0 if they differ
    weight: Int64s  # each clause's cost; 0 for a hard one
    starts: Int32s  # in `occurrences`, by code
    occurrences: Int32s
    clause_starts: Int32s
    codes: Int32s


class Assignment(BitString):
    """A clause is firm if it is hard, or costs at least `firm_from`."""

    broken_hard: int
    firm_from: int
    firm_total: int
    dearest_soft: int  # the highest cost of a clause that is not firm
    soft_rate: float  # the first weight for each unit of cost
    next_stress: float
    firm_count: int  # falsified firm clauses, which are at the start of `falsified`
    soft_count: int  # the others, from its end backwards
    # Each clause's true literals: their count, and above that their variables exclusive-ored.
    truths: Int64s
    falsified: Int32s
    falsified_place: Int32s
    # What each flip would break and mend: the soft cost and, if there are any, the hard clauses.
    breaks: Int64s
    makes: Int64s
    weights: Int64s
    stresses: Int64s


def new_problem(model: Clauses, form: type[Formula] = Formula, **own: Any) -> Formula:
    widths = np.unique(np.diff(model.clause_starts))
    names = ("size", "scale", "clause_count", "hard_count", "least_cost", "weight", "starts")
    fields = {
        **{
            name: getattr(model, name) for name in (*names, "occurrences", "clause_starts", "codes")
        },
        "test_count": model.clause_count,
        "has_hard": model.hard_count > 0,
        "is_uniform": len(np.unique(model.weight)) == 1,
        "weighs_soft": True,
        "width": widths[0] if len(widths) == 1 else 0,
        "fallback": NO_FALLBACK,
        "fallback_total": -model.soft_weight,
        "is_bounded": True,
        "bound": -model.least_cost,
    }
    return form(**fields | own)


def new_member(problem: Formula, upkeep: frozenset[str], **fields: Any) -> Assignment:
    clauses, listed = problem.clause_count, problem.clause_count * ("violations" in upkeep)
    # `_note_support` may add 0 at any exclusive or of variables, so all of those need room.
    counts = (1 << (problem.size - 1).bit_length()) * (1 + problem.has_hard)
    return Assignment(
        **fields,
        truths=clauses,
        falsified=listed,
        falsified_place=listed,
        breaks=counts * ("breaks" in upkeep),
        makes=counts * ("makes" in upkeep),
        weights=clauses * ("scores" in upkeep),
        stresses=clauses * ("strains" in upkeep),
    )


@inlined
def start_of(problem: Formula, clause: int) -> int:
    return clause * problem.width if problem.width else int(problem.clause_starts[clause])


@inlined
def _cost(problem: Formula, clause: int) -> int:
    return problem.weight[0 if problem.is_uniform else clause]  # type: ignore[no-any-return]


@inlined
def _is_hard(problem: Formula, clause: int) -> int:
    return int(clause < problem.hard_count) if problem.has_hard else 0


@inlined
def _is_firm(search: BitSearch, problem: Formula, member: Assignment, clause: int) -> int:
    is_costly = _cost(problem, clause) >= member.firm_from if search.keeps_hardness else False
    return _is_hard(problem, clause) | is_costly


@inlined
def _tally_in(counts: Int64s, problem: Formula, variable: int, clause: int, times: int) -> None:
    hard = _is_hard(problem, clause)
    amount = 1 if problem.is_uniform else _cost(problem, clause) + hard
    counts[variable * (1 + problem.has_hard) + hard] += choose(times, times * amount, 0)


@inlined
def _tallied(counts: Int64s, problem: Formula, variable: int) -> tuple[int, int]:
    unit = problem.weight[0] if problem.is_uniform else 1
    if problem.has_hard:
        return unit * counts[2 * variable], counts[2 * variable + 1]
    return unit * counts[variable], 0


@inlined
def _list(search: BitSearch, problem: Formula, member: Assignment, clause: int) -> None:
    if _is_firm(search, problem, member, clause):
        place = member.firm_count
        member.firm_count += 1
    else:
        member.soft_count += 1
        place = problem.clause_count - member.soft_count
    place_item(member.falsified, member.falsified_place, clause, place)


@inlined
def _unlist(search: BitSearch, problem: Formula, member: Assignment, clause: int) -> None:
    if _is_firm(search, problem, member, clause):
        member.firm_count -= 1
        last = member.falsified[member.firm_count]
    else:
        last = member.falsified[problem.clause_count - member.soft_count]
        member.soft_count -= 1
    place_item(member.falsified, member.falsified_place, last, member.falsified_place[clause])


@inlined
def _note_falsity(
    search: BitSearch, problem: Formula, member: Assignment, clause: int, sign: int
) -> None:
    """The sign is 1 if the clause has just been falsified, and -1 if it has been satisfied."""
    member.total -= sign * _cost(problem, clause)
    member.broken_hard += sign * _is_hard(problem, clause)
    search.steps += 2 * prices.BRANCH
    if search.keeps_violations:
        if sign > 0:
            _list(search, problem, member, clause)
        else:
            _unlist(search, problem, member, clause)
    is_weighed = search.keeps_scores and (problem.weighs_soft or _is_hard(problem, clause))
    if is_weighed or search.keeps_makes or (search.keeps_stirs and sign > 0):
        first, last = start_of(problem, clause), start_of(problem, clause + 1)
        weight = sign * member.weights[clause] if search.keeps_scores else 0
        for entry in range(first, last):
            variable = problem.codes[entry] >> 1
            if search.keeps_makes:
                _tally_in(member.makes, problem, variable, clause, sign)
            if search.keeps_stirs and sign > 0:
                member.stirred[variable] = 1
            if search.keeps_scores:
                add_to_score(search, member, variable, weight)
        search.steps += prices.BRANCH + prices.ENTRY * (last - first)


@inlined
def _note_support(
    search: BitSearch, problem: Formula, member: Assignment, clause: int, truths: int, sign: int
) -> None:
    """If these truths are a single variable, it has become (1) or ceased to be (-1) the only one
    that satisfies the clause."""
    is_sole = truths & _COUNT_MASK == 1
    if search.keeps_breaks:  # without a branch, which no CPU could predict
        _tally_in(member.breaks, problem, truths >> 32, clause, sign * is_sole)
    if search.keeps_strains:
        member.strains[truths >> 32] += choose(is_sole, sign * member.stresses[clause], 0)
    if search.keeps_scores and is_sole:
        add_to_score(search, member, truths >> 32, -sign * member.weights[clause])


@inlined
def _first_weight(search: BitSearch, problem: Formula, member: Assignment, clause: int) -> int:
    if _is_firm(search, problem, member, clause):
        return WEIGHT_UNIT
    return 1 + int(member.soft_rate * _cost(problem, clause)) if problem.weighs_soft else 0


@outlined
def _classify(search: BitSearch, problem: Formula, member: Assignment) -> None:
    """Tell firm clauses from soft ones, and give each its first weight."""
    soft_cost, member.firm_total, member.dearest_soft = 0.0, 0, 0
    for clause in range(problem.clause_count):
        if _is_firm(search, problem, member, clause):
            member.firm_total += 1
        else:
            soft_cost += _cost(problem, clause)
            member.dearest_soft = max(member.dearest_soft, _cost(problem, clause))
    soft_total = problem.clause_count - member.firm_total
    member.soft_rate = (WEIGHT_UNIT - 1) * soft_total / soft_cost if soft_total else 0.0
    for clause in range(problem.clause_count if search.keeps_scores else 0):
        member.weights[clause] = _first_weight(search, problem, member, clause)
    search.steps += 2 * prices.ENTRY * problem.clause_count


@outlined
def _recount(search: BitSearch, problem: Formula, member: Assignment) -> None:
    """Recompute everything that follows from the bits and the weights."""
    member.total, member.broken_hard = -problem.least_cost, 0
    member.firm_count = member.soft_count = member.improving_count = 0
    for index in range(search.size * (1 + problem.has_hard)):
        if search.keeps_breaks:
            member.breaks[index] = 0
        if search.keeps_makes:
            member.makes[index] = 0
    for position in range(search.size if search.keeps_scores else 0):
        member.scores[position] = 0
    for position in range(search.size if search.keeps_strains else 0):
        member.strains[position] = 0
    for clause in range(problem.clause_count):
        truths = 0
        for entry in range(start_of(problem, clause), start_of(problem, clause + 1)):
            variable = problem.codes[entry] >> 1
            is_true = member.bits[variable] == problem.codes[entry] & 1
            truths = (truths + is_true) ^ (variable * is_true) << 32
        member.truths[clause] = truths
        _note_support(search, problem, member, clause, truths, 1)
        if not truths:
            _note_falsity(search, problem, member, clause, 1)
    member.excess = problem.scale * member.broken_hard
    search.steps += prices.ENTRY * (2 * problem.clause_count + problem.starts[2 * search.size])


def reset(search: BitSearch, problem: Formula, member: Assignment) -> None:
    member.firm_from = UNLIMITED + (UNLIMITED - 1)
    if search.keeps_scores or search.keeps_hardness:
        _classify(search, problem, member)
    for position in range(search.size if search.keeps_stirs else 0):
        member.stirred[position] = 1
    for clause in range(problem.clause_count if search.keeps_strains else 0):
        member.stresses[clause] = 0
    member.next_stress, member.strain_scale = _LEAST_STRESS, 0.0
    _recount(search, problem, member)


def flip(search: BitSearch, problem: Formula, member: Assignment, position: int) -> None:
    starts, occurrences, truths = problem.starts, problem.occurrences, member.truths
    code, own = 2 * position + member.bits[position], position << 32
    for entry in range(starts[code], starts[code + 1]):
        clause = occurrences[entry]
        before = truths[clause]
        truths[clause] = (before + 1) ^ own
        _note_support(search, problem, member, clause, before, -1)
        if not before:
            _note_falsity(search, problem, member, clause, -1)
            _note_support(search, problem, member, clause, own + 1, 1)
    for entry in range(starts[code ^ 1], starts[(code ^ 1) + 1]):
        clause = occurrences[entry]
        truths[clause] = after = (truths[clause] - 1) ^ own
        _note_support(search, problem, member, clause, after, 1)
        if not after:
            _note_support(search, problem, member, clause, own + 1, -1)
            _note_falsity(search, problem, member, clause, 1)
    if search.keeps_stirs:
        member.stirred[position] = 0
    if problem.has_hard:
        member.excess = problem.scale * member.broken_hard
    entries = starts[2 * position + 2] - starts[2 * position]
    search.steps += 2 * prices.BRANCH + (2 + search.keeps_strains) * prices.ENTRY * entries


@inlined
def tally(
    search: BitSearch, problem: Formula, member: Assignment, code: int, true: int
) -> tuple[int, int]:
    """The soft cost, and the hard clauses, that hold a literal and have `true` true literals."""
    cost, hard, first, last = 0, 0, problem.starts[code], problem.starts[code + 1]
    for entry in range(first, last):
        clause = problem.occurrences[entry]
        counted = member.truths[clause] & _COUNT_MASK == true
        cost += counted * _cost(problem, clause)
        hard += counted & _is_hard(problem, clause)
    search.steps += 2 * prices.BRANCH + prices.ENTRY * (last - first)
    return cost, hard


def probe(search: BitSearch, problem: Formula, member: Assignment, position: int) -> None:
    code = 2 * position + member.bits[position]
    if search.keeps_makes:
        lost, broken = _tallied(member.breaks, problem, position)
        won, mended = _tallied(member.makes, problem, position)
        search.steps += 2 * prices.ENTRY
    else:
        lost, broken = tally(search, problem, member, code, 1)
        won, mended = tally(search, problem, member, code ^ 1, 0)
    search.total = member.total + won - lost
    search.excess = problem.scale * (member.broken_hard + broken - mended)


def damage(search: BitSearch, problem: Formula, member: Assignment, position: int) -> float:
    lost, broken = _tallied(member.breaks, problem, position)
    return lost + search.penalty * problem.scale * broken if problem.has_hard else float(lost)


def slack(search: BitSearch, problem: Formula, member: Assignment) -> float:
    return -float(member.broken_hard)


@inlined
def _clauses_to_mend(
    search: BitSearch, problem: Formula, member: Assignment
) -> tuple[int, int, int]:
    """The firm clauses in `falsified`, or else the soft ones: the first, the step, the count."""
    if (problem.has_hard or search.keeps_hardness) and member.firm_count:
        return 0, 1, member.firm_count
    return problem.clause_count - 1, -1, member.soft_count


@inlined
def pick_clause(search: BitSearch, problem: Formula, member: Assignment) -> int:
    first, step, count = _clauses_to_mend(search, problem, member)
    return int(member.falsified[first + step * below(search, count)]) if count else -1


def pick_violated(search: BitSearch, problem: Formula, member: Assignment) -> int:
    clause = pick_clause(search, problem, member)
    if clause < 0:
        return -1
    search.constraint, search.constraint_start = clause, start_of(problem, clause)
    search.constraint_width = start_of(problem, clause + 1) - search.constraint_start
    search.constraint_cursor = below(search, search.constraint_width)
    return int(problem.codes[search.constraint_start + search.constraint_cursor] >> 1)


def position_at(search: BitSearch, problem: Formula, member: Assignment, entry: int) -> int:
    return int(problem.codes[entry] >> 1)


def pick_near(search: BitSearch, problem: Formula, member: Assignment, position: int) -> int:
    first = problem.starts[2 * position]
    degree = problem.starts[2 * position + 2] - first
    if not degree:
        return -1
    clause = problem.occurrences[first + below(search, degree)]
    first = start_of(problem, clause)
    return int(problem.codes[first + below(search, start_of(problem, clause + 1) - first)] >> 1)


def outcome(search: BitSearch, problem: Formula, member: Assignment, clause: int) -> float:
    return 1.0 * bool(member.truths[clause])


def weight_of(search: BitSearch, problem: Formula, member: Assignment, clause: int) -> int:
    return int(member.weights[clause])


def raise_weights(search: BitSearch, problem: Formula, member: Assignment, cap: float) -> None:
    first, step, count = _clauses_to_mend(search, problem, member)
    for index in range(count):
        clause = member.falsified[first + step * index]
        rise = _first_weight(search, problem, member, clause)
        if member.weights[clause] < cap * rise:
            member.weights[clause] += rise
            for entry in range(start_of(problem, clause), start_of(problem, clause + 1)):
                add_to_score(search, member, problem.codes[entry] >> 1, rise)
            search.steps += prices.BRANCH + prices.ENTRY * (
                start_of(problem, clause + 1) - start_of(problem, clause)
            )
    search.steps += prices.BRANCH + 2 * prices.ENTRY * count


def decay_weights(search: BitSearch, problem: Formula, member: Assignment, share: float) -> None:
    for clause in range(problem.clause_count):
        first = _first_weight(search, problem, member, clause)
        member.weights[clause] = first + int(share * (member.weights[clause] - first))
    _recount(search, problem, member)


def harden(search: BitSearch, problem: Formula, member: Assignment) -> int:
    room = max(-search.best_total - problem.least_cost, 1)
    if search.best_excess == 0.0 and member.dearest_soft >= room:
        member.firm_from = room
        _classify(search, problem, member)
        _recount(search, problem, member)
    return member.firm_total


def stress(
    search: BitSearch, problem: Formula, member: Assignment, clause: int, rate: float
) -> None:
    member.next_stress *= 1.0 + rate
    member.stresses[clause] += int(member.next_stress)
    if member.truths[clause] & _COUNT_MASK == 1:
        member.strains[member.truths[clause] >> 32] += int(member.next_stress)
    if member.next_stress > _LEAST_STRESS << _STRESS_BITS:
        for each in range(problem.clause_count):
            member.stresses[each] >>= _STRESS_BITS
        member.next_stress /= 1 << _STRESS_BITS
        _recount(search, problem, member)
    member.strain_scale = search.size * rate / member.next_stress


KERNELS = BitKernels(
    stress=stress,
    reset=reset,
    flip=flip,
    probe=probe,
    damage=damage,
    slack=slack,
    pick_violated=pick_violated,
    position_at=position_at,
    pick_near=pick_near,
    outcome=outcome,
    weight_of=weight_of,
    raise_weights=raise_weights,
    decay_weights=decay_weights,
)


def build(model: Clauses, problem: Formula, divisor: int = 1) -> Instance:
    instance = make_instance(problem, model, 0, model.clause_count, divisor=divisor)
    # One hash for each clause, sorted so that the order of the clauses does not matter.
    hashes = scrambled(np.arange(2 * model.size))
    sums = np.add.reduceat(hashes[model.codes], model.clause_starts[:-1])
    instance.fingerprint = fingerprint(model.size, np.sort(sums ^ model.weight))
    return instance
