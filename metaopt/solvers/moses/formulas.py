"""Formulas of AND, OR and NOT as Python values: their text, their truth and their normal form."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from metaopt.errors import InputError
from metaopt.native.linking import run_kernel
from metaopt.problems.truth_table import MAX_VARIABLES, Booleans
from metaopt.solvers.moses.enf import CLOSE, NEVER, OPEN, OPEN_PLAIN, reduce_formula
from metaopt.solvers.moses.state import TEXT_ROOM

MAX_DEPTH = 200
_WORDS = re.compile(r"[()]|[^\s()]+")


@dataclass(frozen=True)
class Formula:
    """The AND, or else the OR, of its items. The literal 2 v is variable v, and 2 v + 1 is NOT v.

    An empty AND is true, and an empty OR false.
    """

    is_and: bool
    items: tuple["Formula | int", ...] = ()

    @classmethod
    def from_tokens(cls, tokens: Iterable[int]) -> "Formula":
        """From the kernels' normal form."""
        stack: list[list[Formula | int]] = [[]]
        for token in tokens:
            is_and = len(stack) % 2 == 1
            if token == NEVER:
                return cls(False)
            if token == OPEN:
                stack.append([])
            elif token == CLOSE:
                items = stack.pop()
                stack[-1].append(cls(is_and, tuple(sorted(items, key=_order))))
            else:
                stack[-1].append(token ^ (not is_and))
        return _joined(True, sorted(stack[0], key=_order))

    @classmethod
    def parse(cls, text: str) -> "Formula":
        """Read what `text` writes for unnamed variables, such as `x1 and not (x2 or x3)`."""
        words = _WORDS.findall(text.lower())[::-1]
        found = _read(words, 0)
        if words:
            raise InputError(f"{words[-1][:40]!r} is out of place in the formula")
        return _joined(True, [found])

    @property
    def literals(self) -> list[int]:
        nested = (item.literals if isinstance(item, Formula) else [item] for item in self.items)
        return [literal for each in nested for literal in each]

    def negated(self) -> "Formula":
        return Formula(not self.is_and, tuple(map(_negated, self.items)))

    def renumbered(self, variables: Sequence[int]) -> "Formula":
        """With each variable replaced by its place in the list."""
        items = (
            item.renumbered(variables)
            if isinstance(item, Formula)
            else 2 * variables.index(item // 2) + item % 2
            for item in self.items
        )
        return Formula(self.is_and, tuple(items))

    def __call__(self, inputs: Booleans) -> Booleans:
        """Its value on each row."""
        value = np.full(len(inputs), self.is_and)
        for item in self.items:
            part = item(inputs) if isinstance(item, Formula) else inputs[:, item // 2] != item % 2
            value = value & part if self.is_and else value | part
        return value

    def text(self, names: Sequence[str] = (), opposites: Sequence[str] = ()) -> str:
        """`opposites` are what to write for the negated variables, if not `not` and the name."""

        def written(item: Formula | int) -> str:
            if isinstance(item, Formula):
                return f"({item.text(names, opposites)})"
            name = names[item // 2] if names else f"x{item // 2 + 1}"
            return name if item % 2 == 0 else opposites[item // 2] if opposites else f"not {name}"

        joint = " and " if self.is_and else " or "
        return joint.join(map(written, self.items)) or ("true" if self.is_and else "false")

    def tokens(self, negate: bool = False) -> Iterator[int]:
        """As the kernels' text, to go inside an AND."""
        is_and = self.is_and != negate
        if not self.items:
            yield from () if is_and else (NEVER,)
            return
        yield OPEN_PLAIN if is_and else OPEN
        inner = not self.is_and
        for item in self.items:
            yield from item.tokens(inner) if isinstance(item, Formula) else (item ^ inner,)
        yield CLOSE

    def reduced(self) -> "Formula":
        """Its Elegant Normal Form."""
        from metaopt.solvers.moses.languages import formula_language

        tokens, language = list(_without_constants(self).tokens()), formula_language()
        if len(tokens) > TEXT_ROOM // 2:
            raise InputError(f"the formula is longer than the limit of {TEXT_ROOM // 2:,} tokens")
        language.text[: len(tokens)], language.text_length = tokens, len(tokens)
        run_kernel(reduce_formula, language)
        return Formula.from_tokens(language.program[: language.length].tolist())


def _without_constants(formula: Formula) -> Formula:
    """To the kernels an empty node is a placeholder, not a constant."""
    items = [_without_constants(one) if isinstance(one, Formula) else one for one in formula.items]
    if (deciding := Formula(not formula.is_and)) in items:
        return deciding
    return Formula(formula.is_and, tuple(one for one in items if one != Formula(formula.is_and)))


def _order(item: Formula | int) -> tuple[int, list[int]]:
    literals = item.literals if isinstance(item, Formula) else [item]
    return len(literals), literals


def _negated(item: Formula | int) -> Formula | int:
    return item.negated() if isinstance(item, Formula) else item ^ 1


def _joined(is_and: bool, items: Sequence[Formula | int]) -> Formula:
    only = items[0] if len(items) == 1 else None
    return only if isinstance(only, Formula) else Formula(is_and, tuple(items))


def _read(words: list[str], depth: int, joint: str = "or") -> Formula | int:
    """The words are in reverse order, and are used up."""
    items = []
    while True:
        items.append(_read(words, depth, "and") if joint == "or" else _read_item(words, depth))
        if not words or words[-1] != joint:
            return items[0] if len(items) == 1 else Formula(joint == "and", tuple(items))
        words.pop()


def _read_item(words: list[str], depth: int) -> Formula | int:
    if not words or depth > MAX_DEPTH:
        cause = f"is nested deeper than the limit of {MAX_DEPTH}" if words else "ends too soon"
        raise InputError(f"the formula {cause}")
    word = words.pop()
    if word == "not":
        return _negated(_read_item(words, depth + 1))
    if word == "(":
        inner = _read(words, depth + 1)
        if not words or words.pop() != ")":
            raise InputError("the formula has a bracket that is not closed")
        return inner
    if word in ("true", "false"):
        return Formula(word == "true")
    if not re.fullmatch(r"x[1-9][0-9]?", word) or int(word[1:]) > MAX_VARIABLES:
        raise InputError(f"{word[:40]!r} is not a variable from x1 to x{MAX_VARIABLES}")
    return 2 * int(word[1:]) - 2
