"""Instructions that every type has."""

from metaopt.native.jit import inlined
from metaopt.solvers.push.instructions.table import instruction
from metaopt.solvers.push.state import (
    STACKS,
    STRIDE,
    Depths,
    Machine,
    depth,
    equal,
    push,
    set_depth,
)
from metaopt.solvers.push.walk import Kind
from metaopt.solvers.push.words import BOOLEAN, REFUSED, truth

_ALL = range(STACKS)


@instruction("{}_pop", "T", over=_ALL, kind=Kind.SHUFFLE)
def pop(value: int) -> int:
    return 0


@instruction("{}_dup", "T", "T", over=_ALL, kind=Kind.SHUFFLE)
def dup(m: Machine, d: Depths, stack: int, value: int) -> int:
    push(m, d, stack, value)
    return value


@instruction("{}_dup_times", "Ti", over=_ALL, kind=Kind.SHUFFLE, usual=False)
def dup_times(m: Machine, d: Depths, stack: int, value: int, count: int) -> int:
    """It leaves that many, but fills the stack to no more than `max_points`."""
    for _ in range(min(count, m.max_points - depth(d, stack))):
        push(m, d, stack, value)
    return 0


@instruction("{}_dup_items", "i", over=_ALL, kind=Kind.SHUFFLE, touches="T", usual=False)
def dup_items(m: Machine, d: Depths, stack: int, count: int) -> int:
    top = depth(d, stack)
    for at in range(top - min(min(count, top), m.max_points - top), top):
        push(m, d, stack, m.stacks[stack * STRIDE + at])
    return 0


@instruction("{}_swap", "TT", "T", over=_ALL, kind=Kind.SHUFFLE)
def swap(m: Machine, d: Depths, stack: int, second: int, top: int) -> int:
    push(m, d, stack, top)
    return second


@instruction("{}_rot", "TTT", "T", over=_ALL, kind=Kind.SHUFFLE)
def rot(m: Machine, d: Depths, stack: int, third: int, second: int, top: int) -> int:
    push(m, d, stack, second)
    push(m, d, stack, top)
    return third


@instruction("{}_flush", "", over=_ALL, kind=Kind.SHUFFLE, touches="T", usual=False)
def flush(d: Depths, stack: int) -> int:
    set_depth(d, stack, 0)
    return 0


@instruction("{}_eq", "TT", "b", over=_ALL, blocks=0)
def are_equal(m: Machine, stack: int, one: int, other: int) -> int:
    return ~(one ^ other) if stack == BOOLEAN else truth(equal(m, stack, one, other))


@instruction("{}_stackdepth", "", "i", over=_ALL, touches="T", usual=False)
def stack_depth(d: Depths, stack: int) -> int:
    return depth(d, stack)


@instruction("{}_empty", "", "b", over=_ALL, touches="T", usual=False)
def is_empty(d: Depths, stack: int) -> int:
    return truth(depth(d, stack) == 0)


@inlined
def _place(d: Depths, stack: int, index: int) -> int:
    """Where the item is that lies `index` below the top, or the deepest one."""
    top = depth(d, stack) - 1
    return stack * STRIDE + top - max(min(index, top), 0)


@instruction("{}_yank", "i", over=_ALL, kind=Kind.SHUFFLE, touches="T", usual=False)
def yank(m: Machine, d: Depths, stack: int, index: int) -> int:
    if not depth(d, stack):
        return REFUSED
    stacks, place, top = m.stacks, _place(d, stack, index), _place(d, stack, 0)
    value = stacks[place]
    for at in range(place, top):
        stacks[at] = stacks[at + 1]
    stacks[top] = value
    return 0


@instruction("{}_yankdup", "i", over=_ALL, kind=Kind.SHUFFLE, touches="T", usual=False)
def yankdup(m: Machine, d: Depths, stack: int, index: int) -> int:
    if not depth(d, stack):
        return REFUSED
    push(m, d, stack, m.stacks[_place(d, stack, index)])
    return 0


@instruction("{}_shove", "Ti", over=_ALL, kind=Kind.SHUFFLE, usual=False)
def shove(m: Machine, d: Depths, stack: int, value: int, index: int) -> int:
    push(m, d, stack, value)
    stacks, place = m.stacks, _place(d, stack, index)
    for at in range(_place(d, stack, 0), place, -1):
        stacks[at] = stacks[at - 1]
    stacks[place] = value
    return 0
