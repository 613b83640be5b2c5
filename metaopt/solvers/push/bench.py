"""A machine and an execution for one setup, with the memory that they point to."""

import sys
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from metaopt.native.blocks import Float64s
from metaopt.native.linking import address_of, run_kernel
from metaopt.parameters import Parameter, checked
from metaopt.solvers.push.execution import TRACED_STEPS, Execution, Task, execute_all
from metaopt.solvers.push.instructions.tags import MATCHING
from metaopt.solvers.push.interpreter import interpreter_for
from metaopt.solvers.push.judges.known_cases import ENTRY_WORDS
from metaopt.solvers.push.language import Heap
from metaopt.solvers.push.limits import MAX_LENGTH, MAX_OUTPUTS
from metaopt.solvers.push.own_errors import OwnError
from metaopt.solvers.push.setup import Setup
from metaopt.solvers.push.spelling import parse
from metaopt.solvers.push.state import STACKS, STRIDE, Machine
from metaopt.solvers.push.words import EXEC, MAX_POINTS

MAX_TAGS = 4096
MAX_STEPS = 1_000_000
_HEAP_WORDS = 1 << 17  # that a run may allocate, besides some for each step
_HEAP_WORDS_PER_STEP = 8
_LIMITS = (
    Parameter("step_limit", 1, limits=(0, MAX_STEPS)),
    Parameter("max_points", 1, limits=(1, MAX_POINTS)),
    Parameter("max_length", 1, limits=(0, MAX_LENGTH)),
    Parameter("tag_matching", "", choices=MATCHING),
)


class Limits(NamedTuple):
    step_limit: int = 1000
    max_points: int = 1000
    max_length: int = MAX_LENGTH
    tag_matching: str = MATCHING[0]

    def checked(self) -> "Limits":
        return Limits(**checked(_LIMITS, self._asdict()))


def make_machine(
    needs: frozenset[str], stacks: Iterable[int], limits: Limits, fixed: int
) -> Machine:
    """`fixed` words of the heap are for constants, cases and a program."""
    last = max(EXEC, *stacks)
    return Machine(
        interpreter=interpreter_for(needs),
        max_points=limits.max_points,
        max_length=limits.max_length,
        matching=MATCHING.index(limits.tag_matching),
        tag_room=MAX_TAGS,
        depths=STACKS,
        outputs=MAX_OUTPUTS,
        operation=9,
        tags=MAX_TAGS,
        tagged=MAX_TAGS,
        pending=2 * (MAX_POINTS + MAX_LENGTH),
        stacks=(last + 1) * STRIDE,
        heap=fixed + allowance(limits),
    )


def allowance(limits: Limits) -> int:
    return _HEAP_WORDS + _HEAP_WORDS_PER_STEP * limits.step_limit


def most_tests(setup: Setup) -> int:
    return max(setup.training.tests, setup.test.tests if setup.test else 0)


class Bench:
    """It also takes any other setup with the same language that is no larger."""

    def __init__(self, setup: Setup, limits: Limits, needs: frozenset[str] = frozenset()) -> None:
        language, tests = setup.language, most_tests(setup)
        stacks = range(STACKS) if needs else language.stacks
        # A program that is taken as text has a word for each float, and a polished one has weights.
        fixed = len(setup.heap) + 2 * limits.max_points + 8 * setup.terms
        self.machine = make_machine(language.needs | needs, stacks, limits, fixed)
        self.execution = Execution(
            machine=self.machine,
            judge=address_of(setup.judge),
            allowance=allowance(limits),
            step_limit=limits.step_limit,
            listed=tests,
            errors=tests,
            expected=tests,
            scratch=max(64 * TRACED_STEPS, setup.training.tests_per_case),
            table=(setup.terms + 2) * tests * (setup.terms > 0),
            char_places=(sys.maxunicode + 1) * setup.compares_strings,
            known=max(setup.known_words, ENTRY_WORDS),
            key_signatures=MAX_TAGS,
            reached=MAX_TAGS + 2,
        )
        self.own_error = OwnError(setup.own_error, self.machine) if setup.own_error else None
        self.execution.own_error = self.own_error.address if self.own_error else 0
        self.load(setup)

    def load(self, setup: Setup) -> None:
        self.setup, self.execution.task = setup, setup.training
        self.machine.heap[: len(setup.heap)] = setup.heap
        self.execution.program_end = len(setup.heap)
        if setup.operation is not None:
            self.machine.operation[:] = setup.operation

    def take(self, program: str) -> None:
        """Parse a program, and make it the one that the execution runs."""
        heap, execution = Heap(len(self.setup.heap)), self.execution
        execution.program = parse(program, self.setup.language, heap, "program")[0]
        execution.program_end = heap.start + len(heap.words)
        self.machine.heap[heap.start : execution.program_end] = heap.words

    def check(self) -> None:
        """Raise what the user's error function has raised, if anything."""
        if self.own_error:
            self.own_error.check()

    def errors(self, task: Task, *, strict: bool = False) -> Float64s:
        """The errors of the execution's program on every test of the training or the test task."""
        execution, pass_or_fail = self.execution, self.execution.pass_or_fail
        execution.task, execution.pass_or_fail, execution.is_strict = task, False, strict
        run_kernel(execute_all, execution)
        execution.task, execution.pass_or_fail, execution.is_strict = (
            self.setup.training,
            pass_or_fail,
            False,
        )
        self.check()
        return self.execution.errors[: task.tests].copy()

    def total_error(self, task: Task, errors: Float64s) -> float:
        """The sum of the task's `errors`. For regression, the true RMSE, from a strict run."""
        if task.squared:
            return float(np.sqrt(np.mean(self.errors(task, strict=True) ** 2)))
        return float(errors.sum())


def accuracy(task: Task, errors: Float64s) -> float:
    """The share of cases that pass all their tests."""
    shape = (task.tests_per_case, -1) if task.indivisible else (-1, task.tests_per_case)
    return float((errors.reshape(shape) == 0).all(axis=0 if task.indivisible else 1).mean())
