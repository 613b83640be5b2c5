"""The making of one Push genome: a cursor in one of two parents, and the child so far.

A token is a word whose lowest bits are its opcode.
"""

from enum import IntEnum

from metaopt.core.state import Context
from metaopt.native.blocks import Fixed, Int8s, Int32s, Int64s
from metaopt.native.jit import inlined, outlined
from metaopt.native.random import Stream, below, uniform

OPCODE_BITS = 10
OPCODE_MASK = (1 << OPCODE_BITS) - 1
OPEN, CLOSE = 1, 2
URN, SOURCES = 4096, 256
MOST_ARGUMENTS = 3
_TOKENS_PER_STEP = 8


class Kind(IntEnum):
    CONSTANT = 0
    INPUT = 1
    OPERATOR = 2
    SHUFFLE = 3
    CONTROL = 4
    OUTPUT = 5
    TAGGING = 6
    TAGGED = 7
    BRACKET = 8


KINDS = len(Kind)
TAGGING, BRACKET = int(Kind.TAGGING), int(Kind.BRACKET)


class Walk(Context):
    """`tokens` starts with the child and a copy of each parent, `room` long; genomes follow."""

    alternation_rate: float
    alignment_deviation: float
    mutation_rate: float
    room: Fixed
    made: int  # the child's length
    cursor: int
    side: int  # which parent is the current one
    start: int  # of the current parent, in `tokens`
    length: int
    other_start: int
    other_length: int
    faults: int  # a bit for each output that the first parent gets wrong

    # See metaopt.solvers.push.steering.
    alternation_now: float
    tag_use: float  # below 0 until it is set
    usual_tag_use: float

    # By opcode.
    kinds: Int8s
    opens: Int8s  # blocks that await a closing bracket
    arities: Int8s  # values taken
    argument_types: Int8s  # MOST_ARGUMENTS for each, deepest first
    gains: Int8s  # values given, less values taken

    # Genes come from generators, each a stretch of `genes`, or one gene with a random tag.
    urn: Int32s  # generators in proportion to their weights, kind by kind
    kind_starts: Int64s  # in `urn`
    first_genes: Int64s
    gene_counts: Int64s
    tag_limits: Int64s
    genes: Int64s
    sources: Int64s  # for each type, an urn of inputs and constants, then one of instructions

    parts: Int64s
    flow: Int64s  # see metaopt.solvers.push.dataflow
    tokens: Int64s


@inlined
def kind_of(walk: Walk, token: int) -> int:
    return int(walk.kinds[token & OPCODE_MASK])


@inlined
def _with_tag_use(walk: Walk, stream: Stream, end: int) -> int:
    """A place in the urn before `end`."""
    first, tags = walk.kind_starts[TAGGING], walk.kind_starts[BRACKET] - walk.kind_starts[TAGGING]
    if uniform(stream) < walk.tag_use:
        return int(first + below(stream, tags))
    at = below(stream, end - tags)
    return int(at + tags * (at >= first))


@inlined
def draw_gene(walk: Walk, stream: Stream, first_kind: int, end_kind: int) -> int:
    """Of one of these kinds; of any but a bracket if there is none."""
    low, high = walk.kind_starts[first_kind], walk.kind_starts[end_kind]
    if low == high:
        low, high = 0, walk.kind_starts[BRACKET]
    at = low + below(stream, high - low)
    if walk.tag_use >= 0.0 and first_kind == 0 and end_kind >= BRACKET:
        at = _with_tag_use(walk, stream, high)
    generator = walk.urn[at]
    gene = walk.genes[walk.first_genes[generator] + below(stream, walk.gene_counts[generator])]
    return int(gene | below(stream, walk.tag_limits[generator]) << OPCODE_BITS)


@inlined
def emit(walk: Walk, token: int) -> None:
    if walk.made < walk.room:
        walk.tokens[walk.made] = token
        walk.made += 1


@inlined
def move_tokens(walk: Walk, to: int, start: int, count: int) -> None:
    tokens = walk.tokens
    for index in range(count):
        tokens[to + index] = tokens[start + index]
    walk.steps += count // _TOKENS_PER_STEP


@inlined
def emit_stretch(walk: Walk, start: int, count: int) -> None:
    count = min(count, walk.room - walk.made)
    move_tokens(walk, walk.made, start, count)
    walk.made += count


@inlined
def left(walk: Walk) -> int:
    return max(walk.length - walk.cursor, 0)


@inlined
def copy_tokens(walk: Walk, count: int) -> None:
    count = min(count, left(walk))
    emit_stretch(walk, walk.start + walk.cursor, count)
    walk.cursor += count


@inlined
def extent(walk: Walk, start: int, most: int) -> int:
    """The length of the token at `start` with the blocks that it opens."""
    count, owed = 0, 0
    while count < most:
        token = walk.tokens[start + count]
        count, owed = count + 1, owed + walk.opens[token & OPCODE_MASK] - (token == CLOSE)
        if owed <= 0:
            break
    walk.steps += count
    return count


@inlined
def random_point(walk: Walk, stream: Stream, start: int, count: int) -> int:
    """Any of the tokens but a closing bracket, if a few draws find one."""
    at = 0
    for _ in range(32 if count else 0):
        at = below(stream, count)
        if walk.tokens[start + at] != CLOSE:
            break
    return at


@outlined
def grow(walk: Walk, stream: Stream, points: int) -> None:
    """Emit random code of that many points, as Clojush makes it. A part of 0 closes a list."""
    parts, waiting = walk.parts, 1
    parts[0] = points
    while waiting:
        waiting -= 1
        size = parts[waiting]
        if size < 2:
            emit(walk, draw_gene(walk, stream, 0, BRACKET) if size else CLOSE)
            continue
        emit(walk, OPEN)
        parts[waiting], first, rest = 0, waiting + 1, size - 1
        waiting = first
        while rest:
            part, other = 1 + below(stream, rest - 1), first + below(stream, waiting - first + 1)
            parts[waiting] = parts[other]
            parts[other] = part
            waiting, rest = waiting + 1, rest - part
    walk.steps += 8 * points
