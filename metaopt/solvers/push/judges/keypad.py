"""The calculator: a program tags its modules once, and each key press runs the best match."""

import numpy as np

from metaopt.native.blocks import Float64s, Int64s
from metaopt.native.intrinsics import real_from
from metaopt.native.jit import inlined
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
from metaopt.solvers.push.language import Heap, Language
from metaopt.solvers.push.setup import Setup
from metaopt.solvers.push.tasks import Keypad
from metaopt.solvers.push.words import BOOLEAN, EMPTY_LIST, EXEC, FLOAT, points_of

TOLERANCE = 1e-5
_NO_FLOAT = 1e9
_LAST_TAG = 9999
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
    presses: Int64s  # tags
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
        at = match(m, task.presses[press])
        if at >= 0:
            place(m, EXEC, m.tagged[at])
        proceed(e, e.step_limit)


def judge(e: Execution, task: KeyTask) -> None:
    """A case's first test is the display. A second, if there is one, is the error flag."""
    m, last = e.machine, -1
    begin(e, 0)
    for at in range(task.barrier_count):
        store(m, task.barriers[at], EMPTY_LIST)
    proceed(e, e.step_limit + points_of(e.program))
    tags, heap_top = m.tag_count, m.heap_top
    for at in range(tags):
        e.scratch[2 * at], e.scratch[2 * at + 1] = m.tags[at], m.tagged[at]
    for index in range(e.listed_count):
        test = e.listed[index]
        case = test >> (task.tests_per_case - 1)
        if case != last:
            _press_keys(e, task, case, tags, heap_top)
        last, error = case, _NO_FLOAT
        if test & (task.tests_per_case - 1):
            is_raised = m.depths[BOOLEAN] > 0 and below_top(m, BOOLEAN, 0) != 0
            error = 0.0 if is_raised == (task.flags[case] != 0) else 1.0
        elif m.depths[FLOAT]:
            error = abs(real_from(below_top(m, FLOAT, 0)) - task.displays[case])
        if not record(e, test, error if error >= TOLERANCE else 0.0):
            return


def prepare(keypad: Keypad, only_usual: bool, heap: Heap) -> Setup:
    cut = len(keypad.sequences) - keypad.held_out
    pressed = sorted({keypad.tags[key] for keys in keypad.sequences[:cut] for key in keys})
    groups = dict(_USUAL if only_usual else _PUBLISHED)
    if only_usual and keypad.flags is None:
        del groups["boolean"], groups["exec"]
    names = [f"{stack}_{name}" for stack, names in groups.items() for name in names.split()]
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
            presses=[keypad.tags[key] for keys in sequences for key in keys],
            displays=keypad.displays[part],
            flags=keypad.flags[part] if keypad.flags else 0,
        )

    literals = language.literals(heap)
    test = task(slice(cut, None)) if keypad.held_out else None
    words = np.array(heap.words, np.int64)
    return Setup(language, words, literals, task(slice(cut)), test, judge, None)
