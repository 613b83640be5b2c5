"""Tuning all of a candidate's numbers together, by CMA-ES on fresh runs in each generation."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from cmaes import CMA

from metaopt.experiments.evaluation import Candidate
from metaopt.experiments.race import TASK_SECONDS, Race
from metaopt.machine.program import Program, with_operands
from metaopt.machine.table import LITERALS, Operand, Trait
from metaopt.machine.variation import one_of
from metaopt.parameters import Parameter, rounded
from metaopt.tuning.tuner import free_parameters

_FIRST_SPREAD = 0.45  # of the logarithm of each number
_FARTHEST = 12.0
_FEWEST_GENERATIONS, _MOST_GENERATIONS = 3, 30
_WANTED_RUNS = (15, 60)  # for each sample in all, by chance; runs are shortened to afford them
_MOST_SAMPLES = 20
_USUAL_SIZES = (1e-6, 1e6)  # beyond these a number stands for nothing or for no limit
_NEW_WEIGHT = 0.3  # the size expected of a weight that is still 0
_PROBE = 0.6


class Number(NamedTuple):
    place: str | tuple[int, int]  # a parameter's or constant's name, or a line and an operand
    moved: Callable[[float], Any]  # its value after a step of that size


def _of_parameter(parameter: Parameter, value: float) -> Number:
    low, high = parameter.search or parameter.limits

    def moved(step: float) -> float:
        if low * high > 0:
            new = value * math.exp(step)
        else:
            new = value + step * max(abs(value), (high - low) / 8)
        new = min(max(new, min(low, value)), max(high, value))
        return round(new) if isinstance(parameter.default, int) else rounded(new)

    return Number(parameter.name, moved)


def _of_literal(place: tuple[int, int], kind: Operand, value: float) -> Number:
    def moved(step: float) -> float:
        if kind is Operand.COUNT:
            return min(max(round(value * math.exp(step)), 1), 1 << 20)
        if kind is Operand.PERCENT:
            return min(rounded(value * math.exp(step)), 99.0)
        # Large steps multiply it, and smaller ones can take it through 0.
        unit = abs(value) / 2 or _NEW_WEIGHT
        return rounded(unit * math.sinh(math.asinh(value / unit) + step))

    return Number(place, moved)


def _literals(program: Program) -> Iterator[Number]:
    for at, line in enumerate(program):
        for index, (kind, value) in enumerate(line.typed()):
            is_amount = kind in LITERALS and (kind is not Operand.COUNT or line.has(Trait.LOOPS))
            if is_amount and (not value or _USUAL_SIZES[0] < abs(value) < _USUAL_SIZES[1]):
                yield _of_literal((at, index), kind, value)


def numbers_of(race: Race, candidate: Candidate) -> list[Number]:
    """A hand-written program names those that may change. In an evolved one, all may."""
    values = candidate.values
    numbers = [
        _of_parameter(each, values[each.name])
        for each in free_parameters(race, candidate)
        # Between one member and many lies a choice, not a step.
        if not each.choices
        and each.is_active(values)
        and (each.name, values[each.name]) != ("population", 1)
    ]
    return numbers + list(_literals(candidate.program)) * candidate.is_evolved


def stepped(candidate: Candidate, numbers: Sequence[Number], steps: Any) -> Candidate:
    pairs = zip(numbers, np.clip(steps, -_FARTHEST, _FARTHEST).tolist(), strict=True)
    new = {number.place: number.moved(step) for number, step in pairs}
    literals = {place: value for place, value in new.items() if isinstance(place, tuple)}
    if literals:
        candidate = candidate.with_program(with_operands(candidate.program, literals))
    return candidate.with_values({key: one for key, one in new.items() if isinstance(key, str)})


def _effective(race: Race, candidate: Candidate, numbers: list[Number]) -> list[Number]:
    """Many literals are only thresholds. A step in one of those leaves a run exactly as it was."""
    literals = [number for number in numbers if isinstance(number.place, tuple)]
    if not literals:
        return numbers
    probes = [stepped(candidate, [one], [step]) for step in (_PROBE, -_PROBE) for one in literals]
    own, *others = race.shortened(1 / 4).heat([candidate, *probes], 1).outcomes[["steps", "found"]]
    is_same = (np.array(others) == own).reshape(2, -1).all(axis=0)
    return [one for one in numbers if one not in literals or not is_same[literals.index(one)]]


def tune_numbers(race: Race, candidate: Candidate) -> Candidate:
    """The distribution's mean, which is better than its samples. Only a race shows if it gained."""
    numbers = numbers_of(race, candidate)
    samples = min(6 + 2 * len(numbers), _MOST_SAMPLES)
    race = race.fitted(one_of(race.rng, _WANTED_RUNS) * samples)
    least = samples * (race.run_seconds + TASK_SECONDS)
    if race.seconds < _FEWEST_GENERATIONS * least or race.is_late():
        return candidate
    if not (numbers := _effective(race, candidate, numbers)):
        return candidate
    # The package needs two dimensions, so one number gets an idle companion.
    start, seed = np.zeros(max(len(numbers), 2)), int(race.rng.integers(1 << 31))
    strategy, means = CMA(start, _FIRST_SPREAD, seed=seed, population_size=samples), [start]
    left, each = race.seconds, least
    while left > each / 2 and len(means) <= _MOST_GENERATIONS and not race.is_late():
        points = [strategy.ask() for _ in range(samples)]
        runs = max(round(left / (_MOST_GENERATIONS + 1 - len(means)) / each), 1)
        heat = race.heat([stepped(candidate, numbers, x[: len(numbers)]) for x in points], runs)
        strategy.tell(list(zip(points, (-heat.scores.mean(axis=1)).tolist(), strict=True)))
        means.append(strategy.mean.copy())
        left, each = left - race.spent_on(heat.outcomes), race.spent_on(heat.outcomes) / runs
    # The late means wander about the best place, so theirs is nearer.
    return stepped(
        candidate, numbers, np.mean(means[2 * len(means) // 3 :], axis=0)[: len(numbers)]
    )
