"""The GA on permutations: its starting points and its exports."""

from metaopt.exporting.module import python_module
from metaopt.kinds.permutations.exported import PARTS
from metaopt.kinds.permutations.sketches import all_sketches
from metaopt.machine.program import Program
from metaopt.operator_file import Operator
from metaopt.parameters import Values
from metaopt.solvers.ga.solver import GeneticAlgorithm

_LEAST_PER_ITEM = 500  # a run must have room for a local search and a few more


class PermutationGa(GeneticAlgorithm):
    known_good = (
        {"acceptance": "annealed", "temperature": 0.5, "cooling": 0.1},
        {"acceptance": "annealed", "temperature": 0.08, "cooling": 0.3, "start": "greedy"},
        {"acceptance": "not-worse", "start": "greedy"},
        {
            "population": 20,
            "crossover": "uniform",
            "duplicates": "rejected",
            "acceptance": "not-worse",
        },
    )

    @property
    def least_budget(self) -> float:
        return super().least_budget if self.family.black_box else _LEAST_PER_ITEM * self.size

    def sketches(self, *, expert: bool) -> list[Operator]:
        return list(filter(self.can_run, all_sketches(self.family, expert)))

    def export(self, program: Program, parameters: Values) -> str:
        return python_module(self, program, parameters, PARTS)
