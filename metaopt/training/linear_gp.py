"""Linear GP over programs and parameters."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from metaopt.errors import InputError
from metaopt.experiments.evaluation import Candidate
from metaopt.experiments.race import Race, Standing
from metaopt.machine import variation
from metaopt.machine.simplifier import simplify
from metaopt.machine.variation import Alphabet
from metaopt.parameters import Values
from metaopt.selection import select
from metaopt.training.outer_selection import TOURNAMENT, choose_parents
from metaopt.tuning.tuner import adopt, perturb

MAX_LINES = 48
_SURVIVORS = 10
_OF_ONE_SHAPE = 3  # so that variants of one program's numbers cannot take every place
_ATTEMPTS = 8


class LinearGp:
    generations = 15

    def __init__(
        self, race: Race, alphabet: Alphabet, founders: Sequence[Candidate], settings: Values
    ) -> None:
        self._race, self._alphabet, self._founders = race, alphabet, founders
        self._offspring, self._scheme = (
            race.afford(settings["offspring"]),
            settings["outer_selection"],
        )
        self._racing = settings["racing"]
        self.leaders = _survivors(race.run(founders, _SURVIVORS))
        self._parents = self._by_rank()

    def _by_rank(self) -> Iterator[Candidate]:
        leaders, ranks = self.leaders, -np.arange(len(self.leaders))
        count, rng = _ATTEMPTS * self._offspring, self._race.rng
        yield from (
            leaders[at]
            for at in select(ranks, count, "tournament", rng=rng, tournament_size=TOURNAMENT)
        )

    def step(self) -> None:
        race, entrants = self._race, self._entrants()
        if self._scheme == "tournament":
            rank = race.run if self._racing else race.run_in_full
            self.leaders = _survivors(rank(entrants, _SURVIVORS))
            self._parents = self._by_rank()
            return
        # The scheme's matrix stands in for the race's first stage.
        parents, ranking = choose_parents(race, entrants, _ATTEMPTS * self._offspring, self._scheme)
        going_on = [entrants[0], *ranking[: len(ranking) // 3]]
        self.leaders = _survivors(race.with_effort(2).run(going_on, _SURVIVORS))
        self._parents = iter(parents)

    def _entrants(self) -> list[Candidate]:
        """The leaders and their children. When racing, a duplicate is replaced by another child."""
        entrants, space = list(self.leaders), self._race.space
        seen = {each.key(space) for each in entrants}
        for parent in self._parents:
            if len(entrants) == len(self.leaders) + self._offspring:
                break
            if (child := self._breed(parent)) and not (self._racing and child.key(space) in seen):
                entrants.append(child)
                seen.add(child.key(space))
        return entrants

    def _breed(self, parent: Candidate) -> Candidate | None:
        rng, program, draw = self._race.rng, parent.program, self._race.rng.random()
        if draw < 0.45:
            return nudge(self._race, self._alphabet, parent)
        if draw < 0.6:
            mate = variation.one_of(rng, [*self.leaders, *self._founders])
            program = variation.crossover(rng, program, mate.program)
            parent = adopt(self._race, parent, mate.values) if rng.random() < 0.2 else parent
        else:
            for _ in range(rng.geometric(0.6)):
                program = variation.mutate(rng, self._alphabet, program)
        try:
            program = simplify(program)
        except InputError:  # it unfolds to too many lines
            return None
        return parent.with_program(program) if 0 < len(program) <= MAX_LINES else None


def nudge(race: Race, alphabet: Alphabet, candidate: Candidate) -> Candidate:
    """Change only numbers and parameters, so that nothing needs compiling."""
    if race.rng.random() < 0.4:
        return perturb(race, candidate)
    program = candidate.program
    for _ in range(race.rng.geometric(0.5)):
        program = variation.nudge_number(race.rng, alphabet, program)
    child = candidate.with_program(program)
    return perturb(race, child) if race.rng.random() < 0.3 else child


def _survivors(standings: Sequence[Standing]) -> list[Candidate]:
    shapes, kept = Counter[object](), []
    for candidate, _ in standings:
        shape = tuple(line.definition for line in candidate.program)
        shapes[shape] += 1
        if shapes[shape] <= _OF_ONE_SHAPE:
            kept.append(candidate)
    return kept[:_SURVIVORS]
