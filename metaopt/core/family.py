"""What a problem family provides, and what its instances are."""

import hashlib
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from metaopt import catalogue
from metaopt.core.arrays import in_order
from metaopt.core.direction import sign_for
from metaopt.core.kind import Kernels, Kind
from metaopt.core.state import Features, Member, Problem
from metaopt.errors import InputError
from metaopt.native.blocks import Int64s, fields_of
from metaopt.native.random import SCRAMBLER
from metaopt.parameters import Parameter, Space, Values

if TYPE_CHECKING:
    from metaopt.problems.documents import Document

MAX_SIZE = 5_000_000
MAX_ENTRIES = 50_000_000
WITH_DELTA = "delta"  # stands for every user's class that has one


class FeatureTable:
    """An instance's features. Each is computed when a program first reads it."""

    def __init__(self, rows: int, size: int) -> None:
        self.block = Features(**dict.fromkeys(fields_of(Features), rows * size))
        self.seconds, self._size = dict[int, float](), size  # the time taken, by filled row

    def fill(self, row: int, compute: Callable[[], Any]) -> None:
        if row not in self.seconds:
            began, cells = time.thread_time(), slice(row * self._size, (row + 1) * self._size)
            for name, values in zip(fields_of(Features), in_order(compute()), strict=True):
                getattr(self.block, name)[cells] = values
            self.seconds[row] = time.thread_time() - began


@dataclass(slots=True, eq=False)
class Instance:
    name: str
    problem: Any  # a Problem block if the family has a kind; otherwise a task
    size: int
    shape: Any  # equal for instances whose runs can share their memory and their code
    fingerprint: int  # equal for equal contents; it also keys the instance's random streams
    magnitude: float  # scores are divided by this to be comparable between instances
    maximise: bool = True
    divisor: int = 1  # a total is this many times the objective
    optimum: float | None = None
    model: Any = None  # the family's NumPy description of it, if it has one
    feature_table: FeatureTable | None = None
    setup_seconds: float = 0.0  # the time to build its block; a timed run is charged for it
    run_length: int = 1  # when operators are scored, a task has so many times the budget

    def features(self, names: Sequence[str], wanted: Collection[str]) -> FeatureTable:
        """A table with a row for each of `names`. The wanted rows are filled."""
        table = self.feature_table = self.feature_table or FeatureTable(len(names), self.size)
        for name in wanted:
            table.fill(names.index(name), lambda: self.model.feature(name))  # noqa: B023
        return table

    @property
    def sign(self) -> int:
        return sign_for(self.maximise)

    @property
    def fingerprints(self) -> set[int]:
        """Every fingerprint that identifies this instance."""
        return {self.fingerprint}

    def is_among(self, fingerprints: Collection[int]) -> bool:
        return self.fingerprint in fingerprints

    def as_in_format_1(self) -> "Instance":
        """This instance, with the fingerprint that folders and operators of format 1 hold."""
        return self

    @property
    def linked(self) -> dict[str, Any]:
        """Settings that stand in for its block's own when a whole loop is compiled."""
        return {}

    def check_unchanged(self) -> None:
        """Raise InputError if runs have changed it."""

    def seeded(self, *keys: int) -> AbstractContextManager[None]:
        """A context in which the keys seed any noise in the objective."""
        return nullcontext()

    def rescored(self, solution: Any, seen: float) -> float:
        """A solution's value by the objective itself, maximised. A run saw the value `seen`."""
        return seen


class SuiteEntry(NamedTuple):
    """How a benchmark suite knows an instance, and its own value for a solution."""

    suite: str
    function: int
    name: str
    instance: int
    value: float


Reader = Callable[["Document"], Sequence[Instance]]


def _has_numbers(document: "Document") -> bool:
    return document.has_numbers()


