"""How much more the baselines must spend to catch up with an operator."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

import numpy as np

from metaopt.experiments.evaluation import Candidate
from metaopt.experiments.race import Race
from metaopt.native.blocks import Float64s
from metaopt.problems.splits import stream
from metaopt.solvers.interface import Outcomes
from metaopt.tuning.panel import refine
from metaopt.validation.results import Speedup

MAX_SPEEDUP = 32
_RETUNING_RUNS = (20, 2000)  # the fewest and the most, which are the same at every budget
_RUNS_FOR_THE_PANEL = 200  # with fewer, only the leader is tuned again
_RESAMPLES = 1000
_UNITS = ("evaluations", "seconds")

# Outcomes are matrices of instances by repeats.
Test = Callable[[Candidate, float], Outcomes]


def _resampled(values: Float64s, seed: int) -> Any:
    """Means over the last axis, which is the instances: first the plain one, then a bootstrap's."""
    count = values.shape[-1]
    drawn = stream(seed, "bootstrap").multinomial(count, np.ones(count) / count, _RESAMPLES)
    return (values @ np.r_[np.ones((1, count)), drawn].T / count).T


def _speedup(ratios: Sequence[float], spread: Float64s, cost: str, limit: str | None) -> Speedup:
    """`ratios` are in the _UNITS, and `spread` holds a bootstrap's factors on them."""
    ends = np.quantile(spread, [0.025, 0.975]).tolist()
    limit = limit or ("at least" if max(ratios) >= MAX_SPEEDUP else None)
    if limit:  # nothing is known beyond it
        ends = [min(ends[0], 1), np.inf] if limit == "at least" else [0, max(ends[1], 1)]
    low, high = np.clip(np.multiply(ends, ratios[int(cost == "work")]), 0, MAX_SPEEDUP).tolist()
    evaluations, time = (float(min(ratio, MAX_SPEEDUP)) for ratio in ratios)
    return Speedup(evaluations, time, limit, (low, high))


def to_a_solution(operator: Outcomes, baseline: Outcomes, cost: str, seed: int) -> Speedup:
    """The geometric mean, over instances, of the ratio of all that is spent for each success.

    An instance that neither solves may have no solution, and is left out. Where one side has no
    success, it counts as half of one for the operator, and as one for the baseline.
    """
    solvable = operator["solved"].any(axis=1) | baseline["solved"].any(axis=1)
    operator, baseline = operator[solvable], baseline[solvable]
    own, other = (
        np.maximum(each["solved"].sum(axis=1), least)
        for each, least in ((operator, 0.5), (baseline, 1))
    )
    logs = np.log(
        [baseline[unit].sum(axis=1) / operator[unit].sum(axis=1) * own / other for unit in _UNITS]
    )
    plain, *drawn = np.exp(_resampled(logs, seed))
    limit = None if baseline["solved"].any(axis=1).all() else "at least"
    return _speedup(plain, (drawn / plain)[:, int(cost == "work")], cost, limit)


def crossing(gaps: Float64s) -> float:
    """Where a rising series of gaps reaches 0, as an index. Past its ends it goes on straight."""
    at = min(max(int(np.argmax(np.r_[gaps, 0] >= 0)) - 1, 0), len(gaps) - 2)
    rise, far = gaps[at + 1] - gaps[at], float(np.log2(MAX_SPEEDUP) + len(gaps))
    if rise > 0:
        return float(np.clip(at - gaps[at] / rise, -far, far))
    return far if gaps[at] < 0 else -far


def by_budget(operator: Outcomes, results: Sequence[Outcomes], cost: str, seed: int) -> Speedup:
    """`results` are the baselines', each at twice the budget of the one before."""
    gaps = np.array([each["quality"].mean(axis=1) for each in results]) - operator["quality"].mean(
        axis=1
    )
    plain, *drawn = map(crossing, _resampled(gaps, seed).round(12))
    within = min(max(plain, 0), len(results) - 1)
    spent = np.log(
        [[each[unit].mean() / operator[unit].mean() for each in results] for unit in _UNITS]
    )
    ratios = [float(np.exp(np.interp(within, range(len(results)), row))) for row in spent]
    limit = "at least" if plain > within else "at most" if plain < within else None
    return _speedup(ratios, 2 ** (np.array(drawn) - within), cost, limit)


def scan_budgets(
    race: Race,
    leaders: Sequence[Candidate],
    reserves: Sequence[Candidate],
    first: Outcomes,
    operator: Outcomes,
    test: Test,
) -> Speedup:
    """Double or halve the budget until the baselines cross the operator, or the allowance ends.

    With `reserves` they are tuned again at each budget, because the winner depends on it.
    """
    target, results, factor, left = _quality(operator), [first], 1.0, race.affordable
    is_behind = _quality(first) < target
    runs = float(np.clip(left / (4 * MAX_SPEEDUP), *_RETUNING_RUNS)) * bool(reserves)
    while (_quality(results[-1]) < target) == is_behind and 1 / MAX_SPEEDUP < factor < MAX_SPEEDUP:
        factor *= 2 if is_behind else 0.5
        left -= factor * (runs + len(operator))
        most = factor * (2 * runs + (len(leaders) + 1) * operator.size)
        if (left < 0 and len(results) > 1) or race.is_late() or not race.has_calls_for(most):
            break
        if reserves:
            own = replace(race, budget=race.budget.times(factor), may_shorten=False)
            # The last leader is tested too, so that a noisy tuning cannot weaken the baseline.
            leaders = own.unique(
                [
                    _retuned(replace(own, seconds=runs * own.run_seconds), leaders[0], reserves),
                    leaders[0],
                ]
            )
        tested = sorted(
            ((test(each, factor), each) for each in leaders), key=lambda pair: -_quality(pair[0])
        )
        leaders = [each for _, each in tested]
        results.append(tested[0][0])
    results = results if is_behind else results[::-1]
    return by_budget(
        operator, results if len(results) > 1 else results * 2, race.budget.cost, race.seed
    )


def _quality(outcomes: Outcomes) -> float:
    return round(float(outcomes["quality"].mean()), 12)


def _retuned(race: Race, leader: Candidate, reserves: Sequence[Candidate]) -> Candidate:
    if race.affordable < _RUNS_FOR_THE_PANEL:
        return refine(race, leader)
    return refine(race.share(0.5), race.share(0.5).run([leader, *reserves])[0])


def least(speedups: Sequence[Speedup], cost: str) -> Speedup:
    """A tier that is weaker at the operator's budget may still be the first to catch up."""
    by_count, by_time = (min(speedups, key=attrgetter(unit)) for unit in ("evaluations", "time"))
    shown = by_time if cost == "work" else by_count
    return replace(shown, evaluations=by_count.evaluations, time=by_time.time)
