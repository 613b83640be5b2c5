"""Spector's calculator. A sequence of keys is a string: digits, `.`, `+-*/` and `=`."""

import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, product, repeat

import numpy as np

from metaopt.core.family import Family, Instance, endless, task_instance
from metaopt.parameters import Parameter
from metaopt.problems.mixing import with_levels
from metaopt.solvers.push.tasks import Keypad

# Letters stand for the keys that no test presses, such as the memory's.
_LAYOUT = "%rocRMPC789/456*123-0.=+"
_SPACING = 100
_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_DIGITS, _A, _B, _C, _SIGNS = "0123456789", "037", "249", "358", "+-*/"
_TESTS = 1000
_SOURCE_FAMILIES = 3  # that the source ran


def _all(*choices: str) -> list[str]:
    return list(map("".join, product(*choices)))


TEST_FAMILIES = {
    "digit": _all(_DIGITS),
    "pair": _all(_DIGITS, _DIGITS),
    "math": _all(_A, _SIGNS, _B, "="),
    "incomplete": _all(_A, _SIGNS, _B) + _all(_A, _SIGNS),
    "chained": _all(_A, _SIGNS, _B, _SIGNS, _C, "="),
    "float entry": _all(_A, ".", _B),
    "zero division": _all(_A, "/", "0", "="),
}


def display(keys: str) -> tuple[float, bool]:
    """What a pocket calculator shows, working from left to right, and its error flag."""
    shown, total, sign, entry = 0.0, 0.0, "", ""
    for key in keys:
        if key in _DIGITS or key == ".":
            entry += key
            shown = float(f"0{entry}")
            continue
        if sign == "/" and shown == 0:
            return 0.0, True
        shown = total = _OPERATIONS[sign](total, shown) if sign else shown
        sign, entry = key.strip("="), ""
    return shown, False


def _number(rng: np.random.Generator) -> str:
    whole = "".join(rng.choice(list(_DIGITS), rng.choice([1, 1, 2, 3])))
    return f"{whole}.{rng.integers(10)}" if rng.random() < 0.1 else whole


def random_sequences(rng: np.random.Generator, count: int, avoid: Iterable[str]) -> list[str]:
    """Different ones, of up to three numbers. They stop at any key, or at an error."""
    found, avoided = dict[str, None](), set(avoid)
    while len(found) < count:
        keys = _number(rng)
        for _ in range(rng.integers(3)):
            keys += f"{rng.choice(list(_SIGNS))}{_number(rng)}"
        keys += "=" if set(keys) & set(_SIGNS) else ""
        keys = keys if rng.random() < 0.7 else keys[: rng.integers(len(keys)) + 1]
        if keys not in avoided and not display(keys[:-1])[1]:
            found[keys] = None
    return list(found)


def keypad(
    tags: Mapping[str, int], sequences: Sequence[str], held_out: int = 0, *, flagged: bool = False
) -> Instance:
    displays, flags = zip(*map(display, sequences), strict=True)
    task = Keypad(tags, sequences, displays, flags if flagged else None, held_out)
    return task_instance(task, bytearray(repr((tags, sequences)).encode()))


def spector_tags() -> dict[str, int]:
    return {key: _SPACING * at for at, key in enumerate(_LAYOUT)}


def _at_most(rng: np.random.Generator, sequences: list[str], count: int) -> list[str]:
    if not 0 < count < len(sequences):
        return sequences
    return [sequences[at] for at in np.sort(rng.permutation(len(sequences))[:count])]


def calculator(
    rng: np.random.Generator, families: int, generated: int, sampled: int
) -> Iterator[Instance]:
    """With all seven families the flag is scored, and unseen sequences are the test cases."""
    chosen = list(TEST_FAMILIES.values())[:families]
    listed, is_whole = [*chain(*chosen)], families == len(TEST_FAMILIES)
    tests = random_sequences(rng, _TESTS, listed) if is_whole else []
    added = random_sequences(rng, generated, listed + tests)
    samples = [_at_most(rng, each, sampled) for each in chosen[_SOURCE_FAMILIES:]]
    sequences = [*chain(*chosen[:_SOURCE_FAMILIES], *samples), *added]
    instance = keypad(spector_tags(), sequences + tests, len(tests), flagged=is_whole)
    instance.name = "calculator"
    return repeat(instance)


def random_calculator(rng: np.random.Generator, size: int, operations: int, entry: int) -> Instance:
    """Some digits, operations and `=`, in any places. The display follows the last number."""
    digits = "".join(sorted(rng.choice(list(_DIGITS[1:]), size, replace=False)))
    signs = (2 * _SIGNS)[rng.integers(len(_SIGNS)) :][:operations]
    places = rng.permutation(len(_LAYOUT))[: size + operations + 1].tolist()
    tags = {key: _SPACING * at for key, at in zip(digits + signs + "=", places, strict=True)}
    numbers = [keys for length in range(1, entry + 1) for keys in _all(*[digits] * length)]
    operands = digits[: -(-size // entry)]  # as in the source, most cases then only enter a number
    return keypad(tags, numbers + _all(operands, signs, operands, "="))


FAMILIES = [
    Family(
        "calculator",
        calculator,
        options=(
            Parameter(
                "families", _SOURCE_FAMILIES, "of tests, in the source's order", limits=(1, 7)
            ),
            Parameter("generated", 0, "random sequences to add for selection", limits=(0, 10**5)),
            Parameter("sampled", 0, "most cases of each later family; 0 is all", limits=(0, 1000)),
        ),
        solvers=("push",),
        sort="calculator",
        budget=10_000_000,
    ),
    with_levels(
        Family(
            "random-calculator",
            endless(random_calculator),
            options=(
                Parameter("size", 2, "digit keys", limits=(1, 9)),
                Parameter("operations", 1, "keys such as +", limits=(1, len(_SIGNS))),
                Parameter("entry", 1, "most digits of a number that is entered", limits=(1, 3)),
            ),
            solvers=("push",),
            sort="calculator",
            budget=1000,
        ),
        size=2,
    ),
]
