"""One program before the tests of one task."""

from metaopt.native.blocks import Block, Float64s, Int64s
from metaopt.native.intrinsics import call, call_for_int
from metaopt.native.jit import inlined
from metaopt.solvers.push.state import MAX_DEPTH, STACKS, STRIDE, Machine
from metaopt.solvers.push.words import EMPTY_STRING, EXEC

TRACED_STEPS = 256


class Task(Block):
    """What every task has. Its cases are rows in the machine's heap."""

    tests: int
    tests_per_case: int
    first_row: int
    row_width: int
    indivisible: int  # running some of the tests costs as much as running all
    squared: int  # programs are ranked by the root of their mean squared error


class Execution(Block):
    machine: Machine
    task: Task
    judge: int
    tracer: int
    own_error: int  # (type, answer, right answer) -> error
    program: int
    program_end: int  # in the heap
    allowance: int  # words that one run may allocate
    step_limit: int
    steps: int
    copying: int  # of strings, vectors and code, as steps
    listed_count: int
    patience: int  # see the parameter; it is 0 where errors must be exact
    checking: int  # stop at the first error that is not the expected one
    pass_or_fail: int  # every error counts as 1
    is_strict: int  # a float's error counts, however small
    tests_run: int
    right_outputs: int  # a bit for each that is right in every case, where the judge knows
    listed: Int64s  # the tests to run
    errors: Float64s
    expected: Float64s
    scratch: Int64s
    table: Float64s  # for least squares
    char_places: Int64s  # by character; all 0 between edit distances

    # See metaopt.solvers.push.judges.known_cases.
    known: Int64s
    key_signatures: Int64s
    reached: Int64s  # places in the tag space


@inlined
def clear(e: Execution, inputs: int) -> None:
    """Everything but the tag space and the heap."""
    m = e.machine
    for stack in range(STACKS):
        m.depths[stack] = 0
    m.inputs, m.outputs_written, m.cursor, m.printed = inputs, 0, 0, EMPTY_STRING


@inlined
def place(m: Machine, stack: int, value: int) -> None:
    m.stacks[stack * STRIDE + m.depths[stack]] = value
    m.depths[stack] = min(m.depths[stack] + 1, MAX_DEPTH)


@inlined
def begin(e: Execution, inputs: int) -> None:
    m = e.machine
    clear(e, inputs)
    m.tag_count, m.heap_top, m.heap_end = 0, e.program_end, e.program_end + e.allowance
    place(m, EXEC, e.program)


@inlined
def proceed(e: Execution, steps: int) -> None:
    e.steps += call_for_int(e.machine.interpreter, e.machine, steps)


@inlined
def below_top(m: Machine, stack: int, index: int) -> int:
    return int(m.stacks[stack * STRIDE + m.depths[stack] - 1 - index])


@inlined
def record(e: Execution, test: int, error: float) -> bool:
    """Whether to go on."""
    error = 1.0 if e.pass_or_fail and error else error
    e.errors[test] = error
    e.tests_run += 1
    return not e.checking or error == e.expected[test]


@inlined
def list_all(e: Execution) -> None:
    for test in range(e.task.tests):
        e.listed[test] = test
    e.listed_count = e.task.tests


@inlined
def execute(e: Execution) -> None:
    call(e.judge, e, e.task)


@inlined
def is_as_expected(e: Execution) -> bool:
    """On all the tests, as far as it takes to know."""
    list_all(e)
    e.checking = 1
    execute(e)
    e.checking = 0
    test = 0
    while test < e.task.tests and e.errors[test] == e.expected[test]:
        test += 1
    return test == e.task.tests


def execute_all(e: Execution) -> None:
    list_all(e)
    execute(e)
