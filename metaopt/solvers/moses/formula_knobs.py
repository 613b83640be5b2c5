"""The knobs round a formula in Elegant Normal Form.

Sites are every node, a new node above every literal and, for the optimisers that turn many knobs
at once, a new empty child of every node. A site is offered each variable and some random subtrees,
but never a variable that the nodes above it have fixed: reduction would only remove it again.
"""

from metaopt.native.intrinsics import count_ones, count_trailing_zeros
from metaopt.native.jit import inlined, outlined
from metaopt.native.random import below, keyed, random_bits, uniform
from metaopt.solvers.moses.enf import (
    CLOSE,
    NEVER,
    OPEN,
    OPEN_IGNORED,
    OPEN_PLAIN,
    Formulas,
    end_of_node,
)
from metaopt.solvers.moses.knobs import ADDS, CHANGES, GROWS, REMOVES, SPLICES, WRAPS
from metaopt.solvers.moses.representation import add_move, open_knob, open_site, put, spell
from metaopt.solvers.moses.state import MAX_MOVES, Deme

_FRAME = 3  # words of the stack for each open node: its free variables, its key and its start
_ABOVE_ROOT = -1  # the depth of the OR that can be put round a whole formula


@inlined
def _add_literals(deme: Deme, kind: int, depth: int, plain: int, negated: int) -> None:
    """A literal's effect on the whole formula is the opposite under an odd number of NOTs."""
    if depth & 1:
        plain, negated = negated, plain
    add_move(deme, kind, count_ones(plain | negated), plain, negated)


@inlined
def _spell_literals(deme: Deme, variables: int, signs: int) -> None:
    while variables:
        variable = count_trailing_zeros(variables)
        spell(deme, 2 * variable + (signs >> variable & 1))
        variables &= variables - 1


@inlined
def _subset(deme: Deme, variables: int, size: int) -> int:
    chosen, left = 0, count_ones(variables)
    while size:
        lowest = variables & -variables
        taken = below(deme, left) < size
        chosen |= lowest if taken else 0
        variables, left, size = variables ^ lowest, left - 1, size - taken
    return chosen


@inlined
def _offer_subtree(deme: Deme, free: int, depth: int) -> None:
    largest = min(count_ones(free), deme.subtree_size)
    variables = _subset(deme, free, 2 + below(deme, largest - 1))
    signs = random_bits(deme) & variables
    spell(deme, OPEN)
    _spell_literals(deme, variables, signs)
    spell(deme, CLOSE)
    _add_literals(deme, GROWS, depth + 1, variables ^ signs, signs)
    _spell_literals(deme, variables, signs)
    _add_literals(deme, SPLICES, depth, variables ^ signs, signs)


@outlined
def _offer(deme: Deme, free: int, depth: int, kind: int, share: float) -> None:
    """Knobs that add to a node. A large exemplar gets only a share of them."""
    left = free
    while left:
        bit, variable = left & -left, count_trailing_zeros(left)
        left ^= bit
        if (share >= 1.0 or uniform(deme) < share) and open_knob(deme, 0):
            spell(deme, 2 * variable)
            _add_literals(deme, kind, depth, bit, 0)
            spell(deme, 2 * variable + 1)
            _add_literals(deme, kind, depth, 0, bit)
    if count_ones(free) > 1:
        for _ in range(int(min(share, 1.0) * deme.subtrees * count_ones(free) + uniform(deme))):
            if open_knob(deme, 0):
                _offer_subtree(deme, free, depth)


@inlined
def _side(depth: int) -> int:
    """1 where adding an item makes the formula true more often, and -1 where less."""
    return 1 if depth & 1 else -1


@outlined
def _wrap_literal(deme: Deme, token: int, free: int, key: int, depth: int, share: float) -> None:
    bit = 1 << (token >> 1)
    negated = bit if token & 1 else 0
    if (token ^ depth) & 1:
        deme.exemplar_negated |= bit
    else:
        deme.exemplar_plain |= bit
    put(deme, OPEN)
    open_site(deme, keyed(key, token), depth + 1, _side(depth + 1), 1)
    if open_knob(deme, 1):
        add_move(deme, REMOVES, 1, 0, 0)
        spell(deme, token)
        _add_literals(deme, CHANGES, depth, negated, bit ^ negated)
    put(deme, token ^ 1)
    _offer(deme, free, depth + 1, WRAPS, share)
    put(deme, CLOSE)


@outlined
def _extend_node(deme: Deme, free: int, key: int, depth: int, bulk: int, share: float) -> None:
    open_site(deme, key, max(depth, 0), _side(depth), bulk)
    _offer(deme, free, depth, ADDS, share)
    if deme.empty_sites and depth != _ABOVE_ROOT:
        put(deme, OPEN)
        open_site(deme, ~key, depth + 1, _side(depth + 1), 0)
        _offer(deme, free, depth + 1, WRAPS, share)
        put(deme, CLOSE)


@inlined
def _enter(tree: Formulas, deme: Deme, at: int, depth: int, free: int) -> None:
    """Push the node whose first item is at `at`. Its own literals and its side identify it."""
    tree.stack[_FRAME * depth + 2], key = at, depth & 1
    while at < deme.exemplar_length and deme.exemplar[at] >= 0:
        free &= ~(1 << (deme.exemplar[at] >> 1))
        key = keyed(key, deme.exemplar[at])
        at += 1
    tree.stack[_FRAME * depth], tree.stack[_FRAME * depth + 1] = free, keyed(key, depth & 1)


@inlined
def _open_child(deme: Deme, key: int, depth: int, at: int) -> None:
    bulk = end_of_node(deme.exemplar, at) - at - 1
    open_site(deme, keyed(key, OPEN), depth, _side(depth + 1), bulk)
    if open_knob(deme, 1):
        spell(deme, OPEN_IGNORED)
        add_move(deme, REMOVES, min(bulk, 127), 0, 0)
        spell(deme, OPEN_PLAIN)
        add_move(deme, CHANGES, min(bulk, 127), 0, 0)
    put(deme, OPEN)


def build_formula_knobs(tree: Formulas, deme: Deme) -> None:
    exemplar, stack, variables = deme.exemplar, tree.stack, tree.table.variables
    length = 0 if exemplar[0] == NEVER else deme.exemplar_length
    everything = -1 if variables == 64 else (1 << variables) - 1
    share = MAX_MOVES / (2.0 * (1.0 + deme.subtrees) * variables * (length + 3))
    is_or = length > 0 and exemplar[0] == OPEN and end_of_node(exemplar, 0) == length - 1
    put(deme, OPEN)
    put(deme, OPEN)
    depth = 0
    _enter(tree, deme, 0, 0, everything)
    for at in range(length):
        token, free, key = exemplar[at], stack[_FRAME * depth], stack[_FRAME * depth + 1]
        if token >= 0:
            _wrap_literal(deme, token, free, key, depth, share)
        elif token == OPEN:
            depth += 1
            _enter(tree, deme, at + 1, depth, free)
            _open_child(deme, stack[_FRAME * depth + 1], depth, at)
        else:
            _extend_node(deme, free, key, depth, at - stack[_FRAME * depth + 2], share)
            put(deme, CLOSE)
            depth -= 1
    _extend_node(deme, stack[0], stack[1], 0, length, share)
    put(deme, CLOSE)
    if not is_or:
        _extend_node(deme, everything, keyed(1, 1), _ABOVE_ROOT, length, share)
    put(deme, CLOSE)
