"""Push values as 64-bit words.

An item of code has an opcode in its lowest bits. The rest is a number (a literal, a tag, the index
of an input) or, for a list, string or vector, its length, points and offset in the heap. Those
are immutable, so a slice of one needs no copy. On their own stacks numbers are bare, and a Boolean
is 0 or all ones, so that one word can also hold 64 cases.
"""

from metaopt.native.jit import inlined
from metaopt.solvers.push.walk import OPCODE_BITS, OPCODE_MASK

TYPES = (
    "integer",
    "float",
    "boolean",
    "char",
    "element",  # of a three-element algebra, for 32 cases: a bit set of the 1s, then of the 2s
    "exec",
    "code",
    "string",
    "vector_integer",
    "vector_float",
    "vector_boolean",
    "vector_string",
)
INTEGER, FLOAT, BOOLEAN, CHAR, ELEMENT, EXEC, CODE, STRING, *VECTORS = range(len(TYPES))
VECTOR_STRING = VECTORS[-1]
ELEMENT_OF = dict(zip((STRING, *VECTORS), (CHAR, INTEGER, FLOAT, BOOLEAN, STRING), strict=True))

LIST = 0  # 1 and 2 are a genome's brackets
LITERAL = 3  # plus the type

MAX_POINTS = 8000
MAX_TAG = 10**9
MAX_HEAP = 1 << 27
REFUSED = -(1 << 63)  # from an instruction that changes nothing

_FIELD_BITS = 13
_FIELD = (1 << _FIELD_BITS) - 1
_POINTS_AT = OPCODE_BITS + _FIELD_BITS
_OFFSET_AT = _POINTS_AT + _FIELD_BITS


@inlined
def opcode_of(word: int) -> int:
    return word & OPCODE_MASK


@inlined
def number_of(word: int) -> int:
    return word >> OPCODE_BITS


@inlined
def item(opcode: int, number: int) -> int:
    return opcode | number << OPCODE_BITS


@inlined
def stored(opcode: int, offset: int, length: int, points: int) -> int:
    return opcode | length << OPCODE_BITS | points << _POINTS_AT | offset << _OFFSET_AT


@inlined
def length_of(word: int) -> int:
    return word >> OPCODE_BITS & _FIELD


@inlined
def offset_of(word: int) -> int:
    return word >> _OFFSET_AT


@inlined
def points_of(word: int) -> int:
    return word >> _POINTS_AT & _FIELD if opcode_of(word) == LIST else 1


@inlined
def shape_of(word: int) -> int:
    """All but the offset."""
    return word & ((1 << _OFFSET_AT) - 1)


@inlined
def truth(condition: bool) -> int:
    return -1 if condition else 0


EMPTY_LIST, EMPTY_STRING = stored(LIST, 0, 0, 1), stored(LITERAL + STRING, 0, 0, 0)
