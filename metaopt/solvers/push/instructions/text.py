"""Searching and splitting strings, reading numbers from them, and the first input as a file."""

from metaopt.native.jit import inlined, outlined
from metaopt.solvers.push.instructions.characters import (
    NEWLINE,
    RETURN,
    SPACE,
    TAB,
    ZERO,
    is_ascii_digit,
    is_space,
)
from metaopt.solvers.push.instructions.sequences import sliced
from metaopt.solvers.push.instructions.table import instruction
from metaopt.solvers.push.limits import MAX_NUMBER
from metaopt.solvers.push.state import (
    Depths,
    Machine,
    clamped,
    copy_members,
    member,
    new_sequence,
    push,
    tidied,
)
from metaopt.solvers.push.walk import Kind
from metaopt.solvers.push.words import REFUSED, STRING, length_of, truth

_PLUS, _MINUS, _POINT, _E, _CAPITAL_E = map(ord, "+-.eE")
_LARGEST_LONG = (1 << 63) - 1
_MOST_POWER = 300


@inlined
def _char_at(m: Machine, text: int, index: int) -> int:
    return member(m, text, index) if index < length_of(text) else -1


@inlined
def _sign_length(m: Machine, text: int) -> int:
    return int(_char_at(m, text, 0) == _PLUS or _char_at(m, text, 0) == _MINUS)


@outlined
def _integer_in(m: Machine, text: int) -> int:
    number, sign = 0, _sign_length(m, text)
    for index in range(sign, length_of(text)):
        if not is_ascii_digit(member(m, text, index)):
            return REFUSED
        digit = member(m, text, index) - ZERO
        number = 10 * number + digit if number <= (_LARGEST_LONG - digit) // 10 else _LARGEST_LONG
    if length_of(text) == sign:
        return REFUSED
    return -number if member(m, text, 0) == _MINUS else number


@instruction("integer_fromstring", "s", "i")
def parse_integer(m: Machine, text: int) -> int:
    """Only what fits in 64 bits."""
    number = _integer_in(m, text)
    return clamped(number) if -_LARGEST_LONG < number < _LARGEST_LONG else REFUSED


@instruction("integer_fromdigits", "s", "i", usual=False)
def parse_digits(m: Machine, text: int) -> int:
    """Of any size, but without a plus."""
    number = REFUSED if _char_at(m, text, 0) == _PLUS else _integer_in(m, text)
    return REFUSED if number == REFUSED else clamped(number)


@instruction("float_fromstring", "s", "f", usual=False)
def parse_float(m: Machine, text: int) -> int:
    at, digits, points, power, value = _sign_length(m, text), 0, 0, 0, 0.0
    char = _char_at(m, text, at)
    while is_ascii_digit(char) or (char == _POINT and not points):
        if char == _POINT:
            points = 1
        else:
            value = min(10 * value + (char - ZERO), float(MAX_NUMBER) ** 20)
            digits, power = digits + 1, power - points
        at += 1
        char = _char_at(m, text, at)
    if at < length_of(text):
        exponent = _integer_in(m, sliced(text, at + 1, length_of(text)))
        if exponent == REFUSED or (char != _E and char != _CAPITAL_E):
            return REFUSED
        power += exponent
    scale = 10.0 ** min(abs(power), _MOST_POWER)
    value = value * scale if power > 0 else value / scale
    return tidied(-value if _char_at(m, text, 0) == _MINUS else value) if digits else REFUSED


@inlined
def _split(m: Machine, d: Depths, text: int, at_controls: bool) -> int:
    """The first word ends on top."""
    end = length_of(text)
    for index in range(end - 1, -2, -1):
        char = member(m, text, index) if index >= 0 else SPACE
        if is_space(char) or (at_controls and TAB <= char <= RETURN):
            if end > index + 1:
                push(m, d, STRING, sliced(text, index + 1, end))
            end = index
    return 0


@instruction("string_split", "s")
def split(m: Machine, d: Depths, text: int) -> int:
    return _split(m, d, text, True)


@instruction("string_splitblanks", "s", usual=False)
def split_at_blanks(m: Machine, d: Depths, text: int) -> int:
    """Only at what `char_iswhitespace` accepts."""
    return _split(m, d, text, False)


@instruction("string_parse_to_chars", "s", usual=False)
def split_all(m: Machine, d: Depths, text: int) -> int:
    for index in range(length_of(text) - 1, -1, -1):
        push(m, d, STRING, sliced(text, index, index + 1))
    return 0


@outlined
def _find(m: Machine, text: int, part: int, start: int) -> int:
    for at in range(start, length_of(text) - length_of(part) + 1):
        same = 0
        while same < length_of(part) and member(m, text, at + same) == member(m, part, same):
            same += 1
        if same == length_of(part):
            return at
    return -1


@instruction("string_contains", "ss", "b", usual=False)
def contains(m: Machine, text: int, part: int) -> int:
    return truth(_find(m, text, part, 0) >= 0)


@outlined
def _replaced(m: Machine, text: int, old: int, new: int, most: int) -> int:
    """An empty `old` is found before each character, and at the end."""
    count, at, stride = 0, _find(m, text, old, 0), max(length_of(old), 1)
    while at >= 0 and count < most:
        count, at = count + 1, _find(m, text, old, at + stride)
    copy = new_sequence(m, STRING, length_of(text) + count * (length_of(new) - length_of(old)))
    if copy == REFUSED:
        return REFUSED
    made, read, at = 0, 0, -stride
    for _ in range(count):
        at = _find(m, text, old, at + stride)
        copy_members(m, copy, made, sliced(text, read, at))
        copy_members(m, copy, made + at - read, new)
        made, read = made + at - read + length_of(new), at + length_of(old)
    copy_members(m, copy, made, sliced(text, read, length_of(text)))
    return copy


@instruction("string_replace", "sss", "s", usual=False)
def replace_all(m: Machine, text: int, old: int, new: int) -> int:
    return _replaced(m, text, old, new, length_of(text) + 1)


@instruction("string_replacefirst", "sss", "s", usual=False)
def replace_first(m: Machine, text: int, old: int, new: int) -> int:
    return _replaced(m, text, old, new, 1)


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
        if member(m, text, m.cursor - 1) == NEWLINE:
            break
    return sliced(text, start, m.cursor) if m.cursor > start else REFUSED


@instruction("file_eof", "", "b", touches="s", kind=Kind.INPUT, usual=False)
def is_at_end(m: Machine) -> int:
    return truth(m.cursor >= length_of(m.heap[m.inputs]))


@instruction("file_begin", "", touches="s", kind=Kind.INPUT, usual=False)
def rewind(m: Machine) -> int:
    m.cursor = 0
    return 0
