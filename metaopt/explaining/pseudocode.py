"""A program as pseudocode: named variables for registers, and formulas for their arithmetic."""

import inspect
import re
from collections.abc import Iterator, Sequence
from itertools import count
from string import ascii_lowercase
from typing import NamedTuple

from metaopt.explaining.dataflow import Dataflow, Write
from metaopt.explaining.formulas import ARITHMETIC, Formula, number
from metaopt.machine.flow import Node, nesting, unfold
from metaopt.machine.program import REGISTERS, Line, Program
from metaopt.machine.table import ADDRESSES, WRITES, Definition, Operand, Trait

_SPELT_OUT = {*ARITHMETIC, "Nop", "Stp", "If", "IfRand", "Rpt", "Loop"}
_UNLISTED = (Operand.OUT, Operand.SPAN, Operand.WEIGHT)  # among a call's arguments
_IN_ORDER = Trait.MOVES | Trait.REMEMBERS | Trait.PICKS  # such lines stay where they stand
_OFFERS = ("Offer", "Bid", "Raffle")


class Pseudocode(NamedTuple):
    text: str
    definitions: dict[str, str]  # a sentence for each call in it


def call_name(definition: Definition) -> str:
    return re.sub(r"(?<=.)([A-Z])", r"_\1", definition.name).lower()


def _defined(definition: Definition) -> tuple[str, str]:
    """Its call, with the letters that its summary uses."""
    letters = dict(zip(ascii_lowercase, definition.operands, strict=False))
    arguments = ", ".join(letter for letter, kind in letters.items() if kind not in _UNLISTED)
    meaning = definition.summary.replace("the next k lines", "its block")
    if Operand.OUT in definition.operands and not definition.each:
        meaning = re.sub(r"^a = (\w\w)?", lambda found: (found[1] or "").capitalize(), meaning)
        meaning = re.sub(r"^a (?=\w\w)", "A ", meaning)
    call = f"{call_name(definition)}({arguments})"
    return f"for a in {call}" if definition.each else call, meaning


def _indented(statements: list[str]) -> list[str]:
    return [f"    {statement}" for statement in statements or ["nothing"]]


