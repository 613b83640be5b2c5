"""From the search's leaders to one short operator that has beaten the baselines."""

from collections.abc import Sequence
from dataclasses import replace

from metaopt.experiments.evaluation import Candidate
from metaopt.experiments.race import Race, standard_error
from metaopt.machine.program import without
from metaopt.machine.variation import Alphabet
from metaopt.training.linear_gp import nudge

_POLISHING_ROUNDS = 4
_NUDGES = 24
_PRUNING_ROUNDS = 8
_DUEL_EFFORT = 64


def prune(race: Race, candidate: Candidate) -> Candidate:
    """Drop lines and blocks for as long as the result is no worse than the original."""
    original = candidate
    for _ in range(race.afford(_PRUNING_ROUNDS)):
        program = candidate.program
        cuts = {(at, at + 1 + n) for at, line in enumerate(program) for n in (0, line.span or 0)}
        shorter = [candidate.with_program(without(program, range(*cut))) for cut in sorted(cuts)]
        if not (shorter := [each for each in shorter if each.program]):
            break
        quality = race.score([candidate, *shorter], 2 * race.runs)["quality"]
        if idle := [
            each
            for each, row in zip(shorter, quality[1:], strict=True)
            if (row == quality[0]).all()
        ]:
            shorter = [min(idle, key=lambda each: len(each.program))]
        best = race.run(shorter)[0].candidate
        quality = race.score([best, candidate, original], 16 * race.runs)["quality"]
        leads = quality[0] - quality[1:]
        if leads[0].any() and leads[1].mean() < -standard_error(leads[1]):
            break
        candidate = best
    return candidate


def polish(race: Race, alphabet: Alphabet, candidate: Candidate) -> Candidate:
    for _ in range(_POLISHING_ROUNDS):
        nudged = [nudge(race, alphabet, candidate) for _ in range(race.afford(_NUDGES))]
        candidate = race.with_effort(2).run([candidate, *nudged], 3)[0].candidate
    return candidate


def final_race(
    race: Race, finalists: Sequence[Candidate], baselines: Sequence[Candidate]
) -> Candidate:
    """On validation instances. The strongest baseline wins unless it is clearly beaten."""
    race = replace(race, effort=race.pool.covering(4 * race.runs))
    groups = race.run_groups([finalists, baselines])
    champion, strongest = (standings[0].candidate for standings in groups)
    # Fresh runs, because the winner of a race has been lucky.
    duel = race.score([champion, strongest], _DUEL_EFFORT // 4 * race.runs)["quality"]
    lead = duel[0] - duel[1]
    is_new = champion.operator.tier is None
    return champion if is_new and lead.mean() > standard_error(lead) else strongest
