"""Calling the operator, and keeping the history that it may read."""

from metaopt.native.intrinsics import call, count_ones
from metaopt.native.jit import inlined, outlined
from metaopt.solvers.moses.knobs import KIND_RECORDS, OVERALL, part_record
from metaopt.solvers.moses.state import Deme

_FADE = 0.98
_SITE_FADE = 0.75  # what a site can mend changes with every new exemplar


@outlined
def run_operator(deme: Deme) -> None:
    """Leaves the child's moves in `log`. They are no longer fresh."""
    deme.log_length = 0
    call(deme.operator, deme, deme.literals)
    deme.operator_calls += 1
    for index in range(deme.log_length):
        move = deme.log[index]
        deme.moves_made[deme.kinds[move]] += 1
        place, last = deme.fresh_place[move], deme.fresh_count - 1
        if place <= last:
            other = deme.fresh[last]
            deme.fresh[place], deme.fresh_place[other] = other, place
            deme.fresh[last], deme.fresh_place[move] = move, last
            deme.fresh_count = last or deme.move_count
            deme.round += last == 0


@inlined
def _note(deme: Deme, record: int, reward: float, fade: float) -> None:
    deme.rewards[record] = fade * deme.rewards[record] + reward
    deme.counts[record] = fade * deme.counts[record] + 1.0


@inlined
def _note_parts(deme: Deme, parts: int, negated: int, reward: float) -> None:
    while parts:
        _note(deme, part_record(parts, negated), reward, _FADE)
        parts &= parts - 1


@inlined
def _reward(deme: Deme) -> float:
    """Of the cases on which the child and the exemplar differ, the share that the child has won."""
    won = changed = 0
    for word in range(deme.language.case_words):
        differing = deme.language.wrong[word] ^ deme.exemplar_wrong[word]
        won += count_ones(differing & deme.exemplar_wrong[word])
        changed += count_ones(differing)
    return won / max(changed, 1)


@outlined
def note_child(deme: Deme, fitness: float) -> None:
    """Credit the moves in `log` with what the child that has just been evaluated did."""
    if deme.log_length == 1:
        deme.hints[deme.log[0]] = max(fitness - deme.exemplar_fitness, -1e9)
    if not deme.is_new:
        return
    reward = _reward(deme)
    _note(deme, OVERALL, reward, _FADE)
    for index in range(deme.log_length):
        move = deme.log[index]
        if fitness > deme.exemplar_fitness:
            deme.changed_at[move] = deme.children
        _note(deme, KIND_RECORDS + deme.kinds[move], reward, _FADE)
        _note(deme, deme.site_records[deme.sites[move]], reward, _SITE_FADE)
        _note(deme, deme.move_records[move], reward, _FADE)
        _note_parts(deme, deme.plain_parts[move], 0, reward)
        _note_parts(deme, deme.negated_parts[move], 1, reward)
