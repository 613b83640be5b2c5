"""An interpreter for a set of instructions, as LLVM assembly round their functions.

It holds only that set, so a problem pays nothing for the types that it does not use.
"""

import inspect
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import count
from typing import Any

from metaopt.native.jit import COMPILE_LOCK
from metaopt.native.linking import Code, Effort, link
from metaopt.solvers.push.instructions import INSTRUCTIONS
from metaopt.solvers.push.instructions.table import Instruction
from metaopt.solvers.push.state import (
    MAX_DEPTH,
    STACKS,
    STRIDE,
    Depths,
    Machine,
    depth,
    push,
    set_depth,
)
from metaopt.solvers.push.walk import OPCODE_MASK
from metaopt.solvers.push.words import (
    BOOLEAN,
    CODE,
    ELEMENT,
    ELEMENT_OF,
    EXEC,
    LIST,
    REFUSED,
    TYPES,
    length_of,
    offset_of,
)

ENTRY = "interpret"
HEAP_MARGIN = 4  # words at the heap's start, which `unpack` may read


def enter(m: Machine, d: Depths, stack: int) -> int:
    set_depth(d, stack, m.depths[stack])
    return 0


def leave(m: Machine, d: Depths, stack: int) -> int:
    m.depths[stack] = depth(d, stack)
    return 0


def peek(m: Machine, stack: int, index: int) -> int:
    return int(m.stacks[stack * STRIDE + index])


def give(m: Machine, d: Depths, stack: int, value: int) -> int:
    push(m, d, stack, value)
    return 0


def give_back(m: Machine, d: Depths, stack: int, value: int) -> int:
    """In the place of a value that was taken, so there is room."""
    m.stacks[stack * STRIDE + depth(d, stack)] = value
    set_depth(d, stack, depth(d, stack) + 1)
    return 0


def unpack(m: Machine, d: Depths, word: int) -> int:
    """A list that does not fit is dropped. Short ones are copied without a loop to mispredict."""
    stacks, heap, length = m.stacks, m.heap, length_of(word)
    top, last = EXEC * STRIDE + depth(d, EXEC), offset_of(word) + length - 1
    if depth(d, EXEC) + length <= MAX_DEPTH:
        stacks[top], stacks[top + 1] = heap[last], heap[last - 1]
        stacks[top + 2], stacks[top + 3] = heap[last - 2], heap[last - 3]
        for index in range(HEAP_MARGIN, length):
            stacks[top + index] = heap[last - index]
        set_depth(d, EXEC, depth(d, EXEC) + length)
    return 0


