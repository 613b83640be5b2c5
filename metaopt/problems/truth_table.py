"""Boolean functions given by their rows, for MOSES's formulas and Push's circuits."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from metaopt.native.blocks import Int64s

Booleans = NDArray[np.bool_]
MAX_VARIABLES = 64


@dataclass(frozen=True, eq=False)
class TruthTable:
    """Both arrays have a row for each case. The last `held_out` rows are the test cases."""

    inputs: Booleans
    outputs: Booleans
    held_out: int = 0
    names: tuple[str, ...] = ()  # of the inputs, if they have any
    noisy: bool = False  # the rows are observations, so a perfect fit is not to be expected

    @property
    def training_rows(self) -> int:
        return len(self.inputs) - self.held_out


def all_rows(variables: int) -> Booleans:
    """Row r spells r, lowest bit first."""
    return (np.arange(1 << variables)[:, None] >> np.arange(variables) & 1).astype(bool)


def packed(rows: Booleans) -> Int64s:
    """For each column, its rows as the bits of words. Spare bits are 0."""
    padded = np.pad(rows, ((0, -len(rows) % 64), (0, 0)))
    return np.ascontiguousarray(np.packbits(padded.T, axis=1, bitorder="little")).view(np.int64)
