"""A program's control flow as nested blocks, for the compiler and the exporter.

A skip may land inside a loop's span. Those lines then run once, as part of the enclosing block, so
one line can stand in several blocks.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from metaopt.errors import InputError
from metaopt.machine.program import Line, Program
from metaopt.machine.table import Trait

MAX_UNFOLDED_LINES = 4096


@dataclass(frozen=True, slots=True)
class Node:
    index: int
    line: Line
    target: int  # where a skip lands or a loop ends; the next line otherwise
    body: "Body | None"


@dataclass(frozen=True, slots=True)
class Body:
    """The lines that can be reached in a block, which ends before line `end`."""

    nodes: tuple[Node, ...]
    end: int

    def has(self, traits: Trait) -> bool:
        return any(
            node.line.has(traits) or (node.body and node.body.has(traits)) for node in self.nodes
        )


def nesting(nodes: Sequence[Node]) -> tuple[list[tuple[Node, list[Node]]], Sequence[Node]]:
    """Splits a block at the first skip that overlaps another.

    Gives the outermost nodes before that skip, each with the nodes that it covers, and the rest.
    """
    nested, at = list[tuple[Node, list[Node]]](), 0
    while at < len(nodes):
        node = nodes[at]
        covered = [other for other in nodes[at + 1 :] if other.index < node.target]
        if any(other.target > node.target for other in covered):
            break
        nested.append((node, covered))
        at += 1 + len(covered)
    return nested, nodes[at:]


def unfold(program: Program) -> Body:
    lines_left = MAX_UNFOLDED_LINES

    def block(start: int, end: int) -> Body:
        nonlocal lines_left
        nodes, reached = [], {start}
        for index in range(start, end):
            if index not in reached:
                continue
            lines_left -= 1
            if lines_left < 0:
                raise InputError(
                    "so many skips land inside loops that the program unfolds to more than "
                    f"{MAX_UNFOLDED_LINES} lines"
                )
            line = program[index]
            target = min(index + 1 + (line.span or 0), end)
            body = block(index + 1, target) if line.has(Trait.LOOPS) else None
            nodes.append(Node(index, line, target, body))
            if not line.has(Trait.STOPS):
                reached.add(target)
            if line.has(Trait.SKIPS):
                reached.add(index + 1)
        return Body(tuple(nodes), end)

    return block(0, len(program))
