"""Blocks: records of numbers and arrays in one piece of memory, shared by Python and kernels.

A subclass declares its fields as annotations. An array field is stored as an offset from the
block's start, so a block can be copied, hashed or sent to a worker as plain bytes. A field that is
itself a block is stored as an address. A subclass's header extends its base's, so a kernel
written for the base accepts it. A subclass may declare a block field again, with a narrower class.

In Python an array field is a NumPy view. In a kernel it is a bare pointer, good for indexing only,
unless NUMBA_BOUNDSCHECK is set: then it is an array and every index is checked. The optimiser is
told that fields of different names, and arrays of different types, never overlap.
"""

import inspect
import operator
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Self, get_args

import numpy as np
from llvmlite import ir
from numba import config, from_dtype, types
from numba.core import cgutils
from numba.core.imputils import lower_builtin, lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import (
    AbstractTemplate,
    AttributeTemplate,
    infer_getattr,
    infer_global,
)
from numba.extending import models, register_model
from numba.np.arrayobj import populate_array
from numpy.typing import NDArray

from metaopt.errors import InputError

Int8s = NDArray[np.int8]
Int16s = NDArray[np.int16]
Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
Float32s = NDArray[np.float32]
Float64s = NDArray[np.float64]
_ELEMENTS: dict[Any, np.dtype[Any]] = {
    Int8s: np.dtype(np.int8),
    Int16s: np.dtype(np.int16),
    Int32s: np.dtype(np.int32),
    Int64s: np.dtype(np.int64),
    Float32s: np.dtype(np.float32),
    Float64s: np.dtype(np.float64),
}

WORD = 8
_LINE, _LONG_ARRAY = 8, 128  # in words: long arrays start on a cache line, for vector instructions
SETTING_PREFIX = "setting."
Fixed = Annotated[int, "fixed"]  # no kernel changes it, so it can stay in a register
Setting = Annotated[int, "setting"]  # like Fixed, and linking may make it a constant


class _Field(NamedTuple):
    word: int
    hint: Any
    element: np.dtype[Any] | None  # set for arrays, which take two words: offset and length
    mark: str | None
    full_name: str  # with that of the class that declares it


@cache
def _layout(block_class: type) -> tuple[dict[str, _Field], int]:
    fields, word = dict[str, _Field](), 0
    for base in reversed(block_class.__mro__[: block_class.__mro__.index(Block)]):
        for name, declared in inspect.get_annotations(base, eval_str=True).items():
            hint, mark = (
                get_args(declared) if hasattr(declared, "__metadata__") else (declared, None)
            )
            element = _ELEMENTS.get(hint)
            if name in fields:
                fields[name] = fields[name]._replace(hint=hint)
                continue
            fields[name] = _Field(word, hint, element, mark, f"{base.__name__}.{name}")
            word += 1 if element is None else 2
    return fields, word


def fields_of(block_class: type) -> dict[str, _Field]:
    return _layout(block_class)[0]


def setting_names(block_class: type) -> dict[str, str]:
    """For each `Setting`, the name that the linker knows it by."""
    fields = fields_of(block_class).items()
    return {name: field.full_name for name, field in fields if field.mark == "setting"}


