"""Linear GP's children: a new term, edits, a crossover, or other numbers and parameters."""

from collections.abc import Sequence
from typing import NamedTuple

from metaopt.errors import InputError
from metaopt.experiments.evaluation import Candidate
from metaopt.experiments.race import Race
from metaopt.machine import variation
from metaopt.machine.program import Program
from metaopt.machine.simplifier import simplify
from metaopt.machine.terms import Term, draw_term, with_terms
from metaopt.machine.variation import Alphabet
from metaopt.tuning.tuner import adopt, perturb

MAX_LINES = 96
_TERM_SHARE, _EDIT_SHARE, _CROSSOVER_SHARE = 0.4, 0.3, 0.1
_DRAWS = 8


class Child(NamedTuple):
    candidate: Candidate
    parent: Candidate
    term: Term | None = None  # that it adds to its parent, if that is the whole difference


def varied(parent: Candidate, program: Program) -> Candidate | None:
    try:
        program = simplify(program)
    except InputError:  # it unfolds to too many lines
        return None
    return parent.with_program(program) if 0 < len(program) <= MAX_LINES else None


def grown(parent: Candidate, terms: Sequence[Term]) -> Candidate | None:
    return varied(parent, with_terms(parent.program, terms))


def breed(
    race: Race, alphabet: Alphabet, parent: Candidate, mates: Sequence[Candidate]
) -> list[Child]:
    """A term comes with both signs, since one of them is likely to gain. They share their code."""
    rng, program, draw = race.rng, parent.program, race.rng.random()
    terms = (draw_term(rng, alphabet, program) for _ in range(_DRAWS))
    if (
        draw < _TERM_SHARE
        and not alphabet.literal_range
        and (term := next(filter(None, terms), None))
    ):
        pairs = ((grown(parent, [one]), one) for one in (term, term.times(-1)))
        return [Child(child, parent, one) for child, one in pairs if child]
    changed = parent
    if draw < _TERM_SHARE + _EDIT_SHARE:
        for _ in range(rng.geometric(0.65)):
            program = variation.mutate(rng, alphabet, program)
    elif draw < _TERM_SHARE + _EDIT_SHARE + _CROSSOVER_SHARE:
        mate = variation.one_of(rng, mates)
        program = variation.crossover(rng, program, mate.program)
        changed = adopt(race, parent, mate.values) if rng.random() < 0.3 else parent
    elif rng.random() < 0.3:
        program = variation.nudge_number(rng, alphabet, program)
    else:
        changed = perturb(race, parent.with_program(program))
    return [Child(child, parent)] if (child := varied(changed, program)) else []
