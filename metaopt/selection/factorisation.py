"""Non-negative factorisation of the known outcomes, for DOF and SFIMX.

The outcomes are near W H, with W's columns in `centres` and H's rows in `loadings`. It is found by
coordinate descent (HALS). `residual` is 0 where an outcome is unknown.
"""

import math

from metaopt.native.jit import inlined, outlined, summing
from metaopt.native.random import uniform
from metaopt.selection.state import Selection

_ITERATIONS = 30
# With few known outcomes for each candidate, unpenalised factors would fit them and nothing else.
_RIDGE = 0.02


@inlined
def _is_known(s: Selection, entry: int) -> float:
    return 1.0 * bool(s.wanted[entry])


@inlined
def estimate(s: Selection, member: int, test: int) -> float:
    total = 0.0
    for factor in range(s.objectives):
        total += s.centres[factor * s.count + member] * s.loadings[factor * s.tests + test]
    return total


@outlined
def _start(s: Selection) -> None:
    size = 1 / math.sqrt(s.objectives)
    for index in range(s.objectives * s.count):
        s.centres[index] = size * (0.5 + uniform(s))
    for index in range(s.objectives * s.tests):
        s.loadings[index] = size * (0.5 + uniform(s))
    for member in range(s.count):
        for test in range(s.tests):
            entry = member * s.tests + test
            s.wanted[entry] = s.wanted[entry] if s.plan else 1
            known = s.outcomes[entry] - estimate(s, member, test)
            s.residual[entry] = known if s.wanted[entry] else 0.0


@summing
def _update_weights(s: Selection, factor: int, ridge: float) -> None:
    loadings, residual, first = s.loadings, s.residual, factor * s.tests
    for member in range(s.count):
        row, pull, norm = member * s.tests, 0.0, 0.0
        for test in range(s.tests):
            pull += residual[row + test] * loadings[first + test]
            norm += _is_known(s, row + test) * loadings[first + test] ** 2
        old = s.centres[factor * s.count + member]
        new = max((pull + old * norm) / (norm + ridge), 0.0)
        s.centres[factor * s.count + member] = new
        for test in range(s.tests):
            residual[row + test] -= _is_known(s, row + test) * (new - old) * loadings[first + test]


@summing
def _update_loadings(s: Selection, factor: int, ridge: float) -> None:
    residual, sums, tests = s.residual, s.test_reals, s.tests
    for index in range(2 * tests):
        sums[index] = 0.0
    for member in range(s.count):
        row, weight = member * tests, s.centres[factor * s.count + member]
        for test in range(tests):
            sums[test] += residual[row + test] * weight
        for test in range(tests):
            sums[tests + test] += _is_known(s, row + test) * weight * weight
    for test in range(tests):
        old, norm = s.loadings[factor * tests + test], sums[tests + test]
        s.loadings[factor * tests + test] = new = max(
            (sums[test] + old * norm) / (norm + ridge), 0.0
        )
        sums[test] = new - old
    for member in range(s.count):
        row, weight = member * tests, s.centres[factor * s.count + member]
        for test in range(tests):
            residual[row + test] -= _is_known(s, row + test) * weight * sums[test]


@outlined
def factorise(s: Selection) -> None:
    _start(s)
    ridge = _RIDGE if s.plan else 1e-12
    for _ in range(_ITERATIONS):
        for factor in range(s.objectives):
            _update_weights(s, factor, ridge)
            _update_loadings(s, factor, ridge)
    s.steps += _ITERATIONS * s.objectives * s.count * s.tests
