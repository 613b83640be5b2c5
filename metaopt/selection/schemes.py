"""The selection schemes by name, their parameters, and the memory that each needs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from metaopt.errors import InputError
from metaopt.native.linking import address_of
from metaopt.parameters import Parameter, Space, Values
from metaopt.selection import drivers, sampling
from metaopt.selection.clustering import CLUSTERINGS
from metaopt.selection.lexicase import choose_by_lexicase
from metaopt.selection.state import Selection

MAX_OUTCOMES = 1 << 28
SWITCH = ("false", "true")
_DRIVERS = {
    "score": "the plain fitness",
    "sharing": "the shared fitness",
    "doc": "DOC's objectives",
    "dof": "DOF's objectives",
    "size": "being small",
}


@dataclass(frozen=True)
class Scheme:
    choose: Callable[[Selection], None]
    uses: str = ""  # the names of its parameters
    plan: Callable[[Selection], None] | None = None
    needs_tests: bool = True
    fixed: Values = field(default_factory=dict)


# Kernels know the first two by their places.
SCHEMES = {
    "tournament": Scheme(drivers.choose_by_tournament, "tournament_size", needs_tests=False),
    "proportional": Scheme(drivers.choose_in_proportion, needs_tests=False),
    "parsimony": Scheme(drivers.choose_by_parsimony, "tournament_size", needs_tests=False),
    "lexicase": Scheme(choose_by_lexicase),
    "epsilon-lexicase": Scheme(choose_by_lexicase, "epsilon_scale"),
    "downsampled-lexicase": Scheme(choose_by_lexicase, "sample_rate", sampling.plan_random_tests),
    "informed-lexicase": Scheme(
        choose_by_lexicase,
        "sample_rate informed_share informed_interval",
        sampling.plan_informed_tests,
    ),
    "fitness-sharing": Scheme(drivers.choose_by_sharing, "tournament_size"),
    "doc": Scheme(
        drivers.choose_by_drivers, "tournament_size objectives clustering", fixed={"drive_doc": 1}
    ),
    "dof": Scheme(drivers.choose_by_drivers, "tournament_size objectives", fixed={"drive_dof": 1}),
    "sfimx": Scheme(
        drivers.choose_by_surrogate,
        "tournament_size objectives sample_rate",
        sampling.plan_random_interactions,
    ),
    "combined": Scheme(
        drivers.choose_by_drivers,
        " ".join(
            ["tournament_size objectives clustering", *(f"drive_{each}" for each in _DRIVERS)]
        ),
    ),
}

PARAMETERS: Space = (
    Parameter("tournament_size", 2, "entrants of a tournament", limits=(1, 1000), search=(1, 16)),
    Parameter(
        "epsilon_scale",
        1.0,
        "epsilon over each test's median absolute deviation",
        limits=(0, 1000),
        search=(0.1, 4),
    ),
    Parameter(
        "sample_rate", 0.25, "share of the tests that is run", limits=(0, 1), search=(0.02, 1)
    ),
    Parameter(
        "informed_share",
        0.01,
        "share of candidates, at least 2, that runs every test",
        limits=(0, 1),
        search=(0.01, 0.5),
    ),
    Parameter(
        "informed_interval", 10, "generations between those", limits=(1, 10**6), search=(1, 30)
    ),
    Parameter(
        "objectives", 3, "clusters (at most, for x-means) or factors", limits=(1, 64), search=(2, 6)
    ),
    Parameter("clustering", "k-means", "of the tests", CLUSTERINGS),
    *(
        Parameter(f"drive_{name}", SWITCH[name in ("score", "doc")], f"combine {meaning}", SWITCH)
        for name, meaning in _DRIVERS.items()
    ),
)


def schemes_using(parameter: Parameter) -> tuple[str, ...]:
    return tuple(name for name, each in SCHEMES.items() if parameter.name in each.uses.split())


def selection_plan(name: str, values: Values) -> dict[str, Any]:
    """The keywords of `new_selection`. Other parameters in `values` are ignored."""
    scheme = SCHEMES[name]
    settings = dict(scheme.fixed) | {
        each.name: each.code(values.get(each.name, each.default))
        for each in PARAMETERS
        if name in schemes_using(each)
    }
    kernels = {"plan": scheme.plan, "choose": scheme.choose}
    return {"name": name, "needs_tests": scheme.needs_tests, "settings": settings, **kernels}


def make_selection(
    name: str, values: Values, count: int, tests: int, draws: int, supplied: int = 0
) -> Selection:
    return new_selection(count, tests, draws, supplied, **selection_plan(name, values))


def new_selection(
    count: int,
    tests: int,
    draws: int,
    supplied: int,
    *,
    name: str,
    needs_tests: bool,
    settings: dict[str, Any],
    plan: Any,
    choose: Any,
) -> Selection:
    tests = tests if needs_tests else 0
    if count * tests > MAX_OUTCOMES:
        raise InputError(f"{name} selection takes at most {MAX_OUTCOMES:,} candidates x tests")
    objectives = settings.get("objectives", 0)
    factorises = name == "sfimx" or settings.get("drive_dof")
    memory: dict[str, Any] = dict.fromkeys(("fitness", "sizes", "merit", "reals"), count)
    memory |= dict.fromkeys(("efforts", "order", "fronts", "twins", "twin_starts"), count + 1)
    return Selection(
        **settings,
        **memory,
        plan=address_of(plan) if plan else 0,
        choose=address_of(choose),
        count=count,
        tests=tests,
        width=tests,
        draws=draws,
        outcomes=count * tests,
        wanted=count * tests if plan or factorises else 0,
        supplied_count=supplied,
        supplied=supplied * count,
        parents=draws,
        derived=(2 * objectives + len(_DRIVERS) + supplied) * count,
        test_order=tests + 1,
        test_reals=2 * tests,
        profiles=count * tests if "informed_share" in settings else 0,
        hash_slots=2 * count,
        hash_table=2 * count,
        bit_sets=(2 * tests + 1) * -(-count // 64),
        labels=tests,
        centres=objectives * count,
        distances=objectives * tests,
        loadings=objectives * tests,
        residual=count * tests if factorises else 0,
    )
