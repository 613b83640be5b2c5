"""Running a formula on a truth table, 64 rows at a time."""

from metaopt.native.intrinsics import count_ones
from metaopt.native.jit import inlined
from metaopt.solvers.moses.enf import CLOSE, OPEN, Formulas

CHUNK = 32  # words that are run together, so that the stack stays in the cache


@inlined
def _run_word(tree: Formulas, word: int) -> int:
    table, stack = tree.table, tree.stack
    value, depth = -1, 0
    for at in range(tree.length):
        token = tree.program[at]
        if token >= 0:
            value &= table.columns[(token >> 1) * table.row_words + word] ^ -(token & 1)
        elif token == OPEN:
            stack[depth], value = value, -1
            depth += 1
        elif token == CLOSE:
            depth -= 1
            value = stack[depth] & ~value
        else:
            value = 0
    return value


@inlined
def _run_chunk(tree: Formulas, first: int, count: int) -> None:
    """Leaves the values at the bottom of the stack."""
    table, stack = tree.table, tree.stack
    top = 0
    for word in range(count):
        stack[word] = -1
    for at in range(tree.length):
        token = tree.program[at]
        if token >= 0:
            column, sign = (token >> 1) * table.row_words + first, -(token & 1)
            for word in range(count):
                stack[top + word] &= table.columns[column + word] ^ sign
        elif token == CLOSE:
            top -= CHUNK
            for word in range(count):
                stack[top + word] &= ~stack[top + CHUNK + word]
        else:
            top += CHUNK * (token == OPEN)
            for word in range(count):
                stack[top + word] = -1 if token == OPEN else 0


def score_formula(tree: Formulas) -> None:
    table, words = tree.table, tree.table.row_words
    if words <= 2:
        for word in range(words):
            tree.wrong[word] = _run_word(tree, word) ^ table.target[word]
    else:
        for first in range(0, words, CHUNK):
            count = min(CHUNK, words - first)
            _run_chunk(tree, first, count)
            for word in range(count):
                tree.wrong[first + word] = tree.stack[word] ^ table.target[first + word]
    tree.wrong[words - 1] &= table.last_mask
    errors = 0
    for word in range(words):
        errors += count_ones(tree.wrong[word])
    tree.errors, tree.work = errors, (tree.length + 4) * (2 + words // 2)
