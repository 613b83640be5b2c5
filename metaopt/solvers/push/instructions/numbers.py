"""Integers and floats. Results are clamped, and division by zero does nothing."""

import math

from metaopt.native.intrinsics import bits_of, real_from, truncated_quotient
from metaopt.native.jit import inlined
from metaopt.solvers.push.instructions.table import instruction
from metaopt.solvers.push.limits import MAX_NUMBER
from metaopt.solvers.push.state import clamped, tidied
from metaopt.solvers.push.words import FLOAT, INTEGER, REFUSED, truth

_BOTH = (INTEGER, FLOAT)


@inlined
def _is_less(stack: int, a: int, b: int) -> bool:
    return bool(real_from(a) < real_from(b) if stack == FLOAT else a < b)


@inlined
def _plus(stack: int, a: int, step: int) -> int:
    return tidied(real_from(a) + step) if stack == FLOAT else clamped(a + step)


@instruction("{}_add", "TT", "T", over=_BOTH)
def add(stack: int, a: int, b: int) -> int:
    return tidied(real_from(a) + real_from(b)) if stack == FLOAT else clamped(a + b)


@instruction("{}_sub", "TT", "T", over=_BOTH)
def subtract(stack: int, a: int, b: int) -> int:
    return tidied(real_from(a) - real_from(b)) if stack == FLOAT else clamped(a - b)


@instruction("{}_mult", "TT", "T", over=_BOTH)
def multiply(stack: int, a: int, b: int) -> int:
    if stack == FLOAT:
        return tidied(real_from(a) * real_from(b))
    # A product within the limit is exact as a double, and none can overflow.
    return int(max(min(float(a) * float(b), MAX_NUMBER), -MAX_NUMBER))


@instruction("{}_div", "TT", "T", over=_BOTH)
def divide(stack: int, a: int, b: int) -> int:
    if b == 0:
        return REFUSED
    return tidied(real_from(a) / real_from(b)) if stack == FLOAT else truncated_quotient(a, b)


@instruction("float_safediv", "ff", "f", usual=False)
def divide_safely(a: int, b: int) -> int:
    """Koza's: anything over 0 is 1."""
    return tidied(real_from(a) / real_from(b) if b else 1.0)


@instruction("{}_mod", "TT", "T", over=_BOTH)
def modulo(stack: int, a: int, b: int) -> int:
    if b == 0:
        return REFUSED
    if stack == FLOAT:
        return tidied(real_from(a) % real_from(b))
    rest: int = a - b * truncated_quotient(a, b)
    return rest + (b & truth((rest != 0) & (rest ^ b < 0)))


@instruction("{}_lt", "TT", "b", over=_BOTH)
def less(stack: int, a: int, b: int) -> int:
    return truth(_is_less(stack, a, b))


@instruction("{}_gt", "TT", "b", over=_BOTH)
def greater(stack: int, a: int, b: int) -> int:
    return truth(_is_less(stack, b, a))


@instruction("{}_lte", "TT", "b", over=_BOTH, usual=False)
def at_most(stack: int, a: int, b: int) -> int:
    return ~truth(_is_less(stack, b, a))


@instruction("{}_gte", "TT", "b", over=_BOTH, usual=False)
def at_least(stack: int, a: int, b: int) -> int:
    return ~truth(_is_less(stack, a, b))


@instruction("{}_min", "TT", "T", over=_BOTH)
def minimum(stack: int, a: int, b: int) -> int:
    return a if _is_less(stack, a, b) else b


@instruction("{}_max", "TT", "T", over=_BOTH)
def maximum(stack: int, a: int, b: int) -> int:
    return b if _is_less(stack, a, b) else a


@instruction("{}_inc", "T", "T", over=_BOTH)
def increment(stack: int, a: int) -> int:
    return _plus(stack, a, 1)


@instruction("{}_dec", "T", "T", over=_BOTH)
def decrement(stack: int, a: int) -> int:
    return _plus(stack, a, -1)


@instruction("{}_abs", "T", "T", over=_BOTH, usual=False)
def absolute(stack: int, a: int) -> int:
    return tidied(abs(real_from(a))) if stack == FLOAT else abs(a)


@instruction("{}_fromboolean", "b", "T", over=_BOTH)
def from_boolean(stack: int, value: int) -> int:
    return value & (bits_of(1.0) if stack == FLOAT else 1)


@instruction("integer_fromfloat", "f", "i")
def truncate(value: int) -> int:
    return int(real_from(value))


@instruction("float_frominteger", "i", "f")
def to_float(value: int) -> int:
    return tidied(float(value))


@instruction("float_sin", "f", "f")
def sine(value: int) -> int:
    return tidied(math.sin(real_from(value)))


@instruction("float_cos", "f", "f")
def cosine(value: int) -> int:
    return tidied(math.cos(real_from(value)))


@instruction("float_tan", "f", "f", usual=False)
def tangent(value: int) -> int:
    return tidied(math.tan(real_from(value)))


@instruction("float_sqrt", "f", "f")
def root(value: int) -> int:
    return tidied(math.sqrt(max(real_from(value), 0.0)))


@instruction("float_abssqrt", "f", "f", usual=False)
def root_of_size(value: int) -> int:
    return tidied(math.sqrt(abs(real_from(value))))
