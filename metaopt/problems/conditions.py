"""From a table's columns to the few yes-or-no conditions that a formula may be made of.

Only the rows given are looked at, so a fold's test rows have no say in thresholds or selection.
"""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from metaopt.errors import InputError
from metaopt.native.blocks import Float64s
from metaopt.parameters import rounded
from metaopt.problems.columns import Column, Scale
from metaopt.problems.truth_table import Booleans

USUAL_CONDITIONS = 32
MAX_COLUMNS = 500  # of a wider table, only the most telling are searched for conditions
_MOST_PAIRED = 1500  # conditions that are tried in pairs
_MOST_CATEGORIES = 64  # of one column
_FEW_LEVELS = 4  # a numeric column with no more, such as a genotype, is also tested for equality
_SECOND_CHOICE = 0.5  # the weight of a column's further thresholds, which mostly repeat its first
_PLAIN = re.compile(r"(?!(and|or|not|true|false|is|if|else)$)\w[\w.\-/]*", re.IGNORECASE)


def quoted(text: str) -> str:
    return text if _PLAIN.fullmatch(text) else json.dumps(text, ensure_ascii=False)


@dataclass(frozen=True)
class Condition:
    """A missing cell fails every test but `missing`."""

    column: str
    test: str  # ">", "=" or "missing"
    value: float | str = ""
    other: float | str | None = None  # the only other value that the column has, if so
    has_gaps: bool = False  # the column has missing cells
    scale: Scale = Scale()  # noqa: RUF009

    def __call__(self, column: Column) -> Booleans:
        if self.test == "missing":
            return column.missing
        holds = column.values > self.value if self.test == ">" else column.values == self.value
        return np.asarray(holds, bool)

    def stored(self) -> dict[str, Any]:
        return {"column": self.column, "test": self.test, "value": self.value}

    @classmethod
    def from_stored(cls, stored: Any) -> "Condition":
        match stored:
            case {"column": str(column), "test": "missing"}:
                return cls(column, "missing")
            case {"column": str(column), "test": ">" | "=" as test, "value": int(x) | float(x)}:
                return cls(column, test, float(x))
            case {"column": str(column), "test": "=", "value": str(text)}:
                return cls(column, "=", text)
        raise InputError("a condition needs a column, a test (>, = or missing) and a value")

    def text(self, *, negated: bool = False) -> str:
        name, test, value = quoted(self.column), self.test, self.value
        if test == "missing":
            return f"{name} is {'not ' * negated}missing"
        if negated and test == ">" and self.has_gaps:
            return f"not {self.text()}"
        if negated and self.other is not None:
            value = self.other
        elif negated:
            test = "<=" if test == ">" else "!="
        if isinstance(value, str):
            return f"{name} {test} {quoted(value)}"
        spelt = self.scale.spell(value)
        return f"{name} {test} {quoted(spelt) if self.scale.levels else spelt}"


def _explained(positives: Any, rows: Any, base: float) -> Any:
    """A group's term of the chi-squared statistic, where `base` is the share of positive rows."""
    return (positives - base * rows) ** 2 / (np.maximum(rows, 1) * base * (1 - base))


def _between(low: float, high: float) -> float:
    """A number of few digits near the middle."""
    middle = low / 2 + high / 2
    shortened = (rounded(middle, digits) for digits in range(1, 17))
    near = (
        each for each in shortened if abs(each - middle) <= (high / 8 - low / 8) and each < high
    )
    return next(near, low)


def _best_cut(values: Float64s, target: Booleans) -> int:
    """How many of the sorted values lie below the threshold that tells most; 0 if none does."""
    base, below = float(target.mean()) if len(target) else 0.0, np.arange(1, len(values))
    if base in (0, 1):
        return 0
    positives = target.cumsum()[:-1]
    above = _explained(target.sum() - positives, len(values) - below, base)
    merits = (_explained(positives, below, base) + above) * (values[1:] > values[:-1])
    return int(merits.argmax()) + 1 if merits.any() else 0


