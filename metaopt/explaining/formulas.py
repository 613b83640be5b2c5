"""Formulas as weighted sums of readings, so that constants fold."""

import math
from collections.abc import Callable
from typing import NamedTuple


def number(value: float) -> str:
    return f"{value + 0:.6g}"


class Formula(NamedTuple):
    terms: tuple[tuple[float, str], ...] = ()  # each is a weight, and a name, call or product
    constant: float = 0.0

    @classmethod
    def of(cls, text: str) -> "Formula":
        return cls(((1.0, text),))

    def plus(self, other: "Formula") -> "Formula":
        return Formula(self.terms + other.terms, self.constant + other.constant)

    def scaled(self, factor: float) -> "Formula":
        terms = tuple((weight * factor, text) for weight, text in self.terms)
        return Formula(terms if factor else (), self.constant * factor)

    def times(self, other: "Formula") -> "Formula":
        if self.terms and other.terms:
            (weight, one), (other_weight, two) = self._factor, other._factor
            return Formula(((weight * other_weight, f"{one} * {two}"),))
        return self.scaled(other.constant) if self.terms else other.scaled(self.constant)

    def over(self, other: "Formula") -> "Formula":
        if other.terms:
            return Formula.of(f"{self.operand} / {other.operand}")
        return self.scaled(1 / other.constant if other.constant else 0)

    @property
    def _factor(self) -> tuple[float, str]:
        return self.terms[0] if len(self.terms) == 1 and not self.constant else (1.0, self.operand)

    @property
    def operand(self) -> str:
        """In brackets, unless it is a name, a call or a number."""
        text, depth = str(self), 0
        for char in text:
            depth += (char in "([") - (char in ")]")
            if char in " -" and not depth:
                return f"({text})"
        return text

    def __str__(self) -> str:
        weights: dict[object, float] = {}
        for at, (weight, text) in enumerate(self.terms):  # two draws are never the same term
            key = (text, at if "(" in text else None)
            weights[key] = weights.get(key, 0) + weight
        parts = [(weight, key[0]) for key, weight in weights.items()]  # type: ignore[index]
        parts += [(self.constant, "")] if self.constant or not parts else []
        whole = ""
        for weight, text in parts:
            size = [number(abs(weight))] * (abs(weight) != 1 or not text)
            sign = (" - " if weight < 0 else " + ") if whole else "-" * (weight < 0)
            whole += sign + " * ".join(filter(None, [*size, text]))
        return whole


def _applied(name: str, function: Callable[..., float]) -> Callable[..., Formula]:
    def apply(*operands: Formula) -> Formula:
        if any(each.terms for each in operands):
            return Formula.of(f"{name}({', '.join(map(str, operands))})")
        return Formula((), function(*(each.constant for each in operands)))

    return apply


ONE = Formula((), 1.0)
# By instruction. Each is given the operands that it reads.
ARITHMETIC: dict[str, Callable[..., Formula]] = {
    "Add": Formula.plus,
    "Sub": lambda one, other: one.plus(other.scaled(-1)),
    "Mul": Formula.times,
    "Scale": Formula.times,
    "Div": Formula.over,
    "Inc": ONE.plus,
    "Dec": ONE.scaled(-1).plus,
    "Ivt": lambda one: one.scaled(-1),
    "Clr": Formula,
    "Set": lambda one: one,
    "Min": _applied("min", min),
    "Max": _applied("max", max),
    "Exp": _applied("exp", lambda power: math.exp(min(power, 700))),
}
