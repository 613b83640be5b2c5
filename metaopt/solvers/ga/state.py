"""The block that holds a batch of runs: the GA's settings, its population and the results."""

from metaopt.native.blocks import Block, Fixed, Float32s, Float64s, Int8s, Int32s, Int64s
from metaopt.selection.state import Selection

NOISE_QUANTILES = 2048


class Batch(Block):
    # Settings; a choice is its index in the list in `settings`.
    population: Fixed
    model: int
    selection: Fixed
    tournament_size: int
    replacement: Fixed
    crossover: Fixed
    crossover_rate: float
    acceptance: Fixed
    temperature: float
    cooling: float
    start: int
    selector: Selection  # for the schemes that draw many parents at once
    operator: int  # the compiled program's address
    literals: int  # and that of its numbers
    keeps_history: Fixed
    budget_in_steps: Fixed  # progress is measured in steps, not evaluations
    member_bytes: Fixed
    seed: int
    runs: int
    keeps_solutions: Fixed
    trace_room: int  # improvements kept for each run

    # The run in progress.
    run: int
    next_tick: int  # the spending at which progress and temperature are next updated
    heat: float  # the temperature now, in the objective's units
    scale: float
    scale_samples: int
    best_total: int
    best_excess: float
    best_found_at: int
    best_progress: float
    trail_length: int
    fittest: float
    parents_left: int  # of those that `selector` drew

    slots: Int64s  # the members' addresses, then the spare ones'
    fitness: Float64s  # likewise
    ranking: Int64s  # a tree whose root names the worst member
    best_bits: Int8s
    trail: Int32s  # the flips that lead from `best_bits` to the only member
    noise: Float32s  # quantiles of the exponential distribution

    # One entry for each run.
    problems: Int64s
    fingerprints: Int64s
    repeats: Int64s
    totals: Int64s
    excesses: Float64s
    children: Int64s
    looks: Int64s
    steps: Int64s
    found_at: Int64s
    found_progress: Float64s
    solutions: Int8s
    trace_lengths: Int64s
    traces: Int64s  # pairs of evaluations and total
