"""What work costs, in steps. The prices are fixed, so that a seed repeats a run exactly.

`studies/prices.py` measures how long a step takes in each shipped operator.
"""

STEPS_PER_SECOND = 1.4e9  # nominal, for turning a time into a budget
UNIT = 16  # of a budget under `--cost work`

_INSTRUCTIONS_BY_PRICE = {
    0: "Nop Stp",
    2: "Rnd Noise Div Commit PickAny PickOne PickZero PickTop Place Lean Age Idle Unrest Change "
    "Winner Forbid Cooling PickImproving PickCostly Damage PickFresh Tried Walk Span Term Kind "
    "Depth Height",
    3: "Warm PickNext Switch MoveRecord SiteRecord KindRecord",
    4: "If Loop While Scatter Slack Raffle Power PickBeside Copy Grow Point",
    6: "IfRand PickNear PickViolated Again Pad",
    8: "Exp Stress PartRecord Borrow Live",
    10: "Insert Put Replace Alike Graft Splice Phrase",
    12: "PowerLaw Gap",
    16: "Gumbel Binomial Sweep",
    20: "Module",
    30: "Gauss",
    36: "PickBest",
    46: "Asymmetric",
}
# Any other costs 1.
INSTRUCTIONS = {
    name: price for price, names in _INSTRUCTIONS_BY_PRICE.items() for name in names.split()
}
CELL = 2  # each use of one
IDLE_PASSES = 12  # drawing the gap to a sparse loop's next pass

# A feature that needs a relaxation, for each word of the instance. It is charged up to half of a
# budget, and not in runs so short that they are of use only if many share an instance.
DEAR_FEATURE = 280
RUN_WITH_FEATURES = 0.001  # seconds

# The GA
CHILD = 6
SELECTION = 16
ENTRANT = 3  # of a tournament
OUTCOME = 2  # reading one test's
COPIED_BYTES_PER_STEP = 32

# Moves and their upkeep
MOVE = 4  # each that is applied or undone
SCATTERED = 4  # drawing one of several different positions
GAP = 14  # drawing the gap to the next position
PARTITION = 4  # moving a position between the ones and the zeros
REORDERING = 3  # of a position, for each feature that is kept in order
REBUCKETING = 6  # moving a position to the bucket of its new gain
PROBE = 2  # scoring a move without making it
POWER = 36  # an exponential of a logarithm, where the last one cannot serve
BRANCH = 6  # that the CPU cannot predict, such as the end of a loop of unknown length
ENTRY = 1  # of an instance, read or updated in a loop
LANES = 2  # one vector operation
DISTANCE = 3  # between two cities
SHOP_CELL = 3  # one job on one machine, for a whole vector of insertions
REALS_PER_STEP = 12  # that vector operations update

# A user's functions, as if each did little
OBJECTIVE_ENTRY = 2  # of a compiled objective without a `delta`, where work is the cost
USERS_CALL = 4
USERS_UPDATE = 20  # besides that
USERS_SPAN = 3  # each place between two that are swapped
USERS_ENTRY = 4  # of a solution that is scored afresh
