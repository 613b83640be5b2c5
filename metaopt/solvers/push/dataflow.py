"""Which tokens of a Push genome reach its outputs, read as straight-line code on one stack.

That is exact for circuits, algebras and regression, and a guess for anything else.
"""

from metaopt.native.jit import inlined, outlined
from metaopt.solvers.push.walk import OPCODE_BITS, OPCODE_MASK, Kind, Walk

_SHUFFLE, _OUTPUT = int(Kind.SHUFFLE), int(Kind.OUTPUT)
_OUTPUTS = 64
# In `walk.flow`, each token has its two operands and a mark. The stack follows them.
_WIDTH, _MARK = 3, 2


@inlined
def _shuffle(walk: Walk, top: int, taken: int, gain: int) -> None:
    """Dup copies the top. Swap and rot lift the deepest value that they take."""
    flow, lifted = walk.flow, walk.flow[top - taken]
    for at in range(top - taken, top - 1):
        flow[at] = flow[at + 1]
    flow[top - 1 + max(gain, 0)] = lifted


@inlined
def _link_operands(walk: Walk) -> int:
    """Gives the token whose value ends on top, or -1. `parts` gets each output's last value."""
    flow, bottom = walk.flow, _WIDTH * walk.room
    top = bottom
    for at in range(walk.length):
        token = walk.tokens[walk.start + at]
        opcode = token & OPCODE_MASK
        taken, gain, kind = walk.arities[opcode], walk.gains[opcode], walk.kinds[opcode]
        flow[_WIDTH * at], flow[_WIDTH * at + 1], flow[_WIDTH * at + _MARK] = at, at, 0
        if top - bottom < taken:
            continue
        if kind == _OUTPUT:
            walk.parts[token >> OPCODE_BITS] = flow[top - 1]
        elif kind == _SHUFFLE and taken:
            _shuffle(walk, top, taken, gain)
        elif taken + gain:
            for operand in range(min(taken, 2)):
                flow[_WIDTH * at + operand] = flow[top - 1 - operand]
            flow[top - taken] = at
        top += gain
    return int(flow[top - 1]) if top > bottom else -1


@inlined
def is_live(walk: Walk, at: int) -> bool:
    return bool(walk.flow[_WIDTH * at + _MARK])


@outlined
def mark_live(walk: Walk, outputs: int) -> None:
    """The current parent's tokens that reach one of a set of outputs, or else the final top."""
    flow, is_written = walk.flow, False
    for output in range(_OUTPUTS):
        walk.parts[output] = -1
    last = _link_operands(walk)
    for output in range(_OUTPUTS):
        is_written |= walk.parts[output] >= 0
        if walk.parts[output] >= 0 and outputs >> output & 1:
            flow[_WIDTH * walk.parts[output] + _MARK] = 1
    if last >= 0 and not is_written:
        flow[_WIDTH * last + _MARK] = 1
    for at in range(walk.length - 1, -1, -1):
        for operand in range(2):
            flow[_WIDTH * flow[_WIDTH * at + operand] + _MARK] |= flow[_WIDTH * at + _MARK]
    walk.steps += 4 * walk.length
