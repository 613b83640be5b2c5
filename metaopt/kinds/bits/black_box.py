"""The kernels of a user's own problem: with the objective alone, and with a `delta`."""

from typing import Any

from metaopt.core import prices
from metaopt.core.black_box import (
    Called,
    Copied,
    copied_room,
    copy_afresh,
    pick_neighbour,
    total_of,
    update_state,
    value_after,
)
from metaopt.core.reals import encode_real
from metaopt.kinds.bits.state import BitKernels, BitProblem, BitSearch, BitString


class BlackBox(Called, BitProblem):
    pass


class Argument(Copied, BitString):
    pass


def new_member(problem: BlackBox, upkeep: frozenset[str], **fields: Any) -> Argument:
    return Argument(**fields, **copied_room(problem))


def reset(search: BitSearch, problem: BlackBox, member: Argument) -> None:
    member.total = total_of(search, problem, member, member.bits, -1, 0)


def flip(search: BitSearch, problem: BlackBox, member: Argument, position: int) -> None:
    pass


def probe(search: BitSearch, problem: BlackBox, member: Argument, position: int) -> None:
    search.total = total_of(
        search, problem, member, member.bits, position, 1 - member.bits[position]
    )


def reset_state(search: BitSearch, problem: BlackBox, member: Argument) -> None:
    copy_afresh(search, problem, member, member.bits)
    member.total = encode_real(member.value)


def flip_by_delta(search: BitSearch, problem: BlackBox, member: Argument, position: int) -> None:
    member.value = value_after(search, problem, member, position, 0)
    member.total, member.copy[position] = encode_real(member.value), member.bits[position]
    update_state(search, problem, member, position, 0)


def probe_by_delta(search: BitSearch, problem: BlackBox, member: Argument, position: int) -> None:
    search.total = encode_real(value_after(search, problem, member, position, 0))


def pick_near(search: BitSearch, problem: BlackBox, member: Argument, position: int) -> int:
    return pick_neighbour(search, problem, position)


def disturb(search: BitSearch, problem: BlackBox, member: Argument, position: int) -> None:
    first, end = problem.neighbour_starts[position], problem.neighbour_starts[position + 1]
    for entry in range(first, end):
        search.unrest[problem.neighbours[entry]] += 1
    search.steps += prices.BRANCH + prices.ENTRY * (end - first)


KERNELS = BitKernels(reset=reset, flip=flip, probe=probe)
INCREMENTAL_KERNELS = BitKernels(reset=reset_state, flip=flip_by_delta, probe=probe_by_delta)
NEIGHBOUR_KERNELS = BitKernels(pick_near=pick_near, disturb=disturb)
