"""Calling a user's objective from kernels, for any kind of solution."""

import math
from typing import Any

from metaopt.core import prices
from metaopt.core.reals import encode_real
from metaopt.core.state import Search
from metaopt.native.blocks import Block, Int64s
from metaopt.native.intrinsics import address_of_array, call_for_float
from metaopt.native.jit import inlined


class Called(Block):
    """For a kind's problem. The functions take a solution's address and length, and `data`."""

    objective: int
    diagnose: int  # called when the objective gave no finite number, to record why
    data: int
    sign: float


class Copied(Block):
    """For a kind's member: the functions' own copy, 64 bits wide so that sums cannot overflow."""

    copy: Int64s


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
