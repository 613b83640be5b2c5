"""What a problem family provides, and what its instances are."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from metaopt.errors import InputError
from metaopt.native.blocks import Int64s
from metaopt.parameters import Parameter, Space
from metaopt.problems import families
from metaopt.problems.tokens import MAX_ENTRIES, MAX_SIZE, Document
from metaopt.search.state import Problem


@dataclass(slots=True, eq=False)
class Instance:
    name: str
    problem: Any  # a Problem block for bit strings; otherwise a task, such as a TruthTable
    size: int
    state_size: int
    fingerprint: int  # equal for equal contents; it also keys the instance's random streams
    magnitude: float  # scores are divided by this to be comparable between instances
    maximise: bool = True
    divisor: int = 1  # a total is this many times the objective
    optimum: float | None = None
    model: Any = None  # the family's NumPy description of it, if it has one


Reader = Callable[[Document], Sequence[Instance]]


@dataclass(frozen=True, eq=False)
class Family:
    """A family of tasks has no kernels. For bit strings, `kernels` maps these roles to functions;
    all but the first three are optional.

    reset(search, problem, member): score `member` and fill its state from its bits.
    flip(search, problem, member, position): update both after that bit has been toggled.
    probe(search, problem, member, position): put the score after that flip in `search`.
    pick_violated(search, problem, member) -> position, and set `search.constraint*`.
    pick_next(search, problem) -> the position at `search.constraint_cursor`.
    pick_near(search, problem, position) -> a position that interacts with it.
    disturb(search, problem, position): add 1 to `search.unrest` at each of those.
    slack(search, problem, member) -> room in the tightest hard constraint.
    damage(search, problem, member, position) -> cost of the constraints a flip would break.
    outcome(search, problem, member, test) -> how well the string does on that test, in 0..1.
    repair(search, problem, member): make the child feasible and maximal.

    A kernel adds the work that it does beyond a few operations to `search.steps`.
    """

    name: str
    kernels: Mapping[str, Callable[..., Any]]
    generate: Callable[..., Iterator[Instance]] | None = None  # (rng, **options), without end
    options: Space = ()
    read: Reader | None = None
    readings: Mapping[str, Reader] = field(default_factory=dict)  # more names for `--problem`
    suffixes: tuple[str, ...] = ()  # of files that can be nothing else
    features: tuple[str, ...] = ()
    model: type | None = None
    partitioning: tuple[str, ...] = ()  # the kernels that use `Member.order`
    budget_per_bit: int = 100
    real: bool = False
    black_box: bool = False
    experts: tuple[str | Path, ...] = ()  # a user's own; the catalogue's name their families
    compiled: bool = True  # False when the objective is plain Python
    solvers: tuple[str, ...] = ("ga", "moses")  # that can run on it; the first is the default
    budget: int = 0  # the default in evaluations, for a family of tasks; 0 for bit strings
    brief_budget: int = 0  # in its place, if set, where thousands of runs are to be compared
    recognisable: bool = True  # its files can be told from other families' by their contents
    # For `solve --test`: the first instance, with the second's cases as its test cases.
    with_test: Callable[[Instance, Instance], Instance] | None = None


@cache
def all_families() -> dict[str, Family]:
    """Every module in `families` lists its own in FAMILIES."""
    modules = (f"{families.__name__}.{found.name}" for found in iter_modules(families.__path__))
    found = {}
    for family in (each for module in modules for each in import_module(module).FAMILIES):
        found[family.name] = family
        found |= {name: replace(family, read=read) for name, read in family.readings.items()}
    return found


def by_role(*kernels: Callable[..., Any]) -> dict[str, Callable[..., Any]]:
    return {kernel.__name__: kernel for kernel in kernels}


def size_option(default: int) -> Parameter:
    return Parameter("size", default, "bits in a solution", limits=(2, MAX_SIZE))


def endless(draw: Callable[..., Instance]) -> Callable[..., Iterator[Instance]]:
    def generate(rng: np.random.Generator, **options: Any) -> Iterator[Instance]:
        while True:
            yield draw(rng, **options)

    return generate


def fingerprint(*contents: ArrayLike) -> int:
    digest = hashlib.blake2b(digest_size=8)
    for part in contents:
        digest.update(repr(np.shape(part)).encode() + np.ascontiguousarray(part).tobytes())
    return int.from_bytes(digest.digest(), signed=True)


def sorted_rows(table: Any) -> Any:
    """So that a fingerprint does not depend on the order of a file's lines."""
    return table[np.lexsort(table.T)]


def check_entries(count: float) -> None:
    if count > MAX_ENTRIES:
        raise InputError(
            f"an instance would have {count:,.0f} entries; the limit is {MAX_ENTRIES:,}"
        )


def distinct_draws(rng: np.random.Generator, rows: int, width: int, bound: int) -> Int64s:
    """Rows of different numbers below `bound`, by Floyd's sampling."""
    table = np.empty((rows, width), np.int64)
    for column, last in enumerate(range(bound - width, bound)):
        drawn = rng.integers(last + 1, size=rows)
        table[:, column] = np.where((table[:, :column] == drawn[:, None]).any(axis=1), last, drawn)
    return table


def feature_fields(rows: ArrayLike) -> dict[str, Any]:
    features = np.asarray(rows, np.float32)
    ranked = np.argsort(-features, axis=1, kind="stable")
    return {"features": features, "ranked": ranked, "rank_of": np.argsort(ranked, axis=1)}


def make_instance(
    block_class: type[Problem],
    model: Any,
    contents: Sequence[ArrayLike],
    *,
    maximise: bool = True,
    divisor: int = 1,
    **fields: Any,
) -> Instance:
    """An instance whose size, scale and features are its model's."""
    features = feature_fields(np.reshape(list(model.features.values()), (-1, model.size)))
    problem = block_class(size=model.size, scale=model.scale, **features, **fields)
    return Instance(
        name="",
        problem=problem,
        size=model.size,
        state_size=problem.state_size,
        fingerprint=fingerprint(*contents),
        magnitude=model.scale * model.size / divisor,
        maximise=maximise,
        divisor=divisor,
        model=model,
    )


def task_instance(task: Any, *contents: ArrayLike) -> Instance:
    """An instance whose solutions are programs. Their errors are minimised."""
    return Instance("", task, 1, 0, fingerprint(*contents), 1.0, maximise=False)
