"""Instructions that walk the tokens of two Push genomes.

The cursor starts at the first parent's first token. What is left of the current parent when the
call ends is copied. Counts are rounded towards zero.
"""

import math

from metaopt.machine.table import Frame, Group, Trait
from metaopt.native.jit import inlined
from metaopt.native.random import below, exponential
from metaopt.solvers.push.dataflow import is_live, mark_live
from metaopt.solvers.push.phrases import emit_phrase
from metaopt.solvers.push.walk import (
    BRACKET,
    CLOSE,
    KINDS,
    OPCODE_MASK,
    OPEN,
    Walk,
    copy_tokens,
    draw_gene,
    emit,
    emit_stretch,
    extent,
    grow,
    kind_of,
    left,
    move_tokens,
    random_point,
)

on_tokens = Group("tokens")
_FAR = 2.0**30


@inlined
def _whole(value: float) -> int:
    return int(max(min(value, _FAR), -_FAR)) if abs(value) >= 1.0 else 0


@inlined
def _here(walk: Walk) -> int:
    return int(walk.tokens[walk.start + walk.cursor])


def has_tokens_left(walk: Walk, frame: Frame) -> float:
    """Whether the cursor is before the current parent's end."""
    return left(walk) > 0


@on_tokens("Walk", "k", Trait.LOOPS, guard=has_tokens_left)
def walk_on(walk: Walk, frame: Frame) -> float:
    """Run the next k lines while the current parent has tokens left."""
    return _FAR


@on_tokens("Copy", "i", Trait.MOVES)
def copy(walk: Walk, frame: Frame, count: float) -> float:
    """Copy the next a tokens to the child."""
    copy_tokens(walk, abs(_whole(count)))
    return 0.0


@on_tokens("Skip", "i", Trait.MOVES)
def skip(walk: Walk, frame: Frame, count: float) -> float:
    """Pass over a tokens, or go back if a is negative."""
    walk.cursor = max(min(walk.cursor + _whole(count), walk.length), 0)
    return 0.0


@on_tokens("Insert", "i", Trait.MOVES)
def insert(walk: Walk, frame: Frame, side: float) -> float:
    """Copy the next token, with a random one before it if a < 0, and otherwise after it."""
    if left(walk):
        new, old = draw_gene(walk, frame, 0, KINDS), _here(walk)
        emit(walk, new if side < 0.0 else old)
        emit(walk, old if side < 0.0 else new)
        walk.cursor += 1
    return 0.0


@on_tokens("Put", "c", Trait.MOVES)
def put(walk: Walk, frame: Frame, kind: float) -> float:
    """Add a random token of kind a to the child; of any kind if a is 9 or more."""
    first = int(kind) if kind < KINDS else 0
    emit(walk, draw_gene(walk, frame, first, first + 1 if kind < KINDS else KINDS))
    return 0.0


@on_tokens("Replace", "", Trait.MOVES)
def replace(walk: Walk, frame: Frame) -> float:
    """Put a random token in the next one's place. With `bracket_weight` 0, a bracket stays."""
    if left(walk):
        is_fixed = walk.kind_starts[BRACKET] == walk.kind_starts[KINDS]
        stays = is_fixed and kind_of(walk, _here(walk)) == BRACKET
        emit(walk, _here(walk) if stays else draw_gene(walk, frame, 0, KINDS))
        walk.cursor += 1
    return 0.0


@on_tokens("Alike", "", Trait.MOVES)
def replace_alike(walk: Walk, frame: Frame) -> float:
    """Put a random token of the same kind in the next one's place."""
    if left(walk):
        kind = kind_of(walk, _here(walk))
        emit(walk, _here(walk) if kind == BRACKET else draw_gene(walk, frame, kind, kind + 1))
        walk.cursor += 1
    return 0.0


@inlined
def _change_sides(walk: Walk) -> None:
    walk.start, walk.other_start = walk.other_start, walk.start
    walk.length, walk.other_length = walk.other_length, walk.length
    walk.side = 1 - walk.side


