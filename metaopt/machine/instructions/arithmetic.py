"""Instructions that compute and draw numbers."""

import math

from metaopt.machine.instructions.table import Frame, Trait, on_anything, on_positions
from metaopt.native.random import exponential, normal, uniform
from metaopt.search.state import Search


@on_anything("Add", "oii", "{b} + {c}", Trait.PUBLISHED)
def add(search: Search, frame: Frame, left: float, right: float) -> float:
    """a = b + c."""
    return left + right


@on_anything("Inc", "u", "{a} + 1", Trait.PUBLISHED)
def increment(search: Search, frame: Frame, value: float) -> float:
    """a = a + 1."""
    return value + 1.0


@on_anything("Dec", "u", "{a} - 1", Trait.PUBLISHED)
def decrement(search: Search, frame: Frame, value: float) -> float:
    """a = a - 1."""
    return value - 1.0


@on_anything("Ivt", "u", "-{a}", Trait.PUBLISHED)
def invert(search: Search, frame: Frame, value: float) -> float:
    """a = -a."""
    return -value


@on_anything("Clr", "o", "0.0", Trait.PUBLISHED)
def clear(search: Search, frame: Frame) -> float:
    """a = 0."""
    return 0.0


@on_anything("Rnd", "o", "rng.uniform(-1, 1)", Trait.PUBLISHED, steps=2)
def draw_uniform(search: Search, frame: Frame) -> float:
    """a = a uniform draw from -1..1."""
    return 2.0 * uniform(frame) - 1.0


@on_anything("Set", "or", "{b}", Trait.PUBLISHED)
def set_value(search: Search, frame: Frame, value: float) -> float:
    """a = the number b."""
    return value


@on_anything("Sub", "oii", "{b} - {c}")
def subtract(search: Search, frame: Frame, left: float, right: float) -> float:
    """a = b - c."""
    return left - right


@on_anything("Mul", "oii", "{b} * {c}")
def multiply(search: Search, frame: Frame, left: float, right: float) -> float:
    """a = b * c."""
    return left * right


@on_anything("Div", "oii", "({b} / {c} if {c} else 0.0)", steps=2)
def divide(search: Search, frame: Frame, left: float, right: float) -> float:
    """a = b / c, or 0 when c is 0."""
    return left / right if right != 0.0 else 0.0


@on_anything("Scale", "ur", "{a} * {b}")
def scale(search: Search, frame: Frame, value: float, factor: float) -> float:
    """a = a * the number b."""
    return value * factor


@on_anything("Min", "oii", "min({b}, {c})")
def minimum(search: Search, frame: Frame, left: float, right: float) -> float:
    """a = the smaller of b and c."""
    return right if right < left else left


@on_anything("Max", "oii", "max({b}, {c})")
def maximum(search: Search, frame: Frame, left: float, right: float) -> float:
    """a = the larger of b and c."""
    return right if right > left else left


@on_anything("Exp", "u", "math.exp(min({a}, 700))", steps=8)
def raise_e(search: Search, frame: Frame, value: float) -> float:
    """a = e to the power of a, with a at most 700."""
    return math.exp(700.0 if value > 700.0 else value)


@on_anything("Gauss", "ow", "{b} * rng.normal()", steps=30)
def draw_normal(search: Search, frame: Frame, weight: float) -> float:
    """a = a standard normal draw."""
    return weight * normal(frame)


@on_anything("Gumbel", "ow", "{b} * rng.gumbel()", steps=16)
def draw_gumbel(search: Search, frame: Frame, weight: float) -> float:
    """a = a standard Gumbel draw. Added to each offer's score, it makes Commit a softmax."""
    return -weight * math.log(exponential(frame))


@on_positions("Binomial", "oic", "child.binomial({b}, nonzero={c} > 0)", steps=12)
def draw_binomial(search: Search, frame: Frame, mean: float, nonzero: float) -> float:
    """a = a binomial draw from n trials with mean b, which is kept in 0.001..min(n/2, 500).

    If the count c is above 0, a draw of 0 is redrawn.
    """
    size = search.size
    rate = min(mean if mean > 0.001 else 0.001, size / 2, 500.0) / size
    if rate != search.binomial_rate:
        search.binomial_rate, search.binomial_zero = rate, math.exp(size * math.log1p(-rate))
    chance, odds = search.binomial_zero, rate / (1.0 - rate)
    left = uniform(frame)
    if nonzero > 0.0:
        left = chance + left * (1.0 - chance)
    count = 0
    while left >= chance and count < size:
        left -= chance
        count += 1
        chance *= odds * (size - count + 1) / count
    return float(count)


@on_positions("PowerLaw", "or", "child.power_law({b})", steps=12)
def draw_power_law(search: Search, frame: Frame, exponent: float) -> float:
    """a = a draw k from 1..n/2, in proportion to k to the power of minus the number b."""
    largest, cumulative = max(search.size // 2, 1), search.power_law
    if exponent != search.power_law_exponent:
        search.power_law_exponent, total = exponent, 0.0
        for index in range(largest):
            total += math.exp(-exponent * math.log(index + 1.0))
            cumulative[index] = total
    drawn, count = uniform(frame) * cumulative[largest - 1], 1
    while count < largest and drawn >= cumulative[count - 1]:
        count += 1
    return float(count)
