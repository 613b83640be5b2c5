"""A program as Python statements. They are also the pseudocode that `explain` shows."""

import re
from collections.abc import Sequence
from typing import Any

from metaopt.machine.flow import Node, unfold
from metaopt.machine.instructions.table import ADDRESSES, WRITES, Operand, Trait
from metaopt.machine.program import REGISTERS, Line, Program


def translate(program: Program) -> list[str]:
    """Statements over `child` and `rng`."""
    statements = _block(unfold(program).nodes, 0)
    registers = sorted(set(re.findall(r"\br\d\b", "\n".join(statements))))
    return ([" = ".join([*registers, "0.0"])] if registers else []) + statements


def _operand(kind: Operand, operand: Any) -> str:
    if kind not in ADDRESSES:
        return f'"{operand}"' if kind is Operand.FEATURE else repr(operand)
    register = f"r{abs(operand) % REGISTERS}"
    return register if operand >= 0 else f"child.cell({register})"


def _expression(line: Line) -> str:
    operands = dict(zip("abcd", (_operand(*pair) for pair in line.typed()), strict=False))
    return re.sub(r"^1(\.0)? \* ", "", line.definition.python.format(**operands))


def _statement(line: Line) -> str:
    for address in line.of_kind(WRITES):
        register = f"r{abs(address) % REGISTERS}"
        if address < 0:
            return f"child.set_cell({register}, {_expression(line)})"
        return f"{register} = {_expression(line)}"
    return _expression(line)


def _indented(statements: list[str]) -> list[str]:
    return [f"    {statement}" for statement in statements or ["pass"]]


def _node(node: Node, depth: int) -> list[str]:
    if node.body is None:
        return [_statement(node.line)]
    passes = "while_infeasible" if node.line.has(Trait.GUARDED) else "repeat"
    head = f"for _ in child.{passes}({_expression(node.line)}):"
    if node.line.definition.name == "Walk":
        head = f"while {_expression(node.line)}:"
    return [head, *_indented(_block(node.body.nodes, depth + 1))]


def _block(nodes: Sequence[Node], depth: int) -> list[str]:
    """Skips become `if` blocks for as long as they nest."""
    statements, at = list[str](), 0
    while at < len(nodes):
        node = nodes[at]
        covered = [other for other in nodes[at + 1 :] if other.index < node.target]
        if any(other.target > node.target for other in covered):
            return statements + _overlapping(nodes[at:], depth)
        if node.line.has(Trait.SKIPS):
            statements += [f"if not {_expression(node.line)}:", *_indented(_block(covered, depth))]
        else:
            statements += _node(node, depth)
        at += 1 + len(covered)
    return statements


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
