"""Boolean functions to be written with AND, OR and NOT, judged on every row of their tables."""

from collections.abc import Callable, Iterator
from itertools import repeat
from typing import Any

import numpy as np

from metaopt.core.family import Family, Instance, endless, task_instance
from metaopt.errors import InputError
from metaopt.parameters import Parameter
from metaopt.problems.mixing import with_levels
from metaopt.problems.truth_table import Booleans, TruthTable, all_rows

MAX_INPUTS = 20
_SOLVERS = ("moses", "push")
_BUDGET = 1_000_000
_LEAST_SHARE = 0.2  # of a random formula's rows that are true, and that are false
_DRAWS = 200


def _rows(variables: int) -> Booleans:
    if variables > MAX_INPUTS:
        raise InputError(f"this function has {variables} inputs; the limit is {MAX_INPUTS}")
    return all_rows(variables)


def _number(bits: Booleans) -> Any:
    return bits @ (1 << np.arange(bits.shape[1]))


def _selected(rows: Booleans, address: int) -> Any:
    return rows[np.arange(len(rows)), address + _number(rows[:, :address])]


def parity(size: int, true_when: str) -> tuple[Booleans, Any]:
    rows = _rows(size)
    return rows, rows.sum(axis=1) % 2 == (true_when == "odd")


def multiplexer(address: int, block: int) -> tuple[Booleans, Any]:
    """Each input of the multiplexer is one variable, or the even parity of a block of them."""
    rows = _rows((address + 2**address) * block)
    inputs = rows if block == 1 else rows.reshape(len(rows), -1, block).sum(axis=2) % 2 == 0
    return rows, _selected(inputs, address)


def comparison(size: int) -> tuple[Booleans, Any]:
    rows = _rows(size)
    return rows, _number(rows[:, : size // 2]) < _number(rows[:, size // 2 :])


def majority(size: int) -> tuple[Booleans, Any]:
    rows = _rows(size)
    return rows, 2 * rows.sum(axis=1) > size


def _instance(rows: Booleans, outputs: Any) -> Instance:
    return task_instance(TruthTable(rows, outputs[:, None]), outputs)


def _named(name: str, function: Callable[..., tuple[Booleans, Any]], *options: Parameter) -> Family:
    def generate(rng: np.random.Generator, **given: Any) -> Iterator[Instance]:
        rows, outputs = function(**given)
        table = TruthTable(rows, outputs[:, None])
        return (task_instance(each, outputs) for each in repeat(table))

    return Family(name, generate, options, solvers=_SOLVERS, budget=_BUDGET)


def _random_tree(rng: np.random.Generator, leaves: Booleans) -> Any:
    """Operators alternate, so that the tree does not flatten."""
    if len(leaves) == 1:
        return leaves[0]
    cut = 1 + rng.binomial(len(leaves) - 2, 0.5)
    return ~(_random_tree(rng, leaves[:cut]) & _random_tree(rng, leaves[cut:]))


def _inputs_that_matter(outputs: Booleans, variables: int) -> int:
    cube = outputs.reshape((2,) * variables)
    return sum(bool(np.diff(cube, axis=axis).any()) for axis in range(variables))


def draw_formula(rng: np.random.Generator, size: int, variables: int) -> Instance:
    """Most random formulas collapse, so those that are lopsided or ignore an input are redrawn."""
    rows = _rows(variables)
    for _ in range(_DRAWS):
        used = rng.permutation(np.resize(rng.permutation(variables), size))
        leaves = rows.T[used] ^ (rng.random((size, 1)) < 0.5)
        outputs = _random_tree(rng, leaves) ^ (rng.random() < 0.5)
        is_balanced = _LEAST_SHARE <= outputs.mean() <= 1 - _LEAST_SHARE
        if is_balanced and _inputs_that_matter(outputs, variables) == min(size, variables):
            break
    return _instance(rows, outputs)


def _inputs(default: int, name: str = "size") -> Parameter:
    return Parameter(name, default, "inputs", limits=(2, MAX_INPUTS))


FAMILIES = [
    _named(
        "parity",
        parity,
        _inputs(4),
        Parameter("true_when", "even", "the number of true inputs", ("even", "odd")),
    ),
    _named(
        "multiplexer",
        multiplexer,
        Parameter("address", 2, "address inputs", limits=(1, 4)),
        Parameter("block", 1, "variables whose even parity is one input", limits=(1, 6)),
    ),
    _named("comparison", comparison, _inputs(6)),
    _named("majority", majority, _inputs(6)),
    with_levels(
        Family(
            "random-formula",
            endless(draw_formula),
            (
                Parameter("size", 8, "literals of the hidden formula", limits=(2, 1000)),
                _inputs(8, "variables"),
            ),
            solvers=_SOLVERS,
            budget=1500,
        ),
        size=6,
        variables=1,
    ),
]
