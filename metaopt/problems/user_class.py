"""A user's own class of problems: an objective, and a sampler or a list of instances."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from metaopt import catalogue
from metaopt.core.arrays import ranks
from metaopt.core.family import MAX_SIZE, Family, Instance
from metaopt.errors import InputError, mention
from metaopt.files import printable
from metaopt.parameters import Parameter
from metaopt.problems.binding import are_compiled
from metaopt.problems.callers import Functions
from metaopt.problems.deltas import check_delta
from metaopt.problems.objectives import attempt, exact_float
from metaopt.problems.own_problems import is_maximised, joined
from metaopt.problems.scripts import running
from metaopt.problems.user_code import CodeRecord, files_read
from metaopt.problems.user_instance import (
    CHANGED,
    Form,
    Recipe,
    UserInstance,
    behaviour_digest,
    bind,
    naming_instance,
    new_instance,
    probe,
)

_SIZE = Parameter("size", 1, limits=(1, MAX_SIZE))
_VALUES = Parameter("values", 1, limits=(1, 2**31 - 1))
_KIND = Parameter("kind", next(iter(catalogue.USER_KINDS)), choices=tuple(catalogue.USER_KINDS))
_KIND_WITH_VALUES, _STAND_IN_VALUES = "assignment", 4
_FUNCTIONS = ("constraints", "delta", "state", "update", "neighbours")
_CHECKED_INSTANCES = 3
BUDGET_PER_BIT, _BUDGET_WITH_DELTA = 20, 2000


@dataclass(frozen=True, kw_only=True)
class UserClass:
    """Any object with these attributes will do, a module included. An instance can be anything.

    `objective(solution, instance)` gets an int64 array. By `kind` it holds 0 and 1, a permutation
    of the numbers below `size`, or numbers below `values`. Under `numba.njit` it runs at full
    speed. `features(instance)` maps names to a number for each position, or for each item.
    `constraints(solution, instance)` gives numbers that are at most 0 in a feasible solution.
    `delta`, with an optional `state` and `update`, scores a move without scoring the whole.
    """

    objective: Callable[[Any, Any], float]
    size: int | Callable[[Any], int]
    sample: Callable[[np.random.Generator], Any] | None = None
    instances: Sequence[Any] | Mapping[str, Any] | None = None
    features: Callable[[Any], Mapping[str, Any]] | None = None
    optimum: Callable[[Any], float | None] | None = None
    maximise: bool = True
    experts: Sequence[str | Path] = ()  # hand-designed operators to beat, as listings
    name: str = "problem"
    kind: str = _KIND.default
    values: int | Callable[[Any], int] | None = None
    constraints: Callable[[Any, Any], Any] | None = None
    delta: Callable[..., float] | None = None
    state: Callable[[Any, Any], Any] | None = None
    update: Callable[..., Any] | None = None
    neighbours: Callable[[Any], Sequence[Any]] | None = None

    @property
    def functions(self) -> Functions:
        return Functions(*(getattr(self, name) for name in Functions._fields))


def as_user_class(given: Any, name: str) -> UserClass:
    found = {
        each.name: getattr(given, each.name)
        for each in fields(UserClass)
        if hasattr(given, each.name)
    }
    found["maximise"] = is_maximised(given)
    if hasattr(found.get("instances"), "columns"):
        cause = "`instances` is a data frame, which could mean its rows or its columns"
        raise InputError(f"{name}: {cause}; give a list or dict of them")
    if not callable(found.get("objective")) or "size" not in found:
        raise InputError(f"{name} needs an `objective(bits, instance)` and a `size`")
    if (found.get("sample") is None) == (found.get("instances") is None):
        raise InputError(f"{name} needs either `sample(rng)` or `instances`")
    is_named = isinstance(found.get("kind"), str)  # a script may use the name for its data
    found["kind"] = _KIND.check(found["kind"]) if is_named else _KIND.default
    if found["kind"] != _KIND_WITH_VALUES:
        found.pop("values", None)
    elif found.get("values") is None:
        raise InputError(f"{name} needs `values`, the number of them that each position may take")
    for key in _FUNCTIONS:  # a script may use these names for its data too
        if not callable(found.get(key)) or (key in ("state", "update") and "delta" not in found):
            found.pop(key, None)
    if ("state" in found) != ("update" in found):
        raise InputError(f"{name} needs both `state` and `update`, or neither")
    user = UserClass(**found)
    return replace(user, name=name) if user.name == UserClass.name else user


def import_user_class(path: Path, attribute: str) -> UserClass:
    """Without `attribute`, the file itself is the class."""
    with running(path, attribute) as given:
        given = given() if isinstance(given, type) else given
        user = as_user_class(given, attribute or printable(path.stem))
    beside = [
        path.parent / each if (path.parent / each).exists() else each for each in user.experts
    ]
    return replace(user, experts=beside)


def _features(user: UserClass, data: Any) -> dict[str, Any]:
    given = attempt("features", user.features, data) if user.features else {}
    if not isinstance(given, Mapping) or not all(str(name).isidentifier() for name in given):
        raise InputError("`features` must return a dict whose keys are plain names")
    return {name.lower(): values for name, values in given.items()}


def _feature_rows(features: Mapping[str, Any], names: Sequence[str], size: int) -> Any:
    rows = np.zeros((len(names), size))
    for row, name in zip(rows, names, strict=True):
        values = np.asarray(features.get(name))
        if values.shape != (size,) or values.dtype.kind not in "biuf" or np.isnan(values).any():
            raise InputError(
                f"feature {name!r} must have one number for each of the {size} positions"
            )
        row[:] = ranks(values)
    return rows


def _count(parameter: Parameter, given: Any, data: Any) -> int:
    if given is None and parameter is _VALUES:
        return 0
    return int(parameter.check(attempt(parameter.name, given, data) if callable(given) else given))


def _neighbours(user: UserClass, data: Any, size: int) -> tuple[Any, Any]:
    if not (neighbours := user.neighbours):
        return 0, 0
    starts, others = attempt("neighbours", lambda one: joined(neighbours(one)), data)
    if len(starts) != size + 1 or not np.isin(others, np.arange(size)).all():
        raise InputError(f"`neighbours` must give {size} lists of positions from 0 to {size - 1}")
    return starts, others


def build(
    user: UserClass, data: Any, name: str, feature_names: Sequence[str], is_noisy: bool = False
) -> UserInstance:
    with naming_instance(name):
        size, values = _count(_SIZE, user.size, data), _count(_VALUES, user.values, data)
        rows = _feature_rows(_features(user, data), feature_names, size)
        neighbours = _neighbours(user, data, size)
        optimum = attempt("optimum", user.optimum, data) if user.optimum else None
        optimum = None if optimum is None else exact_float(optimum, "`optimum`")
    form = Form(user.kind, size, values)
    recipe = Recipe(user.functions, data, form, neighbours, rows, user.maximise, is_noisy)
    return new_instance(recipe, name, optimum)


def _has_noise(instance: UserInstance) -> bool:
    recipe = instance.recipe
    is_noisy = not np.allclose(probe(recipe, seed=1), recipe.probed, rtol=1e-12, atol=0)
    if is_noisy and recipe.functions.delta:
        raise InputError(
            "the objective gives other values when called again, so it can have no `delta`"
        )
    if is_noisy:
        is_repeated = probe(recipe) == recipe.probed
        advice = (
            ""
            if is_repeated
            else "; its runs cannot be repeated unless it takes a third argument, `rng`"
        )
        mention("the objective", f"it is noisy, so each run's best is scored afresh{advice}")
    return is_noisy


def family_of(user: UserClass) -> tuple[Family, list[UserInstance], dict[str, int | None]]:
    """The family, the instances if the class lists them, and digests of the class's parts."""
    named = dict(user.instances) if isinstance(user.instances, Mapping) else {}
    if user.instances is not None and not named:
        named = {f"{user.name}-{at}": data for at, data in enumerate(user.instances)}
        if not named:
            raise InputError(f"{user.name} has no instances")
    bare = replace(user, instances=None)  # the family is sent to workers with every task
    # What is left at its default says nothing, and an earlier release's record may lack it.
    usual = {key: getattr(UserClass, key) for key in ("kind", "values", *_FUNCTIONS)}
    left_out = {"experts", "name", *(key for key in usual if getattr(user, key) == usual[key])}
    watched = {key: one for key, one in vars(bare).items() if key not in left_out}
    watched |= {f"instance {name}": data for name, data in named.items()}
    before = CodeRecord(watched)
    with files_read() as files:
        sample = user.sample or (lambda rng: next(iter(named.values())))
        example = attempt("sample", sample, np.random.default_rng(0))
        names = tuple(_features(user, example))
        listed = named or {f"{user.name}-seed-0": example}
        examples = [build(bare, data, str(name), names) for name, data in listed.items()]
    if is_noisy := _has_noise(examples[0]):
        examples = [
            bind(each.recipe._replace(is_noisy=True), each.name, each.fingerprint, each.optimum)
            for each in examples
        ]
    for instance in examples[:_CHECKED_INSTANCES] if user.delta else ():
        check_delta(instance)
    _tell_apart(examples)

    def generate(rng: np.random.Generator) -> Iterator[Instance]:
        assert bare.sample
        while True:
            seed = rng.integers(1 << 32)
            data = attempt("sample", bare.sample, np.random.default_rng(seed))
            yield build(bare, data, f"{bare.name}-seed-{seed}", names, is_noisy)

    is_compiled = are_compiled(user.functions)
    family = examples[0].recipe.form.kind.objective_family(
        user.name,
        generate=generate,
        features=names,
        has_neighbours=bool(user.neighbours),
        has_constraints=bool(user.constraints),
        is_noisy=is_noisy,
        call_seconds=examples[0].recipe.call_seconds,
        budget_per_bit=_BUDGET_WITH_DELTA if user.delta and is_compiled else BUDGET_PER_BIT,
        real=True,
        black_box=not user.delta,
        compiled=is_compiled,
        experts=tuple(user.experts),
    )
    code = _lasting(before, CodeRecord(watched), examples) | files
    return family, examples if named else [], code


