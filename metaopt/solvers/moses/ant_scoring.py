"""Running an ant. Each pellet is a case."""

from metaopt.native.jit import inlined
from metaopt.solvers.moses.ant_form import ELSE, END, IF, MOVE, REVERSE, Ants

_STEPS_PER_ACTION = 2


@inlined
def _link(ants: Ants) -> None:
    """`jumps` gets two entries for each token: the next action or IF without food, and with."""
    program, jumps, length = ants.program, ants.jumps, ants.length
    following, top = 0, 0  # the program starts again at its end
    for at in range(length - 1, -1, -1):
        token = program[at]
        if token == END:
            top += 1
            ants.stack[top] = following
        elif token == ELSE:
            following, ants.stack[top] = ants.stack[top], following
        else:
            jumps[2 * at] = jumps[2 * at + 1] = following
            if token == IF:
                jumps[2 * at] = ants.stack[top]
                top -= 1
            following = at


def score_ant(ants: Ants) -> None:
    grid, program, wrong = ants.grid, ants.program, ants.wrong
    for word in range(ants.case_words):
        wrong[word] = -1 if grid.pellets >> 6 > word else (1 << (grid.pellets & 63)) - 1
    _link(ants)
    cell, heading, left, steps = grid.start, grid.heading, grid.pellets, grid.steps
    at = looks = 0
    # More looks in a row than there are tokens mean a pass without a step, which repeats for ever.
    while steps > 0 and left and looks < ants.length:
        token, ahead = program[at], grid.ahead[4 * cell + heading]
        pellet = grid.pellet_at[ahead]
        food = wrong[pellet >> 6] >> (pellet & 63) & 1
        at, looks = ants.jumps[2 * at + food], looks + 1
        if token == MOVE:
            wrong[pellet >> 6] ^= food << (pellet & 63)
            cell, left, steps, looks = ahead, left - food, steps - 1, 0
        elif token != IF:
            heading, steps, looks = (heading + token) & 3, steps - 1 - (token == REVERSE), 0
    ants.errors, ants.work = left, _STEPS_PER_ACTION * (grid.steps - steps)
