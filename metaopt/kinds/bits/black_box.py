"""The kernels of a user's own problem: with the objective alone, and with a `delta`."""

from typing import Any

import numpy as np

from metaopt.core import prices
from metaopt.core.black_box import (
    Called,
    Copied,
    change_entry,
    copied_room,
    delta_of,
    reset_copy,
    total_after,
    total_of,
    violation_of_child,
)
from metaopt.core.lists import random_neighbour
from metaopt.kinds.bits.moves import disturb_neighbours
from metaopt.kinds.bits.state import BitKernels, BitProblem, BitSearch, BitString
from metaopt.native.intrinsics import choose
from metaopt.native.jit import inlined
from metaopt.native.lanes import LANES
from metaopt.problems.own_problems import is_quick, typical_loss

_TYPICAL_PULL, _LARGEST_PULL = 2.0**18, 2.0**30
_FLIPS_TRIED, _GAINS_WATCHED = 4, 250


class BlackBox(Called, BitProblem):
    pass


class Argument(Copied, BitString):
    pass


def random_solutions(rng: Any, count: int, size: int, values: int) -> Any:
    return rng.integers(2, size=(count, size))


def _are_neighbours_complete(own: Any, size: int) -> bool:
    """Whether flips seem to change the gains of their neighbours only."""
    (starts, neighbours), delta, state = own.neighbours, own.functions.delta, own.functions.state
    rng, count = np.random.default_rng(0), min(_GAINS_WATCHED, size)

    def gains(bits: Any, positions: Any) -> Any:
        states = [state(bits, own.data)] if state else []
        return [delta(bits, *states, position, own.data) for position in positions.tolist()]

    for bits in random_solutions(rng, _FLIPS_TRIED, size, 2):
        is_flipped = np.isin(np.arange(size), rng.integers(size, size=1 + size // 500))
        near = np.r_[np.flatnonzero(is_flipped), neighbours[is_flipped.repeat(np.diff(starts))]]
        others = np.setdiff1d(rng.choice(size, count, replace=False), near)
        if not np.allclose(gains(bits, others), gains(bits ^ is_flipped, others), 1e-6, 0):
            return False
    return True


def new_problem(own: Any, values: int, **fields: Any) -> BlackBox:
    size = fields["size"]
    if is_quick(fields):
        (bits,) = random_solutions(np.random.default_rng(0), 1, size, 2)
        fields["scale"] = typical_loss(own, bits, lambda at: ((at,), [1 - bits.item(at)], (at,)))
        could_keep = bool(fields["scale"] and np.ndim(own.neighbours[0]))
        fields["keeps_pulls"] = could_keep and _are_neighbours_complete(own, size)
    return BlackBox(**fields, pulls_per_unit=_TYPICAL_PULL / (fields.get("scale") or 1.0))


def new_member(problem: BlackBox, upkeep: frozenset[str], **fields: Any) -> Argument:
    pulls = (problem.size + LANES) * (problem.keeps_pulls and "scans" in upkeep)
    return Argument(**fields, **copied_room(problem), pulls=pulls)


@inlined
def _keep_pull(problem: BlackBox, member: Argument, position: int) -> None:
    """Pulls only choose among flips, so they may be rounded, and need no check."""
    gain = delta_of(problem, member, position, 0)
    pull = gain * (problem.sign * problem.pulls_per_unit)
    pull = choose(pull < _LARGEST_PULL, pull, _LARGEST_PULL)
    pull = choose(pull > -_LARGEST_PULL, pull, -_LARGEST_PULL)
    member.pulls[position] = choose(member.bits[position], -int(pull), int(pull))


def reset(search: BitSearch, problem: BlackBox, member: Argument) -> None:
    reset_copy(search, problem, member, member.bits)
    if search.keeps_scans and problem.keeps_pulls:
        for position in range(problem.size):
            _keep_pull(problem, member, position)
        search.steps += prices.USERS_CALL * problem.size


def flip(search: BitSearch, problem: BlackBox, member: Argument, position: int) -> None:
    if search.black_box:
        return
    change_entry(search, problem, member, position, member.bits[position])
    if search.keeps_scans and problem.keeps_pulls:
        starts = problem.neighbour_starts
        for entry in range(starts[position], starts[position + 1]):
            _keep_pull(problem, member, problem.neighbours[entry])
        search.steps += prices.BRANCH + prices.USERS_CALL * (
            starts[position + 1] - starts[position]
        )


def probe(search: BitSearch, problem: BlackBox, member: Argument, position: int) -> None:
    bit = 1 - member.bits[position]
    if search.black_box:
        search.total = total_of(search, problem, member, member.bits, position, bit)
    else:
        search.total = total_after(search, problem, member, position, bit)


def violation(search: BitSearch, problem: BlackBox, member: Argument) -> float:
    return violation_of_child(search, problem, member, member.bits)


def pick_near(search: BitSearch, problem: BlackBox, member: Argument, position: int) -> int:
    return random_neighbour(search, problem.neighbour_starts, problem.neighbours, position)


def disturb(search: BitSearch, problem: BlackBox, member: Argument, position: int) -> None:
    disturb_neighbours(search, problem.neighbour_starts, problem.neighbours, position)


FAVOURITE = "sweep-annealing"
KERNELS = BitKernels(reset=reset, flip=flip, probe=probe)
NEIGHBOUR_KERNELS = BitKernels(pick_near=pick_near, disturb=disturb)
