"""Terms over three-element algebras (Spector, Clark, Lindsay, Barr and Klein, 2008)."""

from collections.abc import Iterator
from functools import cache
from itertools import permutations, product

import numpy as np

from metaopt.core.family import Family, Instance, task_instance
from metaopt.native.blocks import Int64s
from metaopt.parameters import Parameter
from metaopt.problems.mixing import with_levels
from metaopt.solvers.push.tasks import Algebra

_DIGITS = {
    "a1": "212100001",
    "a2": "202102121",
    "a3": "101120000",
    "a4": "101020010",
    "a5": "102120010",
}
TABLES = {name: np.array(list(map(int, digits))).reshape(3, 3) for name, digits in _DIGITS.items()}
_RENAMINGS = [np.array(each) for each in permutations(range(3))]
_TRIPLES = np.array(list(product(range(3), repeat=3)))
_MALCEV_CASES = 15


def _task(table: Int64s, term: str) -> Algebra:
    x, y, z = _TRIPLES.T
    wanted = (x == y) | (y == z) | (term == "discriminator")
    return Algebra(table, _TRIPLES[wanted], np.where(x == y, z, x)[wanted])


def _renamed(table: Int64s) -> list[Int64s]:
    return [names[table[np.ix_(np.argsort(names), np.argsort(names))]] for names in _RENAMINGS]


@cache
def _canonical(digits: tuple[int, ...]) -> tuple[int, ...]:
    """The same for algebras that differ only in their elements' names or the operands' order."""
    table = np.reshape(digits, (3, 3))
    return min(tuple(each.ravel().tolist()) for each in _renamed(table) + _renamed(table.T))


def is_primal(table: Int64s) -> bool:
    """Whether every function is a term: by Rousseau's theorem, if it has no proper subalgebra,
    congruence or automorphism."""
    for odd in range(3):
        pair = [each for each in range(3) if each != odd]
        merged = table == odd
        if table[odd, odd] == odd or not merged[np.ix_(pair, pair)].any():
            return False
        if (merged[pair[0]] == merged[pair[1]]).all() and (
            merged.T[pair[0]] == merged.T[pair[1]]
        ).all():
            return False
    return not any((each == table).all() for each in _renamed(table)[1:])


def named(rng: np.random.Generator, algebra: str, term: str) -> Iterator[Instance]:
    task = _task(TABLES[algebra], term)
    instance = task_instance(task, task.table, task.arguments)
    instance.name = f"{term}-{algebra}"
    while True:
        yield instance


@cache
def _random_task(form: tuple[int, ...], size: int) -> Algebra:
    whole = _task(np.reshape(form, (3, 3)), "malcev" if size <= _MALCEV_CASES else "discriminator")
    kept = np.sort(np.random.default_rng(form).permutation(len(whole.targets))[:size])
    return Algebra(whole.table, whole.arguments[kept], whole.targets[kept])


def drawn(rng: np.random.Generator, size: int) -> Iterator[Instance]:
    """One form of each algebra, so that a renamed one cannot pass for unseen. Never A1 to A5."""
    benchmarks = {_canonical(tuple(table.ravel().tolist())) for table in TABLES.values()}
    while True:
        table = rng.integers(3, size=(3, 3))
        if (
            is_primal(table)
            and (form := _canonical(tuple(table.ravel().tolist()))) not in benchmarks
        ):
            yield task_instance(_random_task(form, size), form, size)


FAMILIES = [
    Family(
        "algebra",
        named,
        options=(
            Parameter("algebra", "a1", choices=tuple(TABLES)),
            Parameter("term", "malcev", choices=("malcev", "discriminator")),
        ),
        solvers=("push",),
        sort="algebra",
        budget=100_000,
    ),
    with_levels(
        Family(
            "random-algebra",
            drawn,
            options=(
                Parameter(
                    "size",
                    10,
                    "cases: a Mal'cev term's up to 15, then the discriminator's",
                    limits=(1, 27),
                ),
            ),
            solvers=("push",),
            sort="algebra",
            budget=2000,
        ),
        size=3,
    ),
]
