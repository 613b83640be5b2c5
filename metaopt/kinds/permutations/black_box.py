"""The kernels of an objective that can only be called."""

from typing import Any

from metaopt.core.black_box import Called, Copied, total_of
from metaopt.kinds.permutations.rearranging import shift
from metaopt.kinds.permutations.state import Ordering, OrderKernels, OrderProblem, OrderSearch
from metaopt.native.intrinsics import call


class BlackBox(Called, OrderProblem):
    pass


class Argument(Copied, Ordering):
    pass


def new_member(problem: BlackBox, upkeep: frozenset[str], **fields: Any) -> Argument:
    return Argument(**fields, copy=problem.size)


def evaluate(search: OrderSearch, problem: BlackBox, member: Argument) -> None:
    member.total = total_of(search, problem, member, member.order, -1, 0)


def best_place(search: OrderSearch, problem: BlackBox, member: Argument, count: int) -> int:
    """The objective sees whole permutations, with the other lifted items at the end."""
    best, most = 0, 0
    for place in range(count):
        shift(search, place - 1 if place else count - 1, place)
        call(search.evaluate, search, problem, member)
        if member.total > most or not place:
            best, most = place, member.total
    return best


KERNELS = OrderKernels(evaluate=evaluate, best_place=best_place)
