"""Tasks given as rows of typed inputs and outputs."""

from collections import Counter
from itertools import takewhile
from typing import Any

import numpy as np

from metaopt.native.blocks import Float64s, Int64s
from metaopt.native.intrinsics import real_from
from metaopt.native.jit import inlined, outlined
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
from metaopt.solvers.push.instructions import INSTRUCTIONS
from metaopt.solvers.push.language import Heap, Language, Port, instructions_on
from metaopt.solvers.push.setup import Setup
from metaopt.solvers.push.state import Machine, equal, member
from metaopt.solvers.push.tasks import Cases, Column
from metaopt.solvers.push.words import (
    BOOLEAN,
    CHAR,
    CODE,
    ELEMENT_OF,
    EXEC,
    FLOAT,
    INTEGER,
    STRING,
    TYPES,
    VECTORS,
    length_of,
)

TOLERANCE = 1e-4
_TOLERATED_SHARE = 1e-3  # of an output's spread, where that is less
TRACED_CASES = 32
_LENGTH_ERROR = 1000.0  # for each member that a vector has too many or too few
_CELLS_PER_STEP = 2
_RECURRING = 0.02  # share of the cases that makes an output, or a character in them, a constant
_MOST_RECURRING = 8
_NUMBERS: dict[int, list[tuple[Any, ...]]] = {
    INTEGER: [(0, 1, 2), tuple(range(11)), (*range(-10, 11), 100, 1000)],
    FLOAT: [(0.0, 0.5, 1.0, 2.0, 10.0), tuple(np.arange(-50, 51) / 10)],
    BOOLEAN: [(True, False)],
}


class CaseTask(Task):
    inputs: int
    preloaded: int
    registers: int
    penalty: float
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
    m, row, width = e.machine, e.scratch, length_of(wanted)
    for column in range(width + 1):
        row[column] = column
    for index in range(length_of(got)):
        char, diagonal, before = member(m, got, index), index, index + 1
        for column in range(width):
            above = row[column + 1]
            before = min(min(above + 1, diagonal + (char != member(m, wanted, column))), before + 1)
            row[column + 1], diagonal = before, above
    e.steps += width * length_of(got) // _CELLS_PER_STEP
    return float(row[width] if width else length_of(got))


@inlined
def _error(e: Execution, stack: int, got: int, wanted: int, tolerance: float) -> float:
    m = e.machine
    if stack < STRING:
        return _scalar_error(m, stack, got, wanted, tolerance)
    if stack == STRING:
        return 0.0 if equal(m, stack, got, wanted) else _edit_distance(e, got, wanted)
    element = stack - STRING - 1 if stack < STRING + 4 else STRING
    total = _LENGTH_ERROR * abs(length_of(got) - length_of(wanted))
    for index in range(min(length_of(got), length_of(wanted))):
        total += _scalar_error(
            m, element, member(m, got, index), member(m, wanted, index), tolerance
        )
    return total


@inlined
def _begin_case(e: Execution, task: CaseTask, case: int) -> int:
    """Gives where its outputs are."""
    row = task.first_row + case * task.row_width
    begin(e, row)
    for index in range(task.inputs if task.preloaded else 0):
        place(e.machine, task.stacks[index], e.machine.heap[row + index])
    return row + task.inputs


def judge(e: Execution, task: CaseTask) -> None:
    m, outputs, last, targets = e.machine, task.tests_per_case, -1, 0
    for index in range(e.listed_count):
        test = e.listed[index]
        case = test if outputs == 1 else test // outputs
        if case != last:
            targets, last = _begin_case(e, task, case), case
            proceed(e, e.step_limit)
        output, error = test - case * outputs, task.penalty
        stack, wanted = task.stacks[task.inputs + output], m.heap[targets + output]
        if (
            m.outputs_written >> output & 1
            if task.registers
            else m.depths[stack] > task.places[output]
        ):
            got = m.outputs[output] if task.registers else below_top(m, stack, task.places[output])
            error = _error(e, stack, got, wanted, 0.0 if e.is_strict else task.tolerances[output])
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
        targets = _begin_case(e, task, case)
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


