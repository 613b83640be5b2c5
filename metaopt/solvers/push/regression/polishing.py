"""From a run's best program to its answer: the terms that matter, with fitted constants."""

import math
from collections.abc import Sequence
from operator import itemgetter

import numpy as np

from metaopt.native.blocks import Float64s
from metaopt.native.linking import run_kernel
from metaopt.parameters import rounded
from metaopt.solvers.push.bench import Bench
from metaopt.solvers.push.execution import Execution, list_all
from metaopt.solvers.push.judges.cases import CaseTask
from metaopt.solvers.push.judges.least_squares import FIRST_TERM, tabulate
from metaopt.solvers.push.limits import MAX_NUMBER
from metaopt.solvers.push.regression.terms import (
    Applied,
    Term,
    program_of,
    terms_of,
    tokens_of,
    weighted_sum,
)

_EXACT = 1e-11  # errors below this share of the targets' size are all as good
_KEPT_DIGITS = 12
_MOST_STEPS = 30  # of the search for constants


def _tabulate_all(e: Execution, task: CaseTask) -> None:
    list_all(e)
    tabulate(e, task)


class _Fitter:
    def __init__(self, bench: Bench) -> None:
        self._bench, self._rows = bench, bench.setup.training.tests

    def columns(self, terms: Sequence[Term]) -> tuple[Float64s, Float64s]:
        """The terms' values and a column of ones, then the targets."""
        self._bench.take(program_of(*reversed(terms)))
        run_kernel(_tabulate_all, self._bench.execution, self._bench.setup.training)
        count = FIRST_TERM + len(terms)
        table = self._bench.execution.table[: count * self._rows].reshape(count, -1)
        return np.vstack([table[FIRST_TERM:], np.ones(self._rows)]).T, table[0]

    def fit(self, terms: Sequence[Term]) -> tuple[Float64s, Float64s]:
        """The weights and the residuals."""
        values, targets = self.columns(terms)
        sizes = np.abs(values).max(axis=0).clip(1e-300)
        weights = np.linalg.lstsq(values / sizes, targets, rcond=1e-9)[0] / sizes
        weights = weights.clip(-MAX_NUMBER, MAX_NUMBER)
        return weights, targets - values @ weights

    def cost(self, terms: Sequence[Term], fitted: int = 0) -> float:
        """Schwarz's criterion, with a little for each token. `fitted` counts further constants."""
        residuals, targets = self.fit(terms)[1], self._bench.execution.table[: self._rows]
        square = np.mean(residuals**2) + np.mean((_EXACT * targets) ** 2) + 1e-300
        numbers = (len(terms) + fitted) * math.log(self._rows)
        return self._rows * math.log(square) + numbers + 0.1 * len([*tokens_of(*terms)])

    def folded(self, term: Term) -> Term:
        """The term, with a number in place of each part that is the same in every row."""
        if not isinstance(term, Applied):
            return term
        values = self.columns([term])[0][:, 0]
        if np.ptp(values) == 0:
            return float(values[0])
        return Applied(term.instruction, tuple(map(self.folded, term.operands)))


def _shorter(term: Term) -> list[Term]:
    """Every way to replace one of the term's instructions by one of its operands."""
    if not isinstance(term, Applied):
        return []
    name, operands = term
    inner = [
        Applied(name, (*operands[:at], other, *operands[at + 1 :]))
        for at, operand in enumerate(operands)
        for other in _shorter(operand)
    ]
    return [*operands, *inner]


def _pruned(fitter: _Fitter, terms: list[Term]) -> list[Term]:
    """Drop whole terms while that pays, and then parts of them."""
    cost = fitter.cost(terms)
    while better := _pruned_once(fitter, terms, cost):
        cost, terms = better
    return terms


def _pruned_once(
    fitter: _Fitter, terms: list[Term], cost: float
) -> tuple[float, list[Term]] | None:
    """A cheaper sum with its cost: without its worst term, or else with a part of one dropped."""
    fewer = (terms[:at] + terms[at + 1 :] for at in range(len(terms)))
    best = min(((fitter.cost(each), each) for each in fewer), key=itemgetter(0), default=None)
    if best and best[0] < cost:
        return best
    for at, term in enumerate(terms):
        for other in _shorter(term):
            shorter = [*terms[:at], other, *terms[at + 1 :]]
            if (new_cost := fitter.cost(shorter)) < cost:
                return new_cost, shorter
    return None


def _with_best_constants(fitter: _Fitter, terms: list[Term]) -> list[Term]:
    from scipy.optimize import least_squares

    def with_constants(values: Float64s) -> list[Term]:
        new = iter(np.nan_to_num(values).clip(-MAX_NUMBER, MAX_NUMBER).tolist())
        return terms_of(" ".join(one if isinstance(one, str) else str(next(new)) for one in tokens))

    def residuals(values: Float64s) -> Float64s:
        return fitter.fit(with_constants(values))[1]

    tokens = list(tokens_of(*terms))
    if not (start := [each for each in tokens if isinstance(each, float)]):
        return terms
    found = least_squares(residuals, start, max_nfev=_MOST_STEPS, gtol=1e-14)
    fitted = with_constants(found.x)
    return fitted if fitter.cost(fitted, len(start)) < fitter.cost(terms) else terms


def polished(bench: Bench, program: str, most_terms: int) -> Term:
    fitter = _Fitter(bench)
    terms = _pruned(fitter, [fitter.folded(each) for each in terms_of(program)[-most_terms:]])
    terms = _pruned(fitter, _with_best_constants(fitter, terms))
    *weights, constant = fitter.fit(terms)[0]
    constant *= abs(constant) > _EXACT * np.abs(fitter.columns([])[1]).mean()
    *weights, constant = [rounded(each, _KEPT_DIGITS) for each in (*weights, constant)]
    return weighted_sum(terms, weights, constant)
