"""Circuits with several outputs: the digital multiplier, and random ones."""

from collections.abc import Iterator
from itertools import repeat

import numpy as np

from metaopt.core.family import Family, Instance, endless, task_instance
from metaopt.parameters import Parameter
from metaopt.problems.mixing import with_levels
from metaopt.problems.truth_table import TruthTable, all_rows

_GATES = (np.logical_and, np.logical_or, np.logical_xor, np.greater)
_OUTPUTS = 2


def multiplier(rng: np.random.Generator, size: int) -> Iterator[Instance]:
    """Both numbers and their product have their highest bit first."""
    bits = all_rows(2 * size)[:, ::-1]
    first, second = np.divmod(np.arange(len(bits)), 1 << size)
    instance = task_instance(TruthTable(bits, bits[first * second]), bits, size)
    instance.name = f"multiplier-{size}"
    return repeat(instance)


def random_circuit(rng: np.random.Generator, size: int, inputs: int) -> Instance:
    """Each gate computes something new, and reads one of the last two wires and any other."""
    rows = all_rows(inputs)
    wires = list(rows.T[rng.permutation(inputs)])
    while len(wires) < inputs + size:
        operands = [wires[-1 - rng.integers(2)], wires[rng.integers(len(wires))]]
        wire = _GATES[rng.integers(len(_GATES))](*operands[:: rng.choice([-1, 1])])
        if wire.any() and not any((wire == other).all() for other in wires):
            wires.append(wire)
    outputs = np.column_stack(wires[-_OUTPUTS:])
    return task_instance(TruthTable(rows, outputs), outputs)


FAMILIES = [
    Family(
        "multiplier",
        multiplier,
        options=(Parameter("size", 3, "bits in each number", limits=(1, 6)),),
        solvers=("push",),
        budget=20_000_000,
    ),
    with_levels(
        Family(
            "random-circuit",
            endless(random_circuit),
            options=(
                Parameter("size", 5, "gates", limits=(2, 200)),
                Parameter("inputs", 4, limits=(4, 12)),
            ),
            solvers=("push",),
            budget=1500,
        ),
        size=3,
        inputs=1,
    ),
]
