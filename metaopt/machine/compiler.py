"""Compiling programs to native code."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from metaopt.machine.assembler import ENTRY, assemble
from metaopt.machine.primitives import PRIMITIVES
from metaopt.machine.program import Program
from metaopt.native.linking import link

# Code that falls out of these caches is unloaded once no run holds it.
_KEPT_PROGRAMS = 512


@dataclass(frozen=True)
class CompiledProgram:
    """A kernel `(search, literals)` that makes one child. It lives as long as this does."""

    library: Any
    literals: tuple[float, ...]

    @property
    def address(self) -> int:
        return int(self.library[ENTRY])


@lru_cache(maxsize=_KEPT_PROGRAMS)
def compile_program(program: Program, features: tuple[str, ...] = ()) -> CompiledProgram:
    assembly = assemble(program)
    literals = tuple(
        float(features.index(literal) if isinstance(literal, str) else literal)
        for literal in assembly.literals
    )
    return CompiledProgram(_library(assembly.text, assembly.primitives), literals)


@lru_cache(maxsize=_KEPT_PROGRAMS)
def _library(text: str, primitives: tuple[str, ...]) -> Any:
    return link(text, {name: PRIMITIVES[name] for name in primitives}, ENTRY)