def _all_nodes(nodes: Sequence[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        yield from _all_nodes(node.body.nodes if node.body else ())


def _preference(score: Formula) -> str:
    """What an offer's score favours, if it is a sum of readings."""
    readings = [(weight, re.fullmatch(r"(\w+)\(([^()]*)\)", text)) for weight, text in score.terms]
    likes = [
        f"{'high' if weight > 0 else 'low'} {(found[2].split(', ')[1:] or [found[1]])[0]}"
        for weight, found in readings
        if found and found[2] and not re.search(r", [-\d]", found[2])
    ]
    return f"  # prefers {', '.join(dict.fromkeys(likes))}" if likes else ""


class _Writer:
    def __init__(self, program: Program) -> None:
        self._body = unfold(program)
        self._flow, self._nodes = Dataflow(self._body), list(_all_nodes(self._body.nodes))
        self._taken = {call_name(line.definition) for line in program} | {"min", "max", "cell"}
        self._names: dict[Write, str] = {}
        starts = [each for each in range(REGISTERS) if each not in self._flow.shared]
        self._constants = dict.fromkeys(starts, Formula())
        # Formulas that are read once, and wait to stand where they are read.
        self._waiting: dict[Write, Formula] = {}

    def statements(self) -> list[str]:
        body = self._block(self._body.nodes, 0)
        zeros = dict.fromkeys(self._name(at) for at in range(REGISTERS) if at in self._flow.shared)
        return [*(f"{name} = 0" for name in zeros), *body]

    def _role(self, variable: Write) -> str:
        """A name for the variable: that of the parameter by which it is first read."""
        for node in self._nodes:
            definition = node.line.definition
            if definition.name in _SPELT_OUT - {"Loop"}:
                continue
            read = [at for at, kind in enumerate(definition.operands) if kind is not Operand.OUT]
            roles = list(inspect.signature(definition.function).parameters)[2:]
            for at, role in zip(read, roles, strict=False):
                if variable in map(self._flow.variable_of, self._flow.seen.get((id(node), at), ())):
                    return {"cell": "position"}.get(role, role) if role[1:] else "value"
        return "value"

    def _name(self, write: Write) -> str:
        variable = self._flow.variable_of(write)
        if variable not in self._names:
            role = self._role(variable)
            names = (f"{role}{at if at > 1 else ''}" for at in count(1))
            self._names[variable] = next(each for each in names if each not in self._taken)
            self._taken.add(self._names[variable])
        return self._names[variable]

    def _register(self, node: Node, at: int) -> Formula:
        write = min(self._flow.seen[id(node), at])
        if write in self._constants:
            return self._constants[write]
        return self._waiting.pop(write) if write in self._waiting else Formula.of(self._name(write))

    def _operands(self, node: Node) -> list[Formula]:
        """The operands that are shown as arguments of the line's call."""
        found = []
        for at, (kind, operand) in enumerate(node.line.typed()):
            if kind in _UNLISTED:
                continue
            if kind is Operand.FEATURE:
                found.append(Formula.of(operand))
            elif kind not in ADDRESSES:
                found.append(Formula((), abs(operand) if kind is Operand.COUNT else operand))
            else:
                value = self._register(node, at)
                found.append(value if operand >= 0 else Formula.of(f"cell[{value}]"))
        return found

    def _flushed(self) -> list[str]:
        """Assignments for the waiting formulas, which then wait no longer."""
        waiting, self._waiting = self._waiting, {}
        return [f"{self._name(write)} = {value}" for write, value in waiting.items()]

    def _call(self, line: Line, operands: list[Formula]) -> Formula:
        if line.definition.name in ARITHMETIC:
            return ARITHMETIC[line.definition.name](*operands)
        call = Formula.of(f"{call_name(line.definition)}({', '.join(map(str, operands))})")
        return call.scaled(*line.of_kind([Operand.WEIGHT]) or [1])

    def _target(self, node: Node) -> str:
        """A line writes to its first operand."""
        is_cell = node.line.operands[0] < 0
        return f"cell[{self._register(node, 0)}]" if is_cell else self._name(id(node))

    def _simple(self, node: Node) -> list[str]:
        line, write, flow = node.line, id(node), self._flow
        if line.has(Trait.STOPS) or line.definition.name == "Nop":
            return [*self._flushed(), "stop"] if line.has(Trait.STOPS) else []
        is_cell = any(address < 0 for address in line.of_kind(WRITES))
        before = self._flushed() if is_cell else []  # its address is read twice
        operands = self._operands(node)
        value = self._call(line, operands)
        if not line.of_kind(WRITES):
            note = _preference(operands[1]) if line.definition.name in _OFFERS else ""
            return [*self._flushed(), f"{value}{note}"]
        is_fixed = is_cell or write in flow.shared or line.has(_IN_ORDER) or line.definition.sets
        if not is_fixed and (not value.terms or flow.reads[write] <= 1):
            kept = self._waiting if value.terms else self._constants
            kept |= {write: value} if flow.reads[write] else {}
            return []
        target = f"{self._target(node)} = " if is_cell or flow.reads[write] else ""
        return [*before, *self._flushed(), f"{target}{value}"]

    def _condition(self, node: Node) -> str:
        """The condition under which the lines that a skip covers are run."""
        name, operands = node.line.definition.name, self._operands(node)
        if name == "IfRand":
            return f"with probability {number(min(max(operands[0].constant / 100, 0), 1))}"
        return (
            f"if {operands[0]} <= {operands[1]}"
            if name == "If"
            else f"if {self._call(node.line, operands)}"
        )

    def _loop(self, node: Node, depth: int) -> list[str]:
        assert node.body
        definition = node.line.definition
        before = self._flushed() if definition.each else []
        operands = self._operands(node)
        if definition.each:
            head = f"for {self._target(node)} in {self._call(node.line, operands)}"
        elif definition.guard:
            head = f"while {definition.guard.__name__}()"
            head += "".join(f", at most {each} times" for each in operands)
        else:
            head = f"repeat {operands[0]} times"
        return [
            *before,
            *self._flushed(),
            f"{head}:",
            *_indented(self._block(node.body.nodes, depth + 1)),
        ]

    def _block(self, nodes: Sequence[Node], depth: int) -> list[str]:
        """Skips become nested blocks for as long as they nest."""
        statements = list[str]()
        nested, rest = nesting(nodes)
        for node, covered in nested:
            if node.line.has(Trait.SKIPS):
                head = f"{self._condition(node)}:"
                statements += [*self._flushed(), head, *_indented(self._block(covered, depth))]
            else:
                statements += self._loop(node, depth) if node.body else self._simple(node)
        return statements + (self._overlapping(rest, depth) if rest else self._flushed())

    def _overlapping(self, nodes: Sequence[Node], depth: int) -> list[str]:
        """Where skips overlap, a variable holds the number of the line to go on from."""
        resume = f"next_line{depth or ''}"
        statements = [*self._flushed(), f"{resume} = 0"]
        for node in nodes:
            jump = f"{resume} = {node.target + 1}"
            if node.line.has(Trait.SKIPS):
                body = [jump, f"{self._condition(node)}:", f"    {resume} = {node.index + 2}"]
            else:
                body = [*self._loop(node, depth), jump] if node.body else self._simple(node)
            if body := body + self._flushed():
                statements += [f"if {resume} <= {node.index + 1}:", *_indented(body)]
        return statements


def pseudocode(program: Program) -> Pseudocode:
    text = "\n".join(_Writer(program).statements() or ["nothing"])
    definitions = {}
    for definition in dict.fromkeys(line.definition for line in program):
        if guard := definition.guard:
            definitions[f"{guard.__name__}()"] = inspect.getdoc(guard) or ""
        elif definition.name not in _SPELT_OUT and f"{call_name(definition)}(" in text:
            definitions.update([_defined(definition)])
    if "cell[" in text:
        definitions["cell[a]"] = (
            "The bit at position a, as -1 or 1. It becomes 1 if it ends above 0."
        )
    if " / " in text:
        definitions["a / b"] = "It is 0 where b is 0."
    return Pseudocode(text, definitions)
