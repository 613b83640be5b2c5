"""A program as Python statements."""

import ast
import inspect
import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from metaopt.machine.flow import Node, nesting, unfold
from metaopt.machine.program import Line, Program, register_of
from metaopt.machine.table import ADDRESSES, WRITES, Operand, Trait

_STATE = "search, frame"


def translate(program: Program) -> list[str]:
    """Statements over `search` and `frame`, which call the instructions' own functions."""
    statements = _block(unfold(program).nodes, 0)
    registers = sorted(set(re.findall(r"\br\d\b", "\n".join(statements))))
    return ([" = ".join([*registers, "0.0"])] if registers else []) + statements


def _operand(kind: Operand, operand: Any) -> str:
    if kind is Operand.FEATURE:
        return f'FEATURES.index("{operand}")'
    if kind not in ADDRESSES:
        return repr(abs(operand) if kind is Operand.COUNT else operand)
    register = f"r{register_of(operand)}"
    return register if operand >= 0 else f"read_cell({_STATE}, {register})"


@cache
def _form(function: Callable[..., float]) -> str:
    """With {0}, {1} and so on for its operands: its one short expression, or else a call of it."""
    state, _, *operands = inspect.signature(function).parameters
    definition: Any = ast.parse(inspect.getsource(function)).body[0]
    text = ast.unparse(definition.body[-1]).removeprefix("return ")
    if len(definition.body) > 2 or re.search(rf"\b({state}|if|_\w+)\b", text):
        slots = "".join(f", {{{at}}}" for at in range(len(operands)))
        return f"{function.__name__}({_STATE}{slots})"
    for at, name in enumerate(operands):
        text = re.sub(rf"\b{name}\b", f"{{{at}}}", text)
    return text


def _expression(line: Line) -> str:
    operands = {
        at: _operand(*pair) for at, pair in enumerate(line.typed()) if pair[0] is not Operand.SPAN
    }
    kinds = line.definition.operands
    given = [text for at, text in operands.items() if kinds[at] is not Operand.OUT]
    weight = given.pop() if Operand.WEIGHT in kinds else "1"
    expression = _form(line.definition.function).format(*given)
    return expression if weight in ("1", "1.0") else f"{weight} * {expression}"


def _assignment(address: int, value: str) -> str:
    register = f"r{register_of(address)}"
    return f"{register} = {value}" if address >= 0 else f"write_cell({_STATE}, {register}, {value})"


def _statements(line: Line) -> list[str]:
    if line.has(Trait.STOPS) or line.definition.name == "Nop":
        return ["return" if line.has(Trait.STOPS) else "pass"]
    for address in line.of_kind(WRITES):
        return [_assignment(address, _expression(line))]
    return [_expression(line), *["settle(search)"] * line.has(Trait.MOVES)]


def _indented(statements: list[str]) -> list[str]:
    return [f"    {statement}" for statement in statements or ["pass"]]


def _node(node: Node, depth: int) -> list[str]:
    if node.body is None:
        return _statements(node.line)
    if not node.body.nodes:
        return ["pass"]
    body = _block(node.body.nodes, depth + 1)
    if guard := node.line.definition.guard:
        body = [f"if not {guard.__name__}({_STATE}):", "    break", *body]
    if each := node.line.definition.each:
        body = [_assignment(node.line.operands[0], f"{each.__name__}({_STATE}, index)"), *body]
    return [
        f"for {'index' if each else '_'} in passes(frame, {_expression(node.line)}):",
        *_indented(body),
    ]


def _block(nodes: Sequence[Node], depth: int) -> list[str]:
    """Skips become `if` blocks for as long as they nest."""
    statements = list[str]()
    nested, rest = nesting(nodes)
    for node, covered in nested:
        if node.line.has(Trait.SKIPS):
            statements += [f"if not {_expression(node.line)}:", *_indented(_block(covered, depth))]
        else:
            statements += _node(node, depth)
    return statements + (_overlapping(rest, depth) if rest else [])


def _overlapping(nodes: Sequence[Node], depth: int) -> list[str]:
    """Where skips overlap, a variable holds the number of the line to go on from."""
    resume = f"resume{depth or ''}"
    statements = [f"{resume} = 0"]
    for node in nodes:
        jump = f"{resume} = {node.target}"
        if node.line.has(Trait.SKIPS):
            body = [f"if {_expression(node.line)}:", *_indented([jump])]
        else:
            body = _node(node, depth) + ([jump] if node.body else [])
        statements += [f"if {resume} <= {node.index}:", *_indented(body)]
    return statements
