"""Literals, inputs and outputs. Their names here are internal: a language spells them."""

from metaopt.solvers.push.instructions.table import instruction
from metaopt.solvers.push.state import STACKS, Machine
from metaopt.solvers.push.walk import Kind
from metaopt.solvers.push.words import EXEC, FLOAT, number_of


@instruction("literal {}", "", "T", over=range(STACKS), kind=Kind.CONSTANT, usual=False)
def literal(m: Machine, word: int, stack: int) -> int:
    if stack == FLOAT:
        return int(m.heap[number_of(word)])
    return word if stack >= EXEC else number_of(word)


@instruction("input {}", "", "T", over=range(STACKS), kind=Kind.INPUT, usual=False)
def read_input(m: Machine, word: int) -> int:
    m.inputs_read |= 1 << (number_of(word) & 63)
    return int(m.heap[m.inputs + number_of(word)])


@instruction("output {}", "T", over=range(EXEC), kind=Kind.OUTPUT, usual=False)
def write_output(m: Machine, word: int, value: int) -> int:
    m.outputs[number_of(word)] = value
    m.outputs_written |= 1 << number_of(word)
    return 0