class _Assembler:
    def __init__(self) -> None:
        self.functions: dict[str, Callable[..., int]] = {}
        self._declarations: dict[str, str] = {}
        self._code: list[str] = []
        self._numbers: Iterator[int] = count()

    def assemble(self, instructions: list[Instruction]) -> str:
        stacks = sorted({EXEC}.union(*(each.stacks for each in instructions)))
        self._code += ["entry:", f"%d = alloca [{STACKS} x i64]", "%left = alloca i64"]
        self._code += [f"%d{stack} = getelementptr i64, ptr %d, i64 {stack}" for stack in stacks]
        self._code.append("store i64 %limit, ptr %left")
        for stack in stacks:
            self._call(enter, stack=stack)
        self._fetch(instructions)
        self._code.append(f"op{LIST}:")
        self._call(unpack, word="%word")
        self._code.append("br label %next")
        for instruction in instructions:
            self._handle(instruction)
        self._code.append("done:")
        for stack in stacks:
            self._call(leave, stack=stack)
        steps = self._value(f"sub i64 %limit, {self._value('load i64, ptr %left')}")
        head = f"define i64 @{ENTRY}(ptr %m, i64 %limit) nounwind {{"
        return "\n".join([*self._declarations.values(), head, *self._code, f"ret i64 {steps}\n}}"])

    def _value(self, operation: str) -> str:
        name = f"%v{next(self._numbers)}"
        self._code.append(f"{name} = {operation}")
        return name

    def _call(self, function: Callable[..., int], *values: str, **named: Any) -> str:
        name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
        left, arguments = list(values), []
        for parameter in inspect.signature(function).parameters:
            if parameter in ("m", "d"):
                arguments.append(f"ptr %{parameter}")
            else:
                arguments.append(f"i64 {named[parameter] if parameter in named else left.pop(0)}")
        kinds = ", ".join(argument[:3] for argument in arguments)
        self.functions[name], self._declarations[name] = function, f"declare i64 @{name}({kinds})"
        return self._value(f"call i64 @{name}({', '.join(arguments)})")

    def _leave_if(self, test: str, label: str) -> None:
        otherwise = f"b{next(self._numbers)}"
        self._code += [f"br i1 {self._value(test)}, label %{label}, label %{otherwise}"]
        self._code.append(f"{otherwise}:")

    def _fetch(self, instructions: list[Instruction]) -> None:
        self._code += ["br label %next", "next:"]
        left = self._value(f"sub i64 {self._value('load i64, ptr %left')}, 1")
        top = self._value(f"sub i64 {self._value(f'load i64, ptr %d{EXEC}')}, 1")
        self._leave_if(f"icmp slt i64 {self._value(f'or i64 {left}, {top}')}, 0", "done")
        self._code += [f"store i64 {left}, ptr %left", f"store i64 {top}, ptr %d{EXEC}"]
        self._code.append(f"%word = add i64 {self._call(peek, top, stack=EXEC)}, 0")
        opcodes = [LIST, *(each.opcode for each in instructions)]
        cases = " ".join(f"i64 {opcode}, label %op{opcode}" for opcode in opcodes)
        opcode = self._value(f"and i64 %word, {OPCODE_MASK}")
        self._code.append(f"switch i64 {opcode}, label %next [{cases}]")

    def _handle(self, instruction: Instruction) -> None:
        takes, gives, function = instruction.takes, instruction.gives, instruction.function
        self._code.append(f"op{instruction.opcode}:")
        before = {stack: self._value(f"load i64, ptr %d{stack}") for stack in takes}
        for stack, was in before.items():
            self._leave_if(f"icmp slt i64 {was}, {takes.count(stack)}", "next")
        places = [
            self._value(f"sub i64 {before[stack]}, {takes[at:].count(stack)}")
            for at, stack in enumerate(takes)
        ]
        values = [
            self._call(peek, at, stack=stack) for at, stack in zip(places, takes, strict=True)
        ]
        for stack in before:
            self._code.append(f"store i64 {places[takes.index(stack)]}, ptr %d{stack}")
        stack = instruction.stack
        element = ELEMENT_OF.get(stack)
        result = self._call(function, *values, word="%word", stack=stack, element=element)
        # Packed cases can spell REFUSED, so what passes them on never refuses.
        if gives not in (BOOLEAN, ELEMENT) or stack in ELEMENT_OF:
            self._leave_if(f"icmp eq i64 {result}, {REFUSED}", f"undo{instruction.opcode}")
        if gives is not None:
            has_room = gives in takes and "d" not in inspect.signature(function).parameters
            self._call(give_back if has_room else give, result, stack=gives)
        self._code += ["br label %next", f"undo{instruction.opcode}:"]
        self._code += [f"store i64 {was}, ptr %d{stack}" for stack, was in before.items()]
        self._code.append("br label %next")


def _with_needs(names: Iterable[str]) -> list[Instruction]:
    """Also those that these put on the exec stack."""
    found = {INSTRUCTIONS[name] for name in names}
    found |= {INSTRUCTIONS[name] for each in found for name in each.needs}
    stacks = {stack for each in found for stack in each.stacks}
    found |= {INSTRUCTIONS[f"literal {TYPES[stack]}"] for stack in stacks - {EXEC, CODE}}
    found |= {INSTRUCTIONS["code_quote"]} if CODE in stacks else set()
    return sorted(found, key=lambda each: each.opcode)


@cache
def _library(names: frozenset[str]) -> Code:
    assembler = _Assembler()
    text = assembler.assemble(_with_needs(names))
    return link(ENTRY, text, assembler.functions, effort=Effort.FULL, lasting=True)


def interpreter_for(names: Iterable[str]) -> int:
    """The address of a kernel `(machine, step limit) -> steps taken`."""
    with COMPILE_LOCK:  # or two threads would each link one, and one would be unloaded in use
        return _library(frozenset(names)).address
