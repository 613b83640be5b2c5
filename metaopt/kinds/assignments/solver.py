"""The GA on assignments: its starting points and its exports."""

from collections.abc import Iterator

from metaopt.core.family import Family
from metaopt.exporting.module import python_module
from metaopt.kinds.assignments.exported import PARTS
from metaopt.machine.program import Program
from metaopt.operator_file import Operator
from metaopt.parameters import Parameter, Values
from metaopt.solvers.ga.solver import GeneticAlgorithm
from metaopt.solvers.sketching import sketch, winner_of

_LEAST_PER_POSITION = 200
_CONSTANTS = (Parameter("draws", 2, search=(1, 24)),)


def _programs(family: Family) -> Iterator[list[str]]:
    scores = ["Idle 1 0", *["Burden 1 0"] * ("burden" in family.kernels)]
    for pick in ("PickSweep 0", *["PickConflict 0"] * ("pick_conflict" in family.kernels)):
        for value in ("PickValue 2 0", "BestValue 2 0"):
            for choice in ([pick], *(winner_of(pick, [score]) for score in scores)):
                yield [*choice, value, "Assign 0 2"]


class AssignmentGa(GeneticAlgorithm):
    known_good = (
        {"acceptance": "annealed", "temperature": 0.3, "cooling": 0.5, "start": "greedy"},
        {"acceptance": "always", "start": "greedy"},
    )

    @property
    def least_budget(self) -> float:
        return super().least_budget if self.family.black_box else _LEAST_PER_POSITION * self.size

    def sketches(self, *, expert: bool) -> list[Operator]:
        return [sketch("sketch", lines, _CONSTANTS) for lines in _programs(self.family)]

    def export(self, program: Program, parameters: Values) -> str:
        return python_module(self, program, parameters, PARTS)
