"""Instructions with which an operator reads the state of a Push or MOSES run, and steers it.

A change lasts until the next one, or until the run ends.
"""

from metaopt.core.state import Context
from metaopt.machine.table import Frame, Group, Trait
from metaopt.native.jit import inlined

on_programs = Group("steering")
_MOST_PRESSURE = 8.0


@inlined
def within(value: float, most: float) -> float:
    """Its absolute value, up to `most`. NaN becomes 0."""
    return min(abs(value), most) if value == value else 0.0


@on_programs("Stagnation", "ow")
def read_stagnation(context: Context, frame: Frame) -> float:
    """a = the share of the run so far that has gone by since its best program was found."""
    return context.stagnation


@on_programs("Pressure", "ow")
def read_pressure(context: Context, frame: Frame) -> float:
    """a = the selection pressure, which starts at 1."""
    return context.pressure


@on_programs("SetPressure", "i", Trait.REMEMBERS)
def set_pressure(context: Context, frame: Frame, pressure: float) -> float:
    """The selection pressure becomes a, up to 8."""
    context.pressure = within(pressure, _MOST_PRESSURE)
    return 0.0