@on_tokens("Switch", "i", Trait.MOVES, uses="mate")
def switch(walk: Walk, frame: Frame, shift: float) -> float:
    """If tokens are left, go on in the other parent, at the same place plus a, rounded."""
    if left(walk):
        _change_sides(walk)
        walk.cursor = max(walk.cursor + _whole(shift + math.copysign(0.5, shift)), 0)
    return 0.0


@on_tokens("Again", "", Trait.MOVES)
def again(walk: Walk, frame: Frame) -> float:
    """Copy what is left. The child then becomes the current parent, and starts afresh."""
    copy_tokens(walk, left(walk))
    walk.start, walk.length = (1 + walk.side) * walk.room, walk.made
    move_tokens(walk, walk.start, 0, walk.made)
    walk.made = walk.cursor = 0
    return 0.0


@inlined
def _top_level_items(walk: Walk, start: int, length: int) -> int:
    items, level = 0, 0
    for at in range(start, start + length):
        token = walk.tokens[at]
        items += (level == 1) & (token != CLOSE)
        level += (token == OPEN) - (token == CLOSE)
    walk.steps += length
    return items


@on_tokens("Pad", "", Trait.MOVES, uses="mate")
def pad(walk: Walk, frame: Frame) -> float:
    """Append empty lists to the nested parent with fewer top-level items, until they agree."""
    lead = _top_level_items(walk, walk.start, walk.length)
    lead -= _top_level_items(walk, walk.other_start, walk.other_length)
    if lead > 0:
        _change_sides(walk)
    if lead and walk.length:
        own, last = (1 + walk.side) * walk.room, walk.tokens[walk.start + walk.length - 1]
        move_tokens(walk, own, walk.start, walk.length)
        for _ in range(min(abs(lead), (walk.room - walk.length) // 2)):
            end = own + walk.length
            walk.tokens[end - 1], walk.tokens[end], walk.tokens[end + 1] = OPEN, CLOSE, last
            walk.length += 2
        walk.start = own
    if lead > 0:
        _change_sides(walk)
    return 0.0


@on_tokens("Graft", "", Trait.MOVES, uses="mate")
def graft(walk: Walk, frame: Frame) -> float:
    """Add a random subtree of the other parent: a token with the blocks that it opens."""
    at = random_point(walk, frame, walk.other_start, walk.other_length)
    start = walk.other_start + at
    emit_stretch(walk, start, extent(walk, start, walk.other_length - at))
    return 0.0


@on_tokens("Module", "", Trait.MOVES, uses="mate")
def graft_module(walk: Walk, frame: Frame) -> float:
    """Like Graft, for a token that opens a block, if 32 draws find one."""
    for _ in range(32 if walk.other_length else 0):
        at = below(frame, walk.other_length)
        start = walk.other_start + at
        if walk.opens[walk.tokens[start] & OPCODE_MASK]:
            emit_stretch(walk, start, extent(walk, start, walk.other_length - at))
            break
    return 0.0


@on_tokens("Borrow", "i", Trait.MOVES, uses="mate")
def borrow(walk: Walk, frame: Frame, count: float) -> float:
    """Add a run of a tokens from anywhere in the other parent."""
    length = min(abs(_whole(count)), walk.other_length)
    emit_stretch(walk, walk.other_start + below(frame, walk.other_length - length + 1), length)
    return 0.0


@on_tokens("Grow", "c", Trait.MOVES)
def grow_code(walk: Walk, frame: Frame, most: float) -> float:
    """Add random nested code of 1 to a points."""
    grow(walk, frame, 1 + below(frame, min(int(most), walk.room // 4)))
    return 0.0


@on_tokens("Phrase", "i", Trait.MOVES)
def phrase(walk: Walk, frame: Frame, supplied: float) -> float:
    """Add a random token. With chance a, each of its arguments and blocks gets random code of the
    right type."""
    emit_phrase(walk, frame, abs(supplied))
    return 0.0


@on_tokens("Gap", "oi")
def draw_gap(walk: Walk, frame: Frame, chance: float) -> float:
    """a = how many tokens go by before an event that has chance b at each."""
    if not chance > 0.0:
        return _FAR
    return float(_whole(exponential(frame) / -math.log1p(-min(chance, 1.0))))


@on_tokens("Point", "o")
def draw_point(walk: Walk, frame: Frame) -> float:
    """a = the distance to a random one of the tokens left, other than a closing bracket."""
    return float(random_point(walk, frame, walk.start + walk.cursor, left(walk)))


@on_tokens("Live", "oc")
def draw_live_point(walk: Walk, frame: Frame, faulty: float) -> float:
    """Like Point, among the tokens whose values reach an output; a wrong one if the count b is
    above 0. It is the distance to the end if there is none."""
    mark_live(walk, walk.faults if faulty > 0.0 else -1)
    count = 0
    for at in range(walk.cursor, walk.length):
        count += is_live(walk, at)
    at, skipped = walk.cursor, below(frame, count)
    while at < walk.length and (skipped or not is_live(walk, at)):
        at, skipped = at + 1, skipped - is_live(walk, at)
    return float(at - walk.cursor)


@on_tokens("Span", "o")
def read_span(walk: Walk, frame: Frame) -> float:
    """a = the length of the next token with the blocks that it opens."""
    return float(extent(walk, walk.start + walk.cursor, left(walk)))


@inlined
def _term_before(walk: Walk, end: int, most: int) -> int:
    """The length of the shortest stretch up to `end` that leaves one value."""
    count, values = 0, 0
    while count < most and values < 1:
        count += 1
        values += walk.gains[walk.tokens[end - count] & OPCODE_MASK]
    walk.steps += count
    return count


@on_tokens("Term", "o")
def read_term(walk: Walk, frame: Frame) -> float:
    """a = the length of the shortest ending of the child that leaves one value: a postfix term."""
    return float(_term_before(walk, walk.made, walk.made))


@on_tokens("Undo", "i", Trait.MOVES)
def undo(walk: Walk, frame: Frame, count: float) -> float:
    """Take the child's last a tokens off again."""
    walk.made = max(walk.made - abs(_whole(count)), 0)
    return 0.0


@on_tokens("Splice", "", Trait.MOVES, uses="mate")
def splice(walk: Walk, frame: Frame) -> float:
    """Add a random postfix term of the other parent."""
    before = min(1 + below(frame, walk.other_length), walk.other_length)
    length = _term_before(walk, walk.other_start + before, before)
    emit_stretch(walk, walk.other_start + before - length, length)
    return 0.0


@on_tokens("Kind", "ocw")
def read_kind(walk: Walk, frame: Frame, kind: float) -> float:
    """a = 1 if the next token is of kind b, and otherwise 0."""
    return 1.0 if left(walk) and kind_of(walk, _here(walk)) == kind else 0.0


@on_tokens("Depth", "ow")
def read_depth(walk: Walk, frame: Frame) -> float:
    """a = the blocks that are open at the child's end."""
    owed = 0
    for at in range(walk.made):
        token = walk.tokens[at]
        owed = max(owed + walk.opens[token & OPCODE_MASK] - (token == CLOSE), 0)
    walk.steps += walk.made
    return owed


@on_tokens("Height", "ow")
def read_height(walk: Walk, frame: Frame) -> float:
    """a = roughly, the values that the child so far leaves on the stacks."""
    values = 0
    for at in range(walk.made):
        values = max(values + walk.gains[walk.tokens[at] & OPCODE_MASK], min(values, 1))
    walk.steps += walk.made
    return values


@on_tokens("Left", "ow")
def read_left(walk: Walk, frame: Frame) -> float:
    """a = the tokens left in the current parent."""
    return left(walk)


@on_tokens("Length", "ow")
def read_length(walk: Walk, frame: Frame) -> float:
    """a = the current parent's length."""
    return walk.length


@on_tokens("Alternation", "ow")
def read_alternation(walk: Walk, frame: Frame) -> float:
    """a = the parameter `alternation_rate`, or what it was set to."""
    return walk.alternation_now


@on_tokens("Deviation", "ow")
def read_deviation(walk: Walk, frame: Frame) -> float:
    """a = the parameter `alignment_deviation`."""
    return walk.alignment_deviation


@on_tokens("Rate", "ow")
def read_rate(walk: Walk, frame: Frame) -> float:
    """a = the parameter `mutation_rate`."""
    return walk.mutation_rate
