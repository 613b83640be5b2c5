"""A task made ready for Push."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from metaopt.native.blocks import Int64s
from metaopt.solvers.push.execution import Task
from metaopt.solvers.push.language import Language


@dataclass(frozen=True, eq=False)
class Setup:
    """Threads share it, so nothing changes it."""

    language: Language
    heap: Int64s  # the constants and the cases
    constants: tuple[tuple[int, ...], ...]  # the language's pools, as literals
    training: Task
    test: Task | None
    judge: Callable[[Any, Any], None]  # fills `errors` for the listed tests
    tracer: Callable[[Any, Any], float] | None  # how well the trace predicts the target, in 0..1
    worst_error: float = 0.0  # if errors have a small bound
    longest: int = 0  # of its strings and vectors
    compares_strings: bool = False  # some output's error is an edit distance
    own_error: Callable[[Any, Any], float] | None = None
    terms: int = 0  # of a least-squares fit
    search_judge: Callable[[Any, Any], None] | None = None  # in place of `judge` during a run
    known_words: int = 0  # in which `search_judge` remembers results
    operation: Int64s | None = None  # an algebra's table
