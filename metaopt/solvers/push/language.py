"""The instructions, inputs and constants that a problem's programs are made of."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from metaopt.errors import InputError
from metaopt.solvers.push.instructions import INSTRUCTIONS
from metaopt.solvers.push.interpreter import HEAP_MARGIN
from metaopt.solvers.push.limits import MAX_LENGTH, MAX_NUMBER, TOO_LARGE, TOO_LONG
from metaopt.solvers.push.words import (
    BOOLEAN,
    CHAR,
    CODE,
    ELEMENT_OF,
    EXEC,
    FLOAT,
    LIST,
    LITERAL,
    MAX_HEAP,
    MAX_POINTS,
    STRING,
    TYPES,
    item,
    length_of,
    offset_of,
    points_of,
    stored,
)

Port = tuple[str, int]  # an input's or output's name and type


@dataclass(frozen=True)
class Language:
    instructions: tuple[str, ...]
    inputs: tuple[Port, ...] = ()
    outputs: tuple[Port, ...] = ()  # that instructions write; others are read from the stacks
    constants: tuple[tuple[int, tuple[Any, ...]], ...] = ()  # pools, each of one type
    entry_tags: tuple[int, ...] = ()

    @cached_property
    def ports(self) -> dict[str, int]:
        """The words of the input and output instructions, by name."""
        return {
            name: item(INSTRUCTIONS[f"{side} {TYPES[stack]}"].opcode, index)
            for side, ports in (("input", self.inputs), ("output", self.outputs))
            for index, (name, stack) in enumerate(ports)
        }

    @cached_property
    def needs(self) -> frozenset[str]:
        """All that its interpreter must hold."""
        sides = ("input", self.inputs), ("output", self.outputs)
        ports = [f"{side} {TYPES[stack]}" for side, ports in sides for _, stack in ports]
        literals = [f"literal {TYPES[stack]}" for stack, _ in self.constants]
        return frozenset([*self.instructions, *ports, *literals])

    def literals(self, heap: "Heap") -> tuple[tuple[int, ...], ...]:
        return tuple(
            tuple(heap.literal(stack, each) for each in pool) for stack, pool in self.constants
        )

    @cached_property
    def stacks(self) -> frozenset[int]:
        return frozenset(stack for name in self.needs for stack in INSTRUCTIONS[name].stacks)


def instructions_on(
    stacks: Iterable[int], *, only_usual: bool, printing: bool = False
) -> tuple[str, ...]:
    """Those that touch no other stack. Files and bowling need a problem that asks for them."""
    allowed, special = set(stacks), ("file_", "char_rollvalue", *["print_"] * (not printing))
    return tuple(
        name
        for name, each in INSTRUCTIONS.items()
        if each.stacks <= allowed
        and (each.usual or not only_usual)
        and not (" " in name or name.startswith(special))
    )


def instructions_named(by_type: Mapping[str, str]) -> tuple[str, ...]:
    """From each type's names without their prefix, such as {"float": "add sub"}."""
    return tuple(f"{stack}_{name}" for stack, names in by_type.items() for name in names.split())


class Heap:
    """The start of a machine's heap, as it is filled with constants, cases and programs."""

    def __init__(self, start: int = 0) -> None:
        """It may go on from a heap that is filled up to `start`."""
        self.start, self.words = start, [] if start else [0] * HEAP_MARGIN

    def add(self, words: Sequence[int]) -> int:
        if len(self.words) + len(words) > MAX_HEAP // 2:
            raise InputError(f"the cases hold more than {MAX_HEAP // 2:,} values")
        self.words += words
        return self.start + len(self.words) - len(words)

    def value(self, stack: int, value: Any) -> int:
        """The word that stands for a Python value on its own stack."""
        if stack in ELEMENT_OF:
            if len(value) > MAX_LENGTH:
                raise InputError(TOO_LONG)
            members = [self.value(ELEMENT_OF[stack], each) for each in value]
            return stored(LITERAL + stack, self.add(members), len(members), 0)
        if stack == CHAR:
            return ord(value)
        if not abs(value) <= MAX_NUMBER:
            raise InputError(f"{TOO_LARGE}, not {value}")
        if stack == FLOAT:
            return int(np.float64(value + 0.0).view(np.int64))
        return -int(value) if stack == BOOLEAN else int(value)

    def literal(self, stack: int, value: Any) -> int:
        word = self.value(stack, value)
        if stack >= EXEC:
            return word
        return item(LITERAL + stack, self.add([word]) if stack == FLOAT else word)

    def list_of(self, items: Sequence[int]) -> int:
        points = 1 + sum(map(points_of, items))
        if points > MAX_POINTS:
            raise InputError(f"a program has at most {MAX_POINTS:,} points")
        return stored(LIST, self.add(items), len(items), points)


def members(heap: Any, word: int) -> list[int]:
    return list(map(int, heap[offset_of(word) : offset_of(word) + length_of(word)]))


def decoded(heap: Any, stack: int, word: int) -> Any:
    """The Python value of a word on any stack but those of code."""
    assert stack not in (EXEC, CODE)
    if stack in ELEMENT_OF:
        values = [decoded(heap, ELEMENT_OF[stack], each) for each in members(heap, word)]
        return "".join(values) if stack == STRING else values
    if stack == FLOAT:
        return float(np.int64(word).view(np.float64))
    return chr(word) if stack == CHAR else bool(word) if stack == BOOLEAN else word
