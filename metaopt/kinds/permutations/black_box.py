"""The kernels of a user's own problem: with the objective alone, and with a `delta`."""

from typing import Any

import numpy as np

from metaopt.core import prices
from metaopt.core.black_box import (
    Called,
    Copied,
    copied_room,
    copy_afresh,
    gain_by_delta,
    total_for,
    total_of,
    update_state,
    violation_of_child,
)
from metaopt.core.lists import random_neighbour
from metaopt.core.moves import settle, spend_looks
from metaopt.kinds.permutations.moves import swapped_places
from metaopt.kinds.permutations.rearranging import misplaced, put, shift
from metaopt.kinds.permutations.state import (
    UNKNOWN,
    Ordering,
    OrderKernels,
    OrderProblem,
    OrderSearch,
)
from metaopt.native.blocks import Int32s
from metaopt.native.intrinsics import call, choose
from metaopt.native.jit import inlined, outlined
from metaopt.problems.own_problems import is_quick, typical_loss

_MOST_PAIRS = 1 << 20
_MOST_FOLLOWED = 4  # places that have changed; beyond that the objective is quicker than swaps


class BlackBox(Called, OrderProblem):
    order_count: int
    orders: Int32s  # the items by each feature, up and down


class Argument(Copied, Ordering):
    # The last swap that was scored, until the copy changes. A swap that is made asks for it again.
    known_swap: int
    known_gain: float


def random_solutions(rng: Any, count: int, size: int, values: int) -> Any:
    return np.argsort(rng.random((count, size)))


def new_problem(own: Any, values: int, **fields: Any) -> BlackBox:
    (order,) = random_solutions(np.random.default_rng(0), 1, size := fields["size"], values)

    def swap(at: int) -> Any:
        return at + 1 < size and ((at, at + 1), [order[at + 1], order[at]], (at, at + 1))

    if is_quick(fields):
        fields["scale"] = typical_loss(own, order, swap)
    orders = [np.argsort(sign * row, kind="stable") for row in own.features for sign in (1, -1)]
    pairs = min(1 << (size**2 // 2).bit_length(), _MOST_PAIRS)
    return BlackBox(**fields, pair_count=pairs, order_count=len(orders), orders=np.array(orders))


def new_member(problem: BlackBox, upkeep: frozenset[str], **fields: Any) -> Argument:
    return Argument(**fields, **copied_room(problem))


@inlined
def _mark_copy_current(member: Argument) -> None:
    member.is_moved = member.known_swap = 0


def reset(search: OrderSearch, problem: BlackBox, member: Argument) -> None:
    if not search.black_box:
        copy_afresh(search, problem, member, member.order)
        _mark_copy_current(member)


@inlined
def _gain(search: OrderSearch, problem: BlackBox, member: Argument, first: int, last: int) -> float:
    if member.known_swap != first << 32 | last:
        member.known_swap = first << 32 | last
        search.steps += prices.USERS_SPAN * (last - first)
        member.known_gain = gain_by_delta(search, problem, member, first, last)
    return member.known_gain


@inlined
def _trade_copied(member: Argument, first: int, last: int) -> None:
    member.copy[first], member.copy[last] = member.copy[last], member.copy[first]


@inlined
def _swap_copied(
    search: OrderSearch, problem: BlackBox, member: Argument, first: int, last: int
) -> None:
    member.value += _gain(search, problem, member, first, last)
    member.known_swap = 0
    _trade_copied(member, first, last)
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
    _mark_copy_current(member)


def evaluate(search: OrderSearch, problem: BlackBox, member: Argument) -> None:
    if search.black_box:
        member.total = total_of(search, problem, member, member.order, -1, 0)
        return
    if member.is_moved:
        _catch_up(search, problem, member)
    member.total = total_for(search, problem, member, member.value)


def probe(search: OrderSearch, problem: BlackBox, member: Argument) -> int:
    first, last = swapped_places(search)
    if first < 0 or search.black_box:
        return UNKNOWN
    if member.is_moved:
        _catch_up(search, problem, member)
    value = member.value + _gain(search, problem, member, first, last)
    if problem.constraints:
        _trade_copied(member, first, last)
    total = total_for(search, problem, member, value)
    if problem.constraints:
        _trade_copied(member, first, last)
    return total


@inlined
def _best_place_by_delta(
    search: OrderSearch, problem: BlackBox, member: Argument, count: int
) -> int:
    """The item goes through every place of the copy, by swaps of neighbours."""
    if member.is_moved:
        _catch_up(search, problem, member)
    best, most = count - 1, total_for(search, problem, member, member.value)
    member.is_moved, member.moved_first, member.moved_end = True, 0, count
    for place in range(count - 2, -1, -1):
        _swap_copied(search, problem, member, place, place + 1)
        total = total_for(search, problem, member, member.value)
        best, most = choose(total > most, place, best), max(total, most)
    return best


def best_place(search: OrderSearch, problem: BlackBox, member: Argument, count: int) -> int:
    """The objective sees whole permutations, with the other lifted items at the end."""
    if not search.black_box:
        return _best_place_by_delta(search, problem, member, count)
    best, most = 0, 0
    for place in range(count):
        shift(search, place - 1 if place else count - 1, place)
        call(search.evaluate, search, problem, member)
        if member.total > most or not place:
            best, most = place, member.total
    return best


@inlined
def _take_order(search: OrderSearch, problem: BlackBox, number: int) -> None:
    for place in range(problem.size):
        put(search, place, problem.orders[number * problem.size + place])


def construct(search: OrderSearch, problem: BlackBox, member: Argument) -> None:
    """The best of the orders by a feature."""
    best, most = -1, 0
    for number in range(problem.order_count):
        if spend_looks(search, 1):
            _take_order(search, problem, number)
            total = total_of(search, problem, member, member.order, -1, 0)
            if best < 0 or total > most:
                best, most = number, total
    if best >= 0:
        _take_order(search, problem, best)


def violation(search: OrderSearch, problem: BlackBox, member: Argument) -> float:
    settle(search)
    if member.is_moved and not search.black_box:
        _catch_up(search, problem, member)
    return violation_of_child(search, problem, member, member.order)


def pair_slot(problem: BlackBox, one: int, other: int) -> int:
    """A pair's index in `banned_until`. In a long permutation, several pairs share one."""
    later = max(one, other)
    return ((later * (later - 1) >> 1) + min(one, other)) & (problem.pair_count - 1)


def pick_close(search: OrderSearch, problem: BlackBox, item: int) -> int:
    return random_neighbour(search, problem.neighbour_starts, problem.neighbours, item)


FAVOURITE = "swap-annealing"
KERNELS = OrderKernels(
    reset=reset,
    evaluate=evaluate,
    probe=probe,
    best_place=best_place,
    construct=construct,
    pair_slot=pair_slot,
)
NEIGHBOUR_KERNELS = OrderKernels(pick_close=pick_close)
