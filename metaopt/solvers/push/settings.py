"""PushGP's parameters, and their defaults for each sort of task."""

from dataclasses import replace
from typing import Any, NamedTuple

from metaopt.parameters import Parameter, Values
from metaopt.selection import schemes
from metaopt.solvers.push.bench import MAX_STEPS
from metaopt.solvers.push.instructions.tags import MATCHING
from metaopt.solvers.push.limits import MAX_LENGTH
from metaopt.solvers.push.words import MAX_POINTS, MAX_TAG

_COMBINED = {"selection": ("combined",)}
_WEIGHTS = {
    "constant": 0.1,
    "input": 0.15,
    "operator": 0.45,
    "shuffle": 0.1,
    "control": 0.1,
    "output": 0.1,
    "bracket": 0.1,
}


def _rate(name: str, default: float, meaning: str, low: float, high: float) -> Parameter:
    return Parameter(name, default, meaning, limits=(0, 1), search=(low, high))


PARAMETERS = (
    Parameter("population", 500, "programs in a generation", limits=(1, 10**6), search=(4, 400)),
    Parameter(
        "growth",
        0.0,
        "the population is multiplied by (budget / 10,000) to this power, for budgets up to 10⁶",
        limits=(0, 1),
        search=(0.1, 0.7),
    ),
    _rate("survival", 0.0, "share of a generation that is selected parents, unchanged", 0, 0.8),
    Parameter("selection", "lexicase", "how parents are drawn", tuple(schemes.SCHEMES)),
    *(
        replace(each, when={"selection": schemes.schemes_using(each)})
        for each in schemes.PARAMETERS
    ),
    Parameter("least_sample", 0, "tests that a sample has, at least", limits=(0, 10**6)),
    Parameter("drive_inputs", "false", "combine the inputs read", schemes.SWITCH, when=_COMBINED),
    Parameter(
        "drive_trace", "false", "combine the trace's prediction", schemes.SWITCH, when=_COMBINED
    ),
    Parameter("grading", "distance", "what an error is", ("distance", "pass-or-fail")),
    Parameter(
        "genome", "plushy", "a flat list, or one with brackets", ("plushy", "nested"), identity=True
    ),
    Parameter(
        "initial_size", 50, "most genes in a first genome", limits=(1, MAX_POINTS), search=(4, 200)
    ),
    Parameter("max_points", 400, "of a program or any code", limits=(2, MAX_POINTS)),
    Parameter("distinct", True, "make a child again, up to 8 times, if it equals its parent"),
    Parameter(
        "restart_after", 0, "evaluations with no more tests passed; 0 is never", limits=(0, 10**12)
    ),
    Parameter(
        "patience",
        0,
        "give up on a program once it has run out of steps on this many more failed cases than it "
        "has passed; 0 is never",
        limits=(0, 10**6),
    ),
    Parameter(
        "free_steps",
        0,
        "beyond these for a test, lexicase breaks a tie for the quicker of two; 0 is never",
        limits=(0, MAX_STEPS),
    ),
    _rate("mutation_rate", 0.09, "chance of a change at each token", 0.002, 0.4),
    _rate(
        "alternation_rate", 0.01, "chance at each token of going on in the other parent", 0.001, 0.3
    ),
    Parameter(
        "alignment_deviation",
        10.0,
        "how many tokens such a switch may slip",
        limits=(0, 1e6),
        search=(0.3, 30),
    ),
    *(
        Parameter(
            f"{kind}_weight",
            weight,
            "this kind's weight among random genes",
            limits=(0, 1e6),
            search=(0.01, 1),
        )
        for kind, weight in _WEIGHTS.items()
    ),
    _rate("tagging_rate", 0.02, "share of genes that store under a tag", 0.01, 0.5),
    _rate("tagged_rate", 0.02, "share of genes that recall a tag", 0.002, 0.3),
    _rate("entry_share", 0.9, "share of tagging genes that name a key's own tag", 0.05, 1),
    _rate("entry_calls", 0.0, "share of recalling genes that do so", 0, 1),
    Parameter("tag_limit", 10_000, "tags are below it", limits=(1, MAX_TAG), search=(100, 30_000)),
    Parameter("tag_matching", "next", "which stored tag answers", MATCHING),
    Parameter(
        "instructions",
        "usual",
        "`usual` or `all` for the task's types, or a list of instructions and types",
        identity=True,
    ),
    Parameter("terms", 0, "most terms of a regression's formula; 0 fits nothing", limits=(0, 64)),
    Parameter("step_limit", 0, "for a case or key; 0 suits it to the task", limits=(0, MAX_STEPS)),
    Parameter("max_length", 0, "of a string or vector; 0 likewise", limits=(0, MAX_LENGTH)),
    Parameter("simplification", 10_000, "tries to shorten the result", limits=(0, 10**8)),
)

