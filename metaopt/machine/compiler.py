"""Compiling a program to native code: quickly and alone, or in one piece with a solver's loop."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from threading import Lock
from typing import Any

import numpy as np

from metaopt.core.kind import Cells
from metaopt.machine.assembler import ENTRY, KEPT_PROGRAMS, assemble
from metaopt.machine.program import Program
from metaopt.machine.table import Definition
from metaopt.native.linking import (
    Code,
    Effort,
    Kernel,
    Settings,
    allow_parallel_compiling,
    bitcode_of,
    link,
    symbol_of,
)

allow_parallel_compiling()


class CompiledProgram:
    """A kernel `(context, literals)` that makes one child. It lives as long as this does."""

    def __init__(self, code: Code, literals: tuple[float, ...]) -> None:
        self.code, self._literals = code, np.array(literals)
        self.literals: int = self._literals.ctypes.data


def compile_program(
    program: Program, features: tuple[str, ...] = (), cells: Cells | None = None
) -> CompiledProgram:
    text, functions, literals = assemble(program, features, cells)
    return CompiledProgram(_linked(ENTRY, text, functions, (), Effort.QUICK, False), literals)


def compile_into(
    loop: Kernel,
    settings: Settings,
    program: Program,
    features: tuple[str, ...],
    cells: Cells | None,
    *,
    lasting: bool,
) -> CompiledProgram:
    """Its code is the loop's. One of the settings has the value ENTRY, which is the program."""
    text, functions, literals = assemble(program, features, cells, sharing=False)
    code = _linked(loop, text, functions, tuple(settings.items()), Effort.FULL, lasting)
    return CompiledProgram(code, literals)


def load_instructions(definitions: Iterable[Definition]) -> None:
    """Compile now what programs would otherwise compile as they first need it."""
    for each in definitions:
        for function in each.functions:
            bitcode_of(symbol_of(function), function, True)


def compile_loop(loop: Kernel, settings: Settings) -> Code:
    """A solver's loop without a program in it, for programs that are compiled alone."""
    return _linked(loop, "", (), tuple(settings.items()), Effort.FULL, True)


class _Slot:
    """Threads that want the same code wait for one of them to compile it."""

    def __init__(self) -> None:
        self.lock, self.code = Lock(), list[Code]()


@lru_cache(maxsize=KEPT_PROGRAMS)  # what falls out is unloaded once no run holds it
def _slot(*key: object) -> _Slot:
    return _Slot()


def _linked(
    entry: str | Kernel,
    text: str,
    functions: tuple[Callable[..., float], ...],
    settings: tuple[tuple[str, Any], ...],
    effort: Effort,
    lasting: bool,
) -> Code:
    named = {symbol_of(function): function for function in functions}
    with (slot := _slot(entry, text, functions, settings, effort)).lock:
        if not slot.code:
            slot.code = [link(entry, text, named, dict(settings), effort=effort, lasting=lasting)]
    return slot.code[0]
