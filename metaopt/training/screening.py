"""The first population: the best of many simple programs, each with parameters that suit it."""

from collections.abc import Sequence

from metaopt.experiments.evaluation import Candidate
from metaopt.experiments.race import Race
from metaopt.tuning.panel import best_tuned
from metaopt.tuning.tuner import adopt, as_given

_KEPT = 6


def screen(race: Race, baselines: Sequence[Candidate], expert: bool) -> list[Candidate]:
    solver = race.evaluator.solver
    sketches = solver.sketches(expert=expert)
    tried = race.rng.permutation(len(sketches))[: race.afford(len(sketches))]
    leaders = {each.operator.tier: each.values for each in reversed(baselines)}
    hints = [*leaders.values(), *solver.known_good]
    starts = [[adopt(race, as_given(race, sketches[at]), hint) for hint in hints] for at in tried]
    return best_tuned(race, starts)[:_KEPT] if starts else []
