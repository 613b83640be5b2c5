"""An instance of a user's own class: how it is told from others, and how it reaches workers."""

import math
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, suppress
from copy import copy
from statistics import fmean
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from metaopt import catalogue
from metaopt.core.family import FeatureTable, Instance, fingerprint
from metaopt.core.state import NO_FALLBACK
from metaopt.errors import InputError
from metaopt.problems import noise, objectives
from metaopt.problems.deltas import Increments, bind_increments
from metaopt.problems.digests import content_of

_PROBES = _NOISY_SAMPLES = 8
_DRIFT = 1e-6
CHANGED = "so each run would depend on those before it; let it work on a copy"


class Form(NamedTuple):
    """Of an instance's solutions."""

    kind_name: str
    size: int
    values: int

    @property
    def kind(self) -> Any:
        return catalogue.kind_named(catalogue.USER_KINDS[self.kind_name])


class Recipe(NamedTuple):
    objective: Callable[..., Any]
    data: Any
    form: Form
    increments: Increments | None
    neighbours: tuple[Any, Any]  # where each position's begin, and all of them
    features: Any  # a row for each
    maximise: bool
    is_noisy: bool
    content: int = 0  # the digest of the data before the objective saw it
    probed: Sequence[float] = ()  # the objective's values for a few fixed solutions


def probe(objective: Callable[..., Any], data: Any, form: Form, seed: int = 0) -> list[float]:
    solutions = form.kind.random_solutions(np.random.default_rng(0), _PROBES, *form[1:])
    with noise.seeded(objective, seed):
        return list(map(objectives.Binding(objective, data).evaluate, solutions))


def behaviour_digest(probed: Sequence[float]) -> int:
    return content_of([f"{value:.12g}" for value in probed]).digest


class UserInstance(Instance):
    """Its block holds addresses, so it is bound afresh in each process that it is sent to."""

    __slots__ = ("last_content", "recipe")
    recipe: Recipe
    last_content: int

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebind, (self.recipe, self.name, self.fingerprint, self.optimum)

    def features(self, names: Sequence[str], wanted: Collection[str]) -> FeatureTable:
        table = Instance.features(self, names, ())
        for row in map(names.index, wanted):
            table.fill(row, self.recipe.features[row].copy)
        return table

    @property
    def fingerprints(self) -> set[int]:
        """Its content's, and its behaviour's if that can tell it from others."""
        probed = self.recipe.probed
        behaviour = {behaviour_digest(probed)} if _are_telling(probed) else set()
        return {self.fingerprint, *behaviour, *filter(None, [self.recipe.content])}

    def is_among(self, fingerprints: Collection[int]) -> bool:
        if not fingerprints:
            return False
        is_known = any(key in fingerprints for key in self.fingerprints)
        return is_known or self._pickled() in fingerprints

    def as_in_format_1(self) -> Instance:
        twin = copy(self)
        twin.fingerprint = self._pickled()
        return twin

    def _pickled(self) -> int:
        """Format 1's fingerprint, which operators stored with it still hold."""
        with suppress(Exception):
            return fingerprint(np.frombuffer(cloudpickle.dumps(self.recipe.data), np.uint8))
        return self.fingerprint

    def check_unchanged(self) -> None:
        """An object may fill a cache, as long as the objective's values stay the same."""
        objective, data, *_ = self.recipe
        content, is_plain = content_of(data)
        if content == self.last_content:
            return
        if is_plain or objectives.is_compiled(objective) or self._has_other_values(content):
            raise InputError(f"instance {self.name}: the objective changed its instance, {CHANGED}")
        self.last_content = content

    def seeded(self, *keys: int) -> AbstractContextManager[None]:
        return noise.seeded(self.recipe.objective, self.fingerprint, *keys)

    def rescored(self, solution: Any, seen: float) -> float:
        sign, samples = 1 if self.maximise else -1, _NOISY_SAMPLES if self.recipe.is_noisy else 1
        value = sign * fmean(self.model.evaluate(solution.astype(np.int64)) for _ in range(samples))
        if not (
            self.recipe.is_noisy
            or math.isclose(value, seen, rel_tol=_DRIFT, abs_tol=_DRIFT * self.magnitude)
        ):
            cause = f"it adds up to {sign * seen:.12g}, but the objective is {sign * value:.12g}"
            raise InputError(f"instance {self.name}: `delta` is wrong for some move; {cause}")
        return value + 0.0

    def _has_other_values(self, content: int) -> bool:
        """Not counting noise, which differs from call to call and leaves the instance alone."""
        objective, data, form, *_, probed = self.recipe
        if np.allclose(now := probe(objective, data, form), probed, rtol=1e-12, atol=0):
            return False
        return content_of(data).digest != content or probe(objective, data, form) == now


def _are_telling(probed: Sequence[float]) -> bool:
    return 2 * len(set(probed)) > len(probed)


def new_instance(recipe: Recipe, name: str, optimum: float | None) -> UserInstance:
    """The recipe's last two fields are filled here."""
    objective, data, form, *_ = recipe
    content, is_plain = content_of(data)
    try:
        probed = probe(objective, data, form)
    except InputError as error:
        raise InputError(f"instance {name}: {error}") from error.__cause__
    # An object's state may hold addresses or hide its numbers, so its values identify it better.
    key = content if is_plain or not _are_telling(probed) else behaviour_digest(probed)
    instance = _bind(recipe._replace(content=content, probed=probed), name, key, optimum)
    instance.check_unchanged()
    return instance


def _rebind(recipe: Recipe, name: str, key: int, optimum: float | None) -> UserInstance:
    instance = _bind(recipe, name, key, optimum)
    instance.last_content = content_of(recipe.data).digest  # a copy's digest may differ
    return instance


def _bind(recipe: Recipe, name: str, key: int, optimum: float | None) -> UserInstance:
    binding, size = objectives.Binding(recipe.objective, recipe.data), recipe.form.size
    if objectives.is_compiled(recipe.objective):
        binding.go_native()
    problem = recipe.form.kind.objective_problem(
        recipe.form.values,
        size=size,
        fallback=NO_FALLBACK,
        objective=binding.objective,
        diagnose=binding.diagnose,
        data=binding.address,
        sign=1 if recipe.maximise else -1,
        neighbour_starts=recipe.neighbours[0],
        neighbours=recipe.neighbours[1],
        **(bind_increments(recipe.increments, binding, recipe.form) if recipe.increments else {}),
    )
    # The spread of a few random solutions' scores makes instances comparable.
    magnitude = float(np.std(recipe.probed) * size**0.5) or 1.0
    instance = UserInstance(
        name,
        problem,
        size,
        (size, problem.state_size),
        key,
        magnitude,
        recipe.maximise,
        1,
        optimum,
        binding,
    )
    instance.recipe, instance.last_content = recipe, recipe.content
    return instance
