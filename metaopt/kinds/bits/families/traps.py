"""Deceptive traps, which only a search that learns which bits belong together can solve.

Each instance scatters the bits along the string and inverts some, so that nothing is gained by
favouring neighbours or ones.
"""

from typing import Any

import numpy as np

from metaopt.core import prices
from metaopt.core.family import (
    Instance,
    endless,
    fingerprint,
    make_instance,
    size_option,
)
from metaopt.errors import InputError
from metaopt.kinds.bits.kind import bit_family
from metaopt.kinds.bits.state import BitKernels, BitProblem, BitSearch, BitString
from metaopt.native.blocks import Int8s, Int32s, Int64s
from metaopt.native.jit import inlined
from metaopt.parameters import Parameter

_UNIT = 20  # the hierarchical trap's values are multiples of 1 / 20
_MIXED = -100  # a block that is neither all zeros nor all ones; it spoils any count above it


class Trap:
    """Blocks of `width` symbols earn `payoffs[level][ones]`, and a uniform one is a symbol of the
    next level."""

    def __init__(self, size: int, order: Any, inverted: Any, payoffs: Any) -> None:
        self.size, self.order, self.inverted = size, np.asarray(order), np.asarray(inverted)
        self.payoffs = np.asarray(payoffs)
        self.scale = float(self.payoffs[0].max() / (self.payoffs.shape[1] - 1))

    def score(self, bits: Int8s) -> tuple[Any, float]:
        symbols, total = (bits[self.order] ^ self.inverted).astype(float), np.int64(0)
        for payoff in self.payoffs:
            ones = symbols.reshape(-1, len(payoff) - 1).sum(axis=1)
            total += payoff[ones[~np.isnan(ones)].astype(int)].sum()
            symbols = np.where(ones % (len(payoff) - 1) == 0, ones > 0, np.nan)
        return total, 0.0


class Blocks(BitProblem):
    width: int
    levels: int
    order: Int32s
    inverted: Int8s
    payoffs: Int64s


class Symbols(BitString):
    symbols: Int8s


def new_problem(model: Trap) -> Blocks:
    levels, width = len(model.payoffs), model.payoffs.shape[1] - 1
    return Blocks(
        size=model.size,
        scale=model.scale,
        is_bounded=True,
        bound=model.payoffs[:, -1] @ (model.size // width ** np.arange(1, levels + 1)),
        many_flips=2,
        width=width,
        levels=levels,
        order=model.order,
        inverted=model.inverted,
        payoffs=model.payoffs,
    )


def new_member(problem: Blocks, upkeep: frozenset[str], **fields: Any) -> Symbols:
    return Symbols(**fields, symbols=problem.size)


@inlined
def _total(search: BitSearch, problem: Blocks, member: Symbols, flipped: int) -> int:
    symbols, width, count, total = member.symbols, problem.width, search.size, 0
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
    search.steps += 2 * prices.ENTRY * search.size
    return total


def reset(search: BitSearch, problem: Blocks, member: Symbols) -> None:
    member.total = _total(search, problem, member, -1)


def flip(search: BitSearch, problem: Blocks, member: Symbols, position: int) -> None:
    member.total = _total(search, problem, member, -1)


def probe(search: BitSearch, problem: Blocks, member: Symbols, position: int) -> None:
    search.total = _total(search, problem, member, position)


def _draw(rng: np.random.Generator, size: int, payoffs: Int64s, divisor: int) -> Instance:
    model = Trap(size, rng.permutation(size), rng.integers(2, size=size, dtype=np.int8), payoffs)
    key = fingerprint(model.order, model.inverted, payoffs)
    instance = make_instance(new_problem(model), model, key, divisor=divisor)
    instance.optimum = instance.problem.bound / divisor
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


FAMILIES = [
    bit_family(
        name,
        BitKernels(reset=reset, flip=flip, probe=probe),
        new_member=new_member,
        new_problem=new_problem,
        generate=endless(draw),
        options=options,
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
