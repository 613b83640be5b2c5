"""Tasks given as rows of typed inputs and outputs."""

import numpy as np

from metaopt.errors import InputError
from metaopt.native.blocks import Float64s, Int64s
from metaopt.native.intrinsics import call_for_float, count_ones, real_from, wrapping_add
from metaopt.native.jit import inlined, outlined
from metaopt.solvers.push.case_language import language_of, ports_of
from metaopt.solvers.push.execution import (
    TRACED_STEPS,
    Execution,
    Task,
    begin,
    below_top,
    place,
    proceed,
    record,
)
from metaopt.solvers.push.language import Heap
from metaopt.solvers.push.setup import Setup
from metaopt.solvers.push.state import Machine, equal, member
from metaopt.solvers.push.tasks import Cases
from metaopt.solvers.push.words import (
    ELEMENT_OF,
    FLOAT,
    INTEGER,
    REFUSED,
    STRING,
    length_of,
)

TOLERANCE = 1e-4
_TOLERATED_SHARE = 1e-3  # of an output's spread, where that is less
TRACED_CASES = 32
_CALL_STEPS = 1000  # for a function in Python
_WORDS_PER_STEP = 4  # that are copied in the time of a step
_LENGTH_ERROR = 1000.0  # for each member that a vector has too many or too few


class CaseTask(Task):
    inputs: int
    preloaded: int
    registers: int
    printed: int  # the output that may be printed, or -1
    must_print: int  # otherwise the stack's top answers for a run that prints nothing
    penalty: float
    terms: int  # for metaopt.solvers.push.judges.least_squares
    stacks: Int64s  # of the inputs, then of the outputs
    places: Int64s  # of each output, below its stack's top
    tolerances: Float64s  # of each output: smaller errors of a float count as none


@inlined
def _scalar_error(m: Machine, stack: int, got: int, wanted: int, tolerance: float) -> float:
    if stack == INTEGER:
        return float(abs(got - wanted))
    if stack != FLOAT:
        return 0.0 if equal(m, stack, got, wanted) else 1.0
    error: float = abs(real_from(got) - real_from(wanted))
    return error if error >= tolerance else 0.0


@outlined
def _edit_distance(e: Execution, got: int, wanted: int) -> float:
    """By Myers's method: a column of the table is kept as differences, 64 rows to a word."""
    m, carries, places = e.machine, e.scratch, e.char_places
    distance = length_of(got)
    for first in range(0, length_of(wanted), 64):
        rows = min(length_of(wanted) - first, 64)
        for row in range(rows):
            places[member(m, wanted, first + row)] |= 1 << row
        rising, falling = -1, 0
        for index in range(length_of(got)):
            carry = carries[index] if first else 1
            same = places[member(m, got, index)]
            level, same = same | falling, same | (carry < 0)
            diagonal = wrapping_add(same & rising, rising) ^ rising | same
            up, down = falling | ~(diagonal | rising), rising & diagonal
            carries[index] = (up >> 63 & 1) - (down >> 63 & 1)
            up, down = up << 1 | (carry > 0), down << 1 | (carry < 0)
            rising, falling = down | ~(level | up), up & level
        used = -1 if rows == 64 else ~(-1 << rows)
        distance += count_ones(rising & used) - count_ones(falling & used)
        for row in range(rows):
            places[member(m, wanted, first + row)] = 0
        e.steps += length_of(got) + rows // 2
    return float(distance)


@inlined
def _error(e: Execution, stack: int, got: int, wanted: int, tolerance: float) -> float:
    m = e.machine
    if e.own_error:
        e.steps += _CALL_STEPS
        return float(call_for_float(e.own_error, stack, got, wanted))
    if stack < STRING:
        return _scalar_error(m, stack, got, wanted, tolerance)
    if stack == STRING:
        return 0.0 if equal(m, stack, got, wanted) else _edit_distance(e, got, wanted)
    element = stack - STRING - 1 if stack < STRING + 4 else STRING  # as in ELEMENT_OF
    total = _LENGTH_ERROR * abs(length_of(got) - length_of(wanted))
    for index in range(min(length_of(got), length_of(wanted))):
        total += _scalar_error(
            m, element, member(m, got, index), member(m, wanted, index), tolerance
        )
    return total


@inlined
def begin_case(e: Execution, task: CaseTask, case: int) -> int:
    """Start a run on a case. Gives where its expected outputs are in the heap."""
    row = task.first_row + case * task.row_width
    begin(e, row)
    for index in range(task.inputs if task.preloaded else 0):
        place(e.machine, task.stacks[index], e.machine.heap[row + index])
    return row + task.inputs


@inlined
def answer(e: Execution, task: CaseTask, output: int) -> int:
    """The run's value for an output, or REFUSED if it left none."""
    m, stack = e.machine, task.stacks[task.inputs + output]
    if output == task.printed and (task.must_print or length_of(m.printed)):
        return m.printed
    if task.registers:
        return int(m.outputs[output]) if m.outputs_written >> output & 1 else REFUSED
    place = task.places[output]
    return below_top(m, stack, place) if m.depths[stack] > place else REFUSED


def answer_case(e: Execution, task: CaseTask) -> None:
    """Run the case whose number is `listed[0]`, and leave its answers in `scratch`."""
    begin_case(e, task, e.listed[0])
    proceed(e, e.step_limit)
    for output in range(task.tests_per_case):
        e.scratch[output] = answer(e, task, output)


