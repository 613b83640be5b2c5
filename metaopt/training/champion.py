"""From the search's leaders to one short operator that has beaten the baselines."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from metaopt.experiments.evaluation import Candidate
from metaopt.experiments.race import Race
from metaopt.experiments.ranking import is_clear
from metaopt.machine.program import Program, without
from metaopt.solvers.interface import Budget

_PRUNING_ROUNDS = 4
_IDLE_RUNS = 3
_LOSS, _SURE_LOSS, _WIN = 0.5, 2.0, 1.0  # standard errors


def _cuts(program: Program) -> list[range]:
    """Each block and each line, the longest first."""
    spans = {(at, n) for at, line in enumerate(program) for n in (0, line.span or 0)}
    return [range(at, at + 1 + n) for at, n in sorted(spans, key=lambda span: (-span[1], -span[0]))]


def _cut(candidate: Candidate, lines: Collection[int]) -> Candidate:
    return candidate.with_program(without(candidate.program, lines))


def without_idle_lines(race: Race, candidate: Candidate) -> Candidate:
    """Drop what changes no run. Counted in evaluations, a run does not notice a line's price."""
    if race.is_late():
        return candidate
    trials, budget = race.pool.take(_IDLE_RUNS), race.budget
    if budget.cost == "work":
        spent = race.evaluator.score([candidate], trials, budget, race.seed)["evaluations"].max()
        budget = Budget(spent, "evaluations", work_cap=budget.work_cap)

    def runs(candidates: Sequence[Candidate], count: int) -> list[object]:
        found = race.evaluator.score(candidates, trials[:count], budget, race.seed)
        return found[["quality", "found"]].tolist()  # type: ignore[no-any-return]

    cuts = _cuts(candidate.program)[: race.afford(4 * len(candidate.program))]
    own, *others = runs([candidate, *(_cut(candidate, cut) for cut in cuts)], 1)
    expected, dropped = runs([candidate], _IDLE_RUNS), set[int]()
    for cut in (cut for cut, other in zip(cuts, others, strict=True) if other == own):
        shorter = _cut(candidate, more := {*dropped, *cut})
        if more != dropped and shorter.program and runs([shorter], _IDLE_RUNS) == expected:
            dropped = more
    return _cut(candidate, dropped) if dropped else candidate


def prune(race: Race, candidate: Candidate) -> Candidate:
    """Drop lines and blocks for as long as the result is no worse than the original.

    A cut that only seems to lose may be tried again, and is then judged on all its runs.
    """
    original = candidate = without_idle_lines(race, candidate)
    part, losers = race.share(1 / (2 * _PRUNING_ROUNDS)), set[Program]([()])
    losses = defaultdict[Program, list[float]](list)
    for _ in range(_PRUNING_ROUNDS):
        shorter = [_cut(candidate, cut) for cut in reversed(_cuts(candidate.program))]
        if (
            not (shorter := [each for each in shorter if each.program not in losers])
            or race.is_late()
        ):
            break
        best = part.run(shorter[: race.afford(len(shorter))], 1)[0]
        losses[best.program] += part.contest([original, best]).leads(0, 1).tolist()
        if is_clear(loss := np.array(losses[best.program]), _SURE_LOSS):
            losers.add(best.program)
        elif not is_clear(loss, _LOSS):
            candidate = best
    return candidate


def final_race(
    race: Race, finalists: Sequence[Candidate], baselines: Sequence[Candidate]
) -> Candidate:
    """On validation instances. The strongest baseline wins unless it is clearly beaten."""
    champion, strongest = (race.share(0.2).run(group)[0] for group in (finalists, baselines))
    # Fresh runs, because the winner of a race has been lucky.
    duel = race.share(0.6 if finalists[1:] else 0.8).contest([champion, strongest])
    own, other = duel.outcomes["quality"]
    is_ahead = is_clear(duel.leads(0, 1), _WIN) and not is_clear(other - own, _LOSS)
    # Sooner is no gain where both always end with the same results, and no run stops early.
    is_ahead &= bool((own != other).any() or duel.outcomes["solved"].any())
    return champion if is_ahead and champion.operator.tier is None else strongest
