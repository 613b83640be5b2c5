"""Programming exercises with generated cases: factorial, wc and bowling."""

import math
from collections.abc import Callable, Iterator
from itertools import repeat
from typing import Any

import numpy as np

from metaopt.core.family import Family, Instance
from metaopt.solvers.push.language import instructions_named
from metaopt.solvers.push.tasks import Cases, Column

_FACTORIAL_INSTRUCTIONS = {
    "boolean": "and dup eq frominteger not or pop rot swap",
    "integer": "add div dup eq fromboolean gt lt mod mult pop rot sub swap",
    "exec": "dup eq if k noop pop rot s swap when y",
}
_TEXT_TYPES = ("integer", "boolean", "char", "string", "exec", "tag_exec", "tag_integer", "tagged")
_FILE = ("file_readchar", "file_readline", "file_eof", "file_begin")
_EDGE_TEXTS = ["", "A", " ", "\n", "\t", "\n\n", " \n", "A\n", "\nA", "A B", "A\tB", "A\nB", " A "]
_EDGE_TEXTS += [piece * (100 // len(piece)) for piece in ("A", " ", "\n", "A ", "A\n", " \n\t")]
_EDGE_GAMES = ["-" * 20, "X" * 12, "5/" * 10 + "5", "9-" * 10, "-/" * 10 + "-", "X9/" * 5 + "X"]


def _only(cases: Cases, name: str) -> Iterator[Instance]:
    instance = cases.instance()
    instance.name = name
    return repeat(instance)


def _distinct(draw: Callable[[], str], count: int, first: list[str]) -> list[str]:
    found = dict.fromkeys(first)
    while len(found) < count:
        found[draw()] = None
    return list(found)


def factorial(rng: np.random.Generator) -> Iterator[Instance]:
    cases = Cases(
        (Column("in", "integer"),),
        (Column("out", "integer"),),
        [(n, math.factorial(n)) for n in range(1, 11)],
        instructions=instructions_named(_FACTORIAL_INSTRUCTIONS),
        constants=(("integer", (0, 1)),),
        penalty=1e9,
        preloaded=True,
    )
    return _only(cases, "factorial")


def word_count(rng: np.random.Generator) -> Iterator[Instance]:
    def text() -> str:
        length = rng.integers(101)
        blanks = rng.choice(list("\t\n x"), length, p=[0.05, 0.05, 0.25, 0.65])
        chars = zip(blanks, rng.integers(32, 127, length), strict=True)
        drawn = "".join(chr(code) if blank == "x" else blank for blank, code in chars)
        return drawn[:-1] + "\n" if rng.random() < 0.09 else drawn

    texts = _distinct(text, 242 + 550, _EDGE_TEXTS)
    constants: tuple[tuple[str, tuple[Any, ...]], ...] = (
        ("integer", tuple(range(-100, 101))),
        ("char", (" ", "\n", "\t")),
    )
    cases = Cases(
        (Column("in", "string"),),
        tuple(Column(f"output_{name}count", "integer") for name in ("char", "word", "line")),
        [(text, len(text), len(text.split()), text.count("\n")) for text in texts],
        held_out=550,
        instructions=_TEXT_TYPES + _FILE,
        constants=constants,
        penalty=1e5,
        registers=True,
    )
    return _only(cases, "wc")


def bowling_score(game: str) -> int:
    pins: list[int] = []
    for roll in game:
        pins.append(
            {"X": 10, "-": 0}.get(roll)
            or (10 - pins[-1] if roll == "/" else int(roll.replace("-", "0")))
        )
    score, at = 0, 0
    for _ in range(10):
        score += sum(pins[at : at + (3 if game[at] == "X" or game[at + 1] == "/" else 2)])
        at += 1 if game[at] == "X" else 2
    return score


def bowling(rng: np.random.Generator) -> Iterator[Instance]:
    def frame() -> str:
        first = int(rng.integers(11))
        second = int(rng.integers(11 - first))
        rolls = "X" if first == 10 else f"{first}{'/' if first + second == 10 else second}"
        return rolls.replace("0", "-")

    def game() -> str:
        rolls = "".join(frame() for _ in range(10))
        return rolls + (frame() + frame())[: {"X": 2, "/": 1}.get(rolls[-1], 0)]

    cases = Cases(
        (Column("in", "string"),),
        (Column("out", "integer"),),
        [(rolls, bowling_score(rolls)) for rolls in _distinct(game, 2200, _EDGE_GAMES)],
        held_out=2000,
        instructions=(*_TEXT_TYPES, "char_rollvalue"),
        constants=(("integer", (0, 1, 2, 10)), ("char", tuple("X/-"))),
        penalty=1e6,
    )
    return _only(cases, "bowling")


FAMILIES = [
    Family("factorial", factorial, solvers=("push",), sort="factorial", budget=500_000),
    Family("wc", word_count, solvers=("push",), sort="wc", budget=300_000),
    Family("bowling", bowling, solvers=("push",), sort="bowling", budget=300_000),
]
