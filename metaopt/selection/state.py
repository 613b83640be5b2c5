"""The block that every selection scheme works on: a matrix of candidates by tests."""

from metaopt.native.blocks import Block, Fixed, Float64s, Int8s, Int64s


class Selection(Block):
    """Higher outcomes and fitnesses are better. Matrices are stored row by row.

    A scheme that skips interactions has a `plan` kernel. The caller runs it for each of ROUNDS, and
    fills in the outcomes where `wanted` equals the round. Then `choose` fills `parents`.
    """

    random: int
    steps: int  # work done, for the caller's budget
    plan: int
    choose: int
    count: Fixed
    tests: Fixed
    draws: int
    round: int
    generation: int

    # The parameters in metaopt.selection.schemes; a choice is its index.
    tournament_size: int
    epsilon_scale: float
    sample_rate: float
    informed_share: float
    informed_interval: int
    objectives: int
    clustering: int
    drive_score: int
    drive_sharing: int
    drive_doc: int
    drive_dof: int
    drive_size: int

    outcomes: Float64s
    wanted: Int8s
    fitness: Float64s
    sizes: Float64s
    tie_size: int  # lexicase takes the least effort among so many of those that are left
    efforts: Int64s
    supplied_count: int
    supplied: Float64s  # a row of `count` values for each driver that the solver supplies
    parents: Int64s

    # Working memory.
    width: int  # the tests in use are the first so many of `test_order`
    derived_count: int
    derived: Float64s  # a row of `count` values for each objective
    merit: Float64s
    reals: Float64s
    order: Int64s
    fronts: Int64s
    test_order: Int64s
    test_reals: Float64s  # two rows
    profiles: Int8s  # which of the sampled candidates solve each test
    twins: Int64s
    twin_starts: Int64s
    hash_slots: int
    hash_table: Int64s
    bit_sets: Int64s
    labels: Int64s
    centres: Float64s
    distances: Float64s
    loadings: Float64s
    residual: Float64s


ROUNDS = 2
