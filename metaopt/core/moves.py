"""Logging moves, counting looks at scores, and keeping a run's history.

Moves are logged first and applied only when something needs to see them.
"""

from metaopt.core import prices
from metaopt.core.reals import decode_real
from metaopt.core.state import KEPT_POWERS, LASTING_REGISTERS, LONG_AGO, NOTES, Positions, Search
from metaopt.native.intrinsics import call, choose
from metaopt.native.jit import inlined

_HOTTEST = 1e100


@inlined
def fading_rate(search: Search, span: float) -> float:
    """The rate of fading that gives a memory of about |span| n events."""
    return 1.0 / (1.0 + min(abs(span), 1e9) * search.size)


@inlined
def fitness_of(search: Search, total: int, excess: float) -> float:
    return decode_real(total) if search.real else total - search.penalty * excess


@inlined
def member_fitness(search: Search) -> float:
    return fitness_of(search, search.member.total, search.member.excess)


@inlined
def log_move(search: Positions, position: int) -> None:
    search.log[search.log_length] = position
    search.log_length += 1


@inlined
def request_move(search: Positions, position: int) -> None:
    """Log a move for the operator, unless the position is -1 or the log is full."""
    if position >= 0 and search.log_length < search.log_limit:
        log_move(search, position)
        search.last_moved = position
        if search.keeps_tried:
            search.tried_at[position] = search.children


@inlined
def settle(search: Search) -> None:
    if search.applied < search.log_length:
        call(search.apply_moves, search, search.log_length)


@inlined
def spend_looks(search: Search, count: int) -> bool:
    """Count scores read inside a child, if that leaves an evaluation for the child itself."""
    allowed = (
        not search.limits_looks or search.children + search.looks + count < search.evaluation_limit
    )
    search.looks += count * allowed
    return allowed


@inlined
def may_look(search: Search) -> bool:
    """Let the operator see the score of the settled child, which counts once it has changed."""
    if not search.limits_looks:
        search.looks += search.scored != search.applied
    elif search.scored != search.applied:
        if not spend_looks(search, 1):
            return False
        if search.black_box:
            call(search.reset, search, search.problem, search.member)
    search.scored = search.applied
    return True


def look(search: Search) -> int:
    return may_look(search)


@inlined
def may_read(search: Search, position: int) -> bool:
    """Whether the operator may see a score of that position, which counts as a look."""
    return position >= 0 and may_look(search) and spend_looks(search, 1)


@inlined
def forget_history(search: Search) -> None:
    # A cached result costs no steps, so a run must not inherit any from the last run.
    search.binomial_rate = 0.0
    for slot in range(3 * KEPT_POWERS):
        search.powers[slot] = 0.0
    for slot in range(LASTING_REGISTERS):
        search.registers[slot] = 0.0
    for slot in range(NOTES * search.size if search.keeps_notes else 0):
        search.notes[slot] = 0.0
    for position in range(search.size if search.keeps_tried else 0):
        search.tried_at[position] = LONG_AGO
    for position in range(search.size if search.keeps_changed else 0):
        search.changed_at[position] = LONG_AGO
    for position in range(search.size if search.keeps_hints else 0):
        search.hints[position] = 0.0
    for position in range(search.size if search.keeps_heat else 0):
        search.heat[position] = 0.0
    for pair in range(search.problem.pair_count if search.keeps_bans else 0):
        search.banned_until[pair] = 0
    search.warmth, search.warming, search.heat_scale = 1.0, 0.0, 0.0
    if search.begin:
        call(search.begin, search)


@inlined
def _warm_moved(search: Search) -> None:
    for index in range(search.log_length):
        search.warmth *= 1.0 + search.warming
        search.heat[search.log[index]] += search.warmth
        if search.warmth > _HOTTEST:
            for position in range(search.size):
                search.heat[position] /= search.warmth
            search.warmth = 1.0
            search.steps += prices.ENTRY * search.size
    search.heat_scale = search.size * search.warming / search.warmth
    search.steps += prices.MOVE * search.log_length


@inlined
def update_history(search: Search, gain: float, accepted: bool, recorded: bool) -> None:
    """`gain` is the child's fitness less its parent's, in units of a typical move."""
    for index in range(search.log_length if accepted and search.keeps_changed else 0):
        search.changed_at[search.log[index]] = search.children
    if search.keeps_hints and search.log_length == 1:
        search.hints[search.log[0]] = choose(accepted, -gain, gain)
    if search.keeps_heat and search.warming > 0.0:
        if accepted:
            _warm_moved(search)
        search.warming = 0.0
    if search.learn:
        call(search.learn, search, accepted, recorded)
