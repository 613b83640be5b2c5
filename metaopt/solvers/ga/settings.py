"""The GA's parameters."""

from dataclasses import replace

from metaopt.core.kind import Kind
from metaopt.parameters import Parameter, Space
from metaopt.selection import schemes

MAX_POPULATION = 1_000_000
_MANY = {"population": range(2, MAX_POPULATION + 1)}
_ANNEALED = {"acceptance": ("annealed",)}

# Kernels know a choice by its place in these lists.
MODELS = ("steady-state", "generational")
GENERATIONAL = MODELS.index("generational")
SELECTIONS = tuple(schemes.SCHEMES)
DIRECT_SELECTIONS = SELECTIONS[:2]  # the others draw a generation's parents at once
REPLACEMENTS = ("worst", "parent", "random")
ACCEPTANCES = ("not-worse", "annealed", "better", "always")
DUPLICATES = ("kept", "rejected")

_BREEDING = (
    Parameter(
        "population",
        1,
        "solutions that are kept at once",
        limits=(1, MAX_POPULATION),
        search=(1, 200),
    ),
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
)
_ACCEPTING = (
    Parameter("acceptance", "not-worse", "when a child replaces a member", ACCEPTANCES),
    Parameter(
        "temperature",
        0.3,
        "the annealing temperature at the start, in units of a typical move",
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
)
PENALTY = Parameter(
    "penalty",
    1000.0,
    "price of violating a hard constraint, in units of the family's typical price",
    limits=(0, 1e12),
    search=(0.1, 100),
)


def parameters_for(kind: Kind) -> Space:
    crossing = (
        Parameter(
            "crossover",
            "none",
            "applied before the operator",
            ("none", *kind.crossovers),
            when=_MANY,
        ),
        Parameter(
            "crossover_rate",
            0.9,
            "share of children that are crossed",
            limits=(0, 1),
            search=(0.02, 1),
            when=_MANY | {"crossover": kind.crossovers},
        ),
    )
    duplicates = Parameter(
        "duplicates", "kept", "a child that equals a member", DUPLICATES, when=_MANY, quiet=True
    )
    start = Parameter("start", "random", "how the first solutions are made", kind.starts)
    return (
        *_BREEDING,
        *crossing * ("cross" in kind.kernels),
        *[duplicates] * ("is_twin" in kind.kernels),
        *_ACCEPTING,
        start if len(kind.starts) > 1 else replace(start, identity=True),
    )
