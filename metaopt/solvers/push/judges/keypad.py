"""The calculator: a program tags its modules once, and each key press runs the best match."""

from dataclasses import replace

import numpy as np

from metaopt.core.family import fingerprint
from metaopt.native.blocks import Float64s, Int64s
from metaopt.native.intrinsics import bits_of, real_from, wrapping_add
from metaopt.native.jit import inlined, outlined
from metaopt.native.random import keyed
from metaopt.solvers.push.execution import (
    Execution,
    Task,
    begin,
    below_top,
    clear,
    place,
    proceed,
    record,
)
from metaopt.solvers.push.instructions.tags import match, store
from metaopt.solvers.push.judges.known_cases import (
    CASE_WORDS,
    DISPLAY_ERROR,
    FLAG_ERROR,
    SIGNATURE,
    STEPS,
    entry_for,
    signature_of,
)
from metaopt.solvers.push.language import Heap, Language, instructions_named
from metaopt.solvers.push.setup import Setup
from metaopt.solvers.push.tasks import Keypad
from metaopt.solvers.push.words import BOOLEAN, EMPTY_LIST, EXEC, FLOAT, points_of

TOLERANCE = 1e-5
_NO_FLOAT = 1e9
_LAST_TAG = 9999
_FEWEST_REMEMBERED = 30  # cases; fewer are run sooner than looked up
_PUBLISHED = {
    "boolean": "and dup eq fromfloat not or pop rot swap",
    "exec": "dup eq if k noop rot s swap when y",
    "float": "add sub mult div mod min max sin cos tan dup eq gt lt pop rot swap fromboolean",
}
_USUAL = {
    "boolean": "dup fromfloat not pop",
    "exec": "if",
    "float": "add sub mult div dup pop rot swap",
}


class KeyTask(Task):
    barriers: Int64s  # so that a key cannot fall into the next key's code
    barrier_count: int
    starts: Int64s  # of each case, in `presses`
    presses: Int64s  # keys, by their numbers
    key_count: int
    key_tags: Int64s
    identity: int  # so that what is known of one task is not taken for another's
    displays: Float64s
    flags: Int64s


@inlined
def _press_keys(e: Execution, task: KeyTask, case: int, tags: int, heap_top: int) -> None:
    m = e.machine
    clear(e, 0)
    for at in range(tags if m.tags_changed else 0):
        m.tags[at], m.tagged[at] = e.scratch[2 * at], e.scratch[2 * at + 1]
    m.tag_count, m.tags_changed, m.heap_top = tags, 0, heap_top
    place(m, FLOAT, 0)
    for press in range(task.starts[case], task.starts[case + 1]):
        at = match(m, task.key_tags[task.presses[press]])
        if at >= 0:
            place(m, EXEC, m.tagged[at])
        proceed(e, e.step_limit)


@inlined
def _display_error(e: Execution, task: KeyTask, case: int) -> float:
    if not e.machine.depths[FLOAT]:
        return _NO_FLOAT
    error: float = abs(real_from(below_top(e.machine, FLOAT, 0)) - task.displays[case])
    return error if error >= TOLERANCE else 0.0


@inlined
def _is_flag_wrong(e: Execution, task: KeyTask, case: int) -> bool:
    is_raised = e.machine.depths[BOOLEAN] > 0 and below_top(e.machine, BOOLEAN, 0) != 0
    return task.tests_per_case > 1 and is_raised != (task.flags[case] != 0)


@inlined
def _signature(e: Execution, task: KeyTask, case: int) -> int:
    signature = task.identity
    for press in range(task.starts[case], task.starts[case + 1]):
        signature = wrapping_add(signature, e.key_signatures[task.presses[press]])
    return signature | 1 << 62  # never 0, which an empty entry has


