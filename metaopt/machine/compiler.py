"""Compiling programs to native code."""

from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import count
from typing import Any

from llvmlite import binding as llvm

from metaopt.machine.assembler import ENTRY, assemble
from metaopt.machine.primitives import hide_all_but, optimise, primitive, target_machine
from metaopt.machine.program import Program
from metaopt.native.jit import COMPILE_LOCK

# Code that falls out of these caches is unloaded once no run holds it.
_KEPT_PROGRAMS = 512
_library_numbers = count()


@dataclass(frozen=True)
class CompiledProgram:
    """A kernel `(search, literals)` that logs one child's flips. It lives as long as this does."""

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


@cache
def _linker() -> Any:
    return llvm.create_lljit_compiler(target_machine(), use_jit_link=True, suppress_errors=True)


@lru_cache(maxsize=_KEPT_PROGRAMS)
def _library(text: str, primitives: tuple[str, ...]) -> Any:
    with COMPILE_LOCK:
        parts = [primitive(name) for name in primitives]
        context = llvm.create_context()  # of its own, or every module's constants would pile up
        module = llvm.parse_assembly(text, context)
        module.triple, module.data_layout = (
            target_machine().triple,
            str(target_machine().target_data),
        )
        for part in parts:
            module.link_in(llvm.parse_bitcode(part, context))
        hide_all_but(module, ENTRY)
        optimise(module)
        library = llvm.JITLibraryBuilder().add_current_process().export_symbol(ENTRY)
        for function in module.functions:
            if function.is_declaration and (address := llvm.address_of_symbol(function.name)):
                library.import_symbol(function.name, address)
        library.add_object_img(target_machine().emit_object(module))
        module.close()
        context.close()
        return library.link(_linker(), f"operator{next(_library_numbers)}")
