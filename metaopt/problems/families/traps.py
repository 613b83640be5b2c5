"""Deceptive traps, which only a search that learns which bits belong together can solve.

Each instance scatters the bits along the string and inverts some, so that nothing is gained by
favouring neighbours or ones.
"""

from typing import Any

import numpy as np

from metaopt.errors import InputError
from metaopt.native.blocks import Int8s, Int32s, Int64s
from metaopt.native.jit import inlined
from metaopt.parameters import Parameter
from metaopt.problems.family import (
    Family,
    Instance,
    by_role,
    endless,
    fingerprint,
    make_instance,
    size_option,
)
from metaopt.search.state import Member, Problem, Search

_UNIT = 20  # the hierarchical trap's values are multiples of 1 / 20
_MIXED = -100  # a block that is neither all zeros nor all ones; it spoils any count above it


class Trap:
    """Blocks of `width` symbols earn `payoffs[level][ones]`, and a uniform one is a symbol of the
    next level."""

    def __init__(self, size: int, order: Any, inverted: Any, payoffs: Any) -> None:
        self.size, self.order, self.inverted = size, np.asarray(order), np.asarray(inverted)
        self.payoffs = np.asarray(payoffs)
        self.scale = float(self.payoffs[0].max() / (self.payoffs.shape[1] - 1))
        self.features: dict[str, Any] = {}

    def score(self, bits: Int8s) -> tuple[Any, float]:
        symbols, total = (bits[self.order] ^ self.inverted).astype(float), np.int64(0)
        for payoff in self.payoffs:
            ones = symbols.reshape(-1, len(payoff) - 1).sum(axis=1)
            total += payoff[ones[~np.isnan(ones)].astype(int)].sum()
            symbols = np.where(ones % (len(payoff) - 1) == 0, ones > 0, np.nan)
        return total, 0.0


class Blocks(Problem):
    """A member's bytes are room for the symbols."""

    width: int
    levels: int
    order: Int32s
    inverted: Int8s
    payoffs: Int64s


@inlined
def _total(search: Search, problem: Blocks, member: Member, flipped: int) -> int:
    symbols, width, count, total = member.bytes, problem.width, search.size, 0
    for at in range(count):
        position = problem.order[at]
        symbols[at] = member.bits[position] ^ problem.inverted[at] ^ (position == flipped)
    for level in range(problem.levels):
        count //= width
        for block in range(count):
            ones = 0
            for at in range(block * width, (block + 1) * width):
                ones += symbols[at]
            total += problem.payoffs[level * (width + 1) + ones] if ones >= 0 else 0
            symbols[block] = 0 if ones == 0 else 1 if ones == width else _MIXED
    search.steps += 2 * search.size
    return total


def reset(search: Search, problem: Blocks, member: Member) -> None:
    member.total = _total(search, problem, member, -1)


def flip(search: Search, problem: Blocks, member: Member, position: int) -> None:
    member.total = _total(search, problem, member, -1)


def probe(search: Search, problem: Blocks, member: Member, position: int) -> None:
    search.total = _total(search, problem, member, position)


def _draw(rng: np.random.Generator, size: int, payoffs: Int64s, divisor: int) -> Instance:
    model = Trap(size, rng.permutation(size), rng.integers(2, size=size, dtype=np.int8), payoffs)
    levels, width = len(payoffs), payoffs.shape[1] - 1
    instance = make_instance(
        Blocks,
        model,
        fingerprint(model.order, model.inverted, payoffs),
        divisor=divisor,
        byte_count=size,
        many_flips=2,
        width=width,
        levels=levels,
        order=model.order,
        inverted=model.inverted,
        payoffs=payoffs,
    )
    instance.optimum = float(payoffs[:, -1] @ (size // width ** np.arange(1, levels + 1)) / divisor)
    return instance


def draw_concatenated(rng: np.random.Generator, size: int, k: int) -> Instance:
    if size % k:
        raise InputError(f"a trap's size must be a multiple of k = {k}, not {size}")
    return _draw(rng, size, np.array([[*range(k - 1, -1, -1), k]]), 1)


def draw_hierarchical(rng: np.random.Generator, size: int) -> Instance:
    """Pelikan and Goldberg's: all zeros ties with all ones, except at the top."""
    levels = round(np.log(size) / np.log(3))
    if 3**levels != size:
        raise InputError(f"a hierarchical trap's size must be a power of 3, not {size}")
    lows = np.array([*[_UNIT] * (levels - 1), _UNIT * 9 // 10])
    payoffs = np.column_stack([lows, lows // 2, 0 * lows, 0 * lows + _UNIT])
    return _draw(rng, size, payoffs * 3 ** np.arange(1, levels + 1)[:, None], _UNIT)


_KERNELS = by_role(reset, flip, probe)
FAMILIES = [
    Family(
        name,
        _KERNELS,
        endless(draw),
        options,
        model=Trap,
        budget_per_bit=20_000,
        solvers=("moses", "ga"),
    )
    for name, draw, options in (
        (
            "trap",
            draw_concatenated,
            (size_option(50), Parameter("k", 5, "bits in a block", limits=(2, 16))),
        ),
        ("hierarchical-trap", draw_hierarchical, (size_option(81),)),
    )
]
