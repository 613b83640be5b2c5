"""The curves of a report. They are measured after the verdict, and decide nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from metaopt.core.family import Instance
from metaopt.experiments.evaluation import Candidate
from metaopt.experiments.race import Race
from metaopt.native.blocks import Float64s
from metaopt.problems.splits import Pool, stream
from metaopt.validation.statistics import mean_interval

BUDGET_FACTORS = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2)
_MOST_STEPS = 24
_FEWEST_RUNS, _MOST_RUNS = 6, 128


class Estimate(NamedTuple):
    """A mean over instances, and its 95% interval."""

    mean: float
    low: float
    high: float


class BudgetPoint(NamedTuple):
    budget: int
    mean: float
    shown: Estimate  # the shortfall from each instance's best known value, or the share solved


class TimePoint(NamedTuple):
    seconds: float  # of CPU time for a run
    shown: Estimate


class HistoryPoint(NamedTuple):
    """The lead of a step's best candidate over a baseline. Positive is better."""

    step: int
    training: Estimate
    validation: Estimate


def estimate(values: Float64s, seed: int) -> Estimate:
    return Estimate(float(values.mean()), *mean_interval(values, stream(seed, "bootstrap")))


ByBudget = Mapping[int, Float64s]  # a matrix of operators by instances for each budget


def shortfalls(values: ByBudget, instances: Sequence[Instance]) -> ByBudget:
    sign = instances[0].sign
    gains = sign * np.array(list(values.values()))
    optima = sign * np.array([each.optimum for each in instances], float)
    return dict(zip(values, np.fmax(gains.max(axis=(0, 1)), optima) - gains, strict=True))


def budget_curves(values: ByBudget, shown: ByBudget, seed: int) -> list[list[BudgetPoint]]:
    """A curve for each operator."""
    return [
        [
            BudgetPoint(budget, float(values[budget][row].mean()), estimate(short[row], seed))
            for budget, short in shown.items()
        ]
        for row in range(len(next(iter(values.values()))))
    ]


def history_curve(
    race: Race, validation: Pool, bests: Sequence[Candidate], baseline: Candidate
) -> list[HistoryPoint]:
    """`bests` has a candidate for each step. A long history is sampled."""
    most = min(max(int(race.affordable / (2 * _FEWEST_RUNS)), 2), _MOST_STEPS)
    most = 1 if race.is_late() else most
    steps = np.unique(np.linspace(0, len(bests) - 1, most).round().astype(int)).tolist()
    shown = list(dict.fromkeys(bests[step] for step in steps))
    if not race.has_calls_for(max(race.affordable, 2 * _FEWEST_RUNS * (len(shown) + 1))):
        return []
    trained, held_out = (
        dict(zip(shown, leads(replace(race, pool=pool), shown, baseline), strict=True))
        for pool in (race.pool, validation)
    )
    return [HistoryPoint(step, trained[bests[step]], held_out[bests[step]]) for step in steps]


def leads(race: Race, candidates: Sequence[Candidate], baseline: Candidate) -> list[Estimate]:
    trials = race.pool.take(
        min(max(int(race.affordable / (2 * len(candidates) + 2)), _FEWEST_RUNS), _MOST_RUNS)
    )
    found = race.evaluator.score([baseline, *candidates], trials, race.budget, race.seed)
    leads = (found["value"][1:] - found["value"][0]) * trials[0].instance.sign
    _, instance = np.unique([each.instance.fingerprint for each in trials], return_inverse=True)
    runs = np.bincount(instance)
    return [estimate(np.bincount(instance, lead) / runs, race.seed) for lead in leads]
