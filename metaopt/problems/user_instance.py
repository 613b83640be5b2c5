"""An instance of a user's own class: how it is told from others, and how it reaches workers."""

import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from copy import copy
from functools import partial
from statistics import fmean, median
from typing import Any, NamedTuple
from uuid import uuid4

import cloudpickle
import numpy as np
from numba.extending import is_jitted

from metaopt import catalogue
from metaopt.core.family import FeatureTable, Instance, fingerprint
from metaopt.core.reals import encode_reals
from metaopt.errors import InputError
from metaopt.native.blocks import setting_names
from metaopt.problems import noise
from metaopt.problems.binding import Binding
from metaopt.problems.callers import Functions
from metaopt.problems.digests import content_of
from metaopt.problems.objectives import Scorer, attempt
from metaopt.problems.own_problems import PROBES, problem_fields, state_of

_DRIFT = 1e-6
CHANGED = "so each run would depend on those before it; let it work on a copy"


class Form(NamedTuple):
    """What an instance's solutions look like."""

    kind_name: str
    size: int
    values: int

    @property
    def kind(self) -> Any:
        return catalogue.kind_named(catalogue.USER_KINDS[self.kind_name])

    def random_solutions(self, rng: np.random.Generator, count: int) -> Any:
        return self.kind.called.random_solutions(rng, count, self.size, self.values)

    def probes(self) -> Any:
        return self.random_solutions(np.random.default_rng(0), PROBES)


class Recipe(NamedTuple):
    functions: Functions
    data: Any
    form: Form
    neighbours: tuple[Any, Any]  # where each position's begin, and all of them
    features: Any  # a row for each
    maximise: bool
    is_noisy: bool  # as its family is, which an instance does not know
    # `new_instance` fills these.
    token: bytes = b""  # the same in every process, and for no other instance
    call_seconds: float = 0.0
    content: int = 0  # the digest of the data before the objective saw it
    probed: Sequence[float] = ()  # the objective's values for a few fixed solutions


def _timed_probe(recipe: Recipe, seed: int) -> list[tuple[float, float]]:
    scorer = Scorer(recipe.functions.objective, recipe.data)
    with noise.seeded(recipe.functions.objective, seed):
        return [(scorer.evaluate(each), scorer.seconds) for each in recipe.form.probes()]


def probe(recipe: Recipe, seed: int = 0) -> list[float]:
    return [value for value, _ in _timed_probe(recipe, seed)]


def first_state(functions: Functions, solution: Any, data: Any) -> Any:
    """A checked copy of the solution's state."""
    state = attempt("state", state_of, functions, solution, data)
    is_flat = isinstance(state, np.ndarray) and state.ndim == 1
    if not is_flat or state.dtype not in (np.int64, np.float64):
        raise InputError("`state` must return an array of int64 or float64, with one dimension")
    return state.copy()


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

    @property
    def linked(self) -> dict[str, Any]:
        names = setting_names(type(self.problem))
        return {names[name]: code for name, code in self.model.linked.items()}

    def check_unchanged(self) -> None:
        """An object may fill a cache, as long as the objective's values stay the same."""
        content, is_plain = content_of(self.recipe.data)
        if content == self.last_content:
            return
        is_compiled = is_jitted(self.recipe.functions.objective)
        if is_plain or is_compiled or self._has_other_values(content):
            raise InputError(f"instance {self.name}: the objective changed its instance, {CHANGED}")
        self.last_content = content

    def seeded(self, *keys: int) -> AbstractContextManager[None]:
        return noise.seeded(self.recipe.functions.objective, self.fingerprint, *keys)

    def rescored(self, solution: Any, seen: float) -> float:
        sign, samples = self.sign, noise.NOISY_SAMPLES if self.recipe.is_noisy else 1
        scorer = Scorer(self.recipe.functions.objective, self.recipe.data)
        value = sign * fmean(scorer.evaluate(solution.astype(np.int64)) for _ in range(samples))
        if not (
            self.recipe.is_noisy
            or math.isclose(value, seen, rel_tol=_DRIFT, abs_tol=_DRIFT * self.magnitude)
        ):
            cause = f"it adds up to {sign * seen:.12g}, but the objective is {sign * value:.12g}"
            raise InputError(f"instance {self.name}: `delta` is wrong for some move; {cause}")
        return value + 0.0

    def _has_other_values(self, content: int) -> bool:
        """Whether the objective's values have changed, other than by noise."""
        if np.allclose(now := probe(self.recipe), self.recipe.probed, rtol=1e-12, atol=0):
            return False
        return content_of(self.recipe.data).digest != content or probe(self.recipe) == now


def _are_telling(probed: Sequence[float]) -> bool:
    return 2 * len(set(probed)) > len(probed)


@contextmanager
def naming_instance(name: str) -> Iterator[None]:
    """Add the name to an InputError, whose cause stays the exception of the user's code."""
    try:
        yield
    except InputError as error:
        raise InputError(f"instance {name}: {error}") from error.__cause__


def new_instance(recipe: Recipe, name: str, optimum: float | None) -> UserInstance:
    content, is_plain = content_of(recipe.data)
    with naming_instance(name):
        probed, seconds = map(list, zip(*_timed_probe(recipe, 0), strict=True))
    # An object's state may hold addresses or hide its numbers, so its values identify it better.
    key = content if is_plain or not _are_telling(probed) else behaviour_digest(probed)
    recipe = recipe._replace(
        token=uuid4().bytes, call_seconds=median(seconds), content=content, probed=probed
    )
    instance = bind(recipe, name, key, optimum)
    instance.check_unchanged()
    return instance


def _rebind(recipe: Recipe, name: str, key: int, optimum: float | None) -> UserInstance:
    instance = bind(recipe, name, key, optimum)
    instance.last_content = content_of(recipe.data).digest  # a copy's digest may differ
    return instance


def _binding(recipe: Recipe, solution: Any) -> Binding:
    functions, data, form, *_ = recipe
    state = first_state(functions, solution, data)
    if drawn := form.kind.random_move(np.random.default_rng(0), solution, form.values):
        # So that what Numba cannot compile is reported as the user's own error.
        (move, child, undoing), states = drawn, [state] * bool(functions.state)
        if functions.delta:
            attempt("delta", functions.delta, solution, *states, *move, data)
        if functions.update:
            attempt("update", functions.update, child, state, *undoing, data)
    scorer = Scorer(functions.objective, data, None if recipe.is_noisy else recipe.token)
    return Binding(functions, data, form.kind.move_numbers, state, {"objective": scorer.for_kernel})


def bind(recipe: Recipe, name: str, key: int, optimum: float | None) -> UserInstance:
    form, solutions = recipe.form, recipe.form.probes()
    fields = attempt("constraints", problem_fields, recipe, solutions, recipe.probed)
    binding = _binding(recipe, solutions[0])
    # The spread of a few random solutions' scores makes instances comparable.
    magnitude = float(np.std(recipe.probed) * form.size**0.5) or 1.0
    lowest = min(np.multiply(recipe.probed, fields["sign"])) - magnitude
    fields["fallback_total"] = encode_reals(np.array([lowest])).item()
    problem = attempt(
        "delta",
        partial(form.kind.called.new_problem, recipe, form.values, **fields | binding.fields),
    )
    instance = UserInstance(
        name, problem, form.size, None, key, magnitude, recipe.maximise, 1, optimum, binding
    )
    instance.shape = form.size, problem.state_size, *(problem.settings() | instance.linked).values()
    instance.recipe, instance.last_content = recipe, recipe.content
    return instance
