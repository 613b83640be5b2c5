"""Checking a user's incremental evaluation against the objective, before any run relies on it."""

import math

import numpy as np
from numba.extending import is_jitted

from metaopt.errors import InputError
from metaopt.problems.objectives import Scorer, attempt
from metaopt.problems.user_instance import UserInstance, first_state

_CHECKED_MOVES, _CHECKED_IN_PYTHON = 4000, 200
_TOLERANCE = 1e-9


def check_delta(instance: UserInstance) -> None:
    """Along a walk that mostly climbs, since good solutions may hold cases of their own."""
    functions, data, form, *_ = instance.recipe
    assert functions.delta
    rng, sign = np.random.default_rng(0), instance.sign
    (solution,), scorer = form.random_solutions(rng, 1), Scorer(functions.objective, data)
    value, kept = scorer.evaluate(solution.copy()), first_state(functions, solution, data)
    states, moves = [kept] * bool(functions.state), 0
    for _ in range(_CHECKED_MOVES if is_jitted(functions.objective) else _CHECKED_IN_PYTHON):
        if not (drawn := form.kind.random_move(rng, solution, form.values)):
            return
        (move, child, undoing), given = drawn, solution.copy()
        change = attempt("delta", functions.delta, given, *states, *move, data)
        true = (new := scorer.evaluate(child.copy())) - value
        if not np.array_equal(given, solution):
            raise InputError("`delta` must leave the solution as it is")
        if not (
            isinstance(change, int | float | np.number)
            and math.isclose(change, true, abs_tol=_TOLERANCE * max(abs(value), abs(new)))
        ):
            suspects = "`delta` or `update`" if states and moves else "`delta`"
            shown = np.array2string(solution, separator=", ", threshold=200, max_line_width=10**4)
            cause = f"for the move {move} from {shown} it gives {change}"
            cause += f", but the objective changes by {true:.12g}"
            raise InputError(f"instance {instance.name}: {suspects} is wrong: {cause}")
        if sign * true >= 0 or rng.random() < 0.1:
            solution, value, moves = child, new, moves + 1
            if functions.update:
                attempt("update", functions.update, solution.copy(), kept, *undoing, data)
