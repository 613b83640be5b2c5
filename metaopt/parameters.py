"""Parameters, declared once for `--set`, the genome, Optuna and the docs."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Any

from metaopt.errors import InputError, unknown

if TYPE_CHECKING:
    from numpy.random import Generator

Values = Mapping[str, Any]
_SECONDS = {"us": 1e-6, "\u00b5s": 1e-6, "ms": 1e-3, "": 1, "s": 1, "m": 60, "min": 60, "h": 3600}


@dataclass(frozen=True)
class Parameter:
    """Its type is its default's. Numbers are searched on a log scale when their range allows."""

    name: str
    default: Any
    help: str = ""
    choices: tuple[str, ...] = ()
    limits: tuple[float, float] = (-math.inf, math.inf)
    search: tuple[float, float] | None = None
    # It matters only when each of these parameters has one of the values given.
    when: Mapping[str, Any] = field(default_factory=dict, compare=False)
    identity: bool = False  # it says what the operator is, so tuning never changes it
    quiet: bool = False  # at its default it is not worth storing, and another class may differ
    takes_function: bool = False  # in place of text that names one

    def check(self, given: Any) -> Any:
        """The value, which may come as text, in the parameter's own type."""
        text = str(given).strip().lower()
        if self.choices or isinstance(self.default, bool):
            allowed = self.choices or ("true", "false")
            if text not in allowed:
                raise InputError(f"{self.name} must be one of {', '.join(allowed)}, not {given!r}")
            return text if self.choices else text == "true"
        if self.takes_function and callable(given):
            return given
        if isinstance(self.default, str):
            return ",".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
        whole, (low, high) = isinstance(self.default, int), self.limits
        try:
            value = float(given if isinstance(given, Real) and given is not True else text)
        except (ValueError, OverflowError):
            value = math.nan
        if not (math.isfinite(value) and low <= value <= high) or (whole and value % 1):
            kind = "a whole number" if whole else "a number"
            bounds = f" from {low:,.12g} to {high:,.12g}" if high < math.inf else ""
            raise InputError(f"{self.name} must be {kind}{bounds}, not {given!r}")
        return int(value) if whole else value

    def code(self, value: Any) -> Any:
        """The value as kernels know it: a choice is its index."""
        return self.choices.index(value) if self.choices else value

    @property
    def is_searched(self) -> bool:
        return bool(self.choices or self.search) and not self.identity

    @property
    def is_logarithmic(self) -> bool:
        return self.search is not None and self.search[0] > 0

    def is_active(self, values: Values) -> bool:
        return all(values[name] in allowed for name, allowed in self.when.items())

    def sample(self, rng: "Generator") -> Any:
        if self.choices:
            return self.choices[rng.integers(len(self.choices))]
        return self._at(rng.random())

    def perturb(self, value: Any, rng: "Generator") -> Any:
        """Another value, most often a near one."""
        if self.choices:
            others = [choice for choice in self.choices if choice != value]
            return others[rng.integers(len(others))]
        low, high = self._ends()
        here = math.log(max(value, 1e-300)) if self.is_logarithmic else value
        step = rng.normal() * (0.004, 0.02, 0.07, 0.2)[rng.integers(4)]
        moved = self._at(min(max((here - low) / (high - low), 0), 1) + step)
        if moved == value and isinstance(self.default, int) and self.search:
            return int(min(max(value + math.copysign(1, step), self.search[0]), self.search[1]))
        return moved

    def _ends(self) -> tuple[float, float]:
        low, high = self.search or self.limits
        return (math.log(low), math.log(high)) if self.is_logarithmic else (low, high)

    def _at(self, share: float) -> Any:
        low, high = self._ends()
        value = low + min(max(share, 0), 1) * (high - low)
        value = math.exp(value) if self.is_logarithmic else value
        return round(value) if isinstance(self.default, int) else rounded(value)


Space = tuple[Parameter, ...]


def rounded(value: float, digits: int = 3) -> float:
    """To so many significant digits."""
    return float(f"{value:.{digits}g}")


def defaults(space: Iterable[Parameter]) -> dict[str, Any]:
    return {parameter.name: parameter.default for parameter in space}


def checked(space: Iterable[Parameter], given: Values) -> dict[str, Any]:
    by_name = {parameter.name: parameter for parameter in space}
    for name in given:
        if name not in by_name:
            raise InputError(unknown("parameter", name, by_name))
    return {name: by_name[name].check(value) for name, value in given.items()}


def belonging(space: Iterable[Parameter], given: Values) -> dict[str, Any]:
    """The given values that belong to `space`, checked."""
    return {each.name: each.check(given[each.name]) for each in space if each.name in given}


def active(space: Iterable[Parameter], values: Values) -> dict[str, Any]:
    """The values without those that the others make irrelevant, or that go without saying."""
    idle = {
        each.name
        for each in space
        if not each.is_active(values) or (each.quiet and values[each.name] == each.default)
    }
    return {name: value for name, value in values.items() if name not in idle}


def seconds_in(time: float | str | None) -> float | None:
    """A duration: a number of seconds, or text such as 500us, 20ms, 2s, 5m or 1h."""
    if time is None:
        return None
    found = re.fullmatch(
        r"(\d*\.?\d+|\d+\.)(e[-+]?\d\d?)?\s*([a-z\u00b5]*)", str(time).strip().lower()
    )
    if not found or found[3] not in _SECONDS:
        raise InputError(f"time must be like 90s, 20ms, 5m or 2h, not {time!r}")
    return float(found[1] + (found[2] or "")) * _SECONDS[found[3]]
