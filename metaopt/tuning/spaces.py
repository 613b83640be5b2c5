"""Declared parameters as Optuna's distributions and conditional spaces."""

from collections.abc import Iterable, Sequence
from graphlib import TopologicalSorter
from typing import Any

from optuna import Trial
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from metaopt.experiments.evaluation import Candidate
from metaopt.parameters import Parameter, Space, Values, rounded

Distribution = CategoricalDistribution | FloatDistribution | IntDistribution
OPERATOR = "operator"
_DIGITS = 4  # of a drawn number, which a listing has to show


def distribution(parameter: Parameter, known: Iterable[Values] = ()) -> Distribution:
    """The parameter's range, widened to hold its default and its values in `known`."""
    name, default = parameter.name, parameter.default
    held = [default, *(values[name] for values in known if name in values)]
    if isinstance(default, bool):
        return CategoricalDistribution((False, True))
    if isinstance(default, str):
        return CategoricalDistribution(tuple(dict.fromkeys([*parameter.choices, *held])))
    held += parameter.search or ()
    low, high = min(held), max(held)
    is_logarithmic = parameter.is_logarithmic and low > 0
    if isinstance(default, int):
        return IntDistribution(int(low), int(high), log=is_logarithmic and low >= 1)
    return FloatDistribution(low, high, log=is_logarithmic)


def suggest(
    trial: Trial, space: Space, given: Values, known: Sequence[Values] = (), prefix: str = ""
) -> dict[str, Any]:
    """`given`, with a suggestion for each parameter of `space` that matters beside the others."""
    values, by_name = dict(given), {each.name: each for each in space}
    for name in TopologicalSorter({each.name: list(each.when) for each in space}).static_order():
        if name in by_name and by_name[name].is_active(values):
            value = _suggested(trial, prefix + name, distribution(by_name[name], known))
            is_drawn = isinstance(value, float) and all(value != each.get(name) for each in known)
            values[name] = rounded(value, _DIGITS) if is_drawn else value
    return values


def _suggested(trial: Trial, name: str, among: Distribution) -> Any:
    if isinstance(among, CategoricalDistribution):
        return trial.suggest_categorical(name, among.choices)
    if isinstance(among, IntDistribution):
        return trial.suggest_int(name, among.low, among.high, log=among.log)
    return trial.suggest_float(name, among.low, among.high, log=among.log)


class OperatorSpace:
    """A choice of operator, its own constants, and the solver's parameters."""

    def __init__(
        self, bases: Sequence[Candidate], starts: Sequence[Candidate], space: Space, pinned: Values
    ) -> None:
        self._bases = {each.operator.name: each for each in bases}
        self._starts, self._space, self._pinned = starts, space, pinned

    def _free(self, space: Space) -> Space:
        return tuple(each for each in space if each.is_searched and each.name not in self._pinned)

    @property
    def is_empty(self) -> bool:
        constants = (each.operator.constants for each in self._bases.values())
        return len(self._bases) == 1 and not self._free(sum(constants, self._space))

    @property
    def starts(self) -> list[Values]:
        return [
            {OPERATOR: start.operator.name}
            | {each.name: start.values[each.name] for each in self._free(self._space)}
            | {
                f"{start.operator.name}.{each.name}": start.values[each.name]
                for each in self._free(start.operator.constants)
            }
            for start in self._starts
        ]

    def candidate(self, trial: Trial) -> Candidate:
        names = list(self._bases)
        name = trial.suggest_categorical(OPERATOR, names) if len(names) > 1 else names[0]
        base, known = self._bases[name], [each.values for each in self._starts]
        values = suggest(trial, self._free(self._space), base.values, known)
        own = [each.values for each in self._starts if each.operator.name == name]
        constants = self._free(base.operator.constants)
        return base.with_values(suggest(trial, constants, values, own, f"{name}."))
