"""The kernels of an objective that can only be called."""

from typing import Any

from metaopt.core.black_box import Called, Copied, total_of
from metaopt.kinds.bits.state import BitKernels, BitProblem, BitSearch, BitString


class BlackBox(Called, BitProblem):
    pass


class Argument(Copied, BitString):
    pass


def new_member(problem: BlackBox, upkeep: frozenset[str], **fields: Any) -> Argument:
    return Argument(**fields, copy=problem.size)


def reset(search: BitSearch, problem: BlackBox, member: Argument) -> None:
    member.total = total_of(search, problem, member, member.bits, -1, 0)


def flip(search: BitSearch, problem: BlackBox, member: Argument, position: int) -> None:
    pass


def probe(search: BitSearch, problem: BlackBox, member: Argument, position: int) -> None:
    search.total = total_of(
        search, problem, member, member.bits, position, 1 - member.bits[position]
    )


KERNELS = BitKernels(reset=reset, flip=flip, probe=probe)