@dataclass(frozen=True, eq=False)
class Family:
    """Problems of one form. A family of tasks, whose solutions are programs, has no kind."""

    name: str
    generate: Callable[..., Iterator[Instance]] | None = None  # (rng, **options), without end
    options: Space = ()

    # For the GA
    kind: Kind | None = None
    kernels: Kernels = field(default_factory=dict)  # the kind says what each role does
    new_member: Callable[..., Member] | None = None  # (problem, upkeep, **the kind's fields)
    upkeep: Mapping[str, str] = field(default_factory=dict)  # each role's upkeep and features
    measure: str = "objective"  # what a solution's value is called
    features: tuple[str, ...] = ()
    dear_features: tuple[str, ...] = ()  # see `prices.DEAR_FEATURE`
    model: type | None = None  # with `size`, `scale`, `feature(name)` and, unless true, `maximise`
    model_constructor: str = ""  # the class method that builds it, if calling the class does not
    new_problem: Callable[[Any], Problem] | None = None  # from a model
    from_model: Callable[[Any], Instance] | None = None  # for users who give models in Python
    budget_per_bit: int = 100
    real: bool = False
    is_called: bool = False  # its kernels call a user's functions
    is_noisy: bool = False
    call_seconds: float = 0.0  # the measured time of one call of a user's objective
    black_box: bool = False  # each score is a whole evaluation
    experts: tuple[str | Path, ...] = ()  # a user's own; the catalogue's name their families
    # The operators that `solve` chooses from for an instance, the likeliest first, given the
    # units of work that there are for each position.
    favourites: Callable[[Instance, float], Sequence[str]] | None = None
    compiled: bool = True  # False when the objective is plain Python
    suite_entry: Callable[[str, str], SuiteEntry] | None = None  # (instance's name, solution)

    # Files
    read: Reader | None = None
    readings: Mapping[str, Reader] = field(default_factory=dict)  # more names for `--problem`
    suffixes: tuple[str, ...] = ()  # of files that can be nothing else
    # Whether `read` is worth trying on a file. None if contents alone cannot identify this family.
    resembles: Callable[["Document"], bool] | None = _has_numbers
    # Whether a file, with the options and the solver that the user named, can only be this family.
    claims: Callable[["Document", str | None], bool] | None = None
    read_settings: Space = ()  # the settings that its reader obeys
    # The family as settings change it. Tables of optima that are not asked for then do not apply.
    variant: Callable[[Values], "Family | None"] | None = None
    takes_target: bool = False  # its files are tables with one column to predict
    describe: Callable[[Instance], str] | None = None  # what was made of a file
    # A solution's file in the field's own format: (instance, solution, value).
    solution_file: Callable[[Instance, str, float], str] | None = None
    read_solution: Callable[["Document", Instance], str] | None = None  # in place of the kind's
    # Draws a solution for the report: (Matplotlib's axes, instance, solution).
    draw: Callable[[Any, Instance, str], None] | None = None
    # For `solve --test`: the instance, with that file's cases as its test cases.
    with_test: Callable[[Instance, "Document"], Instance] | None = None

    solvers: tuple[str, ...] = catalogue.SOLVERS[:1]  # that can run on it; the first is the default
    sort: str = "circuit"  # of task, by which Push and MOSES choose their defaults
    budget: int = 0  # the default in evaluations, for a family of tasks
    brief_budget: int = 0  # if set, it replaces `budget` where thousands of runs are compared
    has_classes: bool = False  # `solve` fits a classifier, and cross-validates it

    @property
    def known_as(self) -> str | None:
        """The name that shipped experts for this family list in their `problems`."""
        if not self.is_called:
            return self.name
        return None if self.black_box else WITH_DELTA


@cache
def all_families() -> dict[str, Family]:
    found = {}
    for family in (each for module in catalogue.family_modules() for each in module.FAMILIES):
        found[family.name] = family
        found |= {name: replace(family, read=read) for name, read in family.readings.items()}
    return found


def by_role(*kernels: Callable[..., Any]) -> dict[str, Callable[..., Any]]:
    return {kernel.__name__: kernel for kernel in kernels}


def size_option(default: int) -> Parameter:
    return Parameter("size", default, "positions in a solution", limits=(2, MAX_SIZE))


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


def scrambled(indices: Any) -> Any:
    """A 64-bit hash of each index. A sum of these identifies a set, whatever its order."""
    products = (indices + 1) * SCRAMBLER
    return products ^ products >> 29


def sorted_rows(table: Any) -> Any:
    """Sort the rows, so that a fingerprint does not depend on the order of a file's lines."""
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


def random_pairs(rng: np.random.Generator, size: int, degree: float) -> Int64s:
    """The two ends of each edge of a random graph with that mean degree."""
    check_entries(size * degree)
    wanted = min(round(size * degree / 2), size * (size - 1) // 2)
    drawn = rng.choice(size * (size - 1) // 2, wanted, replace=False)
    second = ((1 + np.sqrt(1 + 8 * drawn)) // 2).astype(np.int64)
    return np.array([drawn - second * (second - 1) // 2, second])


def make_instance(
    problem: Problem, model: Any, key: int, *shape: int, divisor: int = 1
) -> Instance:
    """`key` is its fingerprint. `shape` is what its members' memory depends on besides its size."""
    for name in fields_of(type(problem)).keys() & vars(model).keys():
        if np.ndim(getattr(model, name)) == 1:  # one copy serves both
            setattr(model, name, getattr(problem, name))
    shape = (model.size, *shape, *problem.settings().values())
    magnitude = model.scale * model.size / divisor
    maximise = getattr(model, "maximise", True)
    return Instance("", problem, model.size, shape, key, magnitude, maximise, divisor, model=model)


def timed_instance(
    new_problem: Callable[[Any], Problem], model: Any, key: int, *shape: int, divisor: int = 1
) -> Instance:
    """Make an instance, and time its set-up. Compile the set-up's kernels before this."""
    began = time.thread_time()
    problem = new_problem(model)
    instance = make_instance(problem, model, key, *shape, divisor=divisor)
    instance.setup_seconds = time.thread_time() - began
    return instance


def task_instance(task: Any, *contents: ArrayLike) -> Instance:
    """An instance whose solutions are programs. Their errors are minimised."""
    return Instance("", task, 1, 0, fingerprint(*contents), 1.0, maximise=False)
