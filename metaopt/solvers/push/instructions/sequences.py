"""Instructions that strings and vectors share."""

from metaopt.native.jit import inlined
from metaopt.solvers.push.instructions.table import instruction
from metaopt.solvers.push.state import (
    Depths,
    Machine,
    copy_members,
    equal,
    member,
    new_sequence,
    push,
)
from metaopt.solvers.push.words import (
    ELEMENT_OF,
    EXEC,
    REFUSED,
    length_of,
    offset_of,
    opcode_of,
    stored,
    truth,
)

_ALL = tuple(ELEMENT_OF)


@inlined
def sliced(items: int, start: int, end: int) -> int:
    start = max(min(start, length_of(items)), 0)
    end = max(min(end, length_of(items)), start)
    return stored(opcode_of(items), offset_of(items) + start, end - start, 0)


@inlined
def _copy(m: Machine, stack: int, items: int, more: int) -> int:
    copy = new_sequence(m, stack, length_of(items) + more)
    if copy != REFUSED:
        copy_members(m, copy, 0, items)
    return copy


@inlined
def _find(m: Machine, element: int, items: int, wanted: int) -> int:
    for index in range(length_of(items)):
        if equal(m, element, member(m, items, index), wanted):
            return index
    return -1


@instruction("{}_length", "T", "i", over=_ALL)
def length(items: int) -> int:
    return length_of(items)


@instruction("{}_emptyvector", "T", "b", over=_ALL, for_strings="string_emptystring")
def is_empty(items: int) -> int:
    return truth(length_of(items) == 0)


@instruction("{}_first", "T", "E", over=_ALL)
def first(m: Machine, items: int) -> int:
    return member(m, items, 0) if length_of(items) else REFUSED


@instruction("{}_last", "T", "E", over=_ALL)
def last(m: Machine, items: int) -> int:
    return member(m, items, length_of(items) - 1) if length_of(items) else REFUSED


@instruction("{}_nth", "Ti", "E", over=_ALL)
def nth(m: Machine, items: int, index: int) -> int:
    return member(m, items, index % length_of(items)) if length_of(items) else REFUSED


@instruction("{}_rest", "T", "T", over=_ALL)
def rest(items: int) -> int:
    return sliced(items, 1, length_of(items))


@instruction("{}_butlast", "T", "T", over=_ALL)
def but_last(items: int) -> int:
    return sliced(items, 0, length_of(items) - 1)


@instruction("{}_take", "Ti", "T", over=_ALL)
def take(items: int, count: int) -> int:
    return sliced(items, 0, count)


@instruction("{}_subvec", "Tii", "T", over=_ALL, for_strings="string_substring")
def part(items: int, start: int, end: int) -> int:
    return sliced(items, start, end)


@instruction("{}_concat", "TT", "T", over=_ALL)
def concatenate(m: Machine, stack: int, second: int, top: int) -> int:
    both = _copy(m, stack, second, length_of(top))
    if both != REFUSED:
        copy_members(m, both, length_of(second), top)
    return both


@instruction("{}_conj", "TE", "T", over=_ALL, for_strings="string_conjchar")
def append(m: Machine, stack: int, items: int, value: int) -> int:
    longer = _copy(m, stack, items, 1)
    if longer != REFUSED:
        m.heap[offset_of(longer) + length_of(items)] = value
    return longer


@inlined
def _with_member(m: Machine, stack: int, items: int, value: int, index: int) -> int:
    copy = _copy(m, stack, items, 0)
    if copy != REFUSED and length_of(items):
        m.heap[offset_of(copy) + index % length_of(items)] = value
    return copy


@instruction("{}_set", "TEi", "T", over=_ALL, for_strings="string_setchar")
def set_member(m: Machine, stack: int, items: int, value: int, index: int) -> int:
    return _with_member(m, stack, items, value, index)


@instruction("{}_reverse", "T", "T", over=_ALL)
def reverse(m: Machine, stack: int, items: int) -> int:
    count = length_of(items)
    copy = new_sequence(m, stack, count)
    for index in range(0 if copy == REFUSED else count):
        m.heap[offset_of(copy) + index] = member(m, items, count - 1 - index)
    return copy


@instruction("{}_indexof", "TE", "i", over=_ALL, for_strings="string_indexofchar")
def index_of(m: Machine, element: int, items: int, wanted: int) -> int:
    return _find(m, element, items, wanted)


@instruction("{}_contains", "TE", "b", over=_ALL, for_strings="string_containschar")
def contains(m: Machine, element: int, items: int, wanted: int) -> int:
    return truth(_find(m, element, items, wanted) >= 0)


@instruction("{}_occurrencesof", "TE", "i", over=_ALL, for_strings="string_occurrencesofchar")
def occurrences(m: Machine, element: int, items: int, wanted: int) -> int:
    count = 0
    for index in range(length_of(items)):
        count += equal(m, element, member(m, items, index), wanted)
    return count


@instruction("{}_replace", "TEE", "T", over=_ALL, for_strings="string_replacechar")
def replace(m: Machine, stack: int, element: int, items: int, old: int, new: int) -> int:
    copy = new_sequence(m, stack, length_of(items))
    for index in range(0 if copy == REFUSED else length_of(items)):
        value = member(m, items, index)
        m.heap[offset_of(copy) + index] = new if equal(m, element, value, old) else value
    return copy


@instruction(
    "{}_replacefirst", "TEE", "T", over=_ALL, for_strings="string_replacefirstchar", usual=False
)
def replace_first(m: Machine, stack: int, element: int, items: int, old: int, new: int) -> int:
    index = _find(m, element, items, old)
    return items if index < 0 else _with_member(m, stack, items, new, index)


@instruction("{}_remove", "TE", "T", over=_ALL, for_strings="string_removechar")
def remove(m: Machine, stack: int, element: int, items: int, unwanted: int) -> int:
    copy, kept = new_sequence(m, stack, length_of(items)), 0
    if copy == REFUSED:
        return REFUSED
    for index in range(length_of(items)):
        m.heap[offset_of(copy) + kept] = member(m, items, index)
        kept += not equal(m, element, member(m, items, index), unwanted)
    return sliced(copy, 0, kept)


@instruction("{}_pushall", "T", over=_ALL, touches="E", for_strings="char_allfromstring")
def push_all(m: Machine, d: Depths, element: int, items: int) -> int:
    for index in range(length_of(items) - 1, -1, -1):
        push(m, d, element, member(m, items, index))
    return 0


@instruction("exec_do*{}", "Tx", over=_ALL, touches="E", for_strings="exec_string_iterate")
def iterate(m: Machine, d: Depths, word: int, element: int, items: int, body: int) -> int:
    if length_of(items) > 1:
        push(m, d, EXEC, body)
        push(m, d, EXEC, word)
        push(m, d, EXEC, sliced(items, 1, length_of(items)))
    if length_of(items):
        push(m, d, EXEC, body)
        push(m, d, element, member(m, items, 0))
    return 0
