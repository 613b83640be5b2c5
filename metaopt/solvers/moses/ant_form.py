"""The ant's normal form.

Adjacent turns add up, and a turn after a conditional joins both branches. A conditional is decided
if the ant has looked that way since it last moved, or has just come from there. What both branches
end with is moved behind them, so a conditional with equal branches becomes that branch.
"""

from metaopt.native.blocks import Block, Int8s, Int32s
from metaopt.native.jit import inlined, outlined
from metaopt.native.random import keyed
from metaopt.solvers.moses.state import TEXT_ROOM, Language

MOVE, RIGHT, REVERSE, LEFT = range(4)  # a turn is its number of quarters clockwise
IF, ELSE, END = 4, 5, 6
# These occur only before reduction. The first three stand in for IF.
ONLY_THEN, ONLY_ELSE, NEITHER = 7, 8, 9
UNLESS_FOOD = 10  # if food is ahead, move; otherwise do the rest of this sequence

_AHEAD, _BEHIND = 1, 4  # what the ant knows is a bit for each direction with food
_EMPTY = 4  # and, shifted by this, one for each direction without
_DECIDED = -1
FRAME = 3  # for each open conditional: its start, its ELSE, and what is known in the other branch


class Grid(Block):
    steps: int
    start: int
    heading: int
    pellets: int
    ahead: Int32s  # by cell and heading
    pellet_at: Int32s  # each cell's pellet; empty cells share one that is never there


class Ants(Language):
    grid: Grid
    stack: Int32s
    jumps: Int32s


@inlined
def is_turn(token: int) -> bool:
    return RIGHT <= token <= LEFT


@inlined
def end_of_branch(tokens: Int8s, at: int) -> int:
    """Where the ELSE or END is that closes the branch after `at`."""
    depth = 0
    while True:
        at += 1
        token = tokens[at]
        if depth == 0 and (token == ELSE or token == END):  # noqa: SIM109
            return at
        depth += -1 if token == END else int(token == IF or ONLY_THEN <= token <= NEITHER)


@inlined
def _emit(ants: Ants, token: int) -> None:
    ants.program[ants.length] = token
    ants.length += 1


@inlined
def _take_program_as_text(ants: Ants) -> bool:
    """Copy `program` to `text`. Gives whether they differed."""
    differs = ants.length != ants.text_length
    for at in range(ants.length):
        differs |= ants.text[at] != ants.program[at]
        ants.text[at] = ants.program[at]
    ants.text_length = ants.length
    return differs


@outlined
def _spell_out(ants: Ants) -> None:
    """Replace each UNLESS_FOOD by a whole conditional."""
    ants.length = depth = ants.stack[0] = 0
    for at in range(ants.text_length + 1):
        token = ants.text[at] if at < ants.text_length else END
        if token == UNLESS_FOOD:
            _emit(ants, IF)
            _emit(ants, MOVE)
            _emit(ants, ELSE)
            ants.stack[depth] += 1
            continue
        if token == ELSE or token == END:  # noqa: SIM109
            for _ in range(ants.stack[depth]):
                _emit(ants, END)
            ants.stack[depth] = 0
            depth -= token == END
        elif token >= IF:
            depth += 1
            ants.stack[depth] = 0
        _emit(ants, token)
    ants.length -= 1


@inlined
def _turned(known: int, turn: int) -> int:
    food, empty = known & 15, known >> _EMPTY
    return ((food | food << 4) >> turn & 15) | ((empty | empty << 4) >> turn & 15) << _EMPTY


@inlined
def _start_of_item(program: Int8s, last: int) -> int:
    depth = int(program[last] == END)
    while depth:
        last -= 1
        depth += int(program[last] == END) - int(program[last] == IF)
    return last


@inlined
def _emit_turn(ants: Ants, turn: int) -> None:
    program, last = ants.program, ants.length - 1
    if last >= 0 and is_turn(program[last]):
        turn, ants.length = (turn + program[last]) & 3, last
        if turn:
            _emit(ants, turn)
    elif last >= 0 and program[last] == END:
        middle = end_of_branch(program, _start_of_item(program, last))
        for at in range(last, middle, -1):
            program[at] = program[at - 1]
        program[middle], program[last + 1], program[last + 2] = turn, turn, END
        ants.length += 2
    else:
        _emit(ants, turn)


@inlined
def _shared_ending(program: Int8s, start: int, middle: int, end: int) -> int:
    """How many tokens to move behind the conditional: whole items, the first of them no turn."""
    shared = length = depth = 0
    while length < min(middle - start, end - middle) - 1:
        length += 1
        token = program[end - length]
        if token != program[middle - length]:
            return shared
        depth += int(token == END) - int(token == IF)
        shared = length if depth == 0 and not is_turn(token) else shared
    return length if middle - start == end - middle else shared


@inlined
def _close(ants: Ants, start: int, middle: int) -> None:
    program, end = ants.program, ants.length
    shared = _shared_ending(program, start, middle, end)
    if 2 * shared + 2 == end - start:
        for at in range(shared):
            program[start + at] = program[start + at + 1]
        ants.length = start + shared
        return
    ants.length = middle - shared
    for at in range(middle, end - shared):
        _emit(ants, program[at])
    _emit(ants, END)
    for at in range(end - shared, end if shared else 0):
        _emit(ants, program[at])


@outlined
def _simplify(ants: Ants) -> None:
    """One pass of every rule, from `text` to `program`."""
    text, stack = ants.text, ants.stack
    ants.length = at = top = known = 0
    while at < ants.text_length:
        token = text[at]
        if token == MOVE:
            _emit(ants, MOVE)
            known = _BEHIND << _EMPTY
        elif is_turn(token):
            _emit_turn(ants, token)
            known = _turned(known, token)
        elif token == NEITHER:
            at = end_of_branch(text, end_of_branch(text, at))
        elif token == ELSE and stack[top] == _DECIDED:
            at, top = end_of_branch(text, at), top - FRAME
        elif token == ELSE:
            stack[top + 1] = ants.length
            known, stack[top + 2] = stack[top + 2], known
            _emit(ants, ELSE)
        elif token == END:
            if stack[top] != _DECIDED:
                _close(ants, stack[top], stack[top + 1])
                known &= stack[top + 2]
            top -= FRAME
        else:
            top += FRAME
            stack[top] = _DECIDED
            if token == ONLY_ELSE or (token == IF and known & _AHEAD << _EMPTY):
                at = end_of_branch(text, at)
            elif token == IF and not known & _AHEAD:
                stack[top], stack[top + 2] = ants.length, known | _AHEAD << _EMPTY
                known |= _AHEAD
                _emit(ants, IF)
        at += 1


def reduce_ant(ants: Ants) -> None:
    _spell_out(ants)
    _take_program_as_text(ants)
    while ants.length <= TEXT_ROOM:
        _simplify(ants)
        if not _take_program_as_text(ants):
            break
    key = actions = 0
    for at in range(ants.length):
        key = keyed(key, ants.program[at] + 1)
        actions += ants.program[at] <= IF
    ants.key, ants.complexity = key, actions
