"""Vector instructions in kernels: a few neighbouring elements of an array, worked on at once.

Lanes take `*`, `&` and comparisons, with other lanes or with a number on the right.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_builtin
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, models, register_model

from metaopt.native.intrinsics import first_element
from metaopt.native.jit import inlined

LANES = 32
_COMPARISONS = {operator.gt: ">", operator.le: "<=", operator.eq: "==", operator.ne: "!="}


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"lanes({element})")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, LANES))


def _shared(left: _Lanes, right: Any) -> _Lanes:
    """Reals win over integers, and a plain number takes the lanes' type."""
    return right if isinstance(getattr(right, "element", None), types.Float) else left


def _cast(context: Any, builder: Any, value: Any, kind: Any, wanted: _Lanes) -> Any:
    vector = context.get_value_type(wanted)
    if isinstance(kind, _Lanes):
        return value if kind == wanted else builder.sitofp(value, vector)
    number = context.cast(builder, value, kind, wanted.element)
    first = builder.insert_element(vector(None), number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(None))


def _define(operation: Any) -> None:
    @infer_global(operation)
    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, kinds: Any, _: Any) -> Any:
            if not isinstance(kinds[0], _Lanes):
                return None
            return (_Lanes(types.boolean) if operation in _COMPARISONS else _shared(*kinds))(*kinds)

    @lower_builtin(operation, _Lanes, types.Any)  # type: ignore[untyped-decorator]
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        shared, pairs = _shared(*signature.args), zip(values, signature.args, strict=True)
        operands = [_cast(context, builder, *pair, shared) for pair in pairs]
        is_real = isinstance(shared.element, types.Float)
        if operation in _COMPARISONS:
            compare = builder.fcmp_ordered if is_real else builder.icmp_signed
            return compare(_COMPARISONS[operation], *operands)
        multiply = builder.fmul if is_real else builder.mul
        return (builder.and_ if operation is operator.and_ else multiply)(*operands)


for _operation in (*_COMPARISONS, operator.mul, operator.and_):
    _define(_operation)


@intrinsic  # type: ignore[untyped-decorator]
def _load(typing_context: Any, array: Any, index: Any, last: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.gep(first_element(context, builder, array, values[0]), [values[1]])
        vector = context.get_value_type(signature.return_type)
        return builder.load(builder.bitcast(first, vector.as_pointer()), align=1)

    return _Lanes(array.dtype)(array, types.int64, last), generate


@inlined
def lanes(array: Any, first: int) -> Any:
    """The array needs room for all of them, which reading the last one checks in the tests."""
    return _load(array, first, array[first + LANES - 1])


@intrinsic  # type: ignore[untyped-decorator]
def blend(typing_context: Any, condition: Any, chosen: Any, other: Any) -> Any:
    """In each lane, `chosen` if the condition holds and otherwise `other`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(*values[:2], _cast(context, builder, values[2], other, chosen))

    return chosen(condition, chosen, other), generate


@intrinsic  # type: ignore[untyped-decorator]
def mask_of(typing_context: Any, condition: Any) -> Any:
    """A number with a bit for each lane in which the condition holds."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(LANES)), cgutils.intp_t)

    return types.int64(condition), generate


@intrinsic  # type: ignore[untyped-decorator]
def largest(typing_context: Any, integers: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0].type
        name = f"llvm.vector.reduce.smax.v{LANES}{vector.element}"
        prototype = ir.FunctionType(vector.element, [vector])
        return builder.call(cgutils.get_or_insert_function(builder.module, prototype, name), values)

    return integers.element(integers), generate


@inlined
def first_lanes(count: int) -> int:
    """The mask of so many lanes, or of all."""
    return (1 << min(count, LANES)) - 1
