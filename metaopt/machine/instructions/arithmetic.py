"""Instructions that compute and draw numbers."""

import math

from metaopt.core.state import Context
from metaopt.machine.table import Frame, Trait, on_anything
from metaopt.native.random import exponential, normal, uniform


@on_anything("Add", "oii", Trait.PUBLISHED)
def add(context: Context, frame: Frame, left: float, right: float) -> float:
    """a = b + c."""
    return left + right


@on_anything("Inc", "u", Trait.PUBLISHED)
def increment(context: Context, frame: Frame, value: float) -> float:
    """a = a + 1."""
    return value + 1.0


@on_anything("Dec", "u", Trait.PUBLISHED)
def decrement(context: Context, frame: Frame, value: float) -> float:
    """a = a - 1."""
    return value - 1.0


@on_anything("Ivt", "u", Trait.PUBLISHED)
def invert(context: Context, frame: Frame, value: float) -> float:
    """a = -a."""
    return -value


@on_anything("Clr", "o", Trait.PUBLISHED)
def clear(context: Context, frame: Frame) -> float:
    """a = 0."""
    return 0.0


@on_anything("Rnd", "o", Trait.PUBLISHED)
def draw_uniform(context: Context, frame: Frame) -> float:
    """a = a uniform draw from -1..1."""
    return 2.0 * uniform(frame) - 1.0


@on_anything("Set", "or", Trait.PUBLISHED)
def set_value(context: Context, frame: Frame, value: float) -> float:
    """a = the number b."""
    return value


@on_anything("Sub", "oii")
def subtract(context: Context, frame: Frame, left: float, right: float) -> float:
    """a = b - c."""
    return left - right


@on_anything("Mul", "oii")
def multiply(context: Context, frame: Frame, left: float, right: float) -> float:
    """a = b * c."""
    return left * right


@on_anything("Div", "oii")
def divide(context: Context, frame: Frame, left: float, right: float) -> float:
    """a = b / c, or 0 when c is 0."""
    return left / right if right != 0.0 else 0.0


@on_anything("Scale", "ur")
def scale(context: Context, frame: Frame, value: float, factor: float) -> float:
    """a = a * the number b."""
    return value * factor


@on_anything("Min", "oii")
def minimum(context: Context, frame: Frame, left: float, right: float) -> float:
    """a = the smaller of b and c."""
    return right if right < left else left


@on_anything("Max", "oii")
def maximum(context: Context, frame: Frame, left: float, right: float) -> float:
    """a = the larger of b and c."""
    return right if right > left else left


@on_anything("Exp", "u")
def raise_e(context: Context, frame: Frame, value: float) -> float:
    """a = e to the power of a, with a at most 700."""
    return math.exp(700.0 if value > 700.0 else value)


@on_anything("Gauss", "ow", Trait.DRAWS)
def draw_normal(context: Context, frame: Frame) -> float:
    """a = a standard normal draw."""
    return normal(frame)


@on_anything("Noise", "ow", Trait.DRAWS)
def draw_noise(context: Context, frame: Frame) -> float:
    """a = a uniform draw from 0..1."""
    return uniform(frame)


@on_anything("Gumbel", "ow", Trait.DRAWS)
def draw_gumbel(context: Context, frame: Frame) -> float:
    """a = a standard Gumbel draw. Added to each offer's score, it makes Commit a softmax."""
    return -math.log(exponential(frame))