def _zeros(count: int) -> Int64s:
    words = np.zeros(count + _LINE, np.int64)
    return words[-words.ctypes.data // WORD % _LINE :][:count]


def _fill(array: NDArray[Any], values: NDArray[Any], name: str) -> None:
    array[:] = values
    if values.dtype.kind == "f" != array.dtype.kind and (array != values).any():
        raise InputError(f"{name} must hold whole numbers; multiply them by a power of 10")


class Block:
    """Build with a keyword for each field that is not 0 or empty.

    An array field takes its contents, or a length for that many zeros.
    """

    __slots__ = ("address", "held", "words")
    address: int
    held: list[Any]  # the blocks that it was built with, which must live as long
    words: Int64s

    def __init__(self, **values: Any) -> None:
        fields, end = self._layout()
        header = [0] * end
        for name, value in values.items():
            word, _, element, *_ = fields[name]
            if element is not None:
                length = value if isinstance(value, int) else np.size(value)
                needed = -(-length * element.itemsize // WORD)
                end += -end % _LINE if needed >= _LONG_ARRAY else 0
                header[word : word + 2] = end * WORD, length
                end += needed
        try:
            words = _zeros(end)
        except MemoryError:
            cause = f"there is no room in memory for {end * WORD / 2**30:,.1f} GiB"
            raise InputError(f"{cause}; lower the population or the size") from None
        words[: len(header)] = header
        self._adopt(words)
        object.__setattr__(
            self, "held", [each for each in values.values() if isinstance(each, Block)]
        )
        for name, value in values.items():
            if fields[name].element is None:
                setattr(self, name, value)
            elif not isinstance(value, int):
                _fill(getattr(self, name), np.ravel(value), name)

    def copies(self, **arrays: NDArray[Any]) -> list[Self]:
        """A copy for each row of the given tables, with that row in the array field of its name."""
        table = np.tile(self.words, (len(next(iter(arrays.values()))), 1))
        for name, rows in arrays.items():
            word, _, element, *_ = self._layout()[0][name]
            offset, stride = self.words[word], (self.words.nbytes, rows.itemsize)
            if len(rows):
                np.ndarray(rows.shape, element, table, offset, stride)[:] = rows
        blocks = [object.__new__(type(self)) for _ in range(len(table))]
        address, size, assign = table.ctypes.data, self.words.nbytes, object.__setattr__
        for block, words in zip(blocks, table, strict=True):
            assign(block, "words", words)
            assign(block, "address", address)
            address += size
        return blocks

    @property
    def header(self) -> Int64s:
        return self.words[: self._layout()[1]]

    def settings(self) -> dict[str, Any]:
        return {full: getattr(self, name) for name, full in setting_names(type(self)).items()}

    def __getstate__(self) -> bytes:
        return self.words.tobytes()

    def __setstate__(self, state: bytes) -> None:
        self._adopt(np.frombuffer(state, np.int64).copy())

    @classmethod
    def _layout(cls) -> tuple[dict[str, _Field], int]:
        block_class: type = cls
        return _layout(block_class)

    def _adopt(self, words: Int64s) -> None:
        object.__setattr__(self, "words", words)
        object.__setattr__(self, "address", words.ctypes.data)

    if not TYPE_CHECKING:  # so that the type checker still reports a misspelt field

        def __getattr__(self, name: str) -> Any:
            if name not in (fields := self._layout()[0]):
                raise AttributeError(name)
            word, hint, element, *_ = fields[name]
            if element is not None:
                offset, length = self.words[word : word + 2].tolist()
                return np.ndarray(length, element, self.words, offset)
            return (self.words.view(np.float64) if hint is float else self.words).item(word)

        def __setattr__(self, name: str, value: Any) -> None:
            word, hint, *_ = self._layout()[0][name]
            words = self.words.view(np.float64) if hint is float else self.words
            words[word] = value.address if isinstance(value, Block) else value


class BlockType(types.Type):  # type: ignore[misc]
    def __init__(self, block_class: type) -> None:
        self.block_class = block_class
        super().__init__(f"{block_class.__module__}.{block_class.__name__}")


class _Elements(types.Type):  # type: ignore[misc]
    """An array field in a kernel. Its integers are read as 64 bits wide, as indices are."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"elements({dtype})")


@infer_global(operator.getitem)
class _Reading(AbstractTemplate):  # type: ignore[misc]
    def generic(self, kinds: Any, _: Any) -> Any:
        if not isinstance(array := kinds[0], _Elements):
            return None
        return (types.int64 if array.dtype in types.integer_domain else array.dtype)(
            array, types.int64
        )


@infer_global(operator.setitem)
class _Writing(AbstractTemplate):  # type: ignore[misc]
    def generic(self, kinds: Any, _: Any) -> Any:
        array = kinds[0]
        return types.none(array, types.int64, array.dtype) if isinstance(array, _Elements) else None


register_model(BlockType)(models.OpaqueModel)
register_model(_Elements)(models.PointerModel)


def numba_type(hint: Any) -> Any:
    plain = {int: types.int64, float: types.float64, None: types.void}
    return plain[hint] if hint in plain else BlockType(hint)


def _field_type(field: _Field) -> Any:
    if field.element is None:
        return numba_type(field.hint)
    element = from_dtype(field.element)
    return types.Array(element, 1, "C") if config.BOUNDSCHECK else _Elements(element)


@infer_getattr
class _Attributes(AttributeTemplate):  # type: ignore[misc]
    key = BlockType

    def generic_resolve(self, block: BlockType, name: str) -> Any:
        field = _layout(block.block_class)[0].get(name)
        return field and _field_type(field)


def _pointer(builder: Any, block: Any, offset: Any, pointee: Any) -> Any:
    offset = ir.IntType(64)(offset) if isinstance(offset, int) else offset
    return builder.bitcast(builder.gep(block, [offset], inbounds=True), pointee.as_pointer())


def _tag_aliasing(builder: Any, access: Any, name: object) -> Any:
    """Tell LLVM that only accesses of this name reach the same memory."""
    node, start = builder.module.add_metadata, cgutils.intp_t(0)
    kind = node([str(name), node(["blocks"]), start])
    access.set_metadata("tbaa", node([kind, kind, start]))
    return access


def _load_invariant(builder: Any, slot: Any) -> Any:
    load = builder.load(slot)
    load.set_metadata("invariant.load", builder.module.add_metadata([]))
    return load


def _read_setting(builder: Any, slot: Any, full_name: str) -> Any:
    """Read a setting through a function that the linker defines."""
    prototype = ir.FunctionType(cgutils.intp_t, [slot.type])
    reader = cgutils.get_or_insert_function(builder.module, prototype, SETTING_PREFIX + full_name)
    reader.attributes.update({"readnone", "nounwind"})
    return builder.call(reader, [slot])


@lower_builtin(operator.getitem, _Elements, types.Integer)  # type: ignore[untyped-decorator]
def _load_element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    slot = builder.gep(arguments[0], [arguments[1]], inbounds=True)
    element = _tag_aliasing(builder, builder.load(slot), signature.args[0])
    return context.cast(builder, element, signature.args[0].dtype, signature.return_type)


@lower_builtin(operator.setitem, _Elements, types.Integer, types.Any)  # type: ignore[untyped-decorator]
def _store_element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    slot = builder.gep(arguments[0], [arguments[1]], inbounds=True)
    _tag_aliasing(builder, builder.store(arguments[2], slot), signature.args[0])
    return context.get_dummy_value()


@lower_getattr_generic(BlockType)  # type: ignore[untyped-decorator]
def _load_field(context: Any, builder: Any, block_type: BlockType, block: Any, name: str) -> Any:
    field = _layout(block_type.block_class)[0][name]
    kind = _field_type(field)
    if field.element is None:
        slot = _pointer(builder, block, field.word * WORD, context.get_value_type(kind))
        if field.mark == "setting":
            return _read_setting(builder, slot, field.full_name)
        return (
            _load_invariant(builder, slot)
            if field.mark
            else _tag_aliasing(builder, builder.load(slot), name)
        )
    offset, length = (
        _load_invariant(builder, _pointer(builder, block, word * WORD, cgutils.intp_t))
        for word in (field.word, field.word + 1)
    )
    data = _pointer(builder, block, offset, context.get_data_type(kind.dtype))
    if not config.BOUNDSCHECK:
        return data
    array, width = context.make_array(kind)(context, builder), field.element.itemsize
    populate_array(array, data, [length], [cgutils.intp_t(width)], width, meminfo=None)
    return array._getvalue()


@lower_setattr_generic(BlockType)  # type: ignore[untyped-decorator]
def _store_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (block_type, value_type), (block, value) = signature.args, arguments
    field = _layout(block_type.block_class)[0][name]
    value = context.cast(builder, value, value_type, _field_type(field))
    slot = _pointer(builder, block, field.word * WORD, value.type)
    _tag_aliasing(builder, builder.store(value, slot), name)
