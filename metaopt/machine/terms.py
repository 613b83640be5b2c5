"""Growing a program by terms: a weighted reading that is blended into a number it decides by.

No single line could do that, and a memory needs its update as well as its reading.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from metaopt.machine.program import REGISTERS, Line, Program, inserted
from metaopt.machine.simplifier import simplify
from metaopt.machine.table import INSTRUCTIONS, WRITES, Definition, Operand, Trait
from metaopt.machine.variation import Alphabet, one_of
from metaopt.parameters import rounded

_WEIGHTS, _SPANS = (-1.3, 0.6), (-0.6, 0.6)  # as powers of 10
_MEMORY_ODDS = 4


class Term(NamedTuple):
    """Lines to insert, each lot before a line of the program that it was drawn for."""

    at: int
    lines: Program  # the first is the reading
    update: tuple[int, Program] | None

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for terms that read the same thing in the same place."""
        return self.at, self.lines[0].definition, *self.lines[0].of_kind([Operand.FEATURE])

    def times(self, factor: float) -> "Term":
        reading = self.lines[0].with_operand(-1, rounded(factor * self.lines[0].operands[-1]))
        return self._replace(lines=(reading, *self.lines[1:]))


class _Site(NamedTuple):
    at: int
    register: int  # that the line there reads
    position: int | None  # the register that holds the position in question
    spare: int
    is_score: bool


def _line(name: str, *operands: object) -> Line:
    return Line(INSTRUCTIONS[name], operands)


def _spare_register(program: Program, at: int) -> int | None:
    """One that may be overwritten there, which the simplifier knows."""
    for register in range(REGISTERS):
        if simplify(inserted(program, at, (_line("Set", register, 1.2345),))) == simplify(program):
            return register
    return None


@lru_cache(maxsize=64)
def _sites(program: Program) -> list[_Site]:
    """Where a line decides something by a number."""
    sites, picked = [], None
    for at, line in enumerate(program):
        own = line.of_kind([Operand.POSITION])
        decides = not line.of_kind(WRITES) or line.has(Trait.PICKS)
        read = [register for register in line.of_kind([Operand.IN]) if register >= 0]
        if decides and read and (spare := _spare_register(program, at)) is not None:
            position = own[0] if own else picked
            sites.append(_Site(at, read[0], position, spare, "offer" in line.definition.sets))
        if line.has(Trait.PICKS) or line.definition.each:
            picked = line.operands[0]
    return sites


def has_scores(program: Program) -> bool:
    return any(site.is_score for site in _sites(program))


def _updates(program: Program, keeper: Definition) -> Iterator[int]:
    """The places where it could keep its memory: after what it needs has been chosen."""
    if not keeper.uses:
        yield 0
    for at, line in enumerate(program):
        if line.has(Trait.PICKS) and line.definition.sets & keeper.uses - line.definition.uses:
            yield at + 1


def _odds(kind: Definition, alphabet: Alphabet) -> float:
    """Memory is where the gain is likeliest, and a dear reading seldom pays for itself."""
    is_memory = any(each.read_by == kind.name for each in alphabet.definitions)
    variants = len(alphabet.features) / 2 if Operand.FEATURE in kind.operands else 1
    return (_MEMORY_ODDS if is_memory else variants) / max(kind.steps, 2) ** 2


def _blend(rng: Generator, line: Line, register: int, spare: int) -> Program:
    """A sum suits scores in units of a typical move. Weights grow without limit, so a number that
    may hold them is multiplied."""
    adding = {"Offer": 0.85, "Bid": 0.2, "Raffle": 0.0}.get(line.definition.name, 0.5)
    if rng.random() < adding:
        return (_line("Add", register, register, spare),)
    return _line("Inc" if adding else "Exp", spare), _line("Mul", register, register, spare)


def draw_term(
    rng: Generator, alphabet: Alphabet, program: Program, score_share: float = 0.6
) -> Term | None:
    """None if the draw does not fit the program.

    `score_share` is the chance that it is for a position's score, if the program has any.
    """
    if not (sites := _sites(program)) or not alphabet.readings:
        return None
    if rng.random() < score_share:
        sites = [site for site in sites if site.is_score] or sites
    at, register, position, spare, is_score = one_of(rng, sites)
    odds = np.array([_odds(each, alphabet) for each in alphabet.readings])
    kind = alphabet.readings[rng.choice(len(odds), p=odds / odds.sum())]
    if Operand.POSITION in kind.operands:
        if position is None:
            return None
    # A reading that is the same for all positions cannot change which of them scores best.
    elif is_score and Trait.DRAWS not in kind.traits:
        return None
    weight = rounded(one_of(rng, (-1, 1)) * 10 ** rng.uniform(*_WEIGHTS))
    chosen = {Operand.OUT: spare, Operand.POSITION: position, Operand.WEIGHT: weight}
    operands = (chosen.get(each, alphabet.operand(rng, each)) for each in kind.operands)
    term = Term(at, (Line(kind, tuple(operands)), *_blend(rng, program[at], register, spare)), None)
    keeper = next((each for each in alphabet.definitions if each.read_by == kind.name), None)
    if keeper is None or any(line.definition is keeper for line in program):
        return term
    if keeper.operands != (Operand.REAL,) or not (places := list(_updates(program, keeper))):
        return None
    update = Line(keeper, (rounded(10 ** rng.uniform(*_SPANS)),))
    return term._replace(update=(one_of(rng, places), (update,)))


def with_terms(program: Program, terms: Iterable[Term]) -> Program:
    terms = list(terms)
    updates = {term.update[1][0].definition: term.update for term in terms if term.update}
    lots = [*((term.at, term.lines) for term in terms), *updates.values()]
    for at, lines in sorted(lots, key=lambda lot: -lot[0]):
        program = inserted(program, at, lines)
    return program


def terms_in(program: Program) -> dict[int, int]:
    """The line that blends each term in, by the line of its reading."""
    found = {}
    for at, line in enumerate(program):
        if Operand.WEIGHT in line.definition.operands:
            spare, names = (
                line.operands[0],
                [one.definition.name for one in program[at + 1 : at + 3]],
            )
            length = 1 if names[:1] == ["Add"] else 2 * (names in (["Inc", "Mul"], ["Exp", "Mul"]))
            own = program[at + length].operands
            if length and own[0] == own[1] != own[2] == spare:
                found[at] = at + length
    return found
