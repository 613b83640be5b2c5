"""A user's incremental evaluation: giving it to the kernels, and checking it first."""

import ctypes
import math
import weakref
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numba
import numpy as np

from metaopt.errors import InputError
from metaopt.native.holding import array_at, held_values
from metaopt.native.jit import COMPILE_LOCK
from metaopt.problems.objectives import Binding, attempt, is_compiled

if TYPE_CHECKING:
    from metaopt.problems.user_instance import Form, UserInstance

# The solution and its length, the instance, the state and its length, a move, and the answer
_ARGUMENTS = 8
_CALLBACK = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * _ARGUMENTS)
_CHECKED_MOVES, _CHECKED_IN_PYTHON = 4000, 200
_TOLERANCE = 1e-9


class Increments(NamedTuple):
    delta: Callable[..., float]
    state: Callable[[Any, Any], Any] | None
    update: Callable[..., Any] | None


def _callers(increments: Increments, numbers: int, dtype: Any, take: Any) -> dict[str, Any]:
    """As the kernels call them. A move has so many `numbers`, and `take` gives the instance."""
    delta, state, update = increments
    leading = 1 + bool(state)

    def call_delta(
        at: int, size: int, data: int, kept: int, words: int, one: int, two: int, answer: int
    ) -> None:
        arrays = array_at(at, size, np.int64), array_at(kept, words, dtype)
        arguments = arrays[:leading] + (one, two)[:numbers] + (take(data, False),)
        array_at(answer, 1, np.float64)[0] = delta(*arguments)

    def call_update(
        at: int, size: int, data: int, kept: int, words: int, one: int, two: int, answer: int
    ) -> None:
        arrays = array_at(at, size, np.int64), array_at(kept, words, dtype)
        update(*(arrays + (one, two)[:numbers] + (take(data, False),)))  # type: ignore[misc]
        array_at(answer, 1, np.float64)[0] = 0.0

    def fill_state(
        at: int, size: int, data: int, kept: int, words: int, one: int, two: int, answer: int
    ) -> None:
        array_at(kept, words, dtype)[:] = state(array_at(at, size, np.int64), take(data, True))  # type: ignore[misc]
        array_at(answer, 1, np.float64)[0] = 0.0

    return {"delta": call_delta} | (
        {"update": call_update, "fill_state": fill_state} if state else {}
    )


@cache
def _compiled(increments: Increments, numbers: int, dtype: Any, kind: Any) -> dict[str, Any]:
    """Counting references to the instance's arrays would take longer than many a `delta`."""
    signature = numba.void(*[numba.int64] * _ARGUMENTS)
    callers = _callers(increments, numbers, dtype, held_values(kind).take).items()
    return {name: numba.cfunc(signature, _nrt=name == "fill_state")(one) for name, one in callers}


def _guarded(name: str, caller: Callable[..., None], binding: Binding) -> Any:
    def callback(*arguments: int) -> None:
        try:
            caller(*arguments)
        except Exception as error:
            binding.failure = InputError(f"`{name}` raised {type(error).__name__}: {error}")
        except BaseException as error:  # even Ctrl-C cannot pass through the kernel
            binding.failure = error

    return _CALLBACK(callback)


def _first_state(increments: Increments, solution: Any, data: Any) -> Any:
    if not increments.state:
        return np.zeros(0)
    state = attempt("state", increments.state, solution.copy(), data)
    if (
        not isinstance(state, np.ndarray)
        or state.ndim != 1
        or state.dtype not in (np.int64, np.float64)
    ):
        raise InputError("`state` must return an array of int64 or float64, with one dimension")
    return state.copy()


def _call_once(increments: Increments, form: "Form", solution: Any, state: Any, data: Any) -> None:
    """So that Numba compiles them by their own options, and its errors are theirs."""
    if drawn := form.kind.random_move(np.random.default_rng(0), solution, form.values):
        move, child, undoing = drawn
        attempt("delta", increments.delta, solution, *[state] * bool(increments.state), *move, data)
        if increments.update:
            attempt("update", increments.update, child, state, *undoing, data)


def bind_increments(increments: Increments, binding: Binding, form: "Form") -> dict[str, int]:
    """The fields of `Called` for them."""
    (solution,) = form.kind.random_solutions(np.random.default_rng(0), 1, *form[1:])
    state, data = _first_state(increments, solution, binding.data), binding.data
    fitted = increments, form.kind.move_numbers, state.dtype.type
    if binding.address and all(map(is_compiled, filter(None, increments))):
        _call_once(increments, form, solution, state, data)
        with COMPILE_LOCK:
            found = {
                name: one.address for name, one in _compiled(*fitted, numba.typeof(data)).items()
            }
    else:
        callers = _callers(*fitted, lambda *_: data).items()
        binding.kept += (callbacks := [_guarded(*each, weakref.proxy(binding)) for each in callers])
        addresses = (ctypes.cast(each, ctypes.c_void_p).value for each in callbacks)
        found = dict(zip(dict(callers), addresses, strict=True))
    return found | {"state_size": len(state)}


def check_delta(instance: "UserInstance") -> None:
    """Along a walk that mostly climbs, since good solutions may hold cases of their own."""
    objective, data, form, increments, *_ = instance.recipe
    assert increments
    rng, sign = np.random.default_rng(0), 1 if instance.maximise else -1
    (solution,) = form.kind.random_solutions(rng, 1, *form[1:])
    value, kept = instance.model.evaluate(solution.copy()), _first_state(increments, solution, data)
    states, moves = [kept] * bool(increments.state), 0
    for _ in range(_CHECKED_MOVES if is_compiled(objective) else _CHECKED_IN_PYTHON):
        if not (drawn := form.kind.random_move(rng, solution, form.values)):
            return
        (move, child, undoing), given = drawn, solution.copy()
        change = attempt("delta", increments.delta, given, *states, *move, data)
        true = (new := instance.model.evaluate(child.copy())) - value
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
            if increments.update:
                attempt("update", increments.update, solution.copy(), kept, *undoing, data)
