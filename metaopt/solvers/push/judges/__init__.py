"""Kernels that run a program on a task's tests, and the set-up of each kind of task."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

from metaopt.errors import InputError
from metaopt.problems.truth_table import TruthTable
from metaopt.solvers.push.judges import cases, keypad, least_squares, packed
from metaopt.solvers.push.language import Heap
from metaopt.solvers.push.regression.terms import FORMS
from metaopt.solvers.push.setup import Setup
from metaopt.solvers.push.spelling import PUBLIC_NAMES, unknown_name
from metaopt.solvers.push.tasks import Algebra, Cases, Keypad
from metaopt.solvers.push.words import TYPES

PREPARERS: dict[type, Callable[[Any, bool, Heap], Setup]] = {
    Cases: cases.prepare,
    Keypad: keypad.prepare,
    TruthTable: packed.prepare_circuit,
    Algebra: packed.prepare_algebra,
}
_KEYWORDS = ("usual", "all")


def _checked_names(instructions: str) -> tuple[str, ...]:
    names = tuple(instructions.lower().replace(",", " ").split())
    known = PUBLIC_NAMES.union(TYPES)
    for name in names or ("",):
        if name not in known or name.startswith(("element", "file_")):
            raise unknown_name("instruction or type", name, TYPES)
    return names


def _least_squares_setup(task: Cases, terms: int) -> Setup:
    """A term must be the same expression in every row, so a division always has a result."""
    names = tuple("float_safediv" if name == "float_div" else name for name in task.instructions)
    for name in (each for each in names if each not in FORMS):
        cause = f"a formula cannot hold {name}, but only {', '.join(FORMS)}"
        raise InputError(f"{cause}; --set terms=0 evolves a plain program")
    setup = cases.prepare(replace(task, instructions=names), True, Heap(), terms)
    return replace(setup, search_judge=least_squares.judge, tracer=None, terms=terms)


@lru_cache(maxsize=256)
def setup_for(task: Any, instructions: str = "usual", terms: int = 0) -> Setup:
    """`instructions` is one of the keywords, or a list of instructions and types."""
    keyword = instructions.strip().lower()
    if keyword not in _KEYWORDS:
        if not isinstance(task, Cases):
            raise InputError(f"instructions must be usual or all here, not {instructions!r}")
        task = replace(task, instructions=_checked_names(instructions))
    if terms and isinstance(task, Cases) and task.squared:
        return _least_squares_setup(task, terms)
    return PREPARERS[type(task)](task, keyword == "usual", Heap())
