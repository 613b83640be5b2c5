"""The blocks of a run on permutations, and what a family of them provides.

A permutation puts an *item* in each *place*. *Cut* c lies just before place c.
"""

from collections.abc import Callable
from typing import TypedDict

from metaopt.core.state import Member, Problem, Search
from metaopt.native.blocks import Fixed, Int8s, Int16s, Int32s, Int64s, Setting

# Every move is one of these, given by `first` < `middle` < `last` in the search:
SWAP = 0  # the items in the places `first` and `last`, which are not adjacent, trade them
REVERSAL = 1  # of the stretch between the cuts `first` and `last`
EXCHANGE = 2  # the two stretches between the three cuts trade places
UNKNOWN = -(1 << 62)  # in place of a total
NEIGHBOURS = 10
PAGE = 32  # places that are saved together for undoing


class OrderKernels(TypedDict, total=False):
    """A family's kernels. Each takes (search, problem, member) first. Only the first is needed.

    A kernel adds the work that it does beyond a few operations to `search.steps`.
    """

    evaluate: Callable[..., None]  # set the member's total
    reset: Callable[..., None]  # fill the member's own state, which may hold anything
    probe: Callable[..., int]  # the total after the search's move, or UNKNOWN
    construct: Callable[..., None]  # turn a random permutation into a greedy one
    best_place: Callable[..., int]  # (count): for the last of the first so many items, among them
    descend: Callable[..., None]  # (sideways moves)
    chain: Callable[..., None]  # (depth, breadth)
    burden: Callable[..., float]  # (item): its part in the cost, in typical moves
    pick_close: Callable[..., int]  # takes (search, problem, item): one of its neighbours
    pair_slot: Callable[..., int]  # takes (problem, item, item): their place in `banned_until`
    pick_pair: Callable[..., int]  # an item, with another in `search.partner`; or -1


class OrderProblem(Problem):
    is_cyclic: Setting  # a rotation is the same solution
    is_reversible: Setting  # and so is the whole in reverse
    near_count: Fixed
    # The lengths of the search's scratch arrays
    shorts: int
    ints: int
    longs: int
    near: Int32s  # `near_count` neighbours of each item, the closest first


class Ordering(Member):
    is_stale: int  # `total` has not followed the last moves
    is_moved: int  # set by every move, for a family whose state catches up only when it is read
    moved_first: int  # the moves since then lie between this cut and `moved_end`
    moved_end: int
    is_unsearched: int  # no local search has been through it yet
    order: Int32s  # the item in each place
    place: Int32s  # the inverse


class OrderSearch(Search):
    problem: OrderProblem
    member: Ordering

    evaluate: Setting
    probe: Setting
    construct: Setting
    best_place: Setting
    descend: Setting
    chain: Setting
    pair_slot: Setting
    keeps_awake: Setting
    keeps_swaps: Setting  # the gain of every swap

    # The move that is logged and not yet applied
    move: int
    first: int
    middle: int
    last: int

    lifted: int  # items at the end that wait to be reinserted
    has_descended: int
    descent_end: int  # in steps
    awake_count: int
    saved_count: int

    awake: Int32s  # the items whose surroundings have changed since a local search tried them
    is_awake: Int8s
    saved: Int32s  # the parent's order, on the pages that the child has changed
    saved_pages: Int32s
    is_saved: Int8s
    spare: Int32s  # room for one permutation
    shorts: Int16s
    ints: Int32s
    longs: Int64s
    given: Int32s  # a permutation to start from for each run, or none
    best: Int32s  # one for each run
