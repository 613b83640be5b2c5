"""Code as data. Where a list is wanted, an atom counts as the list of itself."""

from metaopt.native.jit import inlined, outlined
from metaopt.solvers.push.instructions.table import instruction
from metaopt.solvers.push.state import Machine, as_code, copy_members, equal, member, new_list
from metaopt.solvers.push.words import (
    BOOLEAN,
    CODE,
    EMPTY_LIST,
    FLOAT,
    INTEGER,
    LIST,
    REFUSED,
    length_of,
    offset_of,
    opcode_of,
    points_of,
    stored,
    truth,
)


@inlined
def _count(code: int) -> int:
    return length_of(code) if opcode_of(code) == LIST else 1


@inlined
def _at(m: Machine, code: int, index: int) -> int:
    return member(m, code, index) if opcode_of(code) == LIST else code


@inlined
def _inner_points(code: int) -> int:
    return points_of(code) - (opcode_of(code) == LIST)


@inlined
def _fill(m: Machine, target: int, at: int, code: int) -> None:
    for index in range(_count(code)):
        m.heap[offset_of(target) + at + index] = _at(m, code, index)


@outlined
def prepended(m: Machine, first: int, code: int) -> int:
    longer = new_list(m, 1 + _count(code), 1 + points_of(first) + _inner_points(code))
    if longer != REFUSED:
        m.heap[offset_of(longer)] = first
        _fill(m, longer, 1, code)
    return longer


@instruction("code_quote", "x", "k")
def quote(code: int) -> int:
    return code


@instruction("code_from{}", "T", "k", over=(INTEGER, FLOAT, BOOLEAN))
def from_value(m: Machine, stack: int, value: int) -> int:
    return as_code(m, stack, value)


@instruction("code_car", "k", "k")
def car(m: Machine, code: int) -> int:
    return _at(m, code, 0) if _count(code) else code


@instruction("code_cdr", "k", "k")
def cdr(m: Machine, code: int) -> int:
    if _count(code) < 2:
        return EMPTY_LIST
    points = points_of(code) - points_of(member(m, code, 0))
    return stored(LIST, offset_of(code) + 1, length_of(code) - 1, points)


@instruction("code_cons", "kk", "k")
def cons(m: Machine, second: int, top: int) -> int:
    return prepended(m, second, top)


@instruction("code_append", "kk", "k")
def append(m: Machine, second: int, top: int) -> int:
    both = new_list(m, _count(top) + _count(second), 1 + _inner_points(top) + _inner_points(second))
    if both != REFUSED:
        _fill(m, both, 0, top)
        _fill(m, both, _count(top), second)
    return both


@instruction("code_length", "k", "i")
def length(code: int) -> int:
    return _count(code)


@instruction("code_size", "k", "i")
def size(code: int) -> int:
    return points_of(code)


@instruction("code_atom", "k", "b")
def is_atom(code: int) -> int:
    return truth(opcode_of(code) != LIST)


@instruction("code_null", "k", "b")
def is_null(code: int) -> int:
    return truth(_count(code) == 0)


@instruction("code_member", "kk", "b")
def has_member(m: Machine, second: int, top: int) -> int:
    found = False
    for index in range(_count(top)):
        found = found or equal(m, CODE, _at(m, top, index), second)
    return truth(found)


@instruction("code_nth", "ki", "k")
def nth(m: Machine, code: int, index: int) -> int:
    return _at(m, code, abs(index) % _count(code)) if _count(code) else REFUSED


@inlined
def _step_down(m: Machine, code: int, point: int) -> tuple[int, int]:
    """The member that holds a point other than the list itself, and the point's number in it."""
    index, point = 0, point - 1
    while point >= points_of(member(m, code, index)):
        point -= points_of(member(m, code, index))
        index += 1
    return index, point


@outlined
def _subtree(m: Machine, code: int, point: int) -> int:
    while point:
        index, point = _step_down(m, code, point)
        code = member(m, code, index)
    return code


@instruction("code_extract", "ki", "k")
def extract(m: Machine, code: int, point: int) -> int:
    return _subtree(m, code, abs(point) % points_of(code))


@instruction("code_insert", "kki", "k")
def insert(m: Machine, new: int, code: int, point: int) -> int:
    """Each list on the way down to the point is copied."""
    point = abs(point) % points_of(code)
    growth, result, slot = points_of(new) - points_of(_subtree(m, code, point)), new, -1
    while point:
        copy = new_list(m, length_of(code), points_of(code) + growth)
        if copy == REFUSED:
            return REFUSED
        copy_members(m, copy, 0, code)
        if slot < 0:
            result = copy
        else:
            m.heap[slot] = copy
        index, point = _step_down(m, code, point)
        code, slot = member(m, code, index), offset_of(copy) + index
        m.heap[slot] = new
    return result
