"""The blocks of a run on bit strings, and what a family of them provides."""

from collections.abc import Callable
from typing import Annotated, TypedDict

from metaopt.core.state import Member, Problem, Search
from metaopt.machine.table import Frame
from metaopt.native.blocks import Block, Fixed, Float32s, Float64s, Int8s, Int32s, Int64s, Setting

NOISE = 4096  # kept draws of log u, for u uniform in 0..1
NEVER_FREE = 2**31 - 1
WEIGHT_UNIT = 16  # a hard constraint's first weight


class BitKernels(TypedDict, total=False):
    """A family's kernels. Each takes (search, problem, member) first. The first three are needed.

    A kernel adds the work that it does beyond a few operations to `search.steps`.
    """

    reset: Callable[..., None]  # score the member, and fill its state from its bits
    flip: Callable[..., None]  # (position): update both after that bit has been toggled
    probe: Callable[..., None]  # (position): put the score after that flip in `search`
    slack: Callable[..., float]  # the room in the tightest hard constraint
    damage: Callable[..., float]  # (position): the cost of the constraints that a flip would break
    repair: Callable[..., None]  # make the child feasible and maximal
    merge: Callable[..., None]  # flip the clusters that gain, given `search.merged`
    outcome: Callable[..., float]  # (test): how well the member does on it, in 0..1
    cheapness: Callable[..., float]  # (position): 1 over its dearer side's cost, in typical moves
    saving: Callable[..., float]  # (position); a family with it keeps the member's `costly`
    pick_near: Callable[..., int]  # (position): one that interacts with it
    disturb: Callable[..., None]  # (position): add 1 to `search.unrest` at each of those
    pick_violated: Callable[..., int]  # a position in a violated constraint; sets `constraint_*`
    position_at: Callable[..., int]  # (entry): of those from `constraint_start`
    # A family with these keeps the member's `scores`, `improving` and `stirred`.
    raise_weights: Callable[..., None]  # (cap)
    decay_weights: Callable[..., None]  # (share)
    weight_of: Callable[..., int]  # (constraint)
    unkept_score: Callable[..., int]  # (position): what the member's `scores` leave out
    harden: Callable[..., int]
    stress: Callable[..., None]  # (constraint, rate): it keeps `strains` and `strain_scale`


class BitProblem(Problem):
    """Its `fallback` is the bit whose constant string is feasible."""

    many_flips: Fixed  # from this many on, scoring afresh is quicker than flipping; 0 if never
    keeps_pulls: Setting  # the family keeps `BitString.pulls`
    is_bucketed: Setting  # see metaopt.kinds.bits.buckets
    pulls_per_unit: Annotated[float, "fixed"]  # where totals are real
    span: Fixed  # no pull is larger


class BitString(Member):
    """A family's subclass adds its own state. Arrays that the program does not need are empty."""

    ones: int
    improving_count: int
    costly_count: int
    strain_scale: float
    bits: Int8s
    order: Int32s  # the positions of the ones, then of the zeros
    place: Int32s  # the inverse of `order`
    ordered: Int64s  # see metaopt.kinds.bits.ordering
    pulls: Int32s  # what setting each bit adds, given the others
    scores: Int64s  # the weight of the constraints that a flip would mend, less those it breaks
    improving: Int32s  # the positions whose score is above 0
    improving_place: Int32s
    costly: Int32s  # the positions whose flips would gain in the objective alone
    costly_at: Int32s
    strains: Int64s  # the stress of the constraints that a flip would break
    stirred: Int8s  # whether one of its constraints has become violated since it last flipped


class Buckets(Block):
    """See metaopt.kinds.bits.buckets."""

    top_level: int  # no higher bucket holds anything
    released: int  # the first child whose list in the ring is still to be read
    ring_mask: int
    positions: Int32s
    filled: Int32s
    slots: Int32s
    due: Int32s
    next_due: Int32s


class BitSearch(Search):
    problem: BitProblem
    member: BitString
    buckets: Buckets

    flip: Setting
    probe: Setting
    slack: Setting
    damage: Setting
    repair: Setting
    merge: Setting
    cheapness: Setting
    saving: Setting
    unkept_score: Setting
    pick_near: Setting
    disturb: Setting
    pick_violated: Setting
    position_at: Setting
    raise_weights: Setting
    decay_weights: Setting
    weight_of: Setting
    harden: Setting
    stress: Setting

    keeps_partition: Setting
    keeps_order: Setting
    keeps_violations: Setting
    keeps_breaks: Setting
    keeps_makes: Setting
    keeps_scores: Setting
    keeps_improving: Setting
    keeps_stirs: Setting
    keeps_hardness: Setting
    keeps_near: Setting
    keeps_unrest: Setting
    keeps_tabu: Setting
    keeps_scans: Setting
    keeps_strains: Setting

    ordered_count: Fixed
    flips_to_come: int  # after the one being applied, before anything reads the score
    constraint: int  # the one that `pick_violated` chose
    constraint_start: int
    constraint_width: int
    constraint_cursor: int
    last_accepted: int  # the position that an accepted child flipped last
    tabu_epoch: int  # the child that `free_at` counts from
    trail_length: int
    has_merged: int

    cells: Float64s  # each cell's value times its bit's sign, so 1 while it is untouched
    is_touched: Int8s
    touched: Int32s
    unrest: Int32s  # flips of each position's neighbours since its hint was taken
    free_at: Int32s  # the child from which each position is no longer tabu
    noise: Float32s
    marks: Int64s  # a bit for each rank, for a kernel's own use
    ordered_features: Int64s
    trail: Int32s  # the flips that lead from the best string to the only member
    merged: Int8s  # the string that the last Merge left
    cluster: Int32s  # room for all positions, for Merge or for a constraint's
    given: Int8s  # a string to start from for each run, or none
    best: Int8s  # a string for each run
    samples: Int8s  # see metaopt.kinds.bits.profile


class BitFrame(Frame):
    touched: int  # how many cells were written
    constraint_start: int
    constraint_width: int
    constraint_cursor: int
