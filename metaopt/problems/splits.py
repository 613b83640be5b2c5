"""Dividing a class into training, validation and test instances that share no content."""

import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np

from metaopt.core.family import Instance
from metaopt.errors import InputError
from metaopt.problems.classes import ProblemClass

_TEST_SHARE = 0.3
_VALIDATION_SHARE = 0.3  # of what the test set leaves
_WANTED_TESTS = 10  # enough for a verdict against a whole panel
_MAX_REDRAWS = 1000
_HELD = 64  # generated instances that a pool goes round

Item = TypeVar("Item")


class Trial(NamedTuple):
    """One run to make. With the seed, the first two decide its random stream."""

    instance: Instance
    repeat: int
    start: str | None = None  # a solution to go on from


def stream(seed: int, purpose: str) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())])


class Pool:
    """Instances to go round. No trial comes twice.

    With a supply of fresh instances, it draws them as they are needed, and holds only so many.
    """

    def __init__(
        self, instances: Sequence[Instance] = (), supply: Iterator[Instance] | None = None
    ) -> None:
        self.instances, self._supply = instances, supply
        self._taken = 0
        self.drawn: list[int] = []  # fingerprints
        self._held = list(instances)

    def renew(self) -> None:
        """From now on, give instances that have not been used, where there is a supply."""
        if self._supply:
            self._held, self._taken = [], -(-self._taken // _HELD) * _HELD

    def take(self, number: int) -> list[Trial]:
        first, size = self._taken, len(self.instances) or _HELD
        self._taken += number
        if self._supply:
            fresh = list(islice(self._supply, min(number, _HELD - len(self._held))))
            self._held += fresh
            self.drawn += [instance.fingerprint for instance in fresh]
        return [Trial(self._held[at % size], at) for at in range(first, self._taken)]

    def covering(self, number: int) -> int:
        """At least `number`, and the same number of trials for every instance of a finite set."""
        size = len(self.instances) or 1
        return -(-number // size) * size


def generated(
    problems: ProblemClass, seed: int, role: str, avoid: Collection[int] = ()
) -> Iterator[Instance]:
    """Fresh instances, except those whose fingerprints are in `avoid`."""
    redraws, prefix = 0, f"{problems.name}-{role}-"
    for number, instance in enumerate(problems.generate(stream(seed, role))):
        redraws = redraws + 1 if instance.is_among(avoid) else 0
        if redraws > _MAX_REDRAWS:
            cause = "keeps drawing the same instances, so none can be held out"
            raise InputError(f"the generator of {problems.name} {cause}")
        if not redraws:
            instance.name = instance.name or f"{prefix}{number}"
            yield instance


class Split(NamedTuple):
    training: Pool
    validation: Pool
    test: Sequence[Instance]  # one of each content

    def seen(self) -> frozenset[int]:
        """What a later test must leave out. A generator that never repeated itself needs none."""
        pools = self.training, self.validation
        drawn = [key for pool in pools for key in pool.drawn]
        listed = [key for pool in pools for each in pool.instances for key in each.fingerprints]
        return frozenset(listed + (drawn if len(set(drawn)) < len(drawn) else []))


def _shuffled(instances: Sequence[Instance], seed: int) -> list[Instance]:
    """One of each content, in an order that does not depend on the files' names."""
    ordered = sorted(distinct(instances), key=lambda instance: instance.fingerprint)
    return [ordered[at] for at in stream(seed, "split").permutation(len(ordered))]


def first_of_each(items: Iterable[Item], key: Callable[[Item], object]) -> list[Item]:
    """The first item with each key, in their order."""
    firsts: dict[object, Item] = {}
    for item in items:
        firsts.setdefault(key(item), item)
    return list(firsts.values())


def distinct(instances: Sequence[Instance], but: Collection[int] = ()) -> list[Instance]:
    """The first instance of each content."""
    firsts = first_of_each(instances, lambda instance: instance.fingerprint)
    return [instance for instance in firsts if not instance.is_among(but)]


def _generated_tests(
    problems: ProblemClass, seed: int, number: int, seen: Collection[int]
) -> list[Instance]:
    return distinct(list(islice(generated(problems, seed, "test", seen), number)))


def split_for_training(problems: ProblemClass, seed: int, tests: int) -> Split:
    """A generator supplies `tests` test instances."""
    test = distinct(problems.test)
    if not problems.instances:
        test = test or _generated_tests(problems, seed, tests, ())
        held_out = {instance.fingerprint for instance in test}
        training, validation = (
            Pool(supply=generated(problems, seed, role, held_out))
            for role in ("training", "validation")
        )
        return Split(training, validation, test)
    held_out = {instance.fingerprint for instance in test}
    rest = distinct(_shuffled(problems.instances, seed), but=held_out)
    if len(rest) < (2 if test else 3):
        needed = "2 different instances besides the test set" if test else "3 different instances"
        raise InputError(f"training needs at least {needed}, and {problems.name} has {len(rest)}")
    if not test:
        tests = max(round(_TEST_SHARE * len(rest)), min(_WANTED_TESTS, len(rest) // 2))
        test, rest = rest[:tests], rest[tests:]
    cut = max(round(_VALIDATION_SHARE * len(rest)), 1)
    return Split(Pool(rest[cut:]), Pool(rest[:cut]), test)


def split_for_validation(
    problems: ProblemClass, seed: int, tests: int, seen: Collection[int], *, tuning: bool
) -> tuple[Pool, list[Instance]]:
    """Instances to tune baselines on, and test instances that are neither those nor `seen`."""
    test = distinct(problems.test, but=seen)
    if not problems.instances:
        test = test if problems.test else _generated_tests(problems, seed, tests, seen)
        held_out = {instance.fingerprint for instance in test}
        return Pool(supply=generated(problems, seed, "training", held_out)), test
    everything = _shuffled(problems.instances, seed)
    if not problems.test:
        test = distinct(everything, but=seen)
        if tuning and len(everything) - len(test) < _TEST_SHARE * len(everything):
            test = test[: len(everything) - max(round(_TEST_SHARE * len(everything)), 1)]
    rest = distinct(everything, but={instance.fingerprint for instance in test})
    if not test or (tuning and not rest):
        raise InputError(
            f"too few test instances for any verdict: {problems.name} needs some that the operator "
            "was not trained on, and others to tune the baselines on"
        )
    return Pool(rest), test
