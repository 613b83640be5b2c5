"""Circuits and algebra terms. They have no branches, so one run serves a word's worth of cases."""

import numpy as np

from metaopt.native.blocks import Int64s
from metaopt.native.intrinsics import count_ones
from metaopt.native.jit import inlined, outlined
from metaopt.problems.truth_table import TruthTable, packed
from metaopt.solvers.push.execution import TRACED_STEPS, Execution, Task, begin, below_top, proceed
from metaopt.solvers.push.instructions.logic import HALF, LOW_HALF, cases_with
from metaopt.solvers.push.language import Heap, Language
from metaopt.solvers.push.setup import Setup
from metaopt.solvers.push.tasks import Algebra
from metaopt.solvers.push.words import BOOLEAN, ELEMENT, EXEC

TRACED_ROWS = 32
_KOZA_GATES = ("and", "or", "nand", "nor")
_MULTIPLIER_GATES = ("and", "or", "xor", "invert_first_then_and", "dup", "swap", "rot")


class PackedTask(Task):
    """A row has a word for each input and each output, then the lanes that hold a case."""

    stack: int
    lanes: int
    rows: int
    inputs: int
    outputs: int


@inlined
def _wrong_lanes(e: Execution, task: PackedTask, row: int, output: int) -> int:
    m = e.machine
    if not (m.outputs_written >> output & 1 if task.outputs > 1 else m.depths[task.stack]):
        return -1
    got = m.outputs[output] if task.outputs > 1 else below_top(m, task.stack, 0)
    differences = int(got ^ m.heap[row + task.inputs + output])
    return differences | differences >> HALF if task.stack == ELEMENT else differences


def judge(e: Execution, task: PackedTask) -> None:
    """Every output of every case is a test. They are in order of output, then of case."""
    cases, e.right_outputs = task.tests // task.outputs, -1
    for index in range(task.rows):
        row, first = task.first_row + index * task.row_width, index * task.lanes
        begin(e, row)
        proceed(e, e.step_limit)
        for output in range(task.outputs):
            wrong, errors, at = _wrong_lanes(e, task, row, output), e.errors, output * cases + first
            if wrong & e.machine.heap[row + task.row_width - 1]:
                e.right_outputs &= ~(1 << output)
            for lane in range(min(task.lanes, cases - first)):
                errors[at + lane] = 1.0 if wrong >> lane & 1 else 0.0
    e.tests_run += task.tests


@inlined
def _lanes_with(task: PackedTask, word: int, value: int) -> int:
    return cases_with(word, value) if task.stack == ELEMENT else word if value else ~word


@outlined
def _predicted(e: Execution, task: PackedTask, step: int, rows: int, output: int) -> int:
    """The cases that the best table from the two top values to the target gets right."""
    values, right, heap = 3 if task.stack == ELEMENT else 2, 0, e.machine.heap
    for cell in range(values * values):
        most = 0
        for target in range(values):
            count = 0
            for index in range(rows):
                row, at = task.first_row + index * task.row_width, 2 * (step * rows + index)
                lanes = _lanes_with(task, heap[row + task.inputs + output], target)
                lanes &= _lanes_with(task, e.scratch[at], cell // values)
                lanes &= _lanes_with(task, e.scratch[at + 1], cell % values)
                count += count_ones(lanes & heap[row + task.row_width - 1])
            most = max(most, count)
        right += most
    return right


def trace(e: Execution, task: PackedTask) -> float:
    m, rows, steps, cases = e.machine, min(task.rows, TRACED_ROWS), 0, 0
    for index in range(rows):
        row = task.first_row + index * task.row_width
        begin(e, row)
        cases += count_ones(m.heap[row + task.row_width - 1])
        steps = 0
        while steps < TRACED_STEPS and m.depths[EXEC]:
            proceed(e, 1)
            for under in range(2):
                value = below_top(m, task.stack, under) if m.depths[task.stack] > under else 0
                e.scratch[2 * (steps * rows + index) + under] = value
            steps += 1
    right = 0
    for output in range(task.outputs):
        best = 0
        for step in range(steps):
            best = max(best, _predicted(e, task, step, rows, output))
        right += best
    e.steps += 8 * steps * rows * task.outputs
    return right / (cases * task.outputs)


def _task(heap: Heap, columns: Int64s, inputs: int, cases: int, stack: int) -> PackedTask:
    outputs = len(columns) - inputs - 1
    return PackedTask(
        tests=cases * outputs,
        tests_per_case=outputs,
        first_row=heap.add(columns.T.ravel().tolist()),
        row_width=len(columns),
        indivisible=True,
        stack=stack,
        lanes=HALF if stack == ELEMENT else 64,
        rows=columns.shape[1],
        inputs=inputs,
        outputs=outputs,
    )


def prepare_circuit(table: TruthTable, only_usual: bool, heap: Heap) -> Setup:
    """One output is read from the stack, with Koza's gates. More are written by instructions."""
    inputs, outputs, cut = table.inputs.shape[1], table.outputs.shape[1], table.training_rows
    gates: tuple[str, ...] = _KOZA_GATES if outputs == 1 else _MULTIPLIER_GATES
    gates = gates if only_usual else tuple(dict.fromkeys(_KOZA_GATES + _MULTIPLIER_GATES))
    language = Language(
        tuple(f"boolean_{gate}" for gate in gates),
        tuple((f"in{at}", BOOLEAN) for at in range(inputs)),
        tuple((f"out{at}", BOOLEAN) for at in range(outputs) if outputs > 1),
    )
    rows = np.column_stack([table.inputs, table.outputs, np.ones(len(table.inputs), bool)])
    training, test = (
        _task(heap, packed(part), inputs, len(part), BOOLEAN) if len(part) else None
        for part in (rows[:cut], rows[cut:])
    )
    assert training
    return Setup(language, np.array(heap.words, np.int64), (), training, test, judge, trace, 1.0)


def _elements(values: Int64s) -> Int64s:
    return packed(values == 1) | packed(values == 2) << HALF


def prepare_algebra(algebra: Algebra, only_usual: bool, heap: Heap) -> Setup:
    cases = np.column_stack([algebra.arguments, algebra.targets])
    columns = np.vstack([_elements(cases), [[(1 << len(cases)) - 1]]])
    shuffles = () if only_usual else ("element_dup", "element_swap", "element_rot")
    language = Language(("element_mult", *shuffles), tuple((name, ELEMENT) for name in "xyz"))
    task = _task(heap, columns, 3, len(cases), ELEMENT)
    operation = np.array([0, LOW_HALF, ~LOW_HALF])[algebra.table.ravel()]
    words = np.array(heap.words, np.int64)
    return Setup(language, words, (), task, None, judge, trace, 1.0, operation=operation)
