"""The blocks of a run on assignments, and what a family of them provides."""

from collections.abc import Callable
from typing import TypedDict

from metaopt.core.state import Member, Problem, Search
from metaopt.native.blocks import Fixed, Int32s, Setting


class AssignmentKernels(TypedDict, total=False):
    """A family's kernels. Each takes (search, problem, member) first. The first three are needed.

    A kernel adds the work that it does beyond a few operations to `search.steps`.
    """

    reset: Callable[..., None]  # score the member, and fill its state from its values
    assign: Callable[..., None]  # (position, old value): update both after it has changed
    probe: Callable[..., None]  # (position, value): put the score after that change in `search`
    construct: Callable[..., None]  # give the member greedy values, and reset it
    # Use fewer values, given whether the parent was feasible. It is called in place of `probe`
    # where the child or its parent is feasible, and only for a problem that `is_tightened`.
    tighten: Callable[..., None]
    pick_conflict: Callable[..., int]  # a position in conflict, or -1
    burden: Callable[..., float]  # (position): its part in the cost, in typical moves
    pick_close: Callable[..., int]  # takes (search, problem, position): an adjacent one
    pick_pair: Callable[..., int]  # a position, with a value in `search.partner`; or -1


class AssignmentProblem(Problem):
    value_count: Fixed
    width: Fixed  # of a row of pairs: the values, rounded up to whole vectors
    is_tightened: Setting
    ints: int  # the length of the search's scratch array
    feasible: Int32s  # the fallback solution, if it has one


class Assignment(Member):
    value_count: int  # how many values it may still use
    conflicted_count: int
    values: Int32s


class AssignmentSearch(Search):
    problem: AssignmentProblem
    member: Assignment

    assign: Setting
    probe: Setting
    construct: Setting
    tighten: Setting
    pick_conflict: Setting

    was_feasible: int  # whether the parent was
    logged_values: Int32s  # for each logged move its new value, or once it is applied the old one
    ints: Int32s
    given: Int32s  # an assignment to start from for each run, or none
    best: Int32s  # one for each run
