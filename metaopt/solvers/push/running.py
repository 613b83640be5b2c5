"""Running Push programs that are given as text."""

import ctypes
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from metaopt.errors import InputError
from metaopt.native.blocks import Block, Float64s, Int64s
from metaopt.native.linking import address_of, run_kernel
from metaopt.solvers.push.bench import Bench, Limits, allowance, make_machine
from metaopt.solvers.push.case_language import ports_of
from metaopt.solvers.push.execution import Execution, execute, list_all, place
from metaopt.solvers.push.instructions import INSTRUCTIONS
from metaopt.solvers.push.judges.cases import answer_case, prepare
from metaopt.solvers.push.language import Heap, Language, decoded, instructions_on
from metaopt.solvers.push.spelling import parse, spell
from metaopt.solvers.push.state import MAX_DEPTH, STACKS, STRIDE
from metaopt.solvers.push.tasks import PRINTED, Cases, Column, type_of
from metaopt.solvers.push.words import (
    CODE,
    ELEMENT,
    ELEMENT_OF,
    EMPTY_STRING,
    EXEC,
    MAX_TAG,
    REFUSED,
    STRING,
    TYPES,
    item,
)

Inputs = Sequence[Any] | Mapping[str, Any]


def _columns(prefix: str, values: Inputs) -> tuple[Column, ...]:
    named = (
        values
        if isinstance(values, Mapping)
        else {f"{prefix}{at + 1}": each for at, each in enumerate(values)}
    )
    for name, value in named.items():
        if type_of(value) is None:
            raise InputError(f"{name} has no Push type: {value!r:.60}")
    return tuple(Column(name, str(type_of(value))) for name, value in named.items())


def _needs(used: Iterable[str]) -> frozenset[str]:
    """Every instruction of the types in use, so that many programs share one interpreter."""
    stacks = {EXEC}.union(*(INSTRUCTIONS[name].stacks for name in used))
    return frozenset([*used, *instructions_on(stacks, only_usual=False, printing=True)])


class Interpreter:
    """One program with its inputs, ready to run. The keywords are those of `Limits`.

    A sequence of inputs is read by `in1`, `in2` and so on; a mapping, by its keys.
    """

    def __init__(
        self,
        program: str,
        inputs: Inputs = (),
        *,
        columns: Sequence[Column] | None = None,
        source: object = "program",
        **limits: Any,
    ) -> None:
        self._limits, self._heap = Limits(**limits).checked(), Heap()
        self._language = Language((), ports_of(tuple(columns or _columns("in", inputs))))
        self._program, used = parse(program, self._language, self._heap, source)
        self._needs = _needs(used | self._language.needs)
        self._room = -1
        self.reset(inputs)

    def reset(self, inputs: Inputs = ()) -> Self:
        """Start again, with inputs of the same types."""
        heap, values = Heap(), inputs.values() if isinstance(inputs, Mapping) else inputs
        heap.words = self._heap.words.copy()
        ports = zip(self._language.inputs, values, strict=True)
        row = heap.add([heap.value(stack, value) for (_, stack), value in ports])
        if len(heap.words) > self._room:
            self._room = 2 * len(heap.words)
            self._machine = make_machine(self._needs, range(STACKS), self._limits, self._room)
        m, self.steps = self._machine, 0
        m.heap[: len(heap.words)], m.depths[:] = heap.words, 0
        m.inputs, m.tag_count, m.cursor, m.printed = row, 0, 0, EMPTY_STRING
        m.heap_top, m.heap_end = len(heap.words), len(heap.words) + allowance(self._limits)
        place(m, EXEC, self._program)
        return self

    def run(self, steps: int | None = None) -> Self:
        """Go on until the exec stack is empty, or for the step limit."""
        prototype = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_int64)
        limit = self._limits.step_limit if steps is None else max(steps, 0)
        self.steps += prototype(self._machine.interpreter)(self._machine.address, limit)
        return self

    def trace(self) -> Iterator[dict[str, list[Any]]]:
        """Run, and give the stacks at the start and after each step."""
        yield self.stacks
        for _ in range(self._limits.step_limit):
            if not self._machine.depths[EXEC]:
                return
            yield self.run(1).stacks

    def call(self, tag: int) -> Self:
        """Run the code that the tag matches. The stacks and tags of earlier calls are kept."""
        if not 0 <= tag <= MAX_TAG:
            raise InputError(f"a tag is from 0 to {MAX_TAG:,}")
        place(self._machine, EXEC, item(INSTRUCTIONS["tagged"].opcode, tag))
        return self.run(self._limits.step_limit + 1)

    def stack(self, name: str, most: int = MAX_DEPTH) -> list[Any]:
        """From the top down. Code is given as text."""
        m, stack = self._machine, TYPES.index(name)
        words = m.stacks[stack * STRIDE :][: m.depths[stack]][::-1][:most].tolist()
        if stack in (EXEC, CODE):
            return [spell(word, self._language, m.heap) for word in words]
        return [decoded(m.heap, stack, word) for word in words]

    @property
    def stacks(self) -> dict[str, list[Any]]:
        """Those that are not empty."""
        depths = self._machine.depths
        return {
            name: self.stack(name) for at, name in enumerate(TYPES) if depths[at] and at != ELEMENT
        }

    @property
    def printed(self) -> str:
        return str(decoded(self._machine.heap, STRING, self._machine.printed))

    @property
    def tags(self) -> dict[int, str]:
        m = self._machine
        pairs = zip(m.tags[: m.tag_count].tolist(), m.tagged[: m.tag_count].tolist(), strict=True)
        return {tag: spell(word, self._language, m.heap) for tag, word in pairs}


