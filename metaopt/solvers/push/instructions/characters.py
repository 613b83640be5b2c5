"""Characters. As in Java, letters and digits are those of Unicode's first 65,536 places."""

import numpy as np

from metaopt.native.intrinsics import bits_of, real_from
from metaopt.native.jit import inlined
from metaopt.solvers.push.instructions.table import instruction
from metaopt.solvers.push.words import truth

TAB, NEWLINE, RETURN, SPACE, ZERO, _SLASH, _X, _A = map(ord, "\t\n\r 0/Xa")
_LOWER_CASE = 32
_ALL = np.arange(1 << 16, dtype=np.uint32).view("U1")
_LETTERS, _DIGITS = (
    np.packbits(test(_ALL), bitorder="little")
    for test in (np.strings.isalpha, np.strings.isdecimal)
)


@inlined
def is_space(char: int) -> bool:
    return (char == SPACE) | (char == TAB) | (char == NEWLINE)


@inlined
def is_ascii_digit(char: int) -> bool:
    return ZERO <= char < ZERO + 10


@inlined
def _is_ascii_letter(char: int) -> bool:
    return _A <= char | _LOWER_CASE < _A + 26


@instruction("char_iswhitespace", "c", "b")
def space(char: int) -> int:
    return truth(is_space(char))


@instruction("char_isdigit", "c", "b")
def digit(char: int) -> int:
    return truth(char < 1 << 16 and _DIGITS[char >> 3] >> (char & 7) & 1 == 1)


@instruction("char_isletter", "c", "b")
def letter(char: int) -> int:
    return truth(char < 1 << 16 and _LETTERS[char >> 3] >> (char & 7) & 1 == 1)


@instruction("char_isasciidigit", "c", "b", usual=False)
def ascii_digit(char: int) -> int:
    return truth(is_ascii_digit(char))


@instruction("char_isasciiletter", "c", "b", usual=False)
def ascii_letter(char: int) -> int:
    return truth(_is_ascii_letter(char))


@instruction("char_uppercase", "c", "c")
def upper_case(char: int) -> int:
    return char & ~_LOWER_CASE if _is_ascii_letter(char) else char


@instruction("char_lowercase", "c", "c")
def lower_case(char: int) -> int:
    return char | _LOWER_CASE if _is_ascii_letter(char) else char


@instruction("char_frominteger", "i", "c")
def from_integer(number: int) -> int:
    return number & 127


@instruction("char_fromfloat", "f", "c", usual=False)
def from_float(number: int) -> int:
    return int(real_from(number)) & 127


@instruction("integer_fromchar", "c", "i")
def to_integer(char: int) -> int:
    return char


@instruction("float_fromchar", "c", "f", usual=False)
def to_float(char: int) -> int:
    return int(bits_of(float(char)))


@instruction("char_rollvalue", "c", "i", usual=False)
def pins(char: int) -> int:
    """A bowling roll: a digit's value, 10 for a strike or a spare, and otherwise 0."""
    return char - ZERO if is_ascii_digit(char) else 10 * ((char == _X) | (char == _SLASH))
