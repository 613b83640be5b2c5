"""Values as text, as Clojure prints them: onto the string stack, or onto the run's output."""

from metaopt.native.intrinsics import real_from
from metaopt.native.jit import inlined, outlined
from metaopt.solvers.push.instructions.characters import NEWLINE, SPACE, ZERO
from metaopt.solvers.push.instructions.table import instruction
from metaopt.solvers.push.state import Machine, member, new_sequence, tidied
from metaopt.solvers.push.walk import Kind
from metaopt.solvers.push.words import (
    BOOLEAN,
    CHAR,
    FLOAT,
    INTEGER,
    LITERAL,
    REFUSED,
    STRING,
    VECTORS,
    length_of,
    offset_of,
    stored,
)

_MINUS, _POINT, _E, _QUOTE, _OPEN, _CLOSE = map(ord, '-.E"[]')
_TRUE, _FALSE = (int.from_bytes(word, "little") for word in (b"true", b"false"))
_SCALARS = (INTEGER, FLOAT, BOOLEAN, CHAR)
_DIGITS = 15  # that a float is written with, at most
_PRINTED_DECIMALS = 10

# A text is first drafted in `m.pending`. Each writer takes the draft's length, and gives the new.


@inlined
def _write(m: Machine, at: int, char: int) -> int:
    m.pending[min(at, m.max_length)] = char
    return at + 1


@outlined
def _write_integer(m: Machine, at: int, number: int, decimals: int) -> int:
    """With a point before its last `decimals` digits."""
    at, number = _write(m, at, _MINUS) if number < 0 else at, abs(number)
    count, left = 1, number
    while left >= 10 or count <= decimals:
        count, left = count + 1, left // 10
    end = at + count + (decimals > 0)
    for place in range(end - 1, at - 1, -1):
        is_point = decimals > 0 and place == end - 1 - decimals
        _write(m, place, _POINT if is_point else ZERO + number % 10)
        number = number if is_point else number // 10
    return end


@outlined
def _write_float(m: Machine, at: int, value: float, most_decimals: int) -> int:
    """As Java does: 0.25 and 3.0, but 1.0E7 and 2.5E-4."""
    value = real_from(tidied(value))
    if value < 0:
        at, value = _write(m, at, _MINUS), -value
    power = -_PRINTED_DECIMALS - 1
    while value >= (10.0 ** (power + 1) if power >= 0 else 1 / 10.0 ** (-power - 1)):
        power += 1
    decimals = min(_DIGITS - 1 - power, most_decimals)
    digits = int(value * 10.0**decimals + 0.5)
    power = power + (digits >= 10.0 ** (power + 1 + decimals)) if digits else 0
    exponent = 0 if -3 <= power < 7 else power
    decimals += exponent
    while decimals > 1 and digits % 10 == 0:
        digits, decimals = digits // 10, decimals - 1
    at = _write_integer(m, at, digits if decimals else 10 * digits, max(decimals, 1))
    return _write_integer(m, _write(m, at, _E), exponent, 0) if exponent else at


@outlined
def _write_value(m: Machine, at: int, stack: int, value: int, most_decimals: int) -> int:
    if stack == INTEGER:
        return _write_integer(m, at, value, 0)
    if stack == FLOAT:
        return _write_float(m, at, real_from(value), most_decimals)
    if stack == STRING:
        for index in range(length_of(value)):
            at = _write(m, at, member(m, value, index))
        return at
    if stack == CHAR:
        return _write(m, at, value)
    letters = _TRUE if value else _FALSE
    while letters:
        at, letters = _write(m, at, letters & 255), letters >> 8
    return at


@outlined
def _write_vector(m: Machine, element: int, items: int) -> int:
    at = _write(m, 0, _OPEN)
    for index in range(length_of(items)):
        at = _write(m, at, SPACE) if index else at
        at = _write(m, at, _QUOTE) if element == STRING else at
        at = _write_value(m, at, element, member(m, items, index), 2 * _DIGITS)
        at = _write(m, at, _QUOTE) if element == STRING else at
    return _write(m, at, _CLOSE)


@instruction("string_from{}", "T", "s", over=(INTEGER, CHAR))
@instruction("string_from{}", "T", "s", over=(FLOAT, BOOLEAN), usual=False)
def to_string(m: Machine, stack: int, value: int) -> int:
    count = _write_value(m, 0, stack, value, 2 * _DIGITS)
    text = new_sequence(m, STRING, count)
    for index in range(0 if text == REFUSED else count):
        m.heap[offset_of(text) + index] = m.pending[index]
    return text


@outlined
def _print_draft(m: Machine, count: int) -> int:
    """The output grows in place, so it takes room for its longest off the heap's end."""
    length = length_of(m.printed)
    offset = offset_of(m.printed) if length else m.heap_end - m.max_length
    if offset < m.heap_top or length + count > m.max_length:
        return REFUSED
    m.heap_end = offset if count else m.heap_end
    for index in range(count):
        m.heap[offset + length + index] = m.pending[index]
    m.printed = stored(LITERAL + STRING, offset, length + count, 0)
    return 0


@instruction("print_{}", "T", over=(*_SCALARS, STRING), kind=Kind.OUTPUT)
def print_value(m: Machine, stack: int, value: int) -> int:
    return _print_draft(m, _write_value(m, 0, stack, value, _PRINTED_DECIMALS))


@instruction("print_{}", "T", over=VECTORS, kind=Kind.OUTPUT)
def print_vector(m: Machine, element: int, items: int) -> int:
    return _print_draft(m, _write_vector(m, element, items))


@instruction("print_newline", "", kind=Kind.OUTPUT)
def print_newline(m: Machine) -> int:
    return _print_draft(m, _write(m, 0, NEWLINE))