class Scores(NamedTuple):
    errors: Float64s  # a row for each program, with each case's outputs in turn
    steps: int
    seconds: float  # of CPU time, in the interpreter and the comparisons


class _Cohort(Block):
    count: int
    programs: Int64s
    errors: Float64s


def _execute_cohort(e: Execution, cohort: _Cohort) -> None:
    list_all(e)
    for index in range(cohort.count):
        e.program = cohort.programs[index]
        execute(e)
        for test in range(e.task.tests):
            cohort.errors[index * e.task.tests + test] = e.errors[test]


def _bench_for(
    programs: Sequence[str], cases: Cases, limits: Limits, source: object
) -> tuple[Bench, list[int]]:
    """With the programs' words."""
    heap = Heap()
    setup = prepare(replace(cases, constants=()), True, heap)
    parsed = {text: parse(text, setup.language, heap, source) for text in dict.fromkeys(programs)}
    language = replace(setup.language, instructions=())
    setup = replace(setup, language=language, heap=np.array(heap.words, np.int64))
    needs = _needs(language.needs.union(*(used for _, used in parsed.values())))
    return Bench(setup, limits, needs), [parsed[text][0] for text in programs]


def answers_of(
    program: str, cases: Cases, limits: Limits, source: object
) -> Iterator[list[Any | None]]:
    """For each case, with None where the program leaves no answer. A row needs only its inputs."""
    count, stacks = len(cases.inputs), [stack for _, stack in ports_of(cases.outputs)]
    blanks = [() if stack in ELEMENT_OF else 0 for stack in stacks]
    rows = [(*row[:count], *blanks) for row in cases.rows]
    bench, (word,) = _bench_for([program], replace(cases, rows=rows), limits, source)
    execution, heap = bench.execution, bench.machine.heap
    execution.program, listed, words = word, execution.listed, execution.scratch[: len(stacks)]
    for case in range(len(rows)):
        listed[0] = case
        run_kernel(answer_case, execution, bench.setup.training)
        pairs = zip(stacks, words.tolist(), strict=True)
        yield [None if each == REFUSED else decoded(heap, stack, each) for stack, each in pairs]


def score_on(programs: Sequence[str], cases: Cases, limits: Limits, source: object) -> Scores:
    bench, words = _bench_for(programs, cases, limits, source)
    tests = bench.setup.training.tests
    cohort = _Cohort(count=len(words), programs=words, errors=len(words) * tests)
    address_of(_execute_cohort)  # compiled now, so that it is not timed
    began = time.thread_time()
    run_kernel(_execute_cohort, bench.execution, cohort)
    return Scores(
        cohort.errors.reshape(-1, tests), bench.execution.steps, time.thread_time() - began
    )


def score(
    programs: Sequence[str],
    cases: Sequence[tuple[Sequence[Any], Sequence[Any]]],
    *,
    printed: str = PRINTED.default,
    **limits: Any,
) -> Scores:
    """Every program's errors on pairs of inputs and outputs.

    Outputs are the tops of the stacks. `printed` says when the first string is the printed text.
    """
    if not cases:
        raise InputError("there are no cases")
    columns = _columns("in", cases[0][0]), _columns("out", cases[0][1])
    rows = [(*inputs, *outputs) for inputs, outputs in cases]
    task = Cases(*columns, rows, printed=PRINTED.check(printed))
    return score_on(programs, task, Limits(**limits).checked(), "program")
