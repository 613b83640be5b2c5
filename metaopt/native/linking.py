"""Native code from LLVM assembly that calls Python functions, which are inlined into it.

Numba compiles each function once, and its bitcode is kept on disk.
"""

import hashlib
import re
import sys
import weakref
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from itertools import count
from typing import Any

from llvmlite import binding as llvm

from metaopt.native.blocks import FIXED, FIXED_IN_CHILD
from metaopt.native.cache import cache_folder, kept
from metaopt.native.jit import COMPILE_LOCK, compile_kernel

Functions = Mapping[str, Callable[..., Any]]  # by the names that the assembly calls them
_library_numbers = count()
_LIBRARIES_PER_LINKER = 128
# On Windows llvmlite has only the older linker, which needs the code model that Numba uses there.
_HAS_JIT_LINK = sys.platform != "win32"


@cache
def _target_machine(level: int = 1) -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_default_triple().create_target_machine(
        cpu=llvm.get_host_cpu_name(),
        features=llvm.get_host_cpu_features().flatten(),
        opt=level,
        reloc="pic" if _HAS_JIT_LINK else "default",
        codemodel="small" if _HAS_JIT_LINK else "jitdefault",
    )


@cache
def _passes() -> Any:
    """These few do as well as -O1 here, in half its time. Made once: llvmlite never frees them."""
    passes = llvm.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    passes.add_global_dead_code_eliminate_pass()
    passes.add_sroa_pass()
    passes.add_simplify_cfg_pass()
    passes.add_new_gvn_pass()
    passes.add_instruction_combine_pass()
    passes.add_simplify_cfg_pass()
    return passes


def _optimise(module: Any) -> None:
    tuning = llvm.create_pipeline_tuning_options(speed_level=1)
    _passes().run(module, llvm.create_pass_builder(_target_machine(), tuning))


def _optimise_thoroughly(module: Any) -> None:
    """The loops in such code are short, so vectors and unrolling would only add branches."""
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.loop_unrolling = tuning.slp_vectorization = False
    builder = llvm.create_pass_builder(_target_machine(2), tuning)
    builder.getModulePassManager().run(module, builder)


def _hide_all_but(module: Any, name: str) -> None:
    for function in module.functions:
        if not function.is_declaration and function.name != name:
            function.linkage = llvm.Linkage.internal
    for variable in module.global_variables:
        if not variable.is_declaration:
            variable.linkage = llvm.Linkage.internal


@cache
def _bitcode(name: str, function: Callable[..., Any]) -> bytes:
    def build() -> bytes:
        kernel = compile_kernel(function, cached=False)
        # Numba's C wrapper forbids inlining the function that it wraps.
        text = re.sub(r"\bnoinline\b", "nounwind", kernel.inspect_llvm())
        module = llvm.parse_assembly(text.replace(f"!{FIXED_IN_CHILD}", f"!{FIXED}"))
        module.get_function(kernel.native_name).name = name
        for part in module.functions:
            if not part.is_declaration:
                part.add_function_attribute("alwaysinline")
        _hide_all_but(module, name)
        _optimise(module)
        return bytes(module.as_bitcode())

    return kept(cache_folder(function.__module__, __name__) / f"{name}.bc", build)


def _object_code(text: str, functions: Functions, entry: str, thorough: bool) -> bytes:
    """A line that names the symbols it needs, then the object file."""
    parts = [_bitcode(name, function) for name, function in functions.items()]
    machine = _target_machine(2 if thorough else 1)
    context = llvm.create_context()  # of its own, or every module's constants would pile up
    module = llvm.parse_assembly(text, context)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    for part in parts:
        module.link_in(llvm.parse_bitcode(part, context))
    _hide_all_but(module, entry)
    (_optimise_thoroughly if thorough else _optimise)(module)
    needed = " ".join(function.name for function in module.functions if function.is_declaration)
    code: bytes = machine.emit_object(module)
    module.close()
    context.close()
    return f"{needed}\n".encode() + code


@lru_cache(maxsize=1)
def _linker(batch: int) -> Any:
    """A linker keeps some kilobytes for each library that it ever held, so it serves only a few."""
    machine = _target_machine()
    return llvm.create_lljit_compiler(machine, use_jit_link=_HAS_JIT_LINK, suppress_errors=True)


class _Addresses(dict[str, int]):
    """Unlike a plain dict, it can have a finaliser."""


def _unload(linked: Any, linker: Any) -> None:
    """It is given the linker so that the linker outlives the code."""
    linked.close()


def link(text: str, functions: Functions, entry: str, *, lasting: bool = False) -> Any:
    """A library whose item `entry` is an address. The code lives as long as the library.

    Lasting code is optimised further, and kept on disk.
    """
    with COMPILE_LOCK:
        if lasting:
            homes = sorted({cache_folder(each.__module__).name for each in functions.values()})
            name = hashlib.sha256(f"{homes} {text}".encode()).hexdigest()[:24]
            file = cache_folder(__name__) / f"{name}.o"
            code = kept(file, lambda: _object_code(text, functions, entry, True))
        else:
            code = _object_code(text, functions, entry, False)
        needed, _, image = code.partition(b"\n")
        library = llvm.JITLibraryBuilder().add_current_process().export_symbol(entry)
        for symbol in needed.decode().split():
            if address := llvm.address_of_symbol(symbol):
                library.import_symbol(symbol, address)
        number = next(_library_numbers)
        linker = _linker(number // _LIBRARIES_PER_LINKER)
        linked = library.add_object_img(image).link(linker, f"code{number}")
        addresses = _Addresses({entry: linked[entry]})
        weakref.finalize(addresses, _unload, linked, linker).atexit = False
        return addresses
