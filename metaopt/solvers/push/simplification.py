"""Automatic simplification: random deletions that leave every error as it was."""

from metaopt.core.clock import is_out_of_time
from metaopt.native.jit import inlined, outlined
from metaopt.native.random import below
from metaopt.solvers.push.breeding import Evolution, build, nest
from metaopt.solvers.push.evolution import work
from metaopt.solvers.push.execution import execute, is_as_expected, list_all
from metaopt.solvers.push.walk import CLOSE, OPEN, Walk

_NEAR = 4


@inlined
def _end_of_point(walk: Walk, at: int) -> int:
    level = int(walk.tokens[at] == OPEN)
    while level:
        at += 1
        level += (walk.tokens[at] == OPEN) - (walk.tokens[at] == CLOSE)
    return at + 1


@inlined
def _delete(walk: Walk, start: int, end: int) -> None:
    for at in range(end, walk.made):
        walk.tokens[start + at - end] = walk.tokens[at]
    walk.made -= end - start


@outlined
def _shorten(v: Evolution, walk: Walk) -> None:
    """Delete up to three points, often near one another, or a list's brackets. The root stays."""
    at = 1 + below(v, walk.made - 2)
    for _ in range(1 + below(v, 3)):
        if at < walk.made - 1 and walk.tokens[at] != CLOSE:
            end = _end_of_point(walk, at)
            if walk.tokens[at] == OPEN and below(v, 2):
                _delete(walk, end - 1, end)
                end = at + 1
            _delete(walk, at, end)
        at = (
            at + below(v, _NEAR) // 2 * below(v, _NEAR)
            if below(v, 3)
            else 1 + below(v, walk.made - 2)
        )


def simplify(v: Evolution) -> None:
    """Make the run's best program the execution's, as short as `simplification` tries get it."""
    e, walk, kept = v.execution, v.walk, v.nested
    nest(v, 2 * v.population)
    build(v, kept, v.nested_length)
    list_all(e)
    execute(e)
    for test in range(e.task.tests):
        e.expected[test] = e.errors[test]
    for _ in range(v.simplification if v.nested_length > 2 else 0):
        if is_out_of_time(walk, work(v)):
            break
        walk.made = v.nested_length
        for at in range(walk.made):
            walk.tokens[at] = kept[at]
        _shorten(v, walk)
        if walk.made < v.nested_length:
            build(v, walk.tokens, walk.made)
            if is_as_expected(e):
                v.nested_length = walk.made
                for at in range(walk.made):
                    kept[at] = walk.tokens[at]
    build(v, kept, v.nested_length)
