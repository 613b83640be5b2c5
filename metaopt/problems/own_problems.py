"""The block for a user's instance, from what its functions say. Exports build theirs here too."""

import math
from typing import Any

import numpy as np

from metaopt.core.direction import sign_for
from metaopt.core.state import NO_FALLBACK
from metaopt.errors import InputError
from metaopt.problems.callers import violation_of

PROBES = 8  # random solutions that are scored for each instance
_SWAPS = 4  # for each solution


def is_maximised(given: Any) -> bool:
    """A user's class may say so in four ways. A script's `minimize` may be SciPy's function."""
    senses = {"maximise": True, "maximize": True, "minimise": False, "minimize": False}
    maximise = True
    for key, sense in senses.items():
        if (flag := getattr(given, key, None)) is not None and not callable(flag):
            if flag not in (True, False):
                raise InputError(f"`{key}` must be True or False, not {flag!r:.40}")
            maximise = bool(flag) == sense
    return maximise


def joined(lists: Any) -> tuple[Any, Any]:
    """Where each position's neighbours begin, and all of them."""
    lists = [list(each) for each in lists]
    return np.r_[0, np.cumsum(list(map(len, lists)))], np.array(
        [at for each in lists for at in each]
    )


def state_of(functions: Any, solution: Any, data: Any) -> Any:
    """What the user's `state` gives, which may be an array that it goes on using."""
    return functions.state(solution.copy(), data) if functions.state else np.zeros(0)


def typical_move(values: Any, size: int) -> float:
    """Estimates what one move changes the objective by, from its values for random solutions."""
    return float(2 * np.std(values) / math.sqrt(size)) or 1.0


def typical_loss(own: Any, solution: Any, small_move: Any, sweeps: int = 3) -> float:
    """What a small move loses after a quick descent from the solution; 0 if none loses.

    Annealing needs this scale. Moves from random solutions, and the dearer ones from good
    solutions, mostly show the size of the objective's penalties. `small_move(position)` gives a
    move's numbers, the entries that it writes from that position on, and the numbers that undo it.
    """
    (*_, delta, state, update), data, sign = own.functions, own.data, sign_for(own.maximise)
    arrays = [solution, *([state_of(own.functions, solution, data).copy()] if state else [])]
    for _ in range(sweeps):
        losses = []
        for at in range(len(solution)):
            if drawn := small_move(at):
                move, entries, undoing = drawn
                if (gain := sign * delta(*arrays, *move, data)) < 0:
                    losses.append(-gain)
                elif gain > 0:
                    solution[at : at + len(entries)] = entries
                    if update:
                        update(*arrays, *undoing, data)
    return float(np.quantile(losses, 0.25)) if losses else 0.0


def is_quick(fields: dict[str, Any]) -> bool:
    """Whether a block's `delta` is compiled and tells all, so that it may be studied first."""
    return bool(fields.get("data") and fields.get("delta") and not fields.get("constraints"))


def typical_violation(constraints: Any, data: Any, solutions: Any) -> float:
    """What one move changes the violation by. Swaps stand for the moves of every kind."""
    rng, changes = np.random.default_rng(0), []
    for solution in solutions:
        before = violation_of(constraints(solution.copy(), data))
        for one, other in rng.integers(len(solution), size=(_SWAPS, 2)):
            child = solution.copy()
            child[[one, other]] = solution[[other, one]]
            changes.append(abs(violation_of(constraints(child, data)) - before))
        changes.append(before / len(solution))
    return float(np.mean([change for change in changes if change] or 1.0))


def problem_fields(own: Any, solutions: Any, values: Any) -> dict[str, Any]:
    """`own` has `functions`, `data`, `neighbours` and `maximise`. `values` are the `solutions`'."""
    size, sign = len(solutions[0]), sign_for(own.maximise)
    fields = {"size": size, "fallback": NO_FALLBACK, "sign": sign}
    fields |= {"neighbour_starts": own.neighbours[0], "neighbours": own.neighbours[1]}
    if not (constraints := own.functions.constraints):
        return fields
    # A run would otherwise take the penalties for its typical move.
    move = typical_move(values, size)
    price = move / typical_violation(constraints, own.data, solutions)
    return fields | {"scale": move, "violation_price": price}