@inlined
def _entry(
    e: Execution, task: KeyTask, case: int, tags: int, heap_top: int, remembers: bool
) -> int:
    """Where the case's results are. A known case is charged its steps, so runs do not differ."""
    signature = _signature(e, task, case) if remembers else 0
    entry = entry_for(case, signature) if remembers else 0
    if remembers and e.known[entry + SIGNATURE] == signature:
        e.steps += e.known[entry + STEPS]
        return entry
    before = e.steps
    _press_keys(e, task, case, tags, heap_top)
    e.known[entry + SIGNATURE], e.known[entry + STEPS] = signature, e.steps - before
    e.known[entry + DISPLAY_ERROR] = bits_of(_display_error(e, task, case))
    e.known[entry + FLAG_ERROR] = bits_of(1.0 if _is_flag_wrong(e, task, case) else 0.0)
    return entry


@outlined
def _judge(e: Execution, task: KeyTask, remembers: bool) -> None:
    """A case's first test is the display. A second, if there is one, is the error flag."""
    m, last, entry = e.machine, -1, 0
    begin(e, 0)
    for at in range(task.barrier_count):
        store(m, task.barriers[at], EMPTY_LIST)
    proceed(e, e.step_limit + points_of(e.program))
    tags, heap_top = m.tag_count, m.heap_top
    for at in range(tags):
        e.scratch[2 * at], e.scratch[2 * at + 1] = m.tags[at], m.tagged[at]
    for key in range(task.key_count if remembers else 0):
        e.key_signatures[key] = keyed(signature_of(e, task.key_tags[key]), key)
    for index in range(e.listed_count):
        test = e.listed[index]
        case, is_flag = test >> (task.tests_per_case - 1), test & (task.tests_per_case - 1)
        if case != last:
            last, entry = case, _entry(e, task, case, tags, heap_top, remembers)
        if not record(e, test, real_from(e.known[entry + DISPLAY_ERROR + is_flag])):
            return


def judge(e: Execution, task: KeyTask) -> None:
    _judge(e, task, False)


def judge_unknown_cases(e: Execution, task: KeyTask) -> None:
    """Only for bred programs, in which a constant is always the same word."""
    _judge(e, task, True)


def prepare(keypad: Keypad, only_usual: bool, heap: Heap) -> Setup:
    cut = len(keypad.sequences) - keypad.held_out
    numbers = {key: at for at, key in enumerate(sorted({*"".join(keypad.sequences)}))}
    pressed = sorted({keypad.tags[key] for keys in keypad.sequences[:cut] for key in keys})
    groups = dict(_USUAL if only_usual else _PUBLISHED)
    if only_usual and keypad.flags is None:
        del groups["boolean"], groups["exec"]
    names = instructions_named(groups)
    constants = ((FLOAT, tuple(map(float, range(11)))),)
    language = Language((*names, "tag_exec", "tagged"), (), (), constants, tuple(pressed))
    barriers = sorted(tag - 1 if tag else _LAST_TAG for tag in keypad.tags.values())
    per_case = 1 if keypad.flags is None else 2

    def task(part: slice) -> KeyTask:
        sequences = keypad.sequences[part]
        return KeyTask(
            tests=per_case * len(sequences),
            tests_per_case=per_case,
            barriers=barriers,
            barrier_count=len(barriers),
            starts=np.cumsum([0, *map(len, sequences)]),
            presses=[numbers[key] for keys in sequences for key in keys],
            key_count=len(numbers),
            key_tags=[keypad.tags[key] for key in numbers],
            identity=fingerprint(bytearray(repr((keypad.tags, sequences)).encode())),
            displays=keypad.displays[part],
            flags=keypad.flags[part] if keypad.flags else 0,
        )

    literals = language.literals(heap)
    test = task(slice(cut, None)) if keypad.held_out else None
    words = np.array(heap.words, np.int64)
    setup = Setup(language, words, literals, task(slice(cut)), test, judge, None)
    if cut < _FEWEST_REMEMBERED:
        return setup
    return replace(setup, search_judge=judge_unknown_cases, known_words=cut * CASE_WORDS)
