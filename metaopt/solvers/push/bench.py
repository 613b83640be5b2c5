"""A machine and an exam for one course, with the memory that they point to."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from metaopt.native.blocks import Float64s
from metaopt.native.jit import address_of, run_kernel
from metaopt.parameters import Parameter, checked
from metaopt.problems.limits import MAX_LENGTH, MAX_OUTPUTS
from metaopt.solvers.push.course import Course
from metaopt.solvers.push.exam import TRACED_STEPS, Exam, Task, sit_all
from metaopt.solvers.push.instructions.tags import MATCHING
from metaopt.solvers.push.interpreter import interpreter_for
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


def most_tests(course: Course) -> int:
    return max(course.training.tests, course.test.tests if course.test else 0)


class Bench:
    """It also takes any other course with the same language that is no larger."""

    def __init__(self, course: Course, limits: Limits, needs: frozenset[str] = frozenset()) -> None:
        language, tests = course.language, most_tests(course)
        stacks = range(STACKS) if needs else language.stacks
        fixed = len(course.heap) + limits.max_points
        self.machine = make_machine(language.needs | needs, stacks, limits, fixed)
        self.exam = Exam(
            machine=self.machine,
            judge=address_of(course.judge),
            allowance=allowance(limits),
            step_limit=limits.step_limit,
            listed=tests,
            errors=tests,
            expected=tests,
            scratch=64 * TRACED_STEPS,
        )
        self.load(course)

    def load(self, course: Course) -> None:
        self.course, self.exam.task = course, course.training
        self.machine.heap[: len(course.heap)] = course.heap
        self.exam.program_end = len(course.heap)
        if course.operation is not None:
            self.machine.operation[:] = course.operation

    def errors(self, task: Task, *, strict: bool = False) -> Float64s:
        """Of the exam's program on every test of the training or the test task."""
        exam, pass_or_fail = self.exam, self.exam.pass_or_fail
        exam.task, exam.pass_or_fail, exam.is_strict = task, False, strict
        run_kernel(sit_all, exam)
        exam.task, exam.pass_or_fail, exam.is_strict = self.course.training, pass_or_fail, False
        return self.exam.errors[: task.tests].copy()

    def total_error(self, task: Task, errors: Float64s) -> float:
        """The sum of the task's `errors`. For regression, the true RMSE, from a strict run."""
        if task.squared:
            return float(np.sqrt(np.mean(self.errors(task, strict=True) ** 2)))
        return float(errors.sum())


def accuracy(task: Task, errors: Float64s) -> float:
    """The share of cases that pass all their tests."""
    shape = (task.tests_per_case, -1) if task.indivisible else (-1, task.tests_per_case)
    return float((errors.reshape(shape) == 0).all(axis=0 if task.indivisible else 1).mean())