def ports_of(columns: tuple[Column, ...]) -> tuple[Port, ...]:
    return tuple((column.name, TYPES.index(column.type)) for column in columns)


def _recurring(values: list[Any], cases: int) -> tuple[Any, ...]:
    commonest = Counter(values).most_common(_MOST_RECURRING)
    return tuple(value for value, count in commonest if count >= max(_RECURRING * cases, 2))


def _common_start(texts: list[str]) -> str:
    """Such as the + of +1, +2 and so on."""
    columns = takewhile(lambda chars: len(set(chars)) == 1, zip(*texts, strict=False))
    return "".join(chars[0] for chars in columns) if len(texts) > 1 else ""


def _inferred_constants(cases: Cases, stacks: set[int]) -> list[tuple[int, tuple[Any, ...]]]:
    """Small numbers, and what recurs in the training outputs without coming from the inputs."""
    pools = [(stack, pool) for stack in sorted(stacks) for pool in _NUMBERS.get(stack, ())]
    pools += [(stack, ((),)) for stack in sorted(stacks) if stack in VECTORS]
    if STRING not in stacks:
        return pools
    rows, split = cases.rows[: len(cases.rows) - cases.held_out], len(cases.inputs)
    texts, chars = [], list[str]()
    for row in rows:
        given = "".join(cell for cell in row[:split] if isinstance(cell, str))
        answers = [cell for cell in row[split:] if isinstance(cell, str)]
        texts += [text for text in answers if text not in given]
        chars += sorted(set("".join(answers)) - set(given)) if given else []
    pools += [(STRING, ("",)), (CHAR, (" ", "\n", *_recurring(chars, len(rows))))]
    constants = dict.fromkeys((*_recurring(texts, len(rows)), _common_start(texts)))
    return pools + [(STRING, (text,)) for text in constants if text]


def _language(cases: Cases, only_usual: bool) -> Language:
    inputs, outputs = ports_of(cases.inputs), ports_of(cases.outputs)
    stacks = {INTEGER, BOOLEAN, EXEC} | {stack for _, stack in inputs + outputs}
    for _ in range(2):  # a vector of strings brings strings, which bring characters
        stacks |= {ELEMENT_OF[stack] for stack in stacks if stack in ELEMENT_OF}
    stacks |= set() if only_usual else {CODE}
    given = [name for name in cases.instructions if name in INSTRUCTIONS]
    typed = [TYPES.index(name) for name in cases.instructions if name in TYPES]
    names = (
        (*given, *instructions_on(typed or stacks, only_usual=only_usual))
        if typed or not given
        else given
    )
    if cases.constants is None:
        constants = _inferred_constants(cases, stacks)
    else:
        constants = [(TYPES.index(kind), pool) for kind, pool in cases.constants]
    return Language(
        tuple(dict.fromkeys(names)), inputs, outputs if cases.registers else (), tuple(constants)
    )


def _tolerance(cases: Cases, output: int) -> float:
    """Small enough that no constant passes for outputs that are all small."""
    if not cases.outputs[output].type.endswith("float"):
        return TOLERANCE
    rows = cases.rows[: len(cases.rows) - cases.held_out]
    values = np.hstack([row[len(cases.inputs) + output] for row in rows])
    sizes = np.abs(values - np.median(values) if len(set(values)) > 1 else values)
    return (
        min(TOLERANCE, _TOLERATED_SHARE * np.median(sizes[sizes > 0])) if sizes.any() else TOLERANCE
    )


def prepare(cases: Cases, only_usual: bool, heap: Heap) -> Setup:
    language, outputs = _language(cases, only_usual), len(cases.outputs)
    stacks = [stack for _, stack in ports_of(cases.inputs + cases.outputs)]
    constants = language.literals(heap)
    words = [heap.value(*cell) for row in cases.rows for cell in zip(stacks, row, strict=True)]
    first_row, training = heap.add(words), len(cases.rows) - cases.held_out
    kinds = stacks[len(cases.inputs) :]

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
            penalty=cases.penalty,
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
        longest=max((len(row[at]) for row in cases.rows[:training] for at in sized), default=0),
    )
