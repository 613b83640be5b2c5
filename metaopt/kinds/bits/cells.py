"""Woodward and Swan's cells: the string as numbers that a program reads and writes."""

from metaopt.core.moves import log_move
from metaopt.kinds.bits.state import BitFrame, BitSearch
from metaopt.machine.addressing import cell_of
from metaopt.native.intrinsics import bits_of, real_from
from metaopt.native.jit import inlined


@inlined
def _signed(search: BitSearch, cell: int, value: float) -> float:
    """The value times the cell's bit as -1 or 1. Programs often wait for this, so it is an xor."""
    is_clear = 0 if cell == 0 else 1 - search.member.bits[cell - 1]
    signed: float = real_from(bits_of(value) ^ is_clear << 63)
    return signed


@inlined
def _touch(search: BitSearch, frame: BitFrame, cell: int) -> None:
    """Cell 0 counts as touched from the start, so it never enters the list."""
    search.touched[frame.touched] = cell
    frame.touched += 1 - search.is_touched[cell]
    search.is_touched[cell] = 1


def read_cell(search: BitSearch, frame: BitFrame, register: float) -> float:
    cell = cell_of(search, register)
    return _signed(search, cell, search.cells[cell])


def write_cell(search: BitSearch, frame: BitFrame, register: float, value: float) -> float:
    cell = cell_of(search, register)
    search.cells[cell] = _signed(search, cell, value)
    _touch(search, frame, cell)
    return 0.0


def collect_cells(search: BitSearch, frame: BitFrame) -> float:
    """Flip the bits whose cells ended on the other side of 0, and clean the cells."""
    for index in range(frame.touched):
        cell = search.touched[index]
        bit = search.member.bits[cell - 1]
        unchanged = (search.cells[cell] * (2.0 * bit - 1.0) > 0.0) == bit
        log_move(search, cell - 1)
        search.log_length -= unchanged
        search.cells[cell], search.is_touched[cell] = 1.0, 0
    search.cells[0] = 0.0
    return 0.0
