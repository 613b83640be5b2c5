"""Conditionals, combinators and loops, on the exec stack and on quoted code."""

from metaopt.native.jit import inlined

# Opcodes are compiled in, and depend on the groups before this one. So the cache must know of them.
from metaopt.solvers.push.instructions import INSTRUCTIONS, data, logic, numbers, stacks  # noqa: F401
from metaopt.solvers.push.instructions.code import prepended
from metaopt.solvers.push.instructions.table import instruction
from metaopt.solvers.push.state import STRIDE, Depths, Machine, depth, new_list, push, set_depth
from metaopt.solvers.push.walk import Kind
from metaopt.solvers.push.words import (
    BOOLEAN,
    CODE,
    EXEC,
    INTEGER,
    LITERAL,
    REFUSED,
    item,
    offset_of,
    points_of,
)

_BOTH = (EXEC, CODE)
_QUOTE = INSTRUCTIONS["code_quote"].opcode
_POP_CODE = INSTRUCTIONS["code_pop"].opcode
_POP_INTEGER = INSTRUCTIONS["integer_pop"].opcode


@instruction("{}_noop", "", over=_BOTH, touches="T", kind=Kind.CONTROL, usual=False)
def do_nothing() -> int:
    return 0


@instruction("{}_if", "bTT", "x", over=_BOTH, kind=Kind.CONTROL)
def choose_branch(stack: int, condition: int, second: int, top: int) -> int:
    return top if (condition != 0) == (stack == EXEC) else second


@instruction("exec_when", "bx")
def when(m: Machine, d: Depths, condition: int, body: int) -> int:
    set_depth(d, EXEC, depth(d, EXEC) + (condition & 1))
    return 0


@instruction("exec_k", "xx", "x", usual=False)
def k(second: int, top: int) -> int:
    return top


@inlined
def _pair(m: Machine, first: int, second: int) -> int:
    pair = new_list(m, 2, 1 + points_of(first) + points_of(second))
    if pair != REFUSED:
        m.heap[offset_of(pair)], m.heap[offset_of(pair) + 1] = first, second
    return pair


@instruction("exec_s", "xxx", "x", usual=False)
def s(m: Machine, d: Depths, c: int, b: int, a: int) -> int:
    pair = _pair(m, b, c)
    if pair == REFUSED:
        return REFUSED
    push(m, d, EXEC, pair)
    push(m, d, EXEC, c)
    return a


@instruction("exec_y", "x", "x", usual=False)
def y(m: Machine, d: Depths, word: int, body: int) -> int:
    again = _pair(m, word, body)
    if again == REFUSED:
        return REFUSED
    push(m, d, EXEC, again)
    return body


@instruction("code_list", "kk", "k")
def list_of_two(m: Machine, second: int, top: int) -> int:
    return _pair(m, second, top)


@instruction("exec_while", "x", touches="b")
def repeat_while(m: Machine, d: Depths, word: int, body: int) -> int:
    left = depth(d, BOOLEAN) - 1
    if left >= 0:
        set_depth(d, BOOLEAN, left)
        if m.stacks[BOOLEAN * STRIDE + left]:
            push(m, d, EXEC, body)
            push(m, d, EXEC, word)
            push(m, d, EXEC, body)
    return 0


_WHILE = INSTRUCTIONS["exec_while"].opcode


@instruction("exec_do*while", "x", "x", touches="b", needs="exec_while")
def do_while(m: Machine, d: Depths, body: int) -> int:
    push(m, d, EXEC, body)
    push(m, d, EXEC, _WHILE)
    return body


@instruction("code_do*", "k", "x", kind=Kind.CONTROL)
def do_popped(body: int) -> int:
    return body


@instruction("code_do", "k", "x", kind=Kind.CONTROL, needs="code_pop")
def do_then_pop(m: Machine, d: Depths, body: int) -> int:
    push(m, d, CODE, body)
    push(m, d, EXEC, _POP_CODE)
    return body


@inlined
def _range_call(m: Machine, stack: int, loop: int, first: int, last: int, body: int) -> int:
    """(first last exec_do*range body), or (first last code_quote body code_do*range)."""
    length = 4 if stack == EXEC else 5
    call = new_list(m, length, length + points_of(body))
    if call != REFUSED:
        heap, at = m.heap, offset_of(call)
        heap[at], heap[at + 1] = item(LITERAL + INTEGER, first), item(LITERAL + INTEGER, last)
        heap[at + 2], heap[at + 3] = loop if stack == EXEC else _QUOTE, body
        if stack == CODE:
            heap[at + 4] = loop
    return call


@instruction("{}_do*range", "iiT", "x", over=_BOTH, kind=Kind.CONTROL)
def do_range(m: Machine, d: Depths, word: int, stack: int, now: int, last: int, body: int) -> int:
    if now != last:
        rest = _range_call(m, stack, word, now + (1 if now < last else -1), last, body)
        if rest == REFUSED:
            return REFUSED
        push(m, d, EXEC, rest)
    push(m, d, INTEGER, now)
    return body


_EXEC_RANGE = INSTRUCTIONS["exec_do*range"].opcode
_CODE_RANGE = INSTRUCTIONS["code_do*range"].opcode


@inlined
def _counted(m: Machine, stack: int, count: int, body: int) -> int:
    if count < 1 or body == REFUSED:
        return REFUSED
    return _range_call(m, stack, _EXEC_RANGE if stack == EXEC else _CODE_RANGE, 0, count - 1, body)


@instruction("{}_do*count", "iT", "x", over=_BOTH, kind=Kind.CONTROL, needs="{}_do*range")
def do_count(m: Machine, stack: int, count: int, body: int) -> int:
    return _counted(m, stack, count, body)


@instruction(
    "{}_do*times", "iT", "x", over=_BOTH, kind=Kind.CONTROL, needs="{}_do*range integer_pop"
)
def do_times(m: Machine, stack: int, count: int, body: int) -> int:
    return REFUSED if count < 1 else _counted(m, stack, count, prepended(m, _POP_INTEGER, body))
