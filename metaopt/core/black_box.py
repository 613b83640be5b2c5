"""Calling a user's functions from kernels, for any kind of solution."""

import math
from typing import Any

from metaopt.core import prices
from metaopt.core.reals import decode_real, encode_real
from metaopt.core.state import Search
from metaopt.native.blocks import Block, Float64s, Int32s, Int64s
from metaopt.native.intrinsics import address_of_array, call, call_for_float
from metaopt.native.jit import inlined
from metaopt.native.random import below


class Called(Block):
    """For a kind's problem. The functions take a solution's address and length, and `data`."""

    objective: int
    diagnose: int  # called when the objective gave no finite number, to record why
    data: int
    sign: float
    # Optional. These also take the state's address and length, a move and the answer's address.
    delta: int
    fill_state: int
    update: int
    state_size: int
    neighbour_starts: Int32s
    neighbours: Int32s


class Copied(Block):
    """For a kind's member: the functions' own copy, 64 bits wide so that sums cannot overflow."""

    copy: Int64s
    value: float  # the copy's, maximised, where there is a `delta`
    state: Int64s
    answer: Float64s


def copied_room(problem: Any) -> dict[str, int]:
    return {"copy": problem.size, "state": problem.state_size, "answer": 1}


@inlined
def _call(
    problem: Any, member: Any, function: int, entries: Any, position: int, entry: int
) -> float:
    for at in range(problem.size):
        member.copy[at] = entry if at == position else entries[at]
    value: float = call_for_float(
        function, address_of_array(member.copy), problem.size, problem.data
    )
    return value


@inlined
def total_of(
    search: Search, problem: Any, member: Any, entries: Any, position: int, entry: int
) -> int:
    """With another entry in that position, unless it is -1."""
    search.steps += prices.UNIT
    value = (
        0.0
        if search.failed
        else _call(problem, member, problem.objective, entries, position, entry)
    )
    if not abs(value) < math.inf:
        _call(problem, member, problem.diagnose, entries, position, entry)
        search.failed, search.evaluation_limit, value = 1, 0, 0.0
    return encode_real(problem.sign * value + 0.0)


@inlined
def _answer(
    search: Search, problem: Any, member: Any, function: int, one: int, other: int
) -> float:
    """A function that raises leaves no answer."""
    member.answer[0] = math.nan
    search.steps += prices.USERS_CALL
    if not search.failed:
        solution, state = address_of_array(member.copy), address_of_array(member.state)
        answer = address_of_array(member.answer)
        call(
            function,
            solution,
            problem.size,
            problem.data,
            state,
            problem.state_size,
            one,
            other,
            answer,
        )
    if not abs(member.answer[0]) < math.inf:
        search.failed, search.evaluation_limit, member.answer[0] = 1, 0, 0.0
    return float(member.answer[0])


@inlined
def copy_afresh(search: Search, problem: Any, member: Any, entries: Any) -> None:
    member.value = decode_real(total_of(search, problem, member, entries, -1, 0))
    if problem.fill_state:
        _answer(search, problem, member, problem.fill_state, 0, 0)
    search.steps += prices.USERS_ENTRY * problem.size


@inlined
def value_after(search: Search, problem: Any, member: Any, one: int, other: int) -> float:
    """Of the copy, if it made that move."""
    return float(
        member.value + problem.sign * _answer(search, problem, member, problem.delta, one, other)
    )


@inlined
def update_state(search: Search, problem: Any, member: Any, one: int, other: int) -> None:
    """Once the copy has made the move."""
    if problem.update:
        _answer(search, problem, member, problem.update, one, other)
        search.steps += prices.USERS_UPDATE


@inlined
def pick_neighbour(search: Search, problem: Any, position: int) -> int:
    first, end = problem.neighbour_starts[position], problem.neighbour_starts[position + 1]
    return int(problem.neighbours[first + below(search, end - first)]) if end > first else -1
