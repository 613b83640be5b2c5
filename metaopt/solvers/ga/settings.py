"""The GA's parameters."""

from dataclasses import replace

from metaopt.parameters import Parameter
from metaopt.selection import schemes

MAX_POPULATION = 1_000_000
_MANY = {"population": range(2, MAX_POPULATION + 1)}
_ANNEALED = {"acceptance": ("annealed",)}

# Kernels know a choice by its place in these lists.
MODELS = ("steady-state", "generational")
SELECTIONS = tuple(schemes.SCHEMES)
DIRECT_SELECTIONS = SELECTIONS[:2]  # the others draw a generation's parents at once
REPLACEMENTS = ("worst", "parent", "random")
ACCEPTANCES = ("not-worse", "annealed", "better", "always")
CROSSOVERS = ("none", "uniform", "one-point", "two-point")
STARTS = ("zeros", "ones", "random")

PARAMETERS = (
    Parameter("population", 1, "members", limits=(1, MAX_POPULATION), search=(1, 200)),
    Parameter("model", "steady-state", "a generation keeps its best member", MODELS, when=_MANY),
    Parameter("selection", "tournament", "how a parent is drawn", SELECTIONS, when=_MANY),
    *(
        replace(each, when=_MANY | {"selection": schemes.schemes_using(each)})
        for each in schemes.PARAMETERS
    ),
    Parameter(
        "replacement",
        "worst",
        "the member that a child replaces",
        REPLACEMENTS,
        when=_MANY | {"model": ("steady-state",)},
    ),
    Parameter("crossover", "none", "applied before the operator", CROSSOVERS, when=_MANY),
    Parameter(
        "crossover_rate",
        0.9,
        "share of children that are crossed",
        limits=(0, 1),
        search=(0.02, 1),
        when=_MANY | {"crossover": CROSSOVERS[1:]},
    ),
    Parameter("acceptance", "not-worse", "against the member it would replace", ACCEPTANCES),
    Parameter(
        "temperature",
        0.3,
        "at the start, in units of a typical move",
        limits=(0, 1e12),
        search=(0.001, 10),
        when=_ANNEALED,
    ),
    Parameter(
        "cooling",
        0.1,
        "final temperature over the first",
        limits=(1e-12, 1),
        search=(0.005, 1),
        when=_ANNEALED,
    ),
    Parameter("start", "random", "the first population's strings", STARTS),
)
PENALTY = Parameter(
    "penalty",
    1000.0,
    "price of violating a hard constraint, in units of the family's typical price",
    limits=(0, 1e12),
    search=(0.1, 100),
)

PUBLISHED = {
    "population": 100,
    "model": "steady-state",
    "selection": "proportional",
    "replacement": "worst",
    "crossover": "none",
    "acceptance": "always",
    "start": "random",
    "penalty": PENALTY.default,
}
PUBLISHED_BUDGET = 2100

# Where tuning starts from, besides the defaults and random points.
KNOWN_GOOD = (
    {"acceptance": "annealed", "temperature": 0.5, "cooling": 0.25, "penalty": 2.0},
    {"acceptance": "annealed", "temperature": 0.04, "penalty": 1.03},
    {"acceptance": "annealed", "temperature": 0.05, "penalty": 3.0, "start": "zeros"},
    {"acceptance": "always"},
    {"population": 30, "crossover": "uniform", "penalty": 3.0},
    {"population": 8, "model": "generational", "tournament_size": 16, "acceptance": "always"},
)
