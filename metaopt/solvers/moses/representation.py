"""Laying out knobs round an exemplar, and turning a choice of moves back into a program.

A language's `build` kernel writes the base text from left to right with the functions here.
"""

import math

from metaopt.native.intrinsics import call, count_ones
from metaopt.native.jit import inlined, outlined
from metaopt.native.random import keyed
from metaopt.solvers.moses.knobs import (
    ADDS,
    FEATURES,
    KINDS,
    MOVE_RECORDS,
    MOVE_SLOTS,
    SITE_RECORDS,
    SITE_SLOTS,
)
from metaopt.solvers.moses.state import MAX_MOVES, MAX_SETTINGS, TEXT_ROOM, Deme

FRAGMENT_ROOM = 16 * MAX_MOVES
LONGEST_FRAGMENT = 72
STEPS_PER_TOKEN = 4  # for reducing it
_STEPS_PER_MOVE = 12
_OPPOSED = FEATURES.index("opposed")
_KIND_COUNT, _FEATURE_COUNT = len(KINDS), len(FEATURES)
_DEPTH, _SIDE, _SIZE, _BULK, _PLACE = map(
    FEATURES.index, ("depth", "side", "size", "bulk", "place")
)


@inlined
def put(deme: Deme, token: int) -> None:
    deme.base[deme.base_length] = token
    deme.base_length += 1


@inlined
def open_site(deme: Deme, key: int, depth: int, side: int, bulk: int) -> None:
    """The knobs that follow are at one place, which `key` identifies from one deme to the next."""
    site = deme.site_count
    deme.site_firsts[site] = deme.move_count
    deme.site_records[site] = SITE_RECORDS + (key & SITE_SLOTS - 1)
    deme.site_depths[site], deme.site_sides[site], deme.site_bulks[site] = depth, side, bulk
    deme.site_key, deme.site_count = key, site + 1


@inlined
def open_knob(deme: Deme, width: int) -> bool:
    """Start a knob for the next `width` tokens of the base, if there is room for its moves."""
    if (
        deme.move_count + MAX_SETTINGS > MAX_MOVES
        or deme.fragment_length + MAX_SETTINGS * LONGEST_FRAGMENT > FRAGMENT_ROOM
    ):
        return False
    knob = deme.knob_count
    if knob and deme.knob_firsts[knob - 1] == deme.move_count:  # pruning left it no setting
        knob -= 1
    deme.knob_places[knob], deme.knob_widths[knob] = deme.base_length, width
    deme.knob_firsts[knob], deme.knob_count = deme.move_count, knob + 1
    return True


@inlined
def spell(deme: Deme, token: int) -> None:
    """Add a token to the fragment of the next move."""
    deme.fragments[deme.fragment_length] = token
    deme.fragment_length += 1


@inlined
def add_move(deme: Deme, kind: int, size: int, plain: int, negated: int) -> None:
    """What has been spelt becomes a setting of the open knob. It brings in these parts."""
    move = deme.move_count
    deme.offered_count += 1
    if deme.offered_count <= deme.probed_count and deme.is_pruned[deme.offered_count - 1]:
        deme.fragment_length = deme.move_starts[move]
        return
    deme.move_knobs[move], deme.sites[move] = deme.knob_count - 1, deme.site_count - 1
    deme.kinds[move], deme.move_sizes[move] = kind, size
    deme.plain_parts[move], deme.negated_parts[move] = plain, negated
    deme.move_starts[move + 1], deme.move_count = deme.fragment_length, move + 1
    if deme.keeps_history:
        key = keyed(keyed(deme.site_key + kind, plain), negated)
        deme.move_records[move] = MOVE_RECORDS + (key & MOVE_SLOTS - 1)


@inlined
def _saturating(count: int, half: float) -> float:
    return 2.0 * count / (count + half) - 1.0


@inlined
def _feature(deme: Deme, feature: int, move: int) -> float:
    site = deme.sites[move]
    if feature < _KIND_COUNT:
        return 1.0 if deme.kinds[move] == feature else 0.0
    if feature == _DEPTH:
        return _saturating(deme.site_depths[site], 2.0)
    if feature == _SIDE:
        return float(deme.site_sides[site])
    if feature == _SIZE:
        return _saturating(deme.move_sizes[move], 2.0)
    if feature == _BULK:
        return _saturating(deme.site_bulks[site], 4.0)
    if feature == _PLACE:
        return float(2.0 * deme.knob_places[deme.move_knobs[move]] / (deme.base_length + 1) - 1.0)
    plain, negated = deme.plain_parts[move], deme.negated_parts[move]
    if feature == _OPPOSED:
        plain, negated = negated, plain
    known = count_ones(plain & deme.exemplar_plain) + count_ones(negated & deme.exemplar_negated)
    return float(known / max(count_ones(plain | negated), 1))


