"""The kernels of a user's own problem: with the objective alone, and with a `delta`."""

from typing import Any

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
from metaopt.kinds.permutations.moves import swapped_places
from metaopt.kinds.permutations.rearranging import misplaced, shift
from metaopt.kinds.permutations.state import (
    UNKNOWN,
    Ordering,
    OrderKernels,
    OrderProblem,
    OrderSearch,
)
from metaopt.native.intrinsics import call, choose
from metaopt.native.jit import inlined, outlined

_MOST_FOLLOWED = 4  # places that have changed; beyond that the objective is quicker than swaps


class BlackBox(Called, OrderProblem):
    pass


class Argument(Copied, Ordering):
    pass


def new_member(problem: BlackBox, upkeep: frozenset[str], **fields: Any) -> Argument:
    return Argument(**fields, **copied_room(problem))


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


def reset_state(search: OrderSearch, problem: BlackBox, member: Argument) -> None:
    copy_afresh(search, problem, member, member.order)
    member.is_moved = False


@inlined
def _swap_copied(
    search: OrderSearch, problem: BlackBox, member: Argument, first: int, last: int
) -> None:
    member.value = value_after(search, problem, member, first, last)
    member.copy[first], member.copy[last] = member.copy[last], member.copy[first]
    update_state(search, problem, member, first, last)


@outlined
def _catch_up(search: OrderSearch, problem: BlackBox, member: Argument) -> None:
    """The copy follows the order only when a score is needed."""
    count = misplaced(search, member.copy)
    if count > _MOST_FOLLOWED:
        copy_afresh(search, problem, member, member.order)
    for index in range(count):
        place = search.spare[index]
        while member.copy[place] != member.order[place]:
            _swap_copied(search, problem, member, place, member.place[member.copy[place]])
    member.is_moved = False


def evaluate_by_delta(search: OrderSearch, problem: BlackBox, member: Argument) -> None:
    if member.is_moved:
        _catch_up(search, problem, member)
    member.total = encode_real(member.value)


def probe_by_delta(search: OrderSearch, problem: BlackBox, member: Argument) -> int:
    first, last = swapped_places(search)
    if first < 0:
        return UNKNOWN
    if member.is_moved:
        _catch_up(search, problem, member)
    return encode_real(value_after(search, problem, member, first, last))


def best_place_by_delta(
    search: OrderSearch, problem: BlackBox, member: Argument, count: int
) -> int:
    """The item goes through every place of the copy, by swaps of neighbours."""
    _catch_up(search, problem, member)
    best, most, member.is_moved = count - 1, member.value, True
    for place in range(count - 2, -1, -1):
        _swap_copied(search, problem, member, place, place + 1)
        best, most = choose(member.value > most, place, best), max(member.value, most)
    return best


def pick_close(search: OrderSearch, problem: BlackBox, item: int) -> int:
    return pick_neighbour(search, problem, item)


KERNELS = OrderKernels(evaluate=evaluate, best_place=best_place)
INCREMENTAL_KERNELS = OrderKernels(
    reset=reset_state,
    evaluate=evaluate_by_delta,
    probe=probe_by_delta,
    best_place=best_place_by_delta,
)
NEIGHBOUR_KERNELS = OrderKernels(pick_close=pick_close)