def _tell_apart(instances: Sequence[UserInstance]) -> None:
    """Objects that agree on a few strings may differ all the same."""
    contents = {each.recipe.content for each in instances}
    if len({each.fingerprint for each in instances}) < len(contents):
        for each in instances:
            each.fingerprint = each.recipe.content


def _lasting(
    before: CodeRecord, after: CodeRecord, examples: Sequence[UserInstance]
) -> dict[str, int | None]:
    """The digests, with None for what the class's own code changes, such as a count of calls."""
    digests = {
        key: one if after.digests.get(key) == one else None for key, one in before.digests.items()
    }
    arrays = [key for key, one in before.variables.items() if isinstance(one, np.ndarray)]
    recipe = examples[0].recipe
    for name in (each for each in arrays if digests[each] is None):
        if probe(recipe) != recipe.probed:
            raise InputError(f"the objective changed the array {name}, {CHANGED}")
    values = behaviour_digest([value for each in examples for value in each.recipe.probed])
    return digests | {"its values": values}


def stand_in(kind: str, feature_names: Sequence[str], size: int) -> Family:
    """A random linear function with random features, for an operator whose class is not at hand."""
    user = UserClass(
        objective=np.dot,
        size=size,
        sample=lambda rng: rng.normal(size=size),
        features=lambda weights: {
            name: np.roll(weights, at) for at, name in enumerate(feature_names, 1)
        },
        name="stand-in",
        kind=kind,
        values=_STAND_IN_VALUES,
        neighbours=lambda _: [[(at + 1) % size] for at in range(size)],
    )
    return family_of(user)[0]
