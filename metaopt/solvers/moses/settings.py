"""MOSES's parameters."""

from metaopt.parameters import Parameter, Space
from metaopt.problems.conditions import USUAL_CONDITIONS
from metaopt.problems.truth_table import MAX_VARIABLES

_CLIMBING = {"optimiser": ("hill-climbing",)}
_BOLTZMANN = {"exemplar_choice": ("boltzmann",)}

OPTIMISER = Parameter(
    "optimiser",
    "hill-climbing",
    "the search within a deme",
    ("hill-climbing", "univariate", "hboa"),
    identity=True,
)
SPLIT_PENALTY = Parameter(
    "split_penalty",
    0.5,
    "what a split of hBOA's trees must gain, in units of ln(population)",
    limits=(0, 100),
    search=(0.2, 1.5),
    when={"optimiser": ("hboa",)},
)
PARAMETERS: Space = (
    OPTIMISER,
    Parameter(
        "deme_size",
        1.0,
        "a deme's population, or a climber's neighbours, over (bits of its knobs)^1.05",
        limits=(0, 1000),
        search=(0.02, 8),
    ),
    Parameter(
        "model_share",
        0.0,
        "the share of children sampled from the model, not made by the operator",
        limits=(0, 1),
        search=(0, 1),
    ),
    SPLIT_PENALTY,
    Parameter(
        "linger",
        0,
        "neighbours to try after the first that improves",
        limits=(0, 10**9),
        search=(0, 60),
        when=_CLIMBING,
    ),
    Parameter(
        "crossovers",
        0,
        "mergers of the best neighbours to try before leaving a deme",
        limits=(0, 10**6),
        search=(0, 16),
        when=_CLIMBING,
    ),
    Parameter(
        "complexity_penalty",
        0.05,
        "errors that a literal or action costs in the search",
        limits=(0, 10**6),
        search=(0.001, 8),
    ),
    Parameter(
        "parsimony",
        0.0,
        "what one costs besides, over the root of the errors; it also decides what is reported",
        limits=(0, 10**6),
        quiet=True,
    ),
    Parameter("exemplars", 64, "the metapopulation's size", limits=(1, 10_000), search=(2, 128)),
    Parameter(
        "exemplar_choice",
        "boltzmann",
        "by fitness and temperature, or among the most accurate by simplicity, once each",
        ("boltzmann", "best-first"),
    ),
    Parameter(
        "temperature",
        0.5,
        "the loss of fitness that makes an exemplar e times less likely",
        limits=(1e-9, 10**9),
        search=(0.03, 30),
        when=_BOLTZMANN,
    ),
    Parameter(
        "revisit_penalty",
        0.5,
        "the fitness that an exemplar loses whenever it is chosen",
        limits=(0, 10**9),
        search=(0.03, 100),
        when=_BOLTZMANN,
    ),
    Parameter(
        "dominance",
        "if-no-larger",
        "when an exemplar removes one whose right cases it is right on too",
        ("never", "if-no-larger", "always"),
    ),
    Parameter(
        "patience",
        20_000,
        "evaluations without fewer errors before starting afresh",
        limits=(1, 10**15),
        search=(5, 30_000),
    ),
    Parameter(
        "subtrees",
        1.0,
        "random subtrees at a site for each variable; the ant's chance of whole conditionals",
        limits=(0, 64),
        search=(0, 3),
    ),
    Parameter(
        "subtree_size", 8, "the most literals in such a subtree", limits=(2, 64), search=(2, 8)
    ),
    Parameter(
        "pruning",
        "context",
        "drop the settings that their site's context decides, or all that reduction shortens",
        ("context", "reduction"),
    ),
)

FOR_FORMULAS = ("subtree_size", "pruning")  # they mean nothing to the ant

# These replace the defaults above.
_ANT = {"complexity_penalty": 2.0, "temperature": 4.0, "revisit_penalty": 20.0, "patience": 1000}
USUAL_PARSIMONY = 0.15
_TABLE = {
    "parsimony": USUAL_PARSIMONY,
    "linger": 10**9,
    "crossovers": 8,
    "subtrees": 0.5,
    "subtree_size": 3,
    "temperature": 2.0,
    "revisit_penalty": 5.0,
    "patience": 5000,
}
DEFAULTS_BY_SORT: dict[str, dict[str, float]] = {"trail": _ANT, "table": _TABLE}

TABLE_PARAMETERS: Space = (
    Parameter("folds", 10, "of the cross-validation; 1 for none", limits=(1, 10_000), quiet=True),
    Parameter(
        "conditions",
        USUAL_CONDITIONS,
        "how many conditions on the columns a formula may choose from",
        limits=(1, MAX_VARIABLES),
        quiet=True,
    ),
    Parameter(
        "votes", 1, "classifiers, each of other rows, that vote", limits=(1, 1000), quiet=True
    ),
    Parameter(
        "class_weight",
        "none",
        "whether each class weighs the same, however rare",
        ("none", "balanced"),
        quiet=True,
    ),
)

# Found by long searches for hill climbing on random formulas and on random trails.
KNOWN_GOOD = (
    {
        "deme_size": 0.3,
        "complexity_penalty": 1.0,
        "temperature": 2.0,
        "revisit_penalty": 5.0,
        "subtrees": 0.0,
        "pruning": "reduction",
    },
    {
        "deme_size": 0.5,
        "linger": 50,
        "crossovers": 8,
        "complexity_penalty": 0.02,
        "exemplar_choice": "best-first",
        "dominance": "always",
        "patience": 7,
    },
)
