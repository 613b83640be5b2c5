"""Woodward and Swan's search: short climbs that each restart from a hand-designed program."""

from collections.abc import Sequence

from metaopt.experiments.evaluation import Candidate
from metaopt.experiments.race import Race
from metaopt.machine.program import NOP, Program, inserted
from metaopt.machine.variation import Alphabet, replace_line

_RESTARTS = 10  # in each generation, side by side
_ITERATIONS = 5
_CHANGED_LINES = 3
_LENGTH = 17
_RUNS = 20
_LEADERS = 5


class HillClimber:
    def __init__(self, race: Race, alphabet: Alphabet, founder: Candidate) -> None:
        self._race, self._alphabet = race, alphabet
        self._founder = founder.with_program(_padded(founder.program))
        self.leaders = [founder]

    def step(self) -> None:
        climbers = [self._founder] * _RESTARTS
        for _ in range(_ITERATIONS):
            climbers = self._fitter(climbers, [self._changed(each) for each in climbers])
        self.leaders = self._race.share(0.3).run([*self.leaders, *climbers], _LEADERS)[:_LEADERS]

    def _changed(self, climber: Candidate) -> Candidate:
        program = climber.operator.program
        for _ in range(_CHANGED_LINES):
            program = replace_line(self._race.rng, self._alphabet, program)
        return climber.with_program(program)

    def _fitter(self, old: Sequence[Candidate], new: Sequence[Candidate]) -> list[Candidate]:
        if self._race.is_late():
            return list(old)
        means = self._race.heat([*old, *new], _RUNS).outcomes["quality"].mean(axis=1)
        return [new[at] if means[len(old) + at] >= means[at] else old[at] for at in range(len(old))]


def _padded(program: Program) -> Program:
    """Nops between the lines give a change room to add to the program without breaking it."""
    gaps, spare = max(len(program) - 1, 1), max(_LENGTH - len(program), 0)
    for gap in range(gaps, 0, -1):
        program = inserted(program, gap, (NOP,) * (spare // gaps + (gap <= spare % gaps)))
    return program
