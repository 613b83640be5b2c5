"""Booleans and an algebra's elements. These work on every case in a word at once."""

from metaopt.native.jit import inlined
from metaopt.solvers.push.instructions.table import instruction
from metaopt.solvers.push.state import Machine
from metaopt.solvers.push.words import FLOAT, INTEGER, truth

HALF = 32
LOW_HALF = (1 << HALF) - 1


@instruction("boolean_and", "bb", "b")
def both(a: int, b: int) -> int:
    return a & b


@instruction("boolean_or", "bb", "b")
def either(a: int, b: int) -> int:
    return a | b


@instruction("boolean_not", "b", "b")
def negate(a: int) -> int:
    return ~a


@instruction("boolean_xor", "bb", "b", usual=False)
def differ(a: int, b: int) -> int:
    return a ^ b


@instruction("boolean_nand", "bb", "b", usual=False)
def not_both(a: int, b: int) -> int:
    return ~(a & b)


@instruction("boolean_nor", "bb", "b", usual=False)
def neither(a: int, b: int) -> int:
    return ~(a | b)


@instruction("boolean_invert_first_then_and", "bb", "b", usual=False)
def only_second(second: int, top: int) -> int:
    return second & ~top


@instruction("boolean_invert_second_then_and", "bb", "b", usual=False)
def only_top(second: int, top: int) -> int:
    return top & ~second


@instruction("boolean_from{}", "T", "b", over=(INTEGER, FLOAT))
def is_not_zero(value: int) -> int:
    return truth(value != 0)


@inlined
def cases_with(element: int, value: int) -> int:
    """The cases where a packed element has that value, in the low half."""
    ones, twos = element & LOW_HALF, element >> HALF & LOW_HALF
    return ones if value == 1 else twos if value == 2 else LOW_HALF & ~(ones | twos)


@inlined
def _in_both_halves(element: int, value: int) -> int:
    return cases_with(element, value) * (1 << HALF | 1)


@inlined
def _row(m: Machine, row: int, right: int) -> int:
    return int(
        m.operation[3 * row] & _in_both_halves(right, 0)
        | m.operation[3 * row + 1] & _in_both_halves(right, 1)
        | m.operation[3 * row + 2] & _in_both_halves(right, 2)
    )


@instruction("element_mult", "ee", "e")
def operate(m: Machine, left: int, right: int) -> int:
    return (
        _in_both_halves(left, 0) & _row(m, 0, right)
        | _in_both_halves(left, 1) & _row(m, 1, right)
        | _in_both_halves(left, 2) & _row(m, 2, right)
    )
