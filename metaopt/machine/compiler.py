"""Compiling a program to native code: quickly and alone, or in one piece with a solver's loop."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from metaopt.core.kind import Cells
from metaopt.machine.assembler import ENTRY, KEPT_PROGRAMS, assemble
from metaopt.machine.program import Program
from metaopt.native.linking import Code, Effort, Kernel, Settings, link, symbol_of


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


def compile_loop(loop: Kernel, settings: Settings) -> Code:
    """For programs that are compiled alone."""
    return _linked(loop, "", (), tuple(settings.items()), Effort.FULL, True)


@lru_cache(maxsize=KEPT_PROGRAMS)  # what falls out is unloaded once no run holds it
def _linked(
    entry: str | Kernel,
    text: str,
    functions: tuple[Callable[..., float], ...],
    settings: tuple[tuple[str, int | str | Kernel], ...],
    effort: Effort,
    lasting: bool,
) -> Code:
    named = {symbol_of(function): function for function in functions}
    return link(entry, text, named, dict(settings), effort=effort, lasting=lasting)
