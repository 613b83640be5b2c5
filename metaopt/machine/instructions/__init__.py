"""The table of instructions. It feeds the parser, printer, variation, compiler and docs."""

from metaopt.machine.instructions import (
    arithmetic,
    control,
    knobs,
    moving,
    picking,
    reading,
    tokens,
)
from metaopt.machine.instructions.table import INSTRUCTIONS

__all__ = [
    "INSTRUCTIONS",
    "arithmetic",
    "control",
    "knobs",
    "moving",
    "picking",
    "reading",
    "tokens",
]
