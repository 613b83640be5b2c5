"""A machine and an execution for one setup, with the memory that they point to."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from metaopt.native.blocks import Float64s
from metaopt.native.linking import address_of, run_kernel
from metaopt.parameters import Parameter, checked
from metaopt.solvers.push.execution import TRACED_STEPS, Execution, Task, execute_all
from metaopt.solvers.push.instructions.tags import MATCHING
from metaopt.solvers.push.interpreter import interpreter_for
from metaopt.solvers.push.limits import MAX_LENGTH, MAX_OUTPUTS
from metaopt.solvers.push.setup import Setup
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
        fixed = len(setup.heap) + limits.max_points
        self.machine = make_machine(language.needs | needs, stacks, limits, fixed)
        self.execution = Execution(
            machine=self.machine,
            judge=address_of(setup.judge),
            allowance=allowance(limits),
            step_limit=limits.step_limit,
            listed=tests,
            errors=tests,
            expected=tests,
            scratch=64 * TRACED_STEPS,
        )
        self.load(setup)

    def load(self, setup: Setup) -> None:
        self.setup, self.execution.task = setup, setup.training
        self.machine.heap[: len(setup.heap)] = setup.heap
        self.execution.program_end = len(setup.heap)
        if setup.operation is not None:
            self.machine.operation[:] = setup.operation

    def errors(self, task: Task, *, strict: bool = False) -> Float64s:
        """Of the execution's program on every test of the training or the test task."""
        execution, pass_or_fail = self.execution, self.execution.pass_or_fail
        execution.task, execution.pass_or_fail, execution.is_strict = task, False, strict
        run_kernel(execute_all, execution)
        execution.task, execution.pass_or_fail, execution.is_strict = (
            self.setup.training,
            pass_or_fail,
            False,
        )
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