_TAGS = "tagging_rate tagged_rate entry_share entry_calls tag_limit tag_matching"
_STRAIGHT = f"{_TAGS} constant_weight control_weight grading"


class Sort(NamedTuple):
    """A sort of task. The key `operator` in its settings names the default operator."""

    idle: str  # parameters that usually mean nothing for it, so that tuning leaves them alone
    defaults: Values
    published: Values  # beyond `_CLOJUSH`

    @property
    def has_blocks(self) -> bool:
        return "control_weight" not in self.idle


def _ultra(alternation: float, deviation: float, mutation: float) -> dict[str, Any]:
    rates = {"alternation_rate": alternation, "mutation_rate": mutation}
    return rates | {"operator": "ultra", "alignment_deviation": float(deviation)}


def _sizes(population: int, initial: int, points: int, steps: int) -> dict[str, Any]:
    sizes = {"population": population, "initial_size": initial}
    return sizes | {"max_points": points, "step_limit": steps}


def _weights(**by_kind: float) -> dict[str, Any]:
    return {f"{kind}_weight": float(weight) for kind, weight in by_kind.items()}


_CLOJUSH = {"selection": "lexicase", "survival": 0.0, "distinct": False, "grading": "distance"}
_CLOJUSH |= {"restart_after": 0, "patience": 0, "free_steps": 0, "terms": 0, "least_sample": 0}
_CASES = Sort(
    _TAGS,
    {"operator": "phrases", "population": 300, "restart_after": 30_000}
    | {"selection": "informed-lexicase", "sample_rate": 0.07, "least_sample": 12}
    | {"informed_share": 0.04, "informed_interval": 30, "patience": 2, "free_steps": 200},
    _sizes(1000, 250, 2000, 2000) | {"operator": "umad", "mutation_rate": 0.09},
)
_TERMS = {"operator": "terms", "initial_size": 200, "input_weight": 0.4, "mutation_rate": 0.02}
_SORTS = {
    "cases": _CASES,
    "bowling": _CASES._replace(idle=""),
    "wc": _CASES._replace(
        idle="",
        published=_sizes(1000, 400, 1000, 2000) | _ultra(0.01, 10, 0.01),
    ),
    "factorial": Sort(
        _TAGS,
        _sizes(400, 60, 400, 200)
        | _ultra(0.03, 12, 0.06)
        | _weights(
            constant=0.12, input=0.002, operator=0.27, shuffle=0.3, control=0.25, bracket=0.01
        )
        | {"operator": "varied-ultra", "restart_after": 120_000},
        _sizes(1000, 100, 500, 1000)
        | _ultra(0.05, 10, 0.05)
        | _weights(constant=2, input=1, operator=17, shuffle=8, control=11, bracket=2),
    ),
    "regression": Sort(
        f"{_TAGS} control_weight shuffle_weight output_weight grading",
        _TERMS
        | {"selection": "epsilon-lexicase", "initial_size": 30, "max_points": 100}
        | {"operator": "sums", "terms": 16, "population": 200},
        _sizes(500, 500, 500, 500)
        | _ultra(0.01, 10, 0.01)
        | _weights(constant=0, input=1, operator=1, bracket=0.5)
        | {"selection": "tournament", "tournament_size": 10},
    ),
    "calculator": Sort(
        "input_weight output_weight",
        _sizes(100, 50, 400, 30)
        | _weights(constant=0.3, shuffle=0.05, control=0.02, bracket=0.05)
        | {"operator": "modules", "grading": "pass-or-fail", "survival": 0.5, "mutation_rate": 0.02}
        | {"tagging_rate": 0.2, "tagged_rate": 0.08, "entry_share": 1.0, "entry_calls": 1.0}
        | {"free_steps": 1},
        _sizes(1000, 500, 3000, 3000)
        | _ultra(0.005, 5, 0.005)
        | _weights(constant=11, operator=19, shuffle=8, control=10, bracket=0)
        | {
            "instructions": "all",
            "tagging_rate": 25 / 74,
            "tagged_rate": 1 / 74,
            "entry_share": 0.96,
            "entry_calls": 0.0,
        },
    ),
    "algebra": Sort(
        f"{_STRAIGHT} shuffle_weight output_weight",
        _TERMS | {"population": 400, "survival": 0.2, "restart_after": 10_000},
        _sizes(1000, 200, 400, 400),
    ),
    "circuit": Sort(
        _STRAIGHT,
        _TERMS | _weights(operator=0.35, shuffle=0.15) | {"population": 200, "max_points": 2000},
        _sizes(5000, 400, 1000, 1000)
        | _ultra(0.01, 10, 0.01)
        | _weights(input=7, output=7, operator=8, shuffle=6, bracket=4),
    ),
}
_SORTS["table"] = _SORTS["circuit"]


def sort_named(name: str) -> Sort:
    sort = _SORTS[name]
    return sort._replace(published=_CLOJUSH | dict(sort.published))
