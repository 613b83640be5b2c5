"""From the search's leaders to one short operator that has beaten the baselines."""

from collections.abc import Sequence
from dataclasses import replace

from metaopt.evaluation import Candidate
from metaopt.machine.program import without
from metaopt.machine.variation import Alphabet
from metaopt.training.linear_gp import nudge
from metaopt.tuning.arena import Arena, standard_error

_POLISHING_ROUNDS = 4
_NUDGES = 24
_PRUNING_ROUNDS = 8
_DUEL_EFFORT = 64


def prune(arena: Arena, candidate: Candidate) -> Candidate:
    """Drop lines and blocks for as long as the result is no worse than the original."""
    original = candidate
    for _ in range(arena.afford(_PRUNING_ROUNDS)):
        program = candidate.program
        cuts = {(at, at + 1 + n) for at, line in enumerate(program) for n in (0, line.span or 0)}
        shorter = [candidate.with_program(without(program, range(*cut))) for cut in sorted(cuts)]
        if not (shorter := [each for each in shorter if each.program]):
            break
        quality = arena.score([candidate, *shorter], 2 * arena.runs)["quality"]
        if idle := [
            each
            for each, row in zip(shorter, quality[1:], strict=True)
            if (row == quality[0]).all()
        ]:
            shorter = [min(idle, key=lambda each: len(each.program))]
        best = arena.race(shorter)[0].candidate
        quality = arena.score([best, candidate, original], 16 * arena.runs)["quality"]
        leads = quality[0] - quality[1:]
        if leads[0].any() and leads[1].mean() < -standard_error(leads[1]):
            break
        candidate = best
    return candidate


def polish(arena: Arena, alphabet: Alphabet, candidate: Candidate) -> Candidate:
    for _ in range(_POLISHING_ROUNDS):
        nudged = [nudge(arena, alphabet, candidate) for _ in range(arena.afford(_NUDGES))]
        candidate = arena.with_effort(2).race([candidate, *nudged], 3)[0].candidate
    return candidate


def final_race(
    arena: Arena, finalists: Sequence[Candidate], baselines: Sequence[Candidate]
) -> Candidate:
    """On validation instances. The strongest baseline wins unless it is clearly beaten."""
    arena = replace(arena, effort=arena.pool.covering(4 * arena.runs))
    groups = arena.race_groups([finalists, baselines])
    champion, strongest = (standings[0].candidate for standings in groups)
    # Fresh runs, because the winner of a race has been lucky.
    duel = arena.score([champion, strongest], _DUEL_EFFORT // 4 * arena.runs)["quality"]
    lead = duel[0] - duel[1]
    is_new = champion.operator.tier is None
    return champion if is_new and lead.mean() > standard_error(lead) else strongest
