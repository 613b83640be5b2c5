"""Characters, conversions to and from strings, and reading the first input as a file."""

from metaopt.native.jit import inlined
from metaopt.solvers.push.instructions.sequences import sliced
from metaopt.solvers.push.instructions.table import instruction
from metaopt.solvers.push.state import Depths, Machine, clamped, member, new_sequence, push
from metaopt.solvers.push.walk import Kind
from metaopt.solvers.push.words import REFUSED, STRING, length_of, offset_of, truth

_TAB, _NEWLINE, _SPACE, _MINUS, _SLASH, _ZERO, _X, _A = map(ord, "\t\n -/0Xa")
_LOWER_CASE = 32


@inlined
def _is_space(char: int) -> bool:
    return (char == _SPACE) | (char == _TAB) | (char == _NEWLINE)


@inlined
def _is_digit(char: int) -> bool:
    return _ZERO <= char < _ZERO + 10


@instruction("char_iswhitespace", "c", "b")
def is_space(char: int) -> int:
    return truth(_is_space(char))


@instruction("char_isdigit", "c", "b")
def is_digit(char: int) -> int:
    return truth(_is_digit(char))


@instruction("char_isletter", "c", "b")
def is_letter(char: int) -> int:
    return truth(_A <= char | _LOWER_CASE < _A + 26)


@instruction("char_frominteger", "i", "c")
def to_char(number: int) -> int:
    return number & 127


@instruction("integer_fromchar", "c", "i")
def from_char(char: int) -> int:
    return char


@instruction("char_rollvalue", "c", "i", usual=False)
def pins(char: int) -> int:
    """A bowling roll: a digit's value, 10 for a strike or a spare, and otherwise 0."""
    return char - _ZERO if _is_digit(char) else 10 * ((char == _X) | (char == _SLASH))


@instruction("string_fromchar", "c", "s")
def string_of_char(m: Machine, char: int) -> int:
    text = new_sequence(m, STRING, 1)
    if text != REFUSED:
        m.heap[offset_of(text)] = char
    return text


@instruction("string_frominteger", "i", "s")
def string_of_integer(m: Machine, number: int) -> int:
    count, left = 1 + (number < 0), abs(number)
    while left >= 10:
        count, left = count + 1, left // 10
    text, left = new_sequence(m, STRING, count), abs(number)
    for index in range(-1 if text == REFUSED else count - 1, -1, -1):
        m.heap[offset_of(text) + index] = _ZERO + left % 10 if index or number >= 0 else _MINUS
        left //= 10
    return text


@instruction("integer_fromstring", "s", "i")
def parse_integer(m: Machine, text: int) -> int:
    sign = int(length_of(text) > 0 and member(m, text, 0) == _MINUS)
    number = 0
    for index in range(sign, length_of(text)):
        if not _is_digit(member(m, text, index)):
            return REFUSED
        number = clamped(10 * number + member(m, text, index) - _ZERO)
    return number * (1 - 2 * sign) if length_of(text) > sign else REFUSED


@instruction("string_split", "s")
def split(m: Machine, d: Depths, text: int) -> int:
    """The first word ends on top."""
    end = length_of(text)
    for index in range(end - 1, -2, -1):
        if index < 0 or _is_space(member(m, text, index)):
            if end > index + 1:
                push(m, d, STRING, sliced(text, index + 1, end))
            end = index
    return 0


@instruction("file_readchar", "", "c", touches="s", kind=Kind.INPUT, usual=False)
def read_char(m: Machine) -> int:
    if m.cursor >= length_of(m.heap[m.inputs]):
        return REFUSED
    m.cursor += 1
    return member(m, m.heap[m.inputs], m.cursor - 1)


@instruction("file_readline", "", "s", kind=Kind.INPUT, usual=False)
def read_line(m: Machine) -> int:
    """With its line end."""
    text, start = m.heap[m.inputs], m.cursor
    while m.cursor < length_of(text):
        m.cursor += 1
        if member(m, text, m.cursor - 1) == _NEWLINE:
            break
    return sliced(text, start, m.cursor) if m.cursor > start else REFUSED


@instruction("file_eof", "", "b", touches="s", kind=Kind.INPUT, usual=False)
def is_at_end(m: Machine) -> int:
    return truth(m.cursor >= length_of(m.heap[m.inputs]))


@instruction("file_begin", "", touches="s", kind=Kind.INPUT, usual=False)
def rewind(m: Machine) -> int:
    m.cursor = 0
    return 0
