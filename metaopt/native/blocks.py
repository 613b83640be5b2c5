"""Blocks: records of numbers and arrays in one piece of memory, shared by Python and kernels.

A subclass declares its fields as annotations. An array field is stored as an offset from the
block's start, so a block can be copied, hashed or sent to a worker as plain bytes. A field that is
itself a block is stored as an address. A subclass's header extends its base's, so a kernel
written for the base accepts it.

In Python an array field is a NumPy view. In a kernel it is a bare pointer, good for indexing only,
unless NUMBA_BOUNDSCHECK is set: then it is an array and every index is checked.
"""

import inspect
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Self, get_args

import numpy as np
from llvmlite import ir
from numba import config, from_dtype, types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import models, register_model
from numba.np.arrayobj import populate_array
from numpy.typing import NDArray

from metaopt.errors import InputError

Int8s = NDArray[np.int8]
Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
Float32s = NDArray[np.float32]
Float64s = NDArray[np.float64]
_ELEMENTS: dict[Any, np.dtype[Any]] = {
    Int8s: np.dtype(np.int8),
    Int32s: np.dtype(np.int32),
    Int64s: np.dtype(np.int64),
    Float32s: np.dtype(np.float32),
    Float64s: np.dtype(np.float64),
}

WORD = 8
# Marks for `Annotated` fields, which let the compiler keep them in registers across stores.
FIXED = "invariant.load"  # no kernel changes it
FIXED_IN_CHILD = "metaopt.fixed"  # it does not change while an operator runs
Fixed = Annotated[int, FIXED]


class _Field(NamedTuple):
    word: int
    hint: Any
    element: np.dtype[Any] | None  # set for arrays, which take two words: offset and length
    mark: str | None


@cache
def _layout(block_class: type) -> tuple[dict[str, _Field], int]:
    fields, word = {}, 0
    for base in reversed(block_class.__mro__[: block_class.__mro__.index(Block)]):
        for name, declared in inspect.get_annotations(base, eval_str=True).items():
            hint, mark = (
                get_args(declared) if hasattr(declared, "__metadata__") else (declared, None)
            )
            element = _ELEMENTS.get(hint)
            fields[name] = _Field(word, hint, element, mark)
            word += 1 if element is None else 2
    return fields, word


def header_words(block_class: type) -> int:
    return _layout(block_class)[1]


class Block:
    """Build with a keyword for each field that is not 0 or empty.

    An array field takes its contents, or a length for that many zeros.
    """

    __slots__ = ("address", "words")
    address: int
    words: Int64s

    def __init__(self, **values: Any) -> None:
        fields, end = self._layout()
        header = [0] * end
        for name, value in values.items():
            word, _, element, _ = fields[name]
            if element is not None:
                length = value if isinstance(value, int) else np.size(value)
                header[word : word + 2] = end * WORD, length
                end += -(-length * element.itemsize // WORD)
        try:
            words = np.zeros(end, np.int64)
        except MemoryError:
            cause = f"there is no room in memory for {end * WORD / 2**30:,.1f} GiB"
            raise InputError(f"{cause}; lower the population or the size") from None
        words[: len(header)] = header
        self._adopt(words)
        for name, value in values.items():
            if fields[name].element is None:
                setattr(self, name, value)
            elif not isinstance(value, int):
                getattr(self, name)[:] = np.ravel(value)

    def copies(self, **arrays: NDArray[Any]) -> list[Self]:
        """A copy for each row of the given tables, with that row in the array field of its name."""
        table = np.tile(self.words, (len(next(iter(arrays.values()))), 1))
        for name, rows in arrays.items():
            word, _, element, _ = self._layout()[0][name]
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
            word, hint, element, _ = fields[name]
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


register_model(BlockType)(models.OpaqueModel)


def numba_type(hint: Any) -> Any:
    plain = {int: types.int64, float: types.float64, None: types.void}
    return plain[hint] if hint in plain else BlockType(hint)


def _field_type(field: _Field) -> Any:
    if field.element is None:
        return numba_type(field.hint)
    element = from_dtype(field.element)
    return types.Array(element, 1, "C") if config.BOUNDSCHECK else types.CPointer(element)


@infer_getattr
class _Attributes(AttributeTemplate):  # type: ignore[misc]
    key = BlockType

    def generic_resolve(self, block: BlockType, name: str) -> Any:
        field = _layout(block.block_class)[0].get(name)
        return field and _field_type(field)


def _pointer(builder: Any, block: Any, offset: Any, pointee: Any) -> Any:
    offset = ir.IntType(64)(offset) if isinstance(offset, int) else offset
    return builder.bitcast(builder.gep(block, [offset], inbounds=True), pointee.as_pointer())


def _marked(builder: Any, load: Any, mark: str | None) -> Any:
    if mark:
        load.set_metadata(mark, builder.module.add_metadata([]))
    return load


@lower_getattr_generic(BlockType)  # type: ignore[untyped-decorator]
def _load_field(context: Any, builder: Any, block_type: BlockType, block: Any, name: str) -> Any:
    field = _layout(block_type.block_class)[0][name]
    kind = _field_type(field)
    if field.element is None:
        slot = _pointer(builder, block, field.word * WORD, context.get_value_type(kind))
        return _marked(builder, builder.load(slot), field.mark)
    offset, length = (
        _marked(builder, builder.load(_pointer(builder, block, word * WORD, cgutils.intp_t)), FIXED)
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
    builder.store(value, _pointer(builder, block, field.word * WORD, value.type))
