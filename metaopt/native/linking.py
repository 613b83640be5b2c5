"""Native code from kernels, and from LLVM assembly into which Python functions are inlined.

A kernel is a C function whose arguments are numbers and pointers to blocks. Kernels call one
another through addresses in blocks, so each can be compiled alone. A `Setting` that is given when
linking becomes a constant instead: its calls are then direct, and the code that it rules out goes.
"""

import ctypes
import hashlib
import sys
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from enum import Enum
from functools import cache, lru_cache
from itertools import count
from typing import Any, NamedTuple

from llvmlite import binding as llvm

from metaopt.native.blocks import SETTING_PREFIX, Block
from metaopt.native.cache import kept
from metaopt.native.jit import COMPILE_LOCK, INDEX_FAULT, kernel_module
from metaopt.native.sources import cache_folder


class Assembled(NamedTuple):
    """A C function that another compiler has made into LLVM assembly."""

    name: str
    text: str


Kernel = Callable[..., Any]
# A string names a function of the assembly, and None leaves the setting to its block.
Settings = Mapping[str, int | str | Kernel | Assembled | None]
_library_numbers = count()
_LIBRARIES_PER_LINKER = 128
# On Windows llvmlite has only the older linker, which needs the code model that Numba uses there.
_HAS_JIT_LINK = sys.platform != "win32"


class Effort(Enum):
    """LLVM's level. Only the highest vectorises and unrolls."""

    QUICK = 1
    PLAIN = 2
    FULL = 3


def symbol_of(function: Kernel) -> str:
    return f"{function.__module__}.{function.__name__}"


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


def _quick_passes() -> Any:
    """These few do as well as -O1 here, in half its time. NewGVN is no gain, and can abort."""
    passes = llvm.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    passes.add_global_dead_code_eliminate_pass()
    passes.add_sroa_pass()
    passes.add_simplify_cfg_pass()
    passes.add_instruction_combine_pass()
    passes.add_simplify_cfg_pass()
    return passes


class _Tools(NamedTuple):
    machine: Any
    quick_passes: Any


_spare_tools: dict[Effort, list[_Tools]] = {effort: [] for effort in Effort}


def allow_parallel_compiling() -> None:
    """llvmlite makes every call under one lock. These two take most of the time, and they touch
    only a module in a context of its own and tools that one thread has borrowed."""
    for name in ("LLVMPY_RunNewModulePassManager", "LLVMPY_TargetMachineEmitToMemory"):
        getattr(llvm.ffi.lib, name)._lock = nullcontext()


@contextmanager
def _borrowed(effort: Effort) -> Iterator[_Tools]:
    """Lend a set of tools. They are reused, because llvmlite never frees passes."""
    spare = _spare_tools[effort]
    with COMPILE_LOCK:
        tools = spare.pop() if spare else _Tools(_target_machine(effort.value), _quick_passes())
    yield tools
    spare.append(tools)


def _optimise(module: Any, entry: str, effort: Effort, tools: _Tools) -> None:
    for function in module.functions:
        if not function.is_declaration and function.name != entry:
            function.linkage = llvm.Linkage.internal
    for variable in module.global_variables:
        if not variable.is_declaration:
            variable.linkage = llvm.Linkage.internal
    machine, tuning = tools.machine, llvm.create_pipeline_tuning_options(effort.value)
    tuning.loop_vectorization = tuning.loop_unrolling = effort is Effort.FULL
    tuning.loop_interleaving, tuning.slp_vectorization = effort is Effort.FULL, False
    tools.quick_passes.run(module, llvm.create_pass_builder(machine, tuning))
    if effort is not Effort.QUICK:
        builder = llvm.create_pass_builder(machine, tuning)
        builder.getModulePassManager().run(module, builder)


@cache
def bitcode_of(name: str, function: Kernel, is_inlined: bool) -> bytes:
    """A function's bitcode. One that is inlined is optimised now, as quick linking does little."""

    def build() -> bytes:
        module = kernel_module(name, function)
        if is_inlined:
            module.get_function(name).add_function_attribute("alwaysinline")
        with _borrowed(effort := Effort.PLAIN if is_inlined else Effort.QUICK) as tools:
            _optimise(module, name, effort, tools)
        return bytes(module.as_bitcode())

    file = cache_folder(function.__module__, __name__) / f"{name}{'-inlined' * is_inlined}.bc"
    with COMPILE_LOCK:  # Numba's modules share one context
        return kept(file, build)


def _reader(symbol: str, value: int | str | None) -> str:
    """Defines the function through which kernels read a setting."""
    head = f'define i64 @"{symbol}"(ptr %field) alwaysinline'
    if value is None:
        return f"{head} {{ %value = load i64, ptr %field, !invariant.load !{{}} ret i64 %value }}"
    if isinstance(value, str):
        return f'declare void @"{value}"()\n{head} {{ ret i64 ptrtoint (ptr @"{value}" to i64) }}'
    return f"{head} {{ ret i64 {value} }}"


