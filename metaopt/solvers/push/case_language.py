"""The instructions and constants for a task of cases, where it does not state them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from metaopt.solvers.push.instructions import INSTRUCTIONS
from metaopt.solvers.push.language import Language, Port, instructions_on
from metaopt.solvers.push.tasks import Cases, Column
from metaopt.solvers.push.words import (
    BOOLEAN,
    CHAR,
    CODE,
    ELEMENT_OF,
    EXEC,
    FLOAT,
    INTEGER,
    STRING,
    TYPES,
    VECTORS,
)

Pool = tuple[int, tuple[Any, ...]]
Rows = Sequence[tuple[Any, ...]]

_RECURRING = 0.02  # share of the cases that makes an output, or a part of some, a constant
_MOST_RECURRING = 8
_NUMERAL = re.compile(r"-?\d+(?:\.\d+)?")
_NUMBERS: dict[int, list[tuple[Any, ...]]] = {
    INTEGER: [(0, 1, 2), tuple(range(11)), (*range(-10, 11), 100, 1000)],
    FLOAT: [(0.0, 0.5, 1.0, 2.0, 10.0), tuple(np.arange(-50, 51) / 10)],
    BOOLEAN: [(True, False)],
}


def ports_of(columns: tuple[Column, ...]) -> tuple[Port, ...]:
    return tuple((column.name, TYPES.index(column.type)) for column in columns)


def _recurring(values: list[Any], cases: int) -> tuple[Any, ...]:
    """The commonest values, if they occur often enough among so many cases."""
    commonest = Counter(values).most_common(_MOST_RECURRING)
    return tuple(value for value, count in commonest if count >= max(_RECURRING * cases, 2))


def _common_start(texts: Sequence[str]) -> str:
    columns = takewhile(lambda chars: len(set(chars)) == 1, zip(*texts, strict=False))
    return "".join(chars[0] for chars in columns) if len(texts) > 1 else ""


def _fixed_parts(text: str, given: Sequence[str]) -> list[str]:
    """What is left of an output without its numbers, or else without the inputs that it quotes."""
    if _NUMERAL.search(text):
        return _NUMERAL.split(text)
    quoted = [re.escape(each) for each in given if len(each) > 2]
    return re.split("|".join(quoted), text) if quoted else [text]


def _text_pools(rows: Rows, split: int) -> Iterator[Pool]:
    """What recurs in the outputs without coming from the inputs."""
    texts, parts, chars = list[str](), list[str](), list[str]()
    for row in rows:
        inputs = [cell for cell in row[:split] if isinstance(cell, str)]
        given, answers = "".join(inputs), [cell for cell in row[split:] if isinstance(cell, str)]
        new = [text for text in answers if text not in given]
        texts += new
        parts += dict.fromkeys(part for text in new for part in _fixed_parts(text, inputs) if part)
        chars += sorted(set("".join(answers)) - set(given)) if given else []
    ends = _common_start(texts), _common_start([text[::-1] for text in texts])[::-1]
    yield STRING, ("",)
    usual = _recurring(parts, len(rows)) if len({*parts}) > _MOST_RECURRING else parts
    constants = [text for text in dict.fromkeys((*usual, *ends)) if text]
    chars = [char for char in chars if not any(char in text for text in constants if text[1:])]
    yield CHAR, (" ", "\n", *_recurring(chars, len(rows)))
    yield from ((STRING, (text,)) for text in constants)


def _thresholds(rows: Rows, split: int) -> Iterator[Pool]:
    """Where an output is the same for all the inputs beyond some size: the sizes on either side."""
    for column in range(split):
        outputs, first = defaultdict(set), rows[0][column]
        for row in rows:
            size = len(row[column]) if isinstance(first, str | tuple | list) else row[column]
            outputs[size].add(repr(row[split:]))
        for sizes in sorted(outputs), sorted(outputs, reverse=True):
            alike = len([*takewhile(lambda size: outputs[size] == outputs[sizes[0]], sizes)])  # noqa: B023
            if len(outputs[sizes[0]]) == 1 and max(_RECURRING * len(rows), 4) <= alike < len(sizes):
                yield FLOAT if isinstance(first, float) else INTEGER, (*sizes[alike - 1 :][:2],)


def _inferred_constants(cases: Cases, stacks: set[int]) -> list[Pool]:
    """They come from the training cases alone."""
    rows, split = cases.training, len(cases.inputs)
    pools = [(stack, pool) for stack in sorted(stacks) for pool in _NUMBERS.get(stack, ())]
    pools += [(stack, ((),)) for stack in sorted(stacks) if stack in VECTORS]
    return [
        *pools,
        *_thresholds(rows, split),
        *(_text_pools(rows, split) if STRING in stacks else ()),
    ]


def language_of(cases: Cases, only_usual: bool) -> Language:
    inputs, outputs = ports_of(cases.inputs), ports_of(cases.outputs)
    own = [(TYPES.index(kind), pool) for kind, pool in cases.constants or ()]
    stacks = {INTEGER, BOOLEAN, EXEC} | {stack for _, stack in inputs + outputs}
    names = [name for name in cases.instructions if name in INSTRUCTIONS]
    typed = [TYPES.index(name) for name in cases.instructions if name in TYPES]
    stacks |= {*typed, *(stack for stack, _ in own)}
    for _ in range(2):  # a vector of strings brings strings, which bring characters
        stacks |= {ELEMENT_OF[stack] for stack in stacks if stack in ELEMENT_OF}
    stacks |= set() if only_usual else {CODE}
    if typed or not names:
        names += instructions_on(typed or stacks, only_usual=only_usual, printing=cases.may_print)
    constants = _inferred_constants(cases, stacks) if cases.constants is None else own
    return Language(
        tuple(dict.fromkeys(names)), inputs, outputs if cases.registers else (), tuple(constants)
    )
