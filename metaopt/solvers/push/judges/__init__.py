"""Kernels that run a program on a task's tests, and the set-up of each kind of task."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from metaopt.problems.truth_table import TruthTable
from metaopt.solvers.push.judges import cases, keypad, packed
from metaopt.solvers.push.language import Heap
from metaopt.solvers.push.setup import Setup
from metaopt.solvers.push.tasks import Algebra, Cases, Keypad

PREPARERS: dict[type, Callable[[Any, bool, Heap], Setup]] = {
    Cases: cases.prepare,
    Keypad: keypad.prepare,
    TruthTable: packed.prepare_circuit,
    Algebra: packed.prepare_algebra,
}


@lru_cache(maxsize=256)
def setup_for(task: Any, only_usual: bool) -> Setup:
    return PREPARERS[type(task)](task, only_usual, Heap())
