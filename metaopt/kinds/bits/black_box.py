"""The kernels of an objective that can only be called."""

import math
from typing import Any

from metaopt.core import prices
from metaopt.core.reals import encode_real
from metaopt.kinds.bits.state import BitKernels, BitProblem, BitSearch, BitString
from metaopt.native.blocks import Int64s
from metaopt.native.intrinsics import address_of_array, call_for_float
from metaopt.native.jit import inlined


class BlackBox(BitProblem):
    """The functions take the address and length of the bits, and `data`."""

    objective: int
    diagnose: int  # called when the objective gave no finite number, to record why
    data: int
    sign: float


class Argument(BitString):
    # The functions' own copy, 64 bits wide so that sums cannot overflow.
    copy: Int64s


def new_member(problem: BlackBox, upkeep: frozenset[str], **fields: Any) -> Argument:
    return Argument(**fields, copy=problem.size)


@inlined
def _call(problem: BlackBox, member: Argument, function: int, flipped: int) -> float:
    for position in range(problem.size):
        member.copy[position] = member.bits[position] ^ (position == flipped)
    value: float = call_for_float(
        function, address_of_array(member.copy), problem.size, problem.data
    )
    return value


@inlined
def _total(search: BitSearch, problem: BlackBox, member: Argument, flipped: int) -> int:
    search.steps += prices.UNIT
    value = 0.0 if search.failed else _call(problem, member, problem.objective, flipped)
    if not abs(value) < math.inf:
        _call(problem, member, problem.diagnose, flipped)
        search.failed, search.evaluation_limit, value = 1, 0, 0.0
    return encode_real(problem.sign * value + 0.0)


def reset(search: BitSearch, problem: BlackBox, member: Argument) -> None:
    member.total = _total(search, problem, member, -1)


def flip(search: BitSearch, problem: BlackBox, member: Argument, position: int) -> None:
    pass


def probe(search: BitSearch, problem: BlackBox, member: Argument, position: int) -> None:
    search.total = _total(search, problem, member, position)


KERNELS = BitKernels(reset=reset, flip=flip, probe=probe)
