"""Holman's Elegant Normal Form.

Every node is held as AND(literals, NOT child, NOT child, ...). By De Morgan's law the levels then
alternate between AND and OR, one rule serves both, and the dominant and command sets together are
just the literals of a node's ancestors. A literal's token is 2 x variable, plus 1 if it is negated.
"""

from metaopt.native.blocks import Block, Int8s, Int32s, Int64s
from metaopt.native.intrinsics import (
    call_for_int,
    count_ones,
    count_trailing_zeros,
    wrapping_add,
)
from metaopt.native.jit import inlined, outlined
from metaopt.native.random import keyed
from metaopt.solvers.moses.state import Language

OPEN = -1  # NOT(AND( up to its CLOSE; with nothing inside, it is absent
CLOSE = -2
NEVER = -3  # the constant false
OPEN_PLAIN = -4  # AND(, without the NOT
OPEN_IGNORED = -5  # everything up to its CLOSE is absent

_FALSE, _TRUE, _KEEP = range(3)
_NONE = 0  # node 0 is not used
_WIDEST_COMPARED = 48  # comparing siblings is quadratic


class PackedTable(Block):
    """Training rows, 64 to a word."""

    variables: int
    row_words: int
    last_mask: int  # the bits of the last word that are rows
    columns: Int64s
    target: Int64s


class Formulas(Language):
    table: PackedTable
    reduce_node: int
    node_count: int
    plain: Int64s  # each node's literals, as bits
    negated: Int64s
    support: Int64s  # the variables in and under a node, as of its last reduction
    below: Int64s  # a hash of its children, in any order
    first: Int32s
    following: Int32s
    is_reduced: Int32s
    path: Int32s
    opened_at: Int32s  # for each node of the path, its place in the text
    stack: Int64s


@inlined
def _new_node(tree: Formulas) -> int:
    tree.node_count += 1
    node = tree.node_count
    tree.plain[node] = tree.negated[node] = 0
    tree.first[node] = tree.following[node] = tree.is_reduced[node] = 0
    return node


@inlined
def _adopt(tree: Formulas, parent: int, child: int) -> None:
    tree.following[child] = tree.first[parent]
    tree.first[parent] = child


@inlined
def _unlink(tree: Formulas, parent: int, previous: int, child: int) -> None:
    if previous == _NONE:
        tree.first[parent] = tree.following[child]
    else:
        tree.following[previous] = tree.following[child]


@inlined
def _guard(tree: Formulas, node: int) -> int:
    return int(tree.plain[node] | tree.negated[node])


@inlined
def end_of_node(tokens: Int8s, at: int) -> int:
    """Where the CLOSE is that matches the opening token at `at`."""
    depth = 1
    while depth:
        at += 1
        token = tokens[at]
        depth += -1 if token == CLOSE else int(token < 0 and token != NEVER)
    return at


@inlined
def _add_literal(tree: Formulas, node: int, token: int) -> None:
    bit, sign = 1 << (token >> 1), token & 1
    tree.plain[node] |= bit & (sign - 1)
    tree.negated[node] |= bit & -sign


@outlined
def _parse(tree: Formulas) -> int:
    """A node outside the changed stretch is the exemplar's, and so is reduced already."""
    tree.node_count = depth = at = 0
    node, text = _new_node(tree), tree.text
    while at < tree.text_length:
        token = text[at]
        if token == OPEN and text[at + 1] >= 0 and text[at + 2] == CLOSE:
            _add_literal(tree, node, text[at + 1] ^ 1)
            at += 2
        elif token >= 0:
            _add_literal(tree, node, token)
        elif token == CLOSE:
            depth -= 1
            child, node = node, tree.path[depth]
            if child != node and (_guard(tree, child) or tree.first[child]):
                _adopt(tree, node, child)
                if at < tree.changed_start or tree.opened_at[depth] >= tree.changed_end:
                    _seal(tree, child)
        elif token == NEVER:
            tree.plain[node] = tree.negated[node] = 1
        elif token == OPEN_IGNORED:
            at = end_of_node(text, at)
        else:
            tree.path[depth], tree.opened_at[depth] = node, at
            depth += 1
            node = _new_node(tree) if token == OPEN else node
        at += 1
    return node


@inlined
def _hash(tree: Formulas, node: int) -> int:
    return keyed(keyed(tree.plain[node], tree.negated[node]), tree.below[node])


@inlined
def _shared_literals(tree: Formulas, node: int) -> tuple[int, int]:
    """Those that all children have, if the node has none of its own."""
    plain = negated = 0 if _guard(tree, node) else -1
    child = tree.first[node]
    while child and (plain | negated):
        plain &= tree.plain[child]
        negated &= tree.negated[child]
        child = tree.following[child]
    return plain, negated


@inlined
def _promote(tree: Formulas, node: int, child: int) -> bool:
    """xa OR xb is x AND (a OR b)."""
    plain, negated = _shared_literals(tree, child)
    if not plain | negated:
        return False
    tree.plain[node] |= plain
    tree.negated[node] |= negated
    tree.is_reduced[child] = False
    return True


