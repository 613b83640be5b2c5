"""The first population: the best of many simple programs, each with parameters that suit it."""

from collections.abc import Sequence

from metaopt.evaluation import Candidate
from metaopt.tuning.arena import Arena
from metaopt.tuning.tuner import adopt, as_given, perturb, ranked, refine

_SHORTLIST = 24
_KEPT = 8


def screen(arena: Arena, baselines: Sequence[Candidate], expert: bool) -> list[Candidate]:
    solver = arena.evaluator.solver
    hints = [baselines[0].values, *solver.known_good[: arena.afford(len(solver.known_good))]]
    groups = []
    for sketch in solver.sketches(expert=expert):
        starts = [adopt(arena, as_given(arena, sketch), hint) for hint in hints]
        groups.append([*starts, perturb(arena, starts[0])])
    if not groups:
        return []
    hasty = arena.with_effort(1 / 4)
    winners = [standings[0] for standings in hasty.race_groups(groups, max(map(len, groups)))]
    best = [standing.candidate for standing in winners]
    shortlist = ranked(hasty, best, arena.afford(_SHORTLIST))
    shortlist = refine(arena.with_effort(1 / 2), shortlist, 2)
    return refine(arena, ranked(arena.with_effort(1 / 2), shortlist, arena.afford(_KEPT)), 2)
