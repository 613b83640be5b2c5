"""What a problem family provides, and what its instances are."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from metaopt.errors import InputError
from metaopt.native.blocks import Int64s
from metaopt.parameters import Parameter, Space
from metaopt.problems import families
from metaopt.problems.documents import Document
from metaopt.problems.tokens import MAX_ENTRIES, MAX_SIZE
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

    @property
    def fingerprints(self) -> set[int]:
        """All by which it can be known again."""
        return {self.fingerprint}

    def is_among(self, fingerprints: Collection[int]) -> bool:
        return self.fingerprint in fingerprints

    def as_in_format_1(self) -> "Instance":
        """With the fingerprint that folders and operators of format 1 hold for it."""
        return self

    def check_unchanged(self) -> None:
        """Raise InputError if runs have changed it."""


class SuiteEntry(NamedTuple):
    """How a benchmark suite knows an instance, and its own value for a solution."""

    suite: str
    function: int
    name: str
    instance: int
    value: float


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
    # Whether `read` is worth trying on a file. None if contents alone cannot identify this family.
    resembles: Callable[[Document], bool] | None = Document.has_numbers
    read_settings: Space = ()  # those of `tables.settings` that its reader obeys
    takes_target: bool = False  # its files are tables with one column to predict
    describe: Callable[[Instance], str] | None = None  # what was made of a file
    measure: str = "objective"  # what a bit string's value is called
    features: tuple[str, ...] = ()
    model: type | None = None
    model_constructor: str = ""  # the class method that builds it, if calling the class does not
    partitioning: tuple[str, ...] = ()  # the kernels that use `Member.order`
    budget_per_bit: int = 100
    real: bool = False
    black_box: bool = False
    experts: tuple[str | Path, ...] = ()  # a user's own; the catalogue's name their families
    compiled: bool = True  # False when the objective is plain Python
    solvers: tuple[str, ...] = ("ga", "moses")  # that can run on it; the first is the default
    budget: int = 0  # the default in evaluations, for a family of tasks; 0 for bit strings
    brief_budget: int = 0  # in its place, if set, where thousands of runs are to be compared
    suite_entry: Callable[[str, str], SuiteEntry] | None = None  # (instance's name, solution)
    # For `solve --test`: the instance, with that file's cases as its test cases.
    with_test: Callable[[Instance, Document], Instance] | None = None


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
        digest.update(repr(np.shape(part)).encode())
        digest.update(np.ascontiguousarray(part).ravel().view(np.uint8).data)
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


def with_features(
    block_class: type[Problem], rows: Collection[ArrayLike], size: int, /, **fields: Any
) -> Any:
    """A problem's block. It is filled row by row, since a large instance's features are large."""
    cells = len(rows) * size
    problem = block_class(size=size, features=cells, ranked=cells, rank_of=cells, **fields)
    tables = (
        each.reshape(-1, size) for each in (problem.features, problem.ranked, problem.rank_of)
    )
    for row, feature, ranked, rank_of in zip(rows, *tables, strict=True):
        feature[:] = row
        ranked[:] = np.argsort(-feature, kind="stable")
        rank_of[ranked] = np.arange(size, dtype=np.int32)
    return problem


def make_instance(
    block_class: type[Problem],
    model: Any,
    key: int,
    *,
    maximise: bool = True,
    divisor: int = 1,
    **fields: Any,
) -> Instance:
    """An instance whose size, scale and features are its model's. `key` is its fingerprint."""
    rows = model.features.values()
    problem = with_features(block_class, rows, model.size, scale=model.scale, **fields)
    # One copy serves both.
    model.features = dict(
        zip(model.features, problem.features.reshape(-1, model.size), strict=True)
    )
    return Instance(
        name="",
        problem=problem,
        size=model.size,
        state_size=problem.state_size,
        fingerprint=key,
        magnitude=model.scale * model.size / divisor,
        maximise=maximise,
        divisor=divisor,
        model=model,
    )


def task_instance(task: Any, *contents: ArrayLike) -> Instance:
    """An instance whose solutions are programs. Their errors are minimised."""
    return Instance("", task, 1, 0, fingerprint(*contents), 1.0, maximise=False)
