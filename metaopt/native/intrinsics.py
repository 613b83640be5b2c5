"""Machine operations that Numba has no words for. They work inside kernels only."""

import platform
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_INT, _WIDE, _DOUBLE = ir.IntType(64), ir.IntType(128), ir.DoubleType()


def _operation(
    result: Any, typing: Callable[..., Any] | None = None
) -> Callable[[Callable[..., Any]], Any]:
    """Turn `emit(builder, *operands)` into an intrinsic. Numbers arrive as 64 bits wide."""

    def widened(kind: Any) -> Any:
        return types.int64 if isinstance(kind, types.Integer | types.Boolean) else kind

    def decorate(emit: Callable[..., Any]) -> Any:
        def define(typing_context: Any, *kinds: Any) -> Any:
            operands = [widened(kind) for kind in kinds]

            def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
                values = cgutils.unpack_tuple(builder, packed[0])
                casts = zip(values, signature.args[0], operands, strict=True)
                value = emit(builder, *(context.cast(builder, *cast) for cast in casts))
                return context.get_dummy_value() if result is types.void else value

            returned = typing(*operands) if typing else result
            return returned(types.StarArgTuple.from_types(kinds)), generate

        define.__name__ = emit.__name__
        return intrinsic(define)

    return decorate


def _call(builder: Any, result: Any, address: Any, arguments: tuple[Any, ...]) -> Any:
    prototype = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(builder.inttoptr(address, prototype.as_pointer()), arguments)


@_operation(types.void)
def call(builder: Any, address: Any, *arguments: Any) -> None:
    """Call the kernel at `address`."""
    _call(builder, ir.VoidType(), address, arguments)


@_operation(types.int64)
def call_for_int(builder: Any, address: Any, *arguments: Any) -> Any:
    return _call(builder, _INT, address, arguments)


@_operation(types.float64)
def call_for_float(builder: Any, address: Any, *arguments: Any) -> Any:
    return _call(builder, _DOUBLE, address, arguments)


@_operation(None, typing=lambda example, _: example)
def block_at(builder: Any, example: Any, address: Any) -> Any:
    """The block at `address`, of the same class as `example`."""
    return builder.inttoptr(address, example.type)


@_operation(types.void)
def copy_block(builder: Any, target: Any, source: Any, size: Any) -> None:
    cgutils.raw_memcpy(builder, target, source, size, 1)


def _word(builder: Any, block: Any, index: Any) -> Any:
    return builder.gep(builder.bitcast(block, _INT.as_pointer()), [index], inbounds=True)


@_operation(types.int64)
def load_word(builder: Any, block: Any, index: Any) -> Any:
    return builder.load(_word(builder, block, index))


@_operation(types.void)
def store_word(builder: Any, block: Any, index: Any, value: Any) -> None:
    builder.store(value, _word(builder, block, index))


@_operation(types.int64)
def truncated_quotient(builder: Any, dividend: Any, divisor: Any) -> Any:
    """Rounded towards zero, without Python's checks."""
    return builder.sdiv(dividend, divisor)


@_operation(types.int64)
def wrapping_add(builder: Any, left: Any, right: Any) -> Any:
    return builder.add(left, right)


def _wide_product(builder: Any, left: Any, right: Any) -> tuple[Any, Any]:
    product = builder.mul(builder.zext(left, _WIDE), builder.zext(right, _WIDE))
    return builder.trunc(builder.lshr(product, _WIDE(64)), _INT), builder.trunc(product, _INT)


@_operation(types.int64)
def high_product(builder: Any, left: Any, right: Any) -> Any:
    """The upper half of the unsigned 128-bit product."""
    return _wide_product(builder, left, right)[0]


@_operation(types.int64)
def folded_product(builder: Any, left: Any, right: Any) -> Any:
    """The two halves of the unsigned 128-bit product, exclusive-ored."""
    return builder.xor(*_wide_product(builder, left, right))


@_operation(types.int64)
def clock_ticks(builder: Any) -> Any:
    """The CPU's counter, for shares of a run's time. It is 0 where programs may not read it."""
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return _INT(0)
    counter = ir.FunctionType(_INT, [])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, counter, "llvm.readcyclecounter"), []
    )


@_operation(types.int64)
def count_ones(builder: Any, word: Any) -> Any:
    return builder.ctpop(word)


@_operation(types.int64)
def count_trailing_zeros(builder: Any, word: Any) -> Any:
    return builder.cttz(word, cgutils.false_bit)


@_operation(types.int64)
def bits_of(builder: Any, real: Any) -> Any:
    return builder.bitcast(real, _INT)


@_operation(types.float64)
def real_from(builder: Any, bits: Any) -> Any:
    return builder.bitcast(bits, _DOUBLE)


@_operation(None, typing=lambda _, chosen, other: chosen)
def choose(builder: Any, condition: Any, chosen: Any, other: Any) -> Any:
    """`chosen if condition else other` without a branch, for conditions no CPU can predict."""
    choice = builder.select(builder.icmp_signed("!=", condition, _INT(0)), chosen, other)
    choice.set_metadata("unpredictable", builder.module.add_metadata([]))
    return choice


@_operation(types.void)
def assume(builder: Any, condition: Any) -> None:
    """Let the compiler rely on a condition that always holds."""
    builder.assume(builder.icmp_signed("!=", condition, _INT(0)))


@intrinsic  # type: ignore[untyped-decorator]
def address_of_array(typing_context: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ptrtoint(first_element(context, builder, array, arguments[0]), _INT)

    return types.int64(array), generate


def first_element(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    """A pointer to an array's first element, whether or not indices are checked."""
    is_checked = isinstance(kind, types.Array)
    return context.make_array(kind)(context, builder, array).data if is_checked else array
