"""The block that holds a batch of runs: the GA's settings, its population and the results."""

from metaopt.native.blocks import Block, Fixed, Float32s, Float64s, Int64s, Setting
from metaopt.selection.state import Selection

NOISE_QUANTILES = 2048


class Batch(Block):
    # Settings; a choice is its index in the list in `settings`.
    population: Fixed
    leaves: Fixed  # of `ranking`: a power of 2, so that every path is as long
    model: Setting
    selection: Setting
    tournament_size: Fixed
    replacement: Setting
    crossover: Setting
    crossover_rate: float
    duplicates: Setting
    acceptance: Setting
    temperature: float
    cooling: float
    start: int
    is_given_start: int  # the first member is the user's
    selector: Selection  # for the schemes that draw many parents at once
    operator: Setting  # the compiled program's address
    literals: Fixed  # and that of its numbers
    budget_in_steps: Setting  # progress is measured in steps, not evaluations
    evaluation_limit: int
    step_limit: Fixed
    stops_at_bound: int
    member_bytes: Fixed
    seed: int
    runs: int
    trace_room: int  # improvements kept for each run

    # The run in progress.
    moves_made: int
    next_tick: int  # the spending at which progress and temperature are next updated
    heat: float  # the temperature now, in the objective's units
    scale: float
    scale_samples: int
    best_found_at: int
    best_steps: int
    fittest: float
    parents_left: int  # of those that `selector` drew

    slots: Int64s  # the members' addresses, then the spare ones'
    fitness: Float64s  # likewise
    ranking: Int64s  # a tree whose root names the worst member
    noise: Float32s  # quantiles of the exponential distribution

    # One entry for each run.
    problems: Int64s
    features: Int64s
    fingerprints: Int64s
    repeats: Int64s
    feature_steps: Int64s
    totals: Int64s
    excesses: Float64s
    children: Int64s
    looks: Int64s
    moves: Int64s
    steps: Int64s
    found_at: Int64s
    at_bound: Int64s
    found_steps: Int64s
    trace_lengths: Int64s
    traces: Int64s  # pairs of evaluations and total
