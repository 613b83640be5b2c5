"""The GA on bit strings: with Woodward and Swan's preset, starting programs and exports."""

from metaopt.core.family import Instance
from metaopt.exporting.module import python_module
from metaopt.kinds.bits import sketches
from metaopt.kinds.bits.exported import parts_for
from metaopt.kinds.bits.profile import FlipProfile, profile_flips
from metaopt.machine.program import Program
from metaopt.machine.table import Trait
from metaopt.machine.variation import Alphabet
from metaopt.operator_file import Operator
from metaopt.parameters import Values
from metaopt.problems.splits import Pool
from metaopt.solvers.ga.settings import PENALTY
from metaopt.solvers.ga.solver import GeneticAlgorithm, objective
from metaopt.solvers.interface import Budget

_PUBLISHED = {
    "population": 100,
    "model": "steady-state",
    "selection": "proportional",
    "replacement": "worst",
    "crossover": "none",
    "acceptance": "always",
    "start": "random",
    "penalty": PENALTY.default,
    "budget": 2100,
}

# Where tuning starts from, besides the defaults and random points.
_KNOWN_GOOD = (
    {"acceptance": "annealed", "temperature": 0.5, "cooling": 0.25, "penalty": 2.0},
    {"acceptance": "annealed", "temperature": 0.04, "penalty": 1.03},
    {"acceptance": "annealed", "temperature": 0.05, "penalty": 3.0, "start": "zeros"},
    {"acceptance": "always"},
    {"population": 30, "crossover": "uniform", "penalty": 3.0},
    {"population": 8, "model": "generational", "tournament_size": 16, "acceptance": "always"},
)


class BitGa(GeneticAlgorithm):
    known_good = _KNOWN_GOOD

    @property
    def preset(self) -> Values:
        return _PUBLISHED

    @property
    def outer_preset(self) -> Values:
        return {"search": "hill-climber"}

    def alphabet(self, *, expert: bool) -> Alphabet:
        usual = super().alphabet(expert=expert)
        published = tuple(each for each in usual.definitions if Trait.PUBLISHED in each.traits)
        return Alphabet(published, literal_range=self.size) if self.published else usual

    def panel(self) -> list[Operator]:
        return sketches.published_operators(self.size) if self.published else super().panel()

    def sketches(self, *, expert: bool) -> list[Operator]:
        return [] if self.published else sketches.all_sketches(self.family, expert)

    def greedy_value(self, instance: Instance) -> float | None:
        if not hasattr(instance.model, "greedy"):
            return None
        total, excess = instance.model.score(instance.model.greedy())
        return None if excess else objective(instance, total.item())

    def profile(
        self, program: Program, values: Values, pool: Pool, budget: Budget, seed: int
    ) -> FlipProfile:
        return profile_flips(self, program, values, pool, seed)

    def export(self, program: Program, parameters: Values) -> str:
        return python_module(self, program, parameters, parts_for(program))
