"""Linear GP over programs and parameters.

A new part seldom helps until the numbers around it are tuned again. So a generation screens its
children cheaply, grows and tunes the most promising, and only then races them against the leaders.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from metaopt.experiments.evaluation import Candidate
from metaopt.experiments.race import Race, Record
from metaopt.machine.table import Trait
from metaopt.machine.terms import has_scores
from metaopt.machine.variation import Alphabet
from metaopt.parameters import Values
from metaopt.selection import select
from metaopt.training.breeding import Child, breed
from metaopt.training.champion import without_idle_lines
from metaopt.training.growth import grow
from metaopt.training.outer_selection import TOURNAMENT, choose_parents

_SCREENING, _GROWING, _DECIDING = 0.2, 0.67, 0.13  # shares of a generation
_SURVIVORS = 5
_OF_ONE_SHAPE = 2  # so that variants of one program's numbers cannot take every place
_PROMISING = 3
_FOUNDERS_TURNS = (2, 3, 6, 10, 15)  # generations
_FRESH_SHARE = 0.4  # of the runs that the leaders are judged on, in each generation
_ATTEMPTS = 8


class LinearGp:
    """`race` has the allowance of one generation."""

    def __init__(
        self, race: Race, alphabet: Alphabet, founders: Sequence[Candidate], settings: Values
    ) -> None:
        self._race, self._alphabet, self._founders = race, alphabet, founders
        self._offspring = race.afford(settings["offspring"])
        self._scheme, self._racing = settings["outer_selection"], settings["racing"]
        self._record, self.leaders, self._generation = Record(), _survivors(founders), 0
        self._ungrown = [each for each in self.leaders if has_scores(each.program)]
        self._parents = self._by_rank()

    def _by_rank(self) -> Iterator[Candidate]:
        leaders, ranks = self.leaders, -np.arange(len(self.leaders))
        count, rng = _ATTEMPTS * self._offspring, self._race.rng
        yield from (
            leaders[at]
            for at in select(ranks, count, "tournament", rng=rng, tournament_size=TOURNAMENT)
        )

    def step(self) -> None:
        if not self._generation:  # hand-written programs have parts for other classes too
            self.leaders = [without_idle_lines(self._race, self.leaders[0]), *self.leaders[1:]]
            self._parents = self._by_rank()
        race, children = self._race, self._children()
        self._generation += 1
        ranked = self._screened([self.leaders[0], *children])
        promising = [children[each] for each in ranked if each in children]
        best = [each.candidate for each in promising[:_PROMISING]]
        entrants = [*self.leaders, *self._grown(ranked[0], promising), *best]
        self._record.refresh(race.pool, _FRESH_SHARE)
        self.leaders = _survivors(race.share(_DECIDING).run(entrants, 2, self._record))
        if self._scheme == "tournament":
            self._parents = self._by_rank()

    def _children(self) -> dict[Candidate, Child]:
        """When racing, a duplicate is replaced by another child."""
        children, space = dict[Candidate, Child](), self._race.space
        seen = {each.key(space) for each in self.leaders}
        for parent in self._parents:
            if len(children) >= self._offspring:
                break
            for child in breed(
                self._race, self._alphabet, parent, [*self.leaders, *self._founders]
            ):
                if not (self._racing and child.candidate.key(space) in seen):
                    children[child.candidate] = child
                    seen.add(child.candidate.key(space))
        return children

    def _screened(self, entrants: list[Candidate]) -> list[Candidate]:
        race = self._race.share(_SCREENING)
        if self._scheme == "tournament":
            return race.run(entrants, _PROMISING) if self._racing else race.run_in_full(entrants)
        parents, ranking = choose_parents(race, entrants, _ATTEMPTS * self._offspring, self._scheme)
        self._parents = iter(parents)
        return ranking

    def _grown(self, best: Candidate, promising: Sequence[Child]) -> list[Candidate]:
        """From the best child. Now and then it is the turn of a founder that has not been grown,
        whose form may take terms better."""
        race = self._race.share(_GROWING)
        parent = promising[0].parent if promising and promising[0].term else best
        if self._generation in _FOUNDERS_TURNS and self._ungrown:
            parent = without_idle_lines(race, self._ungrown.pop(0))
        self._ungrown = [each for each in self._ungrown if _form(each) != _form(parent)]
        terms = [
            each.term
            for each in promising[: len(promising) // 4]
            if each.term and each.parent is parent
        ]
        return grow(race, self._alphabet, parent, terms)


def _form(candidate: Candidate) -> set[str]:
    """How it comes by the positions that it chooses from."""
    lines = candidate.program
    return {one.definition.name for one in lines if one.has(Trait.PICKS) or one.definition.each}


def _survivors(ranked: Sequence[Candidate]) -> list[Candidate]:
    shapes, kept = Counter[object](), []
    for candidate in ranked:
        shape = tuple(line.definition for line in candidate.program)
        shapes[shape] += 1
        if shapes[shape] <= _OF_ONE_SHAPE:
            kept.append(candidate)
    return kept[:_SURVIVORS]
