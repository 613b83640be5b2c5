"""Adding many terms at once, tuning all numbers together, and keeping only the terms that pay."""

from collections.abc import Sequence
from itertools import compress, islice

import numpy as np

from metaopt.experiments.evaluation import Candidate
from metaopt.experiments.race import Race
from metaopt.machine.program import Program, with_operands, without
from metaopt.machine.terms import Term, draw_term, terms_in
from metaopt.machine.variation import Alphabet
from metaopt.training.breeding import grown, varied
from metaopt.tuning.numbers import tune_numbers

_TERMS, _SCREENED_TERMS, _DRAWS = 10, 3, 80
_TUNING, _WEIGHING, _TRIMMING, _RETUNING = 0.45, 0.13, 0.15, 0.27
_VARIANTS, _SILENCED = 8, 0.3  # for each term; and the share of the terms that each silences
_SILENT = 1e-9  # a true 0 would be compiled in
_KEPT_COUNTS = (2, 1, 3, 4, 6, 9, 0)


def grow(
    race: Race, alphabet: Alphabet, parent: Candidate, screened: Sequence[Term]
) -> list[Candidate]:
    """`screened` are terms that did well alone. Others join them at weight 0."""
    terms, program = dict[object, Term](), parent.program
    for term in screened[:_SCREENED_TERMS]:
        terms.setdefault(term.key, term.times(0.5))
    drawn = (draw_term(race.rng, alphabet, program, 1.0) for _ in range(_DRAWS))
    for term in filter(None, () if alphabet.literal_range else drawn):
        if not _holds(program, term):
            terms.setdefault(term.key, term.times(0))
    start = grown(parent, list(islice(terms.values(), race.afford(_TERMS))))
    if not start or not terms_in(start.program):
        return [tune_numbers(race, parent.with_program(program))]
    trimmed = _trimmed(race, tune_numbers(race.share(_TUNING), start))
    return [tune_numbers(race.share(_RETUNING), trimmed), trimmed]


def _holds(program: Program, term: Term) -> bool:
    """Whether the lines that lead up to the term's place have its reading already."""
    first = max(
        (at for at, line in enumerate(program[: term.at]) if line.span is not None), default=0
    )
    return any(term._replace(lines=(line,)).key == term.key for line in program[first : term.at])


def _trimmed(race: Race, candidate: Candidate) -> Candidate:
    """Race the program with its most useful term, with its two most useful, and so on."""
    program, blends = candidate.program, terms_in(candidate.program)
    if race.is_late():
        return candidate
    ranked = _by_worth(race.share(_WEIGHING), candidate, list(blends))
    shorter = (
        varied(candidate, without(program, [blends[at] for at in ranked[count:]]))
        for count in _KEPT_COUNTS
    )
    trimming = race.share(_TRIMMING)
    entrants = list(filter(None, shorter))[: trimming.afford(len(_KEPT_COUNTS))] or [candidate]
    return trimming.fitted(10 * _VARIANTS * len(entrants)).run(entrants)[0]


def _by_worth(race: Race, candidate: Candidate, readings: list[int]) -> list[int]:
    """Each variant has some terms silenced, so every run tells of every term, and all variants
    share their code."""
    count = _VARIANTS * len(readings)
    race = race.fitted(4 * count)
    count = max(min(count, int(race.affordable)), 2)
    silenced = race.rng.random((count, len(readings))) < _SILENCED
    variants = [
        candidate.with_program(
            with_operands(candidate.program, {(at, -1): _SILENT for at in compress(readings, row)})
        )
        for row in silenced
    ]
    scores = race.contest(variants).scores.mean(axis=1)
    effects = np.linalg.lstsq(silenced - silenced.mean(axis=0), scores)[0]
    return [readings[at] for at in np.argsort(effects.round(9), kind="stable")]
