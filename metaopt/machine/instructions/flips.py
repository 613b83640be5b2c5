"""Instructions for solutions in which a position is itself a move."""

import math

from metaopt.core import prices
from metaopt.core.moves import request_move
from metaopt.core.state import Positions
from metaopt.machine.addressing import position_of, take_offer
from metaopt.machine.table import Frame, Trait, on_flips
from metaopt.native.intrinsics import choose
from metaopt.native.random import below, uniform


@on_flips("Flip", "p", Trait.MOVES)
def flip_position(search: Positions, frame: Frame, cell: float) -> float:
    """Flip position a."""
    request_move(search, position_of(search, cell))
    return 0.0


@on_flips("Commit", "", Trait.MOVES, uses="offer", sets="offer")
def commit(search: Positions, frame: Frame) -> float:
    """Flip the best position offered, and forget the offers."""
    request_move(search, take_offer(frame))
    return 0.0


@on_flips("Scatter", "i", Trait.MOVES)
def scatter(search: Positions, frame: Frame, count: float) -> float:
    """Flip floor(|a|) different random positions, at most n."""
    size = search.size
    flips = int(min(abs(count), size)) if abs(count) >= 1.0 else 0
    flips = min(flips, search.log_limit - search.log_length)
    search.stamp += 1
    for last in range(size - flips, size):  # Floyd's sampling: one draw for each position
        position = below(frame, last + 1)
        position = choose(search.stamps[position] == search.stamp, last, position)
        search.stamps[position] = search.stamp
        request_move(search, position)
    search.steps += prices.SCATTERED * flips
    return 0.0


@on_flips("Binomial", "oic")
def draw_binomial(search: Positions, frame: Frame, mean: float, nonzero: float) -> float:
    """a = a binomial draw from n trials with mean b, which is kept in 0.001..min(n/2, 500).

    If the count c is above 0, a draw of 0 is redrawn.
    """
    size = search.size
    rate = min(mean if mean > 0.001 else 0.001, size / 2, 500.0) / size
    if rate != search.binomial_rate:
        search.steps += prices.POWER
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


@on_flips("PowerLaw", "or")
def draw_power_law(search: Positions, frame: Frame, exponent: float) -> float:
    """a = a draw k from 1..n/2, in proportion to k to the power of minus the number b."""
    largest, cumulative = max(search.size // 2, 1), search.power_law
    if exponent != search.power_law_exponent:
        search.power_law_exponent, total = exponent, 0.0
        for index in range(largest):
            total += math.exp(min(-exponent * math.log(index + 1.0), 600.0))
            cumulative[index] = total
    drawn, count = uniform(frame) * cumulative[largest - 1], 1
    while count < largest and drawn >= cumulative[count - 1]:
        count += 1
    return float(count)
