"""The blocks that describe an instance, a string and a run.

Inside kernels everything is maximised. A string's score is an exact integer `total` and an
`excess`, which is 0 when the string is feasible. Positions count from 0.
"""

from typing import Annotated

from metaopt.native.blocks import (
    FIXED_IN_CHILD,
    Block,
    Fixed,
    Float32s,
    Float64s,
    Int8s,
    Int32s,
    Int64s,
)

STEPS_PER_EVALUATION = 16
NO_FALLBACK = -1


class Problem(Block):
    """What every family's instances have. A family's subclass adds its own data."""

    size: Fixed
    state_size: int  # words that the family keeps for each string
    byte_count: int  # and bytes
    test_count: int  # for selection schemes that look at each test; it follows from `state_size`
    many_flips: Fixed  # from this many on, scoring afresh is quicker than flipping; 0 if never
    scale: float  # the typical change of the objective under one flip; 0 to estimate it in the run
    fallback: int  # the bit whose constant string is feasible, or NO_FALLBACK
    fallback_total: int  # that string's total; without one, a lower bound on all totals
    features: Float32s  # a row of `size` values in -1..1 for each feature
    ranked: Int32s  # for each feature, the positions from its highest value to its lowest
    rank_of: Int32s  # the inverse of `ranked`


class Member(Block):
    """A string with all that is needed to score its neighbours quickly."""

    total: int
    excess: float
    memory: float  # the operator's own number, which children inherit
    ones: int
    bits: Int8s
    state: Int64s  # the family's
    bytes: Int8s  # likewise
    order: Int32s  # the positions of the ones, then of the zeros; kept only when `partitioned`
    place: Int32s  # the inverse of `order`
    ordered: Int64s  # see metaopt.search.ordering


class Search(Block):
    """One run. The child being made is `member` with the flips logged in `flips`."""

    random: int
    operator_random: int  # a stream apart, so that a call can keep it in a register
    problem: Annotated[Problem, FIXED_IN_CHILD]
    member: Annotated[Member, FIXED_IN_CHILD]
    size: Fixed

    # Addresses of the family's kernels; metaopt.problems.family says what each does.
    reset: int
    flip: int
    probe: int
    pick_violated: int
    pick_next: int
    pick_near: int
    slack: int
    damage: int
    repair: int
    disturb: int
    outcome: int
    apply_flips: int

    failed: int  # a user's objective gave no number
    black_box: Fixed  # only `reset` and `probe` know the score, and each is a whole evaluation
    real: Fixed  # totals are real numbers, encoded to keep their order
    partitioned: Fixed  # the operator uses `Member.order`
    ordered_count: Fixed  # how many features it uses `Member.ordered` for
    tracks_violations: Fixed  # the operator uses `pick_violated`
    penalty: float
    inverse_scale: float

    flip_count: int
    flip_limit: Fixed
    applied: int  # how many of the flips `member` reflects
    scored: int  # how many of them it reflected when the operator last looked at its score
    total: int  # with `excess`, the score that `probe` found
    excess: float
    parent_fitness: float
    constraint: int  # the one that `pick_violated` chose, for the family's use
    constraint_width: int
    constraint_cursor: int

    children: int
    looks: int  # scores that the operator read inside children
    steps: int
    evaluation_limit: int  # on children + looks
    step_limit: Fixed
    progress: float
    last_flip: int
    sweep: int
    stamp: int
    binomial_rate: float  # the last rate that Binomial was given, with its chance of 0
    binomial_zero: float
    power_law_exponent: float  # the exponent that `power_law` was filled for

    flips: Int32s
    cells: Float64s  # each cell's value times its bit's sign, so 1 while it is untouched
    is_touched: Int8s
    touched: Int32s
    changed_at: Int64s  # the child that last changed each position and was accepted
    tried_at: Int64s  # the child that last flipped each position, accepted or not
    hints: Float32s  # what flipping each position gained when it was last tried alone
    unrest: Int32s  # flips of each position's neighbours since then
    stamps: Int64s
    shortlist: Int32s  # room for a kernel's own use
    ordered_features: Int64s
    power_law: Float64s
