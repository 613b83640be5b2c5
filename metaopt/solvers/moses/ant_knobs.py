"""The knobs round an ant in normal form.

Every gap in a sequence is offered a move, a turn and new conditionals, and every item can be
removed or changed.
"""

from metaopt.native.jit import inlined, outlined
from metaopt.native.random import keyed, uniform
from metaopt.solvers.moses.ant_form import (
    ELSE,
    END,
    IF,
    LEFT,
    MOVE,
    NEITHER,
    ONLY_ELSE,
    ONLY_THEN,
    RIGHT,
    UNLESS_FOOD,
    Ants,
    end_of_branch,
    is_turn,
)
from metaopt.solvers.moses.knobs import ADDS, CHANGES, GROWS, REMOVES, SPLICES, WRAPS
from metaopt.solvers.moses.representation import add_move, open_knob, open_site, put, spell
from metaopt.solvers.moses.state import TEXT_ROOM, Deme

_NOTHING = -1


@inlined
def _add_action(deme: Deme, kind: int, token: int) -> None:
    spell(deme, token)
    add_move(deme, kind, 1, 1 << token, 0)


@outlined
def _offer_actions(deme: Deme, kind: int, turns: bool) -> None:
    if open_knob(deme, 0):
        _add_action(deme, kind, MOVE)
    if turns and open_knob(deme, 0):
        for turn in range(RIGHT, LEFT + 1):
            _add_action(deme, kind, turn)


@outlined
def _add_look(deme: Deme, kind: int, turn: int, otherwise: int) -> None:
    """Turn, and step onto the food if there is any; if not, do `otherwise`."""
    size, parts = 2, 1 << IF
    if turn != _NOTHING:
        spell(deme, turn)
        size, parts = size + 1, parts | 256 << turn
    spell(deme, IF)
    spell(deme, MOVE)
    spell(deme, ELSE)
    if otherwise != _NOTHING:
        spell(deme, otherwise)
        size, parts = size + 1, parts | 1 << otherwise
    spell(deme, END)
    add_move(deme, kind, size, parts, 0)


@outlined
def _offer_conditionals(deme: Deme) -> None:
    if open_knob(deme, 0):
        _add_look(deme, GROWS, _NOTHING, _NOTHING)
        _add_look(deme, GROWS, _NOTHING, LEFT)
        _add_look(deme, GROWS, _NOTHING, RIGHT)
    if open_knob(deme, 0):
        _add_look(deme, SPLICES, LEFT, RIGHT)
        _add_look(deme, SPLICES, RIGHT, LEFT)
    if open_knob(deme, 0):
        _add_action(deme, WRAPS, UNLESS_FOOD)


@outlined
def _fill_gap(deme: Deme, beside_turn: bool) -> None:
    _offer_actions(deme, ADDS, not beside_turn)
    if uniform(deme) < deme.subtrees:
        _offer_conditionals(deme)
    # A long exemplar gets no placeholders once they would crowd out its own tokens.
    if (deme.empty_sites or deme.subtrees == 0.0) and deme.base_length < TEXT_ROOM // 4:
        for token in range(IF, END):
            put(deme, token)
            _offer_actions(deme, GROWS, True)
        put(deme, END)


@outlined
def _vary_item(deme: Deme, token: int) -> None:
    if not open_knob(deme, 1):
        return
    if token == IF:
        spell(deme, NEITHER)
        add_move(deme, REMOVES, 2, 0, 0)
        _add_action(deme, CHANGES, ONLY_THEN)
        _add_action(deme, CHANGES, ONLY_ELSE)
        return
    add_move(deme, REMOVES, 1, 0, 0)
    for turn in range(RIGHT, LEFT + 1):
        if turn != token and (is_turn(token) or turn & 1):
            _add_action(deme, CHANGES, turn)


def build_ant_knobs(ants: Ants, deme: Deme) -> None:
    exemplar, length, sides = deme.exemplar, deme.exemplar_length, ants.stack
    depth = sides[0] = 0
    before = END
    for at in range(length + 1):
        token = exemplar[at] if at < length else END
        bulk = end_of_branch(exemplar, end_of_branch(exemplar, at)) - at if token == IF else 1
        key = keyed(keyed(before, token), 4 * depth + sides[depth])
        open_site(deme, key, depth, sides[depth], bulk)
        _fill_gap(deme, is_turn(before) or is_turn(token))
        if token <= IF:
            _vary_item(deme, token)
            deme.exemplar_plain |= 1 << token
        if at < length:
            put(deme, token)
            depth += int(token == IF) - int(token == END)
            sides[depth] = 1 if token == IF else -1 if token == ELSE else sides[depth]
        before = token
