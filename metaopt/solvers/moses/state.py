"""The blocks of a MOSES run. Programs are strings of one-byte tokens."""

from metaopt.native.blocks import Block, Float64s, Int8s, Int32s, Int64s
from metaopt.solvers.moses.knobs import Knobs

MAX_PROGRAM = 4096  # tokens of a reduced program
TEXT_ROOM = 1 << 16  # tokens before reduction
MAX_MOVES = 1 << 15
MAX_FLIPS = 64  # that an operator may make in one child
MAX_SETTINGS = 4  # of one knob, the exemplar's own included
PARTS = 64
ELITE = 4  # neighbours that a hill climber recombines
STEPS_PER_PROGRAM = 512  # the work that `--cost work` takes an evaluation to be

NO_DOMINANCE, IF_NO_LARGER, ALWAYS = range(3)
BOLTZMANN, BEST_FIRST = range(2)


class Language(Block):
    """A kind of program. A subclass adds its task and its kernels' working memory.

    reduce(language): put the normal form of `text` in `program`; set `key` and `complexity`.
    score(language): run `program`; set `errors`, and a bit of `wrong` for each case that it fails.
    build(language, deme): lay out knobs round `deme.exemplar`.
    """

    reduce: int
    score: int
    build: int

    text_length: int
    changed_start: int  # outside this stretch, the text is that of a reduced program
    changed_end: int
    length: int
    key: int  # a hash of the normal form
    complexity: int
    errors: int
    case_words: int  # of `wrong`
    work: int  # that the last `score` took
    text: Int8s
    program: Int8s
    wrong: Int64s


class Cache(Block):
    """The errors of every program that the run has scored, by key."""

    count: int
    capacity: int
    mask: int  # the table in use grows with `count`, so that a short run touches little memory
    epoch: int  # how often the run has started afresh
    slots: Int32s  # an entry's index plus 1
    keys: Int64s
    errors: Int32s
    epochs: Int32s  # when each was last met


class Exemplars(Block):
    """The metapopulation: programs that demes may be built round."""

    capacity: int
    dominance: int
    choice: int
    temperature: float
    revisit_penalty: float

    count: int
    bar: float  # the merit that a newcomer must pass
    merits: Float64s  # fitness, less the penalty for visits
    errors: Int64s
    complexities: Int64s
    lengths: Int64s
    rows: Int32s  # where each one's program and behaviour are; a permutation
    weights: Float64s
    programs: Int8s
    wrong: Int64s


class Deme(Knobs):
    """One run, and the representation that it is now searching."""

    language: Language
    cache: Cache
    exemplars: Exemplars
    operator: int
    literals: int
    seed: int  # with the next two, the key of the run's random stream
    fingerprint: int
    repeat: int

    # Kernels
    evaluate: int
    offer: int
    represent: int
    optimise: int
    population: int  # the address of a Population, for the optimisers that have one

    # Parameters
    deme_size: float
    model_share: float
    complexity_penalty: float
    parsimony: float
    linger: int
    crossovers: int
    subtrees: float
    subtree_size: int
    empty_sites: int
    pruning: int
    patience: int
    features_used: int  # as bits
    keeps_history: int
    polishing: int  # evaluations that a perfect program must go without being shortened

    evaluation_limit: int
    step_limit: int

    evaluations: int
    is_over: int
    is_new: int  # the last child had not been met since the run last started afresh
    record_errors: int  # the fewest since then
    record_at: int

    best_cost: float
    best_rank: int
    best_at: int
    best_errors: int
    best_complexity: int
    best_length: int
    found_at: int
    found_steps: int
    best: Int8s

    exemplar_length: int
    exemplar_fitness: float
    exemplar: Int8s
    exemplar_wrong: Int64s
    exemplar_plain: int  # its parts
    exemplar_negated: int

    # The exemplar with placeholders. A move puts its fragment in the place of its knob's tokens.
    base_length: int
    knob_count: int
    move_count: int
    site_count: int
    offered_count: int  # moves, those pruned included
    probed_count: int
    is_pruned: Int8s
    site_key: int
    fragment_length: int
    bits: float  # the information in a setting of all the knobs
    base: Int8s
    fragments: Int8s
    knob_places: Int32s
    knob_widths: Int8s
    knob_firsts: Int32s  # each knob's first move; one more entry ends the last
    move_knobs: Int32s
    move_starts: Int32s  # in `fragments`; likewise
    move_sizes: Int8s
    site_depths: Int32s
    site_sides: Int8s
    site_bulks: Int32s

    # Clock ticks, for shares of the run's time.
    building_ticks: int
    reducing_ticks: int
    running_ticks: int
    all_ticks: int
    operator_calls: int
    moves_made: Int64s  # by kind
    linkage: Int32s  # for each pair of parts, the splits of hBOA's trees that joined them

    elite_count: int
    elite_fitness: Float64s
    elite_lengths: Int64s
    elite_moves: Int32s
