"""PushGP's parameters, and their defaults for each sort of task."""

from dataclasses import replace
from typing import Any

from metaopt.parameters import Parameter, Values
from metaopt.problems.limits import MAX_LENGTH
from metaopt.selection import schemes
from metaopt.solvers.push.bench import MAX_STEPS
from metaopt.solvers.push.instructions.tags import MATCHING
from metaopt.solvers.push.words import MAX_POINTS, MAX_TAG

_SWITCH = ("false", "true")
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
    Parameter("population", 500, "members", limits=(1, 10**6), search=(4, 400)),
    _rate("survival", 0.0, "share of a generation that is selected parents, unchanged", 0, 0.8),
    Parameter("selection", "lexicase", "how parents are drawn", tuple(schemes.SCHEMES)),
    *(
        replace(each, when={"selection": schemes.schemes_using(each)})
        for each in schemes.PARAMETERS
    ),
    Parameter("drive_inputs", "false", "combine the inputs read", _SWITCH, when=_COMBINED),
    Parameter("drive_trace", "false", "combine the trace's prediction", _SWITCH, when=_COMBINED),
    Parameter("grading", "distance", "what an error is", ("distance", "pass-or-fail")),
    Parameter("genome", "plushy", "its form", ("plushy", "nested"), identity=True),
    Parameter(
        "initial_size", 50, "most genes in a first genome", limits=(1, MAX_POINTS), search=(4, 200)
    ),
    Parameter("max_points", 400, "of a program or any code", limits=(2, MAX_POINTS)),
    Parameter("distinct", True, "make a child again, up to 8 times, if it equals its parent"),
    Parameter("restart_after", 0, "evaluations without progress; 0 is never", limits=(0, 10**12)),
    _rate("mutation_rate", 0.09, "for each token", 0.002, 0.4),
    _rate("alternation_rate", 0.01, "for each token", 0.001, 0.3),
    Parameter("alignment_deviation", 10.0, "in tokens", limits=(0, 1e6), search=(0.3, 30)),
    *(
        Parameter(f"{kind}_weight", weight, "among random genes", limits=(0, 1e6), search=(0.01, 1))
        for kind, weight in _WEIGHTS.items()
    ),
    _rate("tagging_rate", 0.02, "share of genes that store under a tag", 0.01, 0.5),
    _rate("tagged_rate", 0.02, "share of genes that recall a tag", 0.002, 0.3),
    _rate("entry_share", 0.9, "share of tagging genes that name a key's own tag", 0.05, 1),
    Parameter("tag_limit", 10_000, "tags are below it", limits=(1, MAX_TAG), search=(100, 30_000)),
    Parameter("tag_matching", "next", "which stored tag answers", MATCHING),
    Parameter("instructions", "usual", "for the task's types", ("usual", "all"), identity=True),
    Parameter("step_limit", 0, "for a case or key; 0 suits it to the task", limits=(0, MAX_STEPS)),
    Parameter("max_length", 0, "of a string or vector; 0 likewise", limits=(0, MAX_LENGTH)),
    Parameter("simplification", 10_000, "tries to shorten the result", limits=(0, 10**8)),
)

_TAGS = "tagging_rate tagged_rate entry_share tag_limit tag_matching"
_STRAIGHT = f"{_TAGS} constant_weight control_weight"
# For each sort of task: the parameters that usually mean nothing, and the defaults.
SORTS: dict[str, tuple[str, dict[str, Any]]] = {
    "cases": (
        _TAGS,
        {"selection": "downsampled-lexicase", "sample_rate": 0.05},
    ),
    "regression": (
        f"{_TAGS} control_weight shuffle_weight output_weight",
        {"selection": "epsilon-lexicase", "input_weight": 0.45},
    ),
    "calculator": (
        "input_weight output_weight",
        {
            "selection": "downsampled-lexicase",
            "sample_rate": 0.1,
            "tagging_rate": 0.15,
            "constant_weight": 0.4,
            "mutation_rate": 0.01,
            "max_points": 1000,
            "step_limit": 100,
        },
    ),
    "algebra": (
        f"{_STRAIGHT} shuffle_weight output_weight",
        {"input_weight": 0.45, "population": 100},
    ),
    "circuit": (
        _STRAIGHT,
        {"input_weight": 0.45, "population": 100, "mutation_rate": 0.02, "max_points": 1000},
    ),
}
_FAMILIES = dict.fromkeys(("cases", "factorial", "wc", "bowling"), "cases")
_FAMILIES |= {name: name for name in ("regression", "calculator", "algebra")}


def sort_of(family_name: str) -> tuple[str, Values]:
    return SORTS[_FAMILIES.get(family_name.removeprefix("random-"), "circuit")]
