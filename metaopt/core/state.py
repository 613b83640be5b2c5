"""The blocks that describe an instance, a solution and a run, whatever the kind of solution.

Inside kernels everything is maximised. A solution's score is an exact integer `total` and an
`excess`, which is 0 when the solution is feasible. Positions count from 0.
"""

from metaopt.native.blocks import Block, Fixed, Float32s, Float64s, Int32s, Int64s, Setting

UNLIMITED = 1 << 62
LONG_AGO = -(1 << 40)
NO_FALLBACK = -1
GIVEN = -1  # in place of a way to start: the solution that the user gave
LASTING_REGISTERS, NOTES, KEPT_POWERS = 8, 2, 61


class Context(Block):
    """What every operator runs in."""

    random: int
    operator_random: int  # a stream apart, so that a call can keep it in a register
    size: Fixed
    steps: int
    progress: float
    stopwatch: int  # see metaopt.core.clock
    next_reading: int
    time_share: float
    stagnation: float  # see metaopt.machine.instructions.steering
    pressure: float


class Features(Block):
    values: Float32s  # a row of `size` values in -1..1 for each feature
    ranked: Int32s  # for each feature, the positions from its highest value to its lowest
    rank_of: Int32s  # the inverse of `ranked`


class Positions(Context):
    """For operators that choose among positions. A child is its parent and a log of moves."""

    features: Features
    children: int
    log_length: int
    log_limit: Fixed
    last_moved: int
    sweep: int
    stamp: int
    binomial_rate: float  # the last rate that Binomial was given, with its chance of 0
    binomial_zero: float
    power_law_exponent: float  # the exponent that `power_law` was filled for

    # A setting `keeps_x` says that the program's instructions ask for the upkeep `x`.
    keeps_tried: Setting
    keeps_changed: Setting
    keeps_hints: Setting

    log: Int32s
    tried_at: Int64s  # the child that last moved each position, accepted or not
    changed_at: Int64s  # the child that last moved each position and was accepted
    hints: Float32s  # what moving each position gained when it was last tried alone
    stamps: Int64s
    power_law: Float64s


class Problem(Block):
    """What every family's instances have. A family's subclass adds its own data."""

    size: Fixed
    pair_count: int  # pairs of a position and a place or value; see `Search.banned_until`
    test_count: int  # for selection schemes that look at each test
    scale: float  # the typical change of the objective under one move; 0 to estimate it in the run
    fallback: int  # the kind's own code for a solution known to be feasible, or NO_FALLBACK
    fallback_total: int  # that solution's total; without one, a lower bound on all totals
    is_bounded: int  # no total is above `bound`
    bound: int


class Member(Block):
    """A subclass adds the solution, and all that is needed to score its neighbours quickly."""

    total: int
    excess: float
    memory: float  # the operator's own number, which children inherit


class Search(Positions):
    """One run of the GA. The child being made is `member` with the moves in `log`."""

    problem: Problem
    member: Member
    run: int  # its place in the batch

    # Addresses of kernels; metaopt.core.kind says what each does.
    begin: Setting
    create: Setting
    apply_moves: Setting
    score: Setting
    undo: Setting
    learn: Setting
    record: Setting
    cross: Setting
    is_twin: Setting
    bulk: Setting
    outcome: Setting
    reset: Setting  # the family's
    violation: Setting
    # Those that instructions for several kinds call; see metaopt.machine.instructions.
    look: Setting
    restore: Setting
    restart: Setting
    swap: Setting
    swap_gain: Setting
    burden: Setting
    pick_close: Setting
    pick_pair: Setting
    present_pair: Setting

    black_box: Setting  # each score is a whole evaluation
    real: Setting  # totals are real numbers, encoded to keep their order
    is_called: Setting  # the family's kernels call a user's functions
    may_reject: Setting
    limits_looks: Setting
    keeps_alone: Setting  # the population has one member
    keeps_best: Setting
    keeps_notes: Setting
    keeps_heat: Setting
    keeps_bans: Setting
    failed: int  # a user's objective gave no number
    calls: int  # of that objective
    evaluation_steps: Fixed  # what each is charged
    penalty: float
    inverse_scale: float

    applied: int  # how many of the logged moves `member` reflects
    scored: int  # how many of them it reflected when the operator last looked at its score
    total: int  # with `excess`, the score of the child or of a move that was probed
    excess: float
    parent_fitness: float

    founders: int  # the children that are the first population
    looks: int  # scores that the operator read inside children
    evaluation_limit: int  # on children + looks
    best_total: int
    best_excess: float
    best_child: int
    partner: int  # of the position that `pick_pair` gave

    cooled_at: float  # the progress and the base that `cooled` was computed for
    cooled_base: float
    cooled: float
    # Heat fades without being touched, because each move adds more than the last.
    warmth: float  # what the next move adds
    warming: float  # the share by which that grows for each of this child's moves
    heat_scale: float
    heat: Float64s
    registers: Float64s
    notes: Float64s
    banned_until: Int64s  # for each pair, the first child that may make it again
    powers: Float64s  # triples of a number, an exponent and their power
