"""Vector instructions in kernels: a few neighbouring elements of an array, worked on at once.

Lanes take `+`, `-`, `*`, `&`, `|` and comparisons, with other lanes or a number on the right.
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

LANES, FEW_LANES = 32, 8
_COMPARISONS = {
    operator.gt: ">",
    operator.lt: "<",
    operator.le: "<=",
    operator.eq: "==",
    operator.ne: "!=",
}
_ARITHMETIC = {
    operator.add: "add",
    operator.sub: "sub",
    operator.mul: "mul",
    operator.and_: "and_",
    operator.or_: "or_",
}


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any, count: int) -> None:
        self.element, self.count = element, count
        super().__init__(f"lanes({element}, {count})")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.count))


def _shared(left: _Lanes, right: Any) -> _Lanes:
    """Reals win over integers, and a plain number takes the lanes' type."""
    return right if isinstance(getattr(right, "element", None), types.Float) else left


def _cast(context: Any, builder: Any, value: Any, kind: Any, wanted: _Lanes) -> Any:
    vector = context.get_value_type(wanted)
    if isinstance(kind, _Lanes):
        return value if kind == wanted else builder.sitofp(value, vector)
    number = context.cast(builder, value, kind, wanted.element)
    first = builder.insert_element(vector(None), number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, wanted.count)(None))


def _define(operation: Any) -> None:
    @infer_global(operation)
    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, kinds: Any, _: Any) -> Any:
            if not isinstance(kinds[0], _Lanes):
                return None
            truths = _Lanes(types.boolean, kinds[0].count)
            return (truths if operation in _COMPARISONS else _shared(*kinds))(*kinds)

    @lower_builtin(operation, _Lanes, types.Any)  # type: ignore[untyped-decorator]
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        shared, pairs = _shared(*signature.args), zip(values, signature.args, strict=True)
        operands = [_cast(context, builder, *pair, shared) for pair in pairs]
        is_real = isinstance(shared.element, types.Float)
        if operation in _COMPARISONS:
            compare = builder.fcmp_ordered if is_real else builder.icmp_signed
            return compare(_COMPARISONS[operation], *operands)
        return getattr(builder, "f" * is_real + _ARITHMETIC[operation])(*operands)


for _operation in (*_COMPARISONS, *_ARITHMETIC):
    _define(_operation)


def _lanes_at(context: Any, builder: Any, array: Any, values: Any, kind: _Lanes) -> Any:
    first = builder.gep(first_element(context, builder, array, values[0]), [values[1]])
    return builder.bitcast(first, context.get_value_type(kind).as_pointer())


def _loader(count: int) -> Any:
    def load(typing_context: Any, array: Any, index: Any, last: Any) -> Any:
        kind = _Lanes(array.dtype, count)

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.load(_lanes_at(context, builder, array, values, kind), align=1)

        return kind(array, types.int64, last), generate

    return intrinsic(load)


_load, _load_few = _loader(LANES), _loader(FEW_LANES)


@inlined
def lanes(array: Any, first: int) -> Any:
    """LANES elements from `first` on. The last is also read alone, for the bounds check."""
    return _load(array, first, array[first + LANES - 1])


@inlined
def few_lanes(array: Any, first: int) -> Any:
    return _load_few(array, first, array[first + FEW_LANES - 1])


@intrinsic  # type: ignore[untyped-decorator]
def put_lanes(typing_context: Any, array: Any, first: Any, stored: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _lanes_at(context, builder, array, values, stored), align=1)
        return context.get_dummy_value()

    return (
        (types.void(array, types.int64, stored), generate)
        if stored.element == array.dtype
        else None
    )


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
        return builder.zext(builder.bitcast(values[0], ir.IntType(condition.count)), cgutils.intp_t)

    return types.int64(condition), generate


@intrinsic  # type: ignore[untyped-decorator]
def largest(typing_context: Any, integers: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0].type
        name = f"llvm.vector.reduce.smax.v{integers.count}{vector.element}"
        prototype = ir.FunctionType(vector.element, [vector])
        return builder.call(cgutils.get_or_insert_function(builder.module, prototype, name), values)

    return integers.element(integers), generate


@inlined
def larger(one: Any, other: Any) -> Any:
    return blend(one > other, one, other)


@inlined
def first_lanes(count: int) -> int:
    """The mask of so many lanes, or of all."""
    return (1 << min(count, LANES)) - 1
