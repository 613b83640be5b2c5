"""The functions that compiled programs are made of, as LLVM modules ready to inline.

Numba compiles each from its Python definition, once; the result is kept on disk.
"""

import hashlib
import math
import os
import re
from collections.abc import Callable
from functools import cache
from typing import Any

from llvmlite import binding as llvm

from metaopt.machine.addressing import collect_cells, read_cell, write_cell
from metaopt.machine.instructions import INSTRUCTIONS
from metaopt.machine.instructions.table import Frame
from metaopt.machine.program import PASSES_PER_CELL
from metaopt.native.blocks import FIXED, FIXED_IN_CHILD
from metaopt.native.jit import announce_compiling, cache_folder, compile_kernel
from metaopt.native.random import exponential
from metaopt.search.moves import look, settle
from metaopt.search.state import Search

_NEVER = 2.0**40


def begin_call(search: Search, frame: Frame) -> float:
    """Gives the number of times that the call may jump back."""
    frame.random, frame.offered, frame.touched = search.operator_random, 0, 0
    frame.offered_score = -math.inf
    return float(PASSES_PER_CELL * (search.size + 1))


def end_call(search: Search, frame: Frame, steps: float) -> float:
    search.operator_random = frame.random
    search.steps += int(steps)
    return 0.0


def forget_constraint(search: Search, frame: Frame) -> float:
    search.constraint_width = 0
    return 0.0


def settle_flips(search: Search, frame: Frame) -> float:
    settle(search)
    return 0.0


def is_infeasible(search: Search, frame: Frame) -> float:
    return 1.0 if look(search) and search.member.excess > 0.0 else 0.0


def idle_passes(search: Search, frame: Frame, mean_gap: float) -> float:
    """How many passes of a loop go by before its IfRand next lets one through."""
    gap = exponential(frame) * mean_gap
    return gap if gap < _NEVER else _NEVER


_HELPERS: tuple[Callable[..., float], ...] = (
    begin_call,
    end_call,
    forget_constraint,
    settle_flips,
    is_infeasible,
    idle_passes,
    read_cell,
    write_cell,
    collect_cells,
)
_FUNCTIONS = {helper.__name__: helper for helper in _HELPERS} | {
    name: definition.function for name, definition in INSTRUCTIONS.items()
}


@cache
def target_machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_default_triple().create_target_machine(
        cpu=llvm.get_host_cpu_name(),
        features=llvm.get_host_cpu_features().flatten(),
        opt=1,
        reloc="pic",
        codemodel="small",
    )


def optimise(module: Any) -> None:
    """These few passes do as well as -O1 here, in half its time."""
    passes = llvm.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    passes.add_global_dead_code_eliminate_pass()
    passes.add_sroa_pass()
    passes.add_simplify_cfg_pass()
    passes.add_new_gvn_pass()
    passes.add_instruction_combine_pass()
    passes.add_simplify_cfg_pass()
    tuning = llvm.create_pipeline_tuning_options(speed_level=1)
    passes.run(module, llvm.create_pass_builder(target_machine(), tuning))


def hide_all_but(module: Any, name: str) -> None:
    for function in module.functions:
        if not function.is_declaration and function.name != name:
            function.linkage = llvm.Linkage.internal
    for variable in module.global_variables:
        if not variable.is_declaration:
            variable.linkage = llvm.Linkage.internal


def _build(name: str) -> bytes:
    announce_compiling()
    kernel = compile_kernel(_FUNCTIONS[name], cached=False)
    # Numba's C wrapper forbids inlining the function that it wraps.
    text = re.sub(r"\bnoinline\b", "nounwind", kernel.inspect_llvm())
    module = llvm.parse_assembly(text.replace(f"!{FIXED_IN_CHILD}", f"!{FIXED}"))
    module.get_function(kernel.native_name).name = name
    for function in module.functions:
        if not function.is_declaration:
            function.add_function_attribute("alwaysinline")
    hide_all_but(module, name)
    optimise(module)
    return bytes(module.as_bitcode())


@cache
def primitive(name: str) -> bytes:
    """The bitcode of an instruction or helper."""
    processor = hashlib.sha256(llvm.get_host_cpu_features().flatten().encode()).hexdigest()[:8]
    path = cache_folder() / f"{name}-{processor}.bc"
    if not path.exists():
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_bytes(_build(name))
        draft.replace(path)
    return path.read_bytes()
