"""The state of a PushGP run, and the making of its genomes."""

from metaopt.native.blocks import Block, Fixed, Float64s, Int64s
from metaopt.native.intrinsics import call
from metaopt.native.jit import inlined, outlined
from metaopt.native.random import below
from metaopt.selection.state import Selection
from metaopt.solvers.push.execution import Execution
from metaopt.solvers.push.walk import (
    CLOSE,
    KINDS,
    OPCODE_MASK,
    OPEN,
    Walk,
    copy_tokens,
    draw_gene,
    emit,
    extent,
    grow,
    left,
    move_tokens,
)
from metaopt.solvers.push.words import LIST, stored

_ATTEMPTS = 8


class Evolution(Block):
    """Genomes have slots in `walk.tokens`: two generations, then the best so far."""

    random: int
    walk: Walk
    execution: Execution
    selector: Selection
    operator: int
    literals: int
    parents_per_child: Fixed
    first_slot: Fixed
    slot_size: Fixed
    heap_start: int
    error_scale: float  # see `_grade`

    # The parameters in metaopt.solvers.push.settings.
    population: Fixed
    survivors: Fixed
    is_nested: Fixed
    initial_size: Fixed
    max_points: Fixed
    distinct: Fixed
    restart_after: Fixed
    patience: Fixed
    free_steps: Fixed
    drive_inputs: Fixed
    drive_trace: Fixed
    simplification: Fixed

    slice: int  # steps after which `evolve` returns, at a generation's end
    test_limit: int
    work_limit: int
    overhead_limit: int  # on the steps of variation and selection
    current: int  # the first slot of this generation
    children: int
    ended: int
    best_error: float
    best_wrong: int
    found_tests: int
    found_steps: int
    epoch_wrong: int  # the fewest failed tests since the last restart
    epoch_tests: int  # when that was found
    varying_ticks: int
    selecting_ticks: int
    all_ticks: int

    lengths: Int64s
    points: Int64s
    faults: Int64s
    efforts: Int64s  # steps, as if for all the tests
    fitness: Float64s
    drivers: Float64s  # two for each slot
    outcomes: Float64s  # a row for each slot

    # A program as balanced tokens, and room to work on it.
    nested_length: int
    nested: Int64s
    owed: Int64s
    items: Int64s


@inlined
def start_of(v: Evolution, slot: int) -> int:
    return v.first_slot + slot * v.slot_size


@outlined
def _balance_closers(walk: Walk, opener: int, closer: int) -> None:
    """For each stray closer, delete a closer up to it or insert an opener before it."""
    tokens, level, closers, at = walk.tokens, 0, 0, 0
    while at < walk.made:
        level += (tokens[at] == opener) - (tokens[at] == closer)
        closers += tokens[at] == closer
        if level < 0 and walk.made < walk.room and below(walk, 2):
            place = below(walk, at + 1)
            for later in range(walk.made, place, -1):
                tokens[later] = tokens[later - 1]
            tokens[place], walk.made, at = opener, walk.made + 1, at + 1
        elif level < 0:
            place, skipped = -1, below(walk, closers) + 1
            while skipped:
                place += 1
                skipped -= tokens[place] == closer
            for later in range(place, walk.made - 1):
                tokens[later] = tokens[later + 1]
            walk.made, closers, at = walk.made - 1, closers - 1, at - 1
        level, at = max(level, 0), at + 1


