"""The interpreter's memory, and the operations on it that instructions share."""

from metaopt.native.blocks import Block, Fixed, Int64s
from metaopt.native.intrinsics import bits_of, load_word, store_word
from metaopt.native.jit import inlined, outlined
from metaopt.solvers.push.limits import MAX_NUMBER
from metaopt.solvers.push.words import (
    BOOLEAN,
    EXEC,
    FLOAT,
    LIST,
    LITERAL,
    REFUSED,
    STRING,
    TYPES,
    VECTOR_STRING,
    item,
    length_of,
    number_of,
    offset_of,
    opcode_of,
    shape_of,
    stored,
)

MAX_DEPTH = 10_000
STRIDE = MAX_DEPTH + 24  # room for writes past the top, and no two stacks share cache sets
STACKS = len(TYPES)
_SMALLEST_FLOAT = 1e-10


class Machine(Block):
    """The heap holds constants and cases, then the program, then what a run allocates."""

    interpreter: int  # (machine, step limit) -> steps taken
    max_points: Fixed
    max_length: Fixed
    matching: Fixed
    heap_end: int
    heap_top: int
    inputs: int  # where the case's inputs are in the heap
    inputs_read: int  # a bit for each, modulo 64
    outputs_written: int
    printed: int  # a string
    cursor: int  # in the first input, as a file
    tag_count: int
    tags_changed: int
    tag_room: Fixed
    depths: Int64s
    outputs: Int64s
    operation: Int64s  # an algebra's table, as elements that hold for every case
    tags: Int64s  # in rising order
    tagged: Int64s
    pending: Int64s  # in place of recursion
    stacks: Int64s
    heap: Int64s


class Depths(Block):
    """Stands for a word for each stack. While the interpreter runs, they are CPU registers."""


@inlined
def depth(d: Depths, stack: int) -> int:
    return int(load_word(d, stack))


@inlined
def set_depth(d: Depths, stack: int, value: int) -> None:
    store_word(d, stack, value)


@inlined
def push(m: Machine, d: Depths, stack: int, value: int) -> None:
    """A full stack drops the value."""
    top = depth(d, stack)
    m.stacks[stack * STRIDE + top] = value
    set_depth(d, stack, min(top + 1, MAX_DEPTH))


@inlined
def clamped(value: int) -> int:
    return max(min(value, MAX_NUMBER), -MAX_NUMBER)


@inlined
def tidied(value: float) -> int:
    """The bits of a float result. NaN fails the comparison, and so becomes 0."""
    kept = max(min(value, MAX_NUMBER), -MAX_NUMBER) if abs(value) >= _SMALLEST_FLOAT else 0.0
    return int(bits_of(kept))


@inlined
def allocate(m: Machine, count: int) -> int:
    """An offset, or -1 if the heap is full."""
    offset = m.heap_top
    if offset + count > m.heap_end:
        return -1
    m.heap_top = offset + count
    return offset


@inlined
def new_list(m: Machine, length: int, points: int) -> int:
    offset = allocate(m, length) if points <= m.max_points else -1
    return REFUSED if offset < 0 else stored(LIST, offset, length, points)


@inlined
def new_sequence(m: Machine, stack: int, length: int) -> int:
    offset = allocate(m, length) if length <= m.max_length else -1
    return REFUSED if offset < 0 else stored(LITERAL + stack, offset, length, 0)


@inlined
def member(m: Machine, word: int, index: int) -> int:
    return int(m.heap[offset_of(word) + index])


@inlined
def copy_members(m: Machine, target: int, at: int, source: int) -> None:
    heap, to, start = m.heap, offset_of(target) + at, offset_of(source)
    for index in range(length_of(source)):
        heap[to + index] = heap[start + index]


@inlined
def as_code(m: Machine, stack: int, value: int) -> int:
    """The literal that pushes the value."""
    if stack >= EXEC:
        return value
    if stack != FLOAT:
        return item(LITERAL + stack, -(value & 1) if stack == BOOLEAN else value)
    offset = allocate(m, 1)
    if offset < 0:
        return REFUSED
    m.heap[offset] = value
    return item(LITERAL + FLOAT, offset)


@outlined
def _same_members(m: Machine, one: int, other: int) -> bool:
    index = 0
    while index < length_of(one) and member(m, one, index) == member(m, other, index):
        index += 1
    return index == length_of(one)


@outlined
def _same_code(m: Machine, one: int, other: int) -> bool:
    waiting = 0
    while True:
        opcode = opcode_of(one)
        if one == other:
            pass
        elif opcode == LITERAL + FLOAT and opcode == opcode_of(other):
            if m.heap[number_of(one)] != m.heap[number_of(other)]:
                return False
        elif shape_of(one) != shape_of(other):
            return False
        elif opcode == LIST or opcode == LITERAL + VECTOR_STRING:
            for index in range(length_of(one)):
                m.pending[waiting] = member(m, one, index)
                m.pending[waiting + 1] = member(m, other, index)
                waiting += 2
        elif not (LITERAL + STRING <= opcode < LITERAL + STACKS and _same_members(m, one, other)):
            return False
        if not waiting:
            return True
        waiting -= 2
        one, other = m.pending[waiting], m.pending[waiting + 1]


@inlined
def equal(m: Machine, stack: int, one: int, other: int) -> bool:
    return one == other or (stack >= EXEC and _same_code(m, one, other))