def judge(e: Execution, task: CaseTask) -> None:
    """A program that keeps running out of steps on cases that it fails is given up on."""
    m, outputs, last, targets = e.machine, task.tests_per_case, -1, 0
    patience, is_slow = e.patience * outputs or e.listed_count + 1, False
    for index in range(e.listed_count):
        test = e.listed[index]
        case = test if outputs == 1 else test // outputs
        if case != last and patience > 0:
            targets, last, before = begin_case(e, task, case), case, e.steps
            proceed(e, e.step_limit)
            copying = (m.heap_top - e.program_end) // _WORDS_PER_STEP
            is_slow, e.copying = e.steps - before + copying >= e.step_limit, e.copying + copying
        output, error = test - case * outputs, task.penalty
        got = answer(e, task, output) if case == last else REFUSED
        if got != REFUSED:
            stack, wanted = task.stacks[task.inputs + output], m.heap[targets + output]
            error = _error(e, stack, got, wanted, 0.0 if e.is_strict else task.tolerances[output])
        patience += (error == 0.0) - (error > 0.0 and is_slow)
        if not record(e, test, error):
            return


@inlined
def _number(stack: int, word: int) -> float:
    return float(real_from(word) if stack == FLOAT else word)


@outlined
def _explained(e: Execution, task: CaseTask, step: int, cases: int) -> float:
    """The share of the first output's variance that a line through this step's values explains."""
    stack = task.stacks[task.inputs]
    x, y, xx, xy, yy = 0.0, 0.0, 0.0, 0.0, 0.0
    for case in range(cases):
        value = _number(stack, e.scratch[step * cases + case])
        target = _number(
            stack, e.machine.heap[task.first_row + case * task.row_width + task.inputs]
        )
        x, y = x + value, y + target
        xx, xy, yy = xx + value * value, xy + value * target, yy + target * target
    spread = (cases * xx - x * x) * (cases * yy - y * y)
    return min((cases * xy - x * y) ** 2 / spread, 1.0) if spread > 0.0 else 0.0


def trace(e: Execution, task: CaseTask) -> float:
    """For a string or vector, the best share of cases that have the target on top at one step."""
    m, stack = e.machine, task.stacks[task.inputs]
    cases = min(task.tests // task.tests_per_case, TRACED_CASES)
    for case in range(cases):
        targets = begin_case(e, task, case)
        for step in range(TRACED_STEPS):
            proceed(e, 1)
            top = below_top(m, stack, 0) if m.depths[stack] else 0
            is_right = stack >= STRING and m.depths[stack] and equal(m, stack, top, m.heap[targets])
            e.scratch[step * cases + case] = top if stack < STRING else int(is_right)
    best = 0.0
    for step in range(TRACED_STEPS):
        right = 0
        for case in range(cases if stack >= STRING else 0):
            right += e.scratch[step * cases + case]
        best = max(best, right / cases if stack >= STRING else _explained(e, task, step, cases))
    return best


def _tolerance(cases: Cases, output: int) -> float:
    """Small enough that no constant passes for outputs that are all small."""
    if not cases.outputs[output].type.endswith("float"):
        return TOLERANCE
    values = np.hstack([row[len(cases.inputs) + output] for row in cases.training])
    sizes = np.abs(values - np.median(values) if len(set(values)) > 1 else values)
    return (
        min(TOLERANCE, _TOLERATED_SHARE * np.median(sizes[sizes > 0])) if sizes.any() else TOLERANCE
    )


def prepare(cases: Cases, only_usual: bool, heap: Heap, terms: int = 0) -> Setup:
    language, outputs = language_of(cases, only_usual), len(cases.outputs)
    stacks = [stack for _, stack in ports_of(cases.inputs + cases.outputs)]
    constants = language.literals(heap)
    words = [heap.value(*cell) for row in cases.rows for cell in zip(stacks, row, strict=True)]
    first_row, training = heap.add(words), len(cases.training)
    kinds = stacks[len(cases.inputs) :]
    if cases.printed == "always" and STRING not in kinds:
        raise InputError("only a string output can be printed; head its column as output1:string")
    printed = kinds.index(STRING) if cases.may_print else -1
    # An output that is always printed takes no place on the string stack.
    kinds = [
        -1 if at == printed and cases.printed == "always" else one for at, one in enumerate(kinds)
    ]

    def task(first: int, count: int) -> CaseTask:
        return CaseTask(
            tests=count * outputs,
            tests_per_case=outputs,
            first_row=first_row + first * len(stacks),
            row_width=len(stacks),
            squared=cases.squared,
            inputs=len(cases.inputs),
            preloaded=cases.preloaded,
            registers=cases.registers,
            printed=printed,
            must_print=cases.printed == "always",
            penalty=cases.penalty,
            terms=terms,
            stacks=stacks,
            places=[kinds[:at].count(stack) for at, stack in enumerate(kinds)],
            tolerances=[_tolerance(cases, output) for output in range(outputs)],
        )

    sized = [at for at, stack in enumerate(stacks) if stack in ELEMENT_OF]
    return Setup(
        language,
        np.array(heap.words, np.int64),
        constants,
        task(0, training),
        task(training, cases.held_out) if cases.held_out else None,
        judge,
        trace,
        compares_strings=any(column.type == "string" for column in cases.outputs),
        own_error=cases.error,
        longest=max((len(row[at]) for row in cases.training for at in sized), default=0),
    )