def _object_code(
    text: str,
    parts: list[tuple[str, Kernel, bool]],
    others: list[Assembled],
    settings: Mapping[str, int | str | None],
    entry: str,
    effort: Effort,
    tools: _Tools,
) -> bytes:
    """A line that names the symbols it needs, then the object file."""
    bitcodes, machine = [bitcode_of(*part) for part in parts], tools.machine
    context = llvm.create_context()  # of its own, or every module's constants would pile up
    target = f'target triple = "{machine.triple}"\ntarget datalayout = "{machine.target_data}"\n'
    module = llvm.parse_assembly(target + text, context)
    for bitcode in bitcodes:
        module.link_in(llvm.parse_bitcode(bitcode, context))
    for other in others:
        parsed = llvm.parse_assembly(other.text.replace(" noinline", " nounwind"), context)
        for function in (each for each in parsed.functions if not each.is_declaration):
            function.add_function_attribute("alwaysinline")
        module.link_in(parsed)
    read = [each.name for each in module.functions if each.name.startswith(SETTING_PREFIX)]
    readers = (_reader(name, settings.get(name.removeprefix(SETTING_PREFIX))) for name in read)
    module.link_in(llvm.parse_assembly(target + "\n".join(readers), context))
    _optimise(module, entry, effort, tools)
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


@ctypes.CFUNCTYPE(None)  # type: ignore[untyped-decorator]
def _index_fault() -> None:
    raise IndexError("a kernel's index is out of bounds")


llvm.add_symbol(INDEX_FAULT, ctypes.cast(_index_fault, ctypes.c_void_p).value)


class Code:
    """A kernel in memory, which stays there as long as this does."""

    def __init__(self, object_code: bytes, entry: str) -> None:
        needed, _, image = object_code.partition(b"\n")
        library = llvm.JITLibraryBuilder().add_current_process().export_symbol(entry)
        for symbol in needed.decode().split():
            if address := llvm.address_of_symbol(symbol):
                library.import_symbol(symbol, address)
        number = next(_library_numbers)
        linker = _linker(number // _LIBRARIES_PER_LINKER)
        linked = library.add_object_img(image).link(linker, f"code{number}")
        self.address = int(linked[entry])
        weakref.finalize(self, _unload, linked, linker).atexit = False

    def run(self, *blocks: Block) -> None:
        """Call a kernel that takes only blocks. The interpreter lock is released meanwhile."""
        prototype = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(blocks))
        prototype(self.address)(*[block.address for block in blocks])


def _unload(linked: Any, linker: Any) -> None:
    """It is given the linker so that the linker outlives the code."""
    linked.close()


def _constant(setting: int | str | Kernel | Assembled | None) -> int | str | None:
    if isinstance(setting, Assembled):
        return setting.name
    return symbol_of(setting) if callable(setting) else setting


def link(
    entry: str | Kernel,
    text: str = "",
    functions: Mapping[str, Kernel] | None = None,  # by the names that the assembly calls them
    settings: Settings | None = None,
    *,
    effort: Effort = Effort.QUICK,
    lasting: bool = False,
) -> Code:
    """`entry` is a kernel, or a function of the assembly `text`. Lasting code is kept on disk."""
    kernels = [each for each in (entry, *(settings or {}).values()) if callable(each)]
    parts = [(name, function, True) for name, function in (functions or {}).items()]
    parts += [(symbol_of(kernel), kernel, False) for kernel in dict.fromkeys(kernels)]
    others = [each for each in (settings or {}).values() if isinstance(each, Assembled)]
    known = {key: _constant(one) for key, one in (settings or {}).items()}
    name = entry if isinstance(entry, str) else symbol_of(entry)

    def build() -> bytes:
        with _borrowed(effort) as tools:
            return _object_code(text, parts, others, known, name, effort, tools)

    if not lasting:
        return Code(build(), name)
    with COMPILE_LOCK:
        homes = sorted({cache_folder(function.__module__).name for _, function, _ in parts})
        key = hashlib.sha256(f"{homes} {name} {text} {others} {sorted(known.items())}".encode())
        return Code(kept(cache_folder(__name__) / f"{key.hexdigest()[:24]}.o", build), name)


_kernels: dict[Kernel, Code] = {}


def address_of(kernel: Kernel) -> int:
    """The kernel is compiled or loaded on first use."""
    if kernel not in _kernels:
        _kernels.setdefault(kernel, link(kernel, effort=Effort.FULL, lasting=True))
    return _kernels[kernel].address


def run_kernel(kernel: Kernel, *blocks: Block) -> None:
    address_of(kernel)
    _kernels[kernel].run(*blocks)