@inlined
def _reverse(walk: Walk) -> None:
    tokens, last = walk.tokens, walk.made - 1
    for at in range(walk.made // 2):
        tokens[at], tokens[last - at] = tokens[last - at], tokens[at]


@inlined
def _drop_empty_lists(walk: Walk) -> None:
    tokens, kept, last = walk.tokens, 0, 0
    for at in range(walk.made):
        token = tokens[kept] = tokens[at]
        if (token == CLOSE) & (last == OPEN):
            kept -= 1
            last = tokens[kept - 1] if kept else 0
        else:
            kept, last = kept + 1, token
    walk.made = kept


@inlined
def _is_balanced(walk: Walk) -> bool:
    level, lowest = 0, 0
    for at in range(walk.made):
        level += (walk.tokens[at] == OPEN) - (walk.tokens[at] == CLOSE)
        lowest = min(lowest, level)
    return level == 0 and lowest == 0


@outlined
def repair(walk: Walk) -> None:
    """ULTRA's: balance the brackets, drop empty lists, and wrap several items in one list."""
    if not _is_balanced(walk):
        _balance_closers(walk, OPEN, CLOSE)
        _reverse(walk)
        _balance_closers(walk, CLOSE, OPEN)
        _reverse(walk)
    _drop_empty_lists(walk)
    if extent(walk, 0, walk.made) < walk.made and walk.made + 2 <= walk.room:
        for at in range(walk.made, 0, -1):
            walk.tokens[at] = walk.tokens[at - 1]
        walk.tokens[0], walk.tokens[walk.made + 1], walk.made = OPEN, CLOSE, walk.made + 2


@inlined
def _points(v: Evolution, walk: Walk) -> int:
    points = 0 if v.is_nested and walk.made else 1
    for at in range(walk.made):
        token = walk.tokens[at]
        points += (token > CLOSE or token < 0) + walk.opens[token & OPCODE_MASK]
    return points


@inlined
def _is_copy(walk: Walk, start: int, length: int) -> bool:
    if length != walk.made:
        return False
    differences = 0
    for at in range(length):
        differences |= walk.tokens[at] ^ walk.tokens[start + at]
    return differences == 0


@inlined
def copy_genome(v: Evolution, slot: int, source: int) -> None:
    move_tokens(v.walk, start_of(v, slot), start_of(v, source), v.lengths[source])
    v.lengths[slot], v.points[slot] = v.lengths[source], v.points[source]


@inlined
def _keep_child(v: Evolution, slot: int) -> bool:
    """False if it is too large."""
    walk = v.walk
    points = _points(v, walk)
    if points > v.max_points or walk.made > v.slot_size:
        return False
    move_tokens(walk, start_of(v, slot), 0, walk.made)
    v.lengths[slot], v.points[slot] = walk.made, points
    return True


@outlined
def create(v: Evolution, slot: int) -> None:
    walk, size = v.walk, 1 + below(v, min(v.initial_size, v.max_points))
    while True:
        walk.made = 0
        if v.is_nested:
            grow(walk, v, size)
        for _ in range(0 if v.is_nested else size):
            emit(walk, draw_gene(walk, v, 0, KINDS))
        if _keep_child(v, slot):
            return
        size //= 2


@outlined
def breed(v: Evolution, slot: int, first: int, second: int) -> None:
    """A child that is too large gives way to its first parent."""
    walk = v.walk
    for _ in range(_ATTEMPTS if v.distinct else 1):
        walk.start, walk.length = start_of(v, first), v.lengths[first]
        walk.other_start, walk.other_length = start_of(v, second), v.lengths[second]
        walk.made = walk.cursor = walk.side = 0
        walk.faults = v.faults[first]
        walk.size = max(walk.length, walk.other_length)
        call(v.operator, walk, v.literals)
        copy_tokens(walk, left(walk))
        if v.is_nested:
            repair(walk)
        if not _is_copy(walk, start_of(v, first), v.lengths[first]) and _keep_child(v, slot):
            return
    copy_genome(v, slot, first)


@outlined
def nest(v: Evolution, slot: int) -> None:
    """Write a genome's program as balanced tokens. A Plushy close opens the next owed block."""
    walk, nested, owed = v.walk, v.nested, v.owed
    start, length, made, level = start_of(v, slot), v.lengths[slot], 1, 0
    if v.is_nested and length:
        for at in range(length):
            nested[at] = walk.tokens[start + at]
        v.nested_length = length
        return
    nested[0], at = OPEN, 0
    while at < length or level:
        token, at = walk.tokens[start + at] if at < length else CLOSE, at + 1
        blocks = walk.opens[token & OPCODE_MASK]
        if token == CLOSE and level:
            level -= 1
            blocks, nested[made], made = owed[level], CLOSE, made + 1
        elif token != CLOSE and token != OPEN:
            nested[made], made = token, made + 1
        if blocks:
            nested[made], owed[level], made, level = OPEN, blocks - 1, made + 1, level + 1
    nested[made], v.nested_length = CLOSE, made + 1


@outlined
def build(v: Evolution, tokens: Int64s, length: int) -> None:
    """Put balanced tokens in the heap, as the execution's program."""
    e, items, marks = v.execution, v.items, v.owed
    heap, top, count, level, points = e.machine.heap, v.heap_start, 0, 0, 0
    for at in range(length):
        token = tokens[at]
        if token == OPEN:
            marks[2 * level], marks[2 * level + 1], level = count, points, level + 1
            points += 1
            continue
        if token == CLOSE:
            level -= 1
            first = marks[2 * level]
            for index in range(count - first):
                heap[top + index] = items[first + index]
            token = stored(LIST, top, count - first, points - marks[2 * level + 1])
            top, count = top + count - first, first
        else:
            points += 1
        items[count], count = token, count + 1
    e.program, e.program_end = items[0], top
    e.steps += length // 2


@inlined
def express(v: Evolution, slot: int) -> None:
    nest(v, slot)
    build(v, v.nested, v.nested_length)
