"""How Python functions become LLVM code.

Numba types and lowers them, but neither optimises nor loads them: `linking` does both, once it
knows what they are combined with. Kernels never allocate and never raise.
"""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import numba
from llvmlite import binding as llvm
from numba import types
from numba.core import codegen, compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.imputils import lower_builtin
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global

from metaopt.native.blocks import numba_type

Function = TypeVar("Function", bound=Callable[..., Any])
COMPILE_LOCK = global_compiler_lock
INDEX_FAULT = "metaopt_index_fault"  # what a kernel calls when a checked index is out of bounds


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@cache
def _lowered(
    function: Callable[..., Any],
    arguments: tuple[Any, ...],
    result: Any = None,
    attribute: str = "",
    reorders_sums: bool = False,
) -> Any:
    flags, target = compiler.Flags(), cpu_target.target_context
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.error_model, flags.fastmath = "numpy", {"reassoc"} if reorders_sums else False
    library = _Library(target.codegen(), function.__name__)
    lowered = compiler.compile_extra(
        cpu_target.typing_context, target, function, arguments, result, flags, {}, library
    )
    library._ensure_finalized()
    if attribute:
        library.get_function(lowered.fndesc.llvm_func_name).add_function_attribute(attribute)
    return lowered


def _callable_in_kernels(**options: Any) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        class Typing(AbstractTemplate):  # type: ignore[misc]
            key = staticmethod(function)

            def generic(self, arguments: Any, _: Any) -> Any:
                plain = tuple(map(types.unliteral, arguments))
                return _lowered(function, plain, **options).signature

        @lower_builtin(function, types.VarArg(types.Any))  # type: ignore[untyped-decorator]
        def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            lowered = _lowered(function, signature.args, **options)
            context.add_linking_libs([lowered.library])
            return context.call_internal(builder, lowered.fndesc, signature, arguments)

        infer_global(function, types.Function(Typing))
        return function

    return register


def inlined(function: Function) -> Function:
    """Mark a function as part of whichever kernel calls it."""
    return _callable_in_kernels(attribute="alwaysinline")(function)


def outlined(function: Function) -> Function:
    """Like `inlined`, but the optimiser may keep it apart."""
    return _callable_in_kernels()(function)


def rare(function: Function) -> Function:
    """Like `inlined`, for a function that is kept out of the hot path."""
    return _callable_in_kernels(attribute="noinline")(function)


def summing(function: Function) -> Function:
    """Like `outlined`, and free to add up reals in any order, so that its loops vectorise."""
    return _callable_in_kernels(reorders_sums=True)(function)


def kernel_module(name: str, function: Callable[..., Any]) -> Any:
    """A function whose annotations are `int`, `float` and block classes, as a C function."""
    hints = inspect.get_annotations(function, eval_str=True)
    result = hints.pop("return")
    arguments = tuple(map(numba_type, hints.values()))
    with COMPILE_LOCK:
        lowered = _lowered(function, arguments, numba_type(result), "alwaysinline")
        entry = _c_entry(name, lowered.fndesc.llvm_func_name, list(hints.values()), result)
        module = lowered.library._final_module.clone()
        module.link_in(llvm.parse_assembly(f'target datalayout = "{module.data_layout}"\n{entry}'))
    return module


def _c_entry(name: str, inner: str, hints: list[Any], result: Any) -> str:
    """Numba's functions return a status, and give their result through a pointer."""
    spelling = {int: "i64", float: "double", None: "void"}
    parameters = [f"{spelling.get(hint, 'ptr')} %a{at}" for at, hint in enumerate(hints)]
    passed, kind = ", ".join(["ptr %result", "ptr %error", *parameters]), spelling[result]
    ending = f"%value = load {kind}, ptr %result\nret {kind} %value" if result else "ret void"
    return f"""
        declare i32 @"{inner}"({passed})
        declare void @{INDEX_FAULT}()
        define {kind} @"{name}"({", ".join(parameters)}) nounwind {{
            %result = alloca i64
            %error = alloca ptr
            %status = call i32 @"{inner}"({passed})
            %failed = icmp ne i32 %status, 0
            br i1 {"%failed" if numba.config.BOUNDSCHECK else "false"}, label %fault, label %done
        fault:
            call void @{INDEX_FAULT}()
            br label %done
        done:
            {ending}
        }}"""
