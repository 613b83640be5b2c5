"""Linear GP over programs and parameters."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from metaopt.errors import InputError
from metaopt.evaluation import Candidate
from metaopt.machine import variation
from metaopt.machine.simplifier import simplify
from metaopt.machine.variation import Alphabet
from metaopt.selection.scalar import select_parents
from metaopt.tuning.arena import Arena, Standing
from metaopt.tuning.tuner import adopt, perturb

MAX_LINES = 48
_SURVIVORS = 10
_OF_ONE_SHAPE = 3  # so that variants of one program's numbers cannot take every place
_TOURNAMENT = 3
_ATTEMPTS = 8


class LinearGp:
    generations = 15

    def __init__(
        self, arena: Arena, alphabet: Alphabet, founders: Sequence[Candidate], offspring: int
    ) -> None:
        self._arena, self._alphabet, self._offspring = arena, alphabet, arena.afford(offspring)
        self._founders = founders
        self.leaders = _survivors(arena.race(founders, _SURVIVORS))

    def step(self) -> None:
        arena = self._arena
        entrants = {each.key(arena.space): each for each in self.leaders}
        wanted = len(entrants) + self._offspring
        merit = -np.arange(len(self.leaders), dtype=float)
        parents = select_parents(arena.rng, merit, _ATTEMPTS * self._offspring, _TOURNAMENT)
        for parent in parents:
            if len(entrants) < wanted and (child := self._breed(self.leaders[parent])):
                entrants.setdefault(child.key(arena.space), child)
        self.leaders = _survivors(arena.race(list(entrants.values()), _SURVIVORS))

    def _breed(self, parent: Candidate) -> Candidate | None:
        rng, program, draw = self._arena.rng, parent.program, self._arena.rng.random()
        if draw < 0.45:
            return nudge(self._arena, self._alphabet, parent)
        if draw < 0.6:
            mate = variation.one_of(rng, [*self.leaders, *self._founders])
            program = variation.crossover(rng, program, mate.program)
            parent = adopt(self._arena, parent, mate.values) if rng.random() < 0.2 else parent
        else:
            for _ in range(rng.geometric(0.6)):
                program = variation.mutate(rng, self._alphabet, program)
        try:
            program = simplify(program)
        except InputError:  # it unfolds to too many lines
            return None
        return parent.with_program(program) if 0 < len(program) <= MAX_LINES else None


def nudge(arena: Arena, alphabet: Alphabet, candidate: Candidate) -> Candidate:
    """Change only numbers and parameters, so that nothing needs compiling."""
    if arena.rng.random() < 0.4:
        return perturb(arena, candidate)
    program = candidate.program
    for _ in range(arena.rng.geometric(0.5)):
        program = variation.nudge_number(arena.rng, alphabet, program)
    child = candidate.with_program(program)
    return perturb(arena, child) if arena.rng.random() < 0.3 else child


def _survivors(standings: Sequence[Standing]) -> list[Candidate]:
    shapes, kept = Counter[object](), []
    for candidate, _ in standings:
        shape = tuple(line.definition for line in candidate.program)
        shapes[shape] += 1
        if shapes[shape] <= _OF_ONE_SHAPE:
            kept.append(candidate)
    return kept[:_SURVIVORS]