def _thresholds(numbers: Float64s, target: Booleans) -> list[float]:
    """The best, then the best on each side of it, then the quartiles."""
    order = np.argsort(numbers, kind="stable")
    values, target = numbers[order], target[order]
    best = _best_cut(values, target)
    cuts = [best, _best_cut(values[:best], target[:best])]
    cuts.append(best + _best_cut(values[best:], target[best:]))
    quartiles = values[len(values) * np.array([2, 1, 3]) // 4]
    cuts += np.searchsorted(values, quartiles, side="right").tolist()
    return [
        _between(*values[at - 1 : at + 1]) for at in dict.fromkeys(cuts) if 0 < at < len(values)
    ]


def _candidates(column: Column, target: Booleans) -> Iterator[tuple[Condition, float]]:
    """With the weight that each is given."""
    known = ~column.missing
    cells = column.values[known]
    counts, has_gaps = Counter(cells.tolist()), not known.all()
    equals = Condition(column.name, "=", has_gaps=has_gaps, scale=column.reading.scale)
    if has_gaps:
        yield Condition(column.name, "missing"), _SECOND_CHOICE
    if len(counts) == 2 and not has_gaps:
        first, second = counts
        yield replace(equals, value=first, other=second), 1.0
    elif not column.is_numeric or len(counts) <= 2:
        common = counts.most_common(_MOST_CATEGORIES)
        yield from ((replace(equals, value=value), 1.0) for value, count in common if count > 1)
    elif len(counts) <= _FEW_LEVELS:
        levels = sorted(counts)
        yield from ((replace(equals, test=">", value=level), 1.0) for level in levels[:-1])
        yield from ((replace(equals, value=level), 1.0) for level in levels[1:-1])
    else:
        for rank, value in enumerate(_thresholds(cells, target[known])):
            yield replace(equals, test=">", value=value), _SECOND_CHOICE if rank else 1.0


def _separations(columns: Sequence[Column], target: Booleans) -> Float64s:
    """Golub's signal-to-noise ratio of each numeric column, and infinity for any other."""
    table = np.ma.masked_invalid([column.numbers for column in columns])
    ones, others = table[:, target], table[:, ~target]
    with np.errstate(all="ignore"):
        spread = ones.std(axis=1) + others.std(axis=1) + 1e-300
        ratios = np.ma.filled(abs(ones.mean(axis=1) - others.mean(axis=1)) / spread, 0)
    return np.where([column.is_numeric for column in columns], ratios, np.inf)


def _pair_merits(holds: Booleans, target: Booleans, alone: Float64s) -> Float64s:
    """The most that each condition tells together with another beyond what either does alone.

    What the best of so many pairs would tell by chance is taken off.
    """
    table, base = holds.astype(np.float32), float(target.mean())
    cells = []
    for rows in (table[:, target], table):
        both, each = rows @ rows.T, rows.sum(axis=1)
        only = each[:, None] - both
        cells.append((both, only, only.T, rows.shape[1] - both - only - only.T))
    together = sum(_explained(ones, rows, base) for ones, rows in zip(*cells, strict=True))
    gains = together - np.add.outer(alone, alone)
    merits: Float64s = gains.max(axis=1) - 4 * math.log(len(holds))
    return merits


def choose_conditions(columns: Sequence[Column], target: Booleans, count: int) -> list[Condition]:
    """At most `count` different ones, the most telling first."""
    if target.all() or not target.any():
        return []
    # Among conditions that tell as much, those of the columns that separate best come first.
    order = np.arange(len(columns))
    if len(columns) > count:
        order = np.argsort(-_separations(columns, target), kind="stable")[:MAX_COLUMNS]
    found: dict[bytes, tuple[Condition, float, Booleans]] = {}
    for column in (columns[at] for at in order.tolist()):
        for condition, weight in _candidates(column, target):
            holds = condition(column)
            if holds.any() and not holds.all():
                found.setdefault((holds ^ holds[0]).tobytes(), (condition, weight, holds))
    if not found:
        return []
    conditions, weights, rows = zip(*found.values(), strict=True)
    holds, base = np.array(rows), float(target.mean())
    alone: Any = sum(
        _explained(side[:, target].sum(axis=1), side.sum(axis=1), base) for side in (holds, ~holds)
    )
    merits = alone * np.array(weights)
    if len(conditions) > count:
        paired = np.argsort(-merits, kind="stable")[:_MOST_PAIRED]
        merits[paired] += _pair_merits(holds[paired], target, alone[paired]).clip(0)
    return [conditions[at] for at in np.argsort(-merits.round(6), kind="stable")[:count]]
