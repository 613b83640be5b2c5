"""Random phrases: a gene, with genes before it that leave its arguments on their stacks."""

from metaopt.native.jit import inlined, outlined
from metaopt.native.random import Stream, below, uniform
from metaopt.solvers.push.walk import (
    BRACKET,
    CLOSE,
    MOST_ARGUMENTS,
    OPCODE_MASK,
    SOURCES,
    Walk,
    draw_gene,
    emit,
)

_MOST_GENES = 12
_COMPUTED = 0.4  # share of the arguments that come from an instruction, where there is a choice
PHRASE_WORDS = 20 * _MOST_GENES  # of `walk.parts`
_ANY = -1

# `walk.parts` is a stack of what is still to be emitted, as pairs of words: a gene, or the type
# of a value that is wanted.
_GENE, _WANTED = range(2)


@inlined
def _schedule(walk: Walk, waiting: int, sort: int, word: int) -> int:
    walk.parts[waiting], walk.parts[waiting + 1] = sort, word
    return waiting + 2


@inlined
def _source(walk: Walk, stream: Stream, stack: int, is_last: bool) -> int:
    """A gene that gives a value of that type; 0 if there is none."""
    is_computed = not is_last and uniform(stream) < _COMPUTED
    return int(walk.sources[(2 * stack + is_computed) * SOURCES + below(stream, SOURCES)])


@outlined
def emit_phrase(walk: Walk, stream: Stream, supplied: float) -> None:
    """Each argument and block is filled with that chance. The others come from the code nearby."""
    waiting, genes = _schedule(walk, 0, _WANTED, _ANY), 0
    while waiting:
        waiting -= 2
        sort, word = walk.parts[waiting], walk.parts[waiting + 1]
        if sort == _GENE:
            emit(walk, word)
            continue
        genes += 1
        if word == _ANY:
            gene = draw_gene(walk, stream, 0, BRACKET)
        else:
            gene = _source(walk, stream, word, genes >= _MOST_GENES)
        if not gene:
            continue
        opcode, has_room = gene & OPCODE_MASK, genes < _MOST_GENES
        for _ in range(walk.opens[opcode] if has_room and uniform(stream) < supplied else 0):
            waiting = _schedule(walk, _schedule(walk, waiting, _GENE, CLOSE), _WANTED, _ANY)
        waiting = _schedule(walk, waiting, _GENE, gene)
        for at in range(walk.arities[opcode] - 1, -1, -1):
            if has_room and uniform(stream) < supplied:
                stack = walk.argument_types[opcode * MOST_ARGUMENTS + at]
                waiting = _schedule(walk, waiting, _WANTED, stack)
    walk.steps += 12 * genes