@inlined
def _build(deme: Deme, probed: int) -> None:
    deme.base_length = deme.knob_count = deme.move_count = deme.site_count = 0
    deme.fragment_length = deme.exemplar_plain = deme.exemplar_negated = 0
    deme.offered_count, deme.probed_count = 0, probed
    call(deme.language.build, deme.language, deme)


@inlined
def _reduced_size(deme: Deme, move_count: int) -> int:
    deme.log_length = move_count
    render(deme)
    call(deme.language.reduce, deme.language)
    deme.steps += STEPS_PER_TOKEN * deme.language.text_length
    return deme.language.complexity


@inlined
def _probe(deme: Deme) -> None:
    """Mark each addition of which reduction takes something away. Nothing is run on the cases."""
    size = _reduced_size(deme, 0)
    for move in range(deme.move_count):
        deme.log[0] = move
        is_addition = deme.kinds[move] >= ADDS
        deme.is_pruned[move] = is_addition and _reduced_size(deme, 1) < size + deme.move_sizes[move]


def represent(deme: Deme) -> None:
    """Build the deme of `deme.exemplar`."""
    random = deme.random
    _build(deme, 0)
    if deme.pruning:
        _probe(deme)
        deme.random = random  # so that the same moves are offered again
        _build(deme, deme.move_count)
    moves = deme.move_count
    deme.size = deme.fresh_count = moves
    deme.knob_firsts[deme.knob_count] = deme.site_firsts[deme.site_count] = moves
    deme.power_law_exponent = deme.binomial_rate = math.nan  # both tables depend on the size
    deme.round = deme.sweep = deme.last_moved = deme.elite_count = 0
    for move in range(moves):
        deme.fresh[move] = deme.fresh_place[move] = move
    if deme.keeps_history:
        for move in range(moves):
            deme.tried_at[move] = deme.changed_at[move] = deme.hints[move] = 0
    deme.bits = 0.0
    for knob in range(deme.knob_count):
        others = deme.knob_firsts[knob + 1] - deme.knob_firsts[knob]
        deme.bits += math.log2(3.0) if others == 2 else (others + 1) // 2
    for feature in range(_FEATURE_COUNT):
        if deme.features_used >> feature & 1:
            for move in range(moves):
                deme.features.values[feature * moves + move] = _feature(deme, feature, move)
            deme.steps += moves
    deme.steps += _STEPS_PER_MOVE * moves


@inlined
def _sort_flips(deme: Deme) -> None:
    flips = deme.log
    for done in range(1, deme.log_length):
        move, at = flips[done], done
        while at and flips[at - 1] > move:
            flips[at] = flips[at - 1]
            at -= 1
        flips[at] = move


@outlined
def render(deme: Deme) -> bool:
    """Write the base with the moves in `log` as the language's text. False if it is too long."""
    _sort_flips(deme)
    text, base = deme.language.text, deme.base
    length, copied, last_knob = 0, 0, -1
    for index in range(deme.log_length):
        move = deme.log[index]
        knob = deme.move_knobs[move]
        if knob == last_knob:
            continue
        start, end = deme.move_starts[move], deme.move_starts[move + 1]
        if length + end - start + deme.base_length - copied > TEXT_ROOM:
            return False
        place = deme.knob_places[knob]
        for at in range(place - copied):
            text[length + at] = base[copied + at]
        length += place - copied
        for at in range(end - start):
            text[length + at] = deme.fragments[start + at]
        length, copied, last_knob = length + end - start, place + deme.knob_widths[knob], knob
    for at in range(deme.base_length - copied):
        text[length + at] = base[copied + at]
    language = deme.language
    language.text_length = length + deme.base_length - copied
    language.changed_start = (
        deme.knob_places[deme.move_knobs[deme.log[0]]] if deme.log_length else 0
    )
    language.changed_end = length if deme.log_length else TEXT_ROOM
    return True
