"""Linear 0-1 programs in NumPy, with whole coefficients so that every sum is exact."""

from typing import Any

import numpy as np

from metaopt.core.arrays import grouped, ranks, squashed
from metaopt.core.direction import sign_for
from metaopt.errors import InputError

LARGEST_SUM = 2**61
_MOST_PLACES = 12
_TOLERANCE = 5e-7  # on a row's bounds, so that three thirds make 1; solvers allow twice that


def _whole(values: Any, group: Any, count: int) -> tuple[Any, Any]:
    """The values as integers, and for each group the power of ten that makes them so."""
    sums = np.bincount(group, np.abs(values.astype(float)), count)
    if not (sums < LARGEST_SUM).all():
        raise InputError("coefficients must be finite, and add up to less than 2^61 in each row")
    places = np.zeros(count, np.int64)
    if values.dtype.kind != "f":
        return values.astype(np.int64), places + 1
    for more in range(_MOST_PLACES):
        is_finer = ~np.isclose(values.round(more), values, rtol=1e-15, atol=0)
        places[group[is_finer]] = more + 1
    factors = 10 ** np.minimum(places, np.log10(LARGEST_SUM / (sums + 1))).astype(np.int64).clip(0)
    return np.rint(values * factors[group]).astype(np.int64), factors


def _upper_bounds(bounds: Any, factors: Any) -> Any:
    if bounds.dtype.kind != "f" and (factors == 1).all():
        return bounds.clip(-LARGEST_SUM, LARGEST_SUM)
    return (
        np.floor((bounds + _TOLERANCE) * factors).clip(-LARGEST_SUM, LARGEST_SUM).astype(np.int64)
    )


def _entries(matrix: Any) -> tuple[Any, Any, Any, tuple[int, int]]:
    if hasattr(matrix, "tocoo"):
        (matrix := matrix.tocoo(copy=True)).sum_duplicates()
        kept = matrix.data != 0
        return matrix.row[kept], matrix.col[kept], matrix.data[kept], matrix.shape
    row, column = np.nonzero(matrix := np.atleast_2d(matrix))
    return row, column, matrix[row, column], matrix.shape


class BinaryProgram:
    """Minimise `c @ x + offset` over x of 0 and 1, subject to `lb <= A @ x <= ub`.

    As for `scipy.optimize.milp`, `constraints` is a `LinearConstraint` or a tuple (A, lb, ub), or a
    list of those. A may be sparse.
    """

    def __init__(
        self,
        c: Any,
        constraints: Any = (),
        maximise: bool = False,
        offset: float = 0,
        names: Any = None,
    ) -> None:
        costs = np.append(np.ravel(c), offset)
        self.size, self.maximise = len(costs) - 1, bool(maximise)
        self.names = [f"x{at + 1}" for at in range(self.size)] if names is None else list(names)
        if not self.size or len(set(self.names)) != self.size:
            raise InputError("a program needs at least one variable, and a different name for each")
        costs, (self.divisor,) = _whole(costs, np.zeros(len(costs), np.int64), 1)
        costs = -sign_for(self.maximise) * costs
        self.cost, self.offset = costs[:-1], costs[-1]
        self.scale = float(np.abs(self.cost[self.cost != 0]).mean()) if self.cost.any() else 1.0
        is_one = hasattr(constraints, "A") or (
            isinstance(constraints, tuple)
            and len(constraints) == 3
            and not hasattr(constraints[0], "lb")
        )
        self._stack([constraints] if is_one else list(constraints or ()))

    def _stack(self, constraints: list[Any]) -> None:
        parts, count = [[np.zeros(0, np.int64)] * 5], 0
        for each in constraints:
            matrix, *bounds = (each.A, each.lb, each.ub) if hasattr(each, "lb") else each
            row, column, values, (rows, columns) = _entries(matrix)
            lower, upper = (np.ravel(one) for one in bounds)
            if (
                columns != self.size
                or not {len(lower), len(upper)} <= {1, rows}
                or np.isnan(np.r_[lower, upper]).any()
            ):
                raise InputError(
                    "A needs a column for each variable, and bounds for each of its rows"
                )
            values, factors = _whole(values, row, rows)
            lower, upper = -_upper_bounds(-lower, factors), _upper_bounds(upper, factors)
            parts.append(
                [count + row, column, values, np.resize(lower, rows), np.resize(upper, rows)]
            )
            count += rows
        row, column, values, self.lower, self.upper = map(np.concatenate, zip(*parts, strict=True))
        order, self.row_starts = grouped(row, count)
        self.row, self.column, self.coefficient = row[order], column[order], values[order]

    def activity(self, values: Any) -> Any:
        """Each row's sum of these, which are given for each entry."""
        return np.diff(np.r_[0, np.cumsum(values)][self.row_starts])

    def typical(self) -> Any:
        """The mean size of each row's coefficients, which its violations are measured in."""
        sizes = np.bincount(self.row, np.abs(self.coefficient), len(self.upper))
        return np.maximum(sizes / np.diff(self.row_starts).clip(1), 1)

    def _reduced_costs(self) -> Any:
        """The linear relaxation's reduced costs, with the rows' prices from subgradient steps."""
        typical = self.typical()
        share, lower, upper = (
            self.coefficient / typical[self.row],
            self.lower / typical,
            self.upper / typical,
        )
        prices, reduced = np.zeros(len(lower)), self.cost / self.scale
        for step in 0.5 * 0.9 ** np.arange(40):
            sums = np.bincount(self.row, share * (reduced < 0)[self.column], len(lower))
            aims = np.where(prices > 0, upper, np.where(prices < 0, lower, sums.clip(lower, upper)))
            prices += step * (sums - aims).clip(-1, 1)
            prices *= np.where(prices > 0, self.upper < LARGEST_SUM, self.lower > -LARGEST_SUM)
            reduced = self.cost / self.scale + np.bincount(
                self.column, share * prices[self.row], self.size
            )
        return reduced

    def feature(self, name: str) -> Any:
        if name == "cost":
            return ranks(self.cost)
        if name == "degree":
            return ranks(np.bincount(self.column, minlength=self.size))
        reduced = self._reduced_costs()
        return squashed(-reduced) if name == "margin" else ranks(-np.abs(reduced))
