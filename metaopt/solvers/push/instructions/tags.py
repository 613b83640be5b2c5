"""The tag space: a sorted map from tags to code. A tag is part of its instruction's name."""

from metaopt.native.jit import inlined
from metaopt.solvers.push.instructions.table import instruction
from metaopt.solvers.push.state import STACKS, Depths, Machine, as_code, push
from metaopt.solvers.push.walk import Kind
from metaopt.solvers.push.words import ELEMENT, EXEC, REFUSED, number_of

MATCHING = ("next", "nearest", "exact")
_NEXT, _NEAREST, _EXACT = range(len(MATCHING))
_TAGGABLE = [stack for stack in range(STACKS) if stack != ELEMENT]


@inlined
def _first_from(m: Machine, tag: int) -> int:
    low, count = 0, m.tag_count
    while count > 1:
        half = count >> 1
        low, count = low + half * (m.tags[low + half - 1] < tag), count - half
    return int(low + (count > 0 and m.tags[low] < tag))


@inlined
def match(m: Machine, tag: int) -> int:
    """Its place in the tag space, or -1. `next` is the smallest at or above it, going round."""
    at, count = _first_from(m, tag), m.tag_count
    if m.matching == _EXACT:
        return at if at < count and m.tags[at] == tag else -1
    if m.matching == _NEAREST and at:
        return at - (at == count or tag - m.tags[at - 1] < m.tags[at] - tag)
    return at if at < count else min(count - 1, 0)


@inlined
def store(m: Machine, tag: int, code: int) -> None:
    at = _first_from(m, tag)
    if at == m.tag_count or m.tags[at] != tag:
        if m.tag_count == m.tag_room:
            return
        for later in range(m.tag_count, at, -1):
            m.tags[later], m.tagged[later] = m.tags[later - 1], m.tagged[later - 1]
        m.tag_count += 1
    m.tags[at], m.tagged[at], m.tags_changed = tag, code, 1


@inlined
def _recall(m: Machine, word: int) -> int:
    at = match(m, number_of(word))
    return REFUSED if at < 0 else int(m.tagged[at])


@instruction("tag_{}", "T", over=_TAGGABLE, kind=Kind.TAGGING, usual=False)
def tag(m: Machine, word: int, stack: int, value: int) -> int:
    code = as_code(m, stack, value)
    if code != REFUSED:
        store(m, number_of(word), code)
    return code


@instruction("untag", "", kind=Kind.TAGGING, usual=False)
def untag(m: Machine, word: int) -> int:
    at = match(m, number_of(word))
    if at >= 0:
        m.tag_count, m.tags_changed = m.tag_count - 1, 1
        for later in range(at, m.tag_count):
            m.tags[later], m.tagged[later] = m.tags[later + 1], m.tagged[later + 1]
    return 0


@instruction("tagged", "", "x", kind=Kind.TAGGED, usual=False)
def run_tagged(m: Machine, word: int) -> int:
    return _recall(m, word)


@instruction("tagged_code", "", "k", kind=Kind.TAGGED, usual=False)
def quote_tagged(m: Machine, word: int) -> int:
    return _recall(m, word)


@instruction("tagged_when", "b", kind=Kind.TAGGED, usual=False)
def run_tagged_when(m: Machine, d: Depths, word: int, condition: int) -> int:
    code = _recall(m, word)
    if condition and code != REFUSED:
        push(m, d, EXEC, code)
    return code
