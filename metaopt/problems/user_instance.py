"""An instance of a user's own class: how it is told from others, and how it reaches workers."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from copy import copy
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from metaopt import catalogue
from metaopt.core.family import FeatureTable, Instance, fingerprint
from metaopt.core.state import NO_FALLBACK
from metaopt.errors import InputError
from metaopt.problems import objectives
from metaopt.problems.digests import content_of

_PROBES = 8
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
    features: Any  # a row for each
    maximise: bool
    content: int  # the digest of the data before the objective saw it
    probed: list[float]  # the objective's values for a few fixed solutions


def probe(objective: Callable[..., Any], data: Any, form: Form) -> list[float]:
    solutions = form.kind.random_solutions(np.random.default_rng(0), _PROBES, *form[1:])
    return list(map(objectives.Binding(objective, data).evaluate, solutions))


def behaviour_digest(probed: list[float]) -> int:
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

    def _has_other_values(self, content: int) -> bool:
        """Not counting noise, which differs from call to call and leaves the instance alone."""
        objective, data, form, *_, probed = self.recipe
        if np.allclose(now := probe(objective, data, form), probed, rtol=1e-12, atol=0):
            return False
        return content_of(data).digest != content or probe(objective, data, form) == now


def _are_telling(probed: list[float]) -> bool:
    return 2 * len(set(probed)) > len(probed)


def new_instance(
    objective: Callable[..., Any],
    data: Any,
    form: Form,
    features: Any,
    maximise: bool,
    name: str,
    optimum: float | None,
) -> UserInstance:
    content, is_plain = content_of(data)
    try:
        probed = probe(objective, data, form)
    except InputError as error:
        raise InputError(f"instance {name}: {error}") from error.__cause__
    # An object's state may hold addresses or hide its numbers, so its values identify it better.
    key = content if is_plain or not _are_telling(probed) else behaviour_digest(probed)
    instance = _bind(
        Recipe(objective, data, form, features, maximise, content, probed), name, key, optimum
    )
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
    )
    # The spread of a few random solutions' scores makes instances comparable.
    magnitude = float(np.std(recipe.probed) * size**0.5) or 1.0
    instance = UserInstance(
        name, problem, size, size, key, magnitude, recipe.maximise, 1, optimum, binding
    )
    instance.recipe, instance.last_content = recipe, recipe.content
    return instance
