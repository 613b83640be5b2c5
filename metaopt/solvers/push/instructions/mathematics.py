"""Powers, logarithms, rounding and angles. As in Clojush, an undefined result is 0."""

import math

from metaopt.native.intrinsics import real_from
from metaopt.native.jit import inlined
from metaopt.solvers.push.instructions.table import instruction
from metaopt.solvers.push.limits import MAX_NUMBER
from metaopt.solvers.push.state import tidied
from metaopt.solvers.push.words import FLOAT, INTEGER

_LARGEST_EXPONENT = 40


@instruction("{}_negate", "T", "T", over=(INTEGER, FLOAT), usual=False)
def negate(stack: int, a: int) -> int:
    return tidied(-real_from(a)) if stack == FLOAT else -a


@inlined
def _power(base: float, exponent: float) -> float:
    if base == 0.0 or base == 1.0:
        return base
    if exponent > _LARGEST_EXPONENT and abs(base) >= 2.0:
        return -math.inf if base < 0.0 and exponent % 2.0 else math.inf
    return 0.0 if exponent < -_LARGEST_EXPONENT else math.pow(base, exponent)


@instruction("{}_pow", "TT", "T", over=(INTEGER, FLOAT), usual=False)
def power(stack: int, a: int, b: int) -> int:
    if stack == FLOAT:
        return tidied(_power(real_from(a), real_from(b)))
    if b < 0 and a != 1:
        return 0
    return int(max(min(_power(float(a), float(b)), MAX_NUMBER), -MAX_NUMBER))


@instruction("float_square", "f", "f", usual=False)
def square(value: int) -> int:
    return tidied(real_from(value) * real_from(value))


@instruction("float_log10", "f", "f", usual=False)
def common_logarithm(value: int) -> int:
    return tidied(math.log10(real_from(value)))


@instruction("float_log2", "f", "f", usual=False)
def binary_logarithm(value: int) -> int:
    return tidied(math.log(real_from(value)) / math.log(2.0))


@instruction("float_floor", "f", "f", usual=False)
def floor(value: int) -> int:
    return tidied(float(math.floor(real_from(value))))


@instruction("float_ceiling", "f", "f", usual=False)
def ceiling(value: int) -> int:
    return tidied(float(math.ceil(real_from(value))))


@instruction("float_arcsin", "f", "f", usual=False)
def arcsine(value: int) -> int:
    return tidied(math.asin(real_from(value)))


@instruction("float_arccos", "f", "f", usual=False)
def arccosine(value: int) -> int:
    return tidied(math.acos(real_from(value)))


@instruction("float_arctan", "f", "f", usual=False)
def arctangent(value: int) -> int:
    return tidied(math.atan(real_from(value)))