@inlined
def _dissolve(tree: Formulas, node: int, previous: int, child: int) -> bool:
    """A child of one item is that item negated, which the node can hold itself."""
    inner, guard = tree.first[child], _guard(tree, child)
    if inner == _NONE and count_ones(guard) == 1:
        _unlink(tree, node, previous, child)
        tree.plain[node] |= tree.negated[child]
        tree.negated[node] |= tree.plain[child]
        return True
    if guard or tree.following[inner]:
        return False
    _unlink(tree, node, previous, child)
    tree.plain[node] |= tree.plain[inner]
    tree.negated[node] |= tree.negated[inner]
    lifted = tree.first[inner]
    while lifted:
        after = tree.following[lifted]
        _adopt(tree, node, lifted)
        lifted = after
    return True


@inlined
def _shortens(tree: Formulas, short: int, long: int) -> int:
    """_FALSE if `short` absorbs `long`; _TRUE if their consensus took a literal from `long`."""
    plain = tree.plain[short] & ~tree.plain[long]
    negated = tree.negated[short] & ~tree.negated[long]
    extra = plain | negated
    if extra & (extra - 1) or (tree.first[short] and tree.below[short] != tree.below[long]):
        return _KEEP
    if not extra:
        return _FALSE
    if not (plain & tree.negated[long] or negated & tree.plain[long]):
        return _KEEP
    tree.plain[long] &= ~extra
    tree.negated[long] &= ~extra
    tree.is_reduced[long] = False
    return _TRUE


@outlined
def _compare_siblings(tree: Formulas, node: int) -> bool:
    """Whether absorption or consensus changed anything."""
    changed, short = False, tree.first[node]
    while short:
        previous, long = _NONE, tree.first[node]
        while long:
            verdict = _KEEP if long == short else _shortens(tree, short, long)
            changed |= verdict != _KEEP
            if verdict == _FALSE:
                _unlink(tree, node, previous, long)
            else:
                previous = long
            long = tree.following[long]
        short = tree.following[short]
    return changed


@inlined
def _seal(tree: Formulas, node: int) -> None:
    support, below, child = _guard(tree, node), 0, tree.first[node]
    while child:
        support |= tree.support[child]
        below = wrapping_add(below, _hash(tree, child))
        child = tree.following[child]
    tree.support[node], tree.below[node], tree.is_reduced[node] = support, below, True


def reduce_node(tree: Formulas, node: int, true: int, false: int) -> int:
    """Reduce a node, given the variables that its ancestors make true and false."""
    changed = True
    while changed:
        if (tree.plain[node] | true) & (tree.negated[node] | false):
            return _FALSE
        tree.plain[node] &= ~true
        tree.negated[node] &= ~false
        changed, width, previous, child = False, 0, _NONE, tree.first[node]
        while child:
            ones, zeros = true | tree.plain[node], false | tree.negated[node]
            if ones & zeros:
                return _FALSE
            verdict = _KEEP
            if not tree.is_reduced[child] or tree.support[child] & (ones | zeros):
                verdict = call_for_int(tree.reduce_node, tree, child, ones, zeros)
            if verdict == _TRUE:
                return _FALSE
            if verdict == _FALSE:
                _unlink(tree, node, previous, child)
            elif _dissolve(tree, node, previous, child):
                changed = True
                # Lifted nodes went to the front, so the last of them may now precede the rest.
                previous = previous or _before(tree, node, tree.following[child])
            else:
                changed |= _promote(tree, node, child)
                previous, width = child, width + 1
            child = tree.following[child]
        if not changed and 1 < width <= _WIDEST_COMPARED:
            changed = _compare_siblings(tree, node)
    _seal(tree, node)
    return _KEEP if tree.support[node] else _TRUE


@inlined
def _before(tree: Formulas, node: int, child: int) -> int:
    previous, at = _NONE, tree.first[node]
    while at != child:
        previous, at = at, tree.following[at]
    return previous


@inlined
def _write_literals(tree: Formulas, node: int, at: int) -> int:
    guard = _guard(tree, node)
    tree.complexity += count_ones(guard)
    while guard:
        variable = count_trailing_zeros(guard)
        tree.program[at] = 2 * variable + (tree.negated[node] >> variable & 1)
        guard &= guard - 1
        at += 1
    return at


@outlined
def _write(tree: Formulas, root: int) -> None:
    """Within a node, literals come before children."""
    at, depth, node = _write_literals(tree, root, 0), 0, tree.first[root]
    while node or depth:
        tree.program[at] = OPEN if node else CLOSE
        at += 1
        if node:
            tree.path[depth] = node
            at, depth, node = _write_literals(tree, node, at), depth + 1, tree.first[node]
        else:
            depth -= 1
            node = tree.following[tree.path[depth]]
    tree.length = at


def reduce_formula(tree: Formulas) -> None:
    root = _parse(tree)
    while True:
        verdict = call_for_int(tree.reduce_node, tree, root, 0, 0)
        plain, negated = _shared_literals(tree, root)
        if verdict != _KEEP or not (plain | negated and tree.following[tree.first[root]]):
            break
        # The root has no parent to promote its children's shared literals to, until it gets one.
        for _ in range(2):
            child, root = root, _new_node(tree)
            _adopt(tree, root, child)
    tree.complexity = 0
    if verdict == _FALSE:
        tree.program[0], tree.length, tree.key = NEVER, 1, 1
    else:
        _write(tree, root)
        tree.key = _hash(tree, root)
