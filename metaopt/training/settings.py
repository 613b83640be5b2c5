"""The outer loop's parameters."""

from metaopt.parameters import Parameter
from metaopt.selection.schemes import SCHEMES

EFFORT = Parameter(
    "effort",
    1.0,
    "scales the work of every phase; under `--time` it is chosen to fit",
    limits=(1e-9, 1e6),
)
EXPERT_START = Parameter(
    "expert_start",
    True,
    "start from the expert operators too, and use `Repair`, `Descend` and `Chain`",
)
PARAMETERS = (
    Parameter("search", "linear-gp", "the outer search", ("linear-gp", "hill-climber")),
    EXPERT_START,
    Parameter(
        "offspring", 40, "new candidates in each generation", limits=(1, 10_000), search=(8, 240)
    ),
    Parameter("outer_selection", "tournament", "how parents are chosen", tuple(SCHEMES)),
    Parameter("racing", True, "under `tournament`, drop losers early and skip duplicates"),
    EFFORT,
)
