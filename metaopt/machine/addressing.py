"""From register values to cells and positions."""

from metaopt.machine.instructions.table import Frame
from metaopt.native.intrinsics import bits_of, real_from
from metaopt.native.jit import inlined
from metaopt.search.moves import log_flip
from metaopt.search.state import Search


@inlined
def cell_of(search: Search, value: float) -> int:
    size = abs(value)
    cell = int(size) if size < 2.0**31 else 0  # NaN fails the comparison too
    if cell == 0 or cell <= search.size:
        return cell
    return cell % (search.size + 1)


@inlined
def position_of(search: Search, value: float) -> int:
    """Registers name a position by its cell, so 0 is no position, which is -1 here."""
    return cell_of(search, value) - 1


@inlined
def _signed(search: Search, cell: int, value: float) -> float:
    """The value times the cell's bit as -1 or 1. Programs often wait for this, so it is an xor."""
    is_clear = 0 if cell == 0 else 1 - search.member.bits[cell - 1]
    signed: float = real_from(bits_of(value) ^ is_clear << 63)
    return signed


@inlined
def _touch(search: Search, frame: Frame, cell: int) -> None:
    """Cell 0 counts as touched from the start, so it never enters the list."""
    search.touched[frame.touched] = cell
    frame.touched += 1 - search.is_touched[cell]
    search.is_touched[cell] = 1


def read_cell(search: Search, frame: Frame, register: float) -> float:
    cell = cell_of(search, register)
    return _signed(search, cell, search.cells[cell])


def write_cell(search: Search, frame: Frame, register: float, value: float) -> float:
    cell = cell_of(search, register)
    search.cells[cell] = _signed(search, cell, value)
    _touch(search, frame, cell)
    return 0.0


def collect_cells(search: Search, frame: Frame) -> float:
    """Flip the bits whose cells ended on the other side of 0, and clean the cells."""
    for index in range(frame.touched):
        cell = search.touched[index]
        bit = search.member.bits[cell - 1]
        unchanged = (search.cells[cell] * (2.0 * bit - 1.0) > 0.0) == bit
        log_flip(search, cell - 1)
        search.flip_count -= unchanged
        search.cells[cell], search.is_touched[cell] = 1.0, 0
    search.cells[0] = 0.0
    return 0.0
