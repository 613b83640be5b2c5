"""The first population: the best of many simple programs, each with parameters that suit it."""

from collections.abc import Sequence

from metaopt.experiments.evaluation import Candidate
from metaopt.experiments.race import Race
from metaopt.tuning.tuner import adopt, as_given, perturb, ranked, refine

_SHORTLIST = 24
_KEPT = 8


def screen(race: Race, baselines: Sequence[Candidate], expert: bool) -> list[Candidate]:
    solver = race.evaluator.solver
    hints = [baselines[0].values, *solver.known_good[: race.afford(len(solver.known_good))]]
    groups = []
    for sketch in solver.sketches(expert=expert):
        starts = [adopt(race, as_given(race, sketch), hint) for hint in hints]
        groups.append([*starts, perturb(race, starts[0])])
    if not groups:
        return []
    hasty = race.with_effort(1 / 4)
    winners = [standings[0] for standings in hasty.run_groups(groups, max(map(len, groups)))]
    best = [standing.candidate for standing in winners]
    shortlist = ranked(hasty, best, race.afford(_SHORTLIST))
    shortlist = refine(race.with_effort(1 / 2), shortlist, 2)
    return refine(race, ranked(race.with_effort(1 / 2), shortlist, race.afford(_KEPT)), 2)
