"""The first population: the best of many simple programs, each with parameters that suit it."""

from collections.abc import Sequence

from metaopt.experiments.evaluation import Candidate
from metaopt.experiments.race import Race
from metaopt.operator_file import Operator
from metaopt.parameters import Values
from metaopt.tuning.panel import best_tuned
from metaopt.tuning.tuner import adopt, as_given

_KEPT = 6


def screen(race: Race, baselines: Sequence[Candidate], expert: bool) -> list[Candidate]:
    solver = race.evaluator.solver
    sketches = solver.sketches(expert=expert)
    # One sketch may be far ahead of the rest, so compiling them gets twice the usual time.
    tried = race.rng.permutation(len(sketches))[: race.share(2).afford(len(sketches))]
    leaders = {each.operator.tier: each.values for each in reversed(baselines)}
    hints = [*leaders.values(), *solver.known_good]
    starts = [_starts(race, sketches[at], hints) for at in tried]
    return best_tuned(race, starts)[:_KEPT] if starts else []


def _starts(race: Race, sketch: Operator, hints: Sequence[Values]) -> list[Candidate]:
    """The likeliest first, since a small allowance tries no other."""
    given = as_given(race, sketch)
    return [given] * bool(sketch.parameters) + [adopt(race, given, hint) for hint in hints]
