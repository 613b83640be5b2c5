"""hBOA's model: a Bayesian network with a decision tree for each knob.

Selected members are bits in sets, so a count is a popcount. A split asks whether another knob has
one given setting. With no splits, this is the univariate model.
"""

from metaopt.native.blocks import Block, Float64s, Int8s, Int32s, Int64s
from metaopt.native.intrinsics import count_ones
from metaopt.native.jit import inlined, outlined
from metaopt.native.random import Stream, below
from metaopt.solvers.moses.state import MAX_SETTINGS

MAX_LINKED = 1024  # knobs that may have parents or children
MAX_SPLITS = 8 * MAX_LINKED
LINK_WORDS = MAX_LINKED // 64
_FEWEST_ROWS = 4  # on each side of a split that could pay its penalty
_NONE = -1


class Model(Block):
    """Nodes 0..knobs-1 are the trees' roots. A split node's children are adjacent: no, then yes."""

    knobs: int
    rows: int
    row_words: int  # of a set of rows
    penalty: float  # for each free parameter that a split adds
    work: int
    log_factorials: Float64s

    linked_count: int
    test_count: int
    node_count: int
    order_count: int
    linked: Int32s  # the knobs that vary enough to take part
    link_of: Int32s  # the inverse
    test_knobs: Int32s
    test_settings: Int8s
    test_sets: Int64s  # the rows that pass each test
    setting_sets: Int64s  # for each linked knob and setting, the rows that have it
    ancestors: Int64s  # for each linked knob, the set of those that it depends on

    counts: Int32s  # by node and setting
    targets: Int32s  # the knob whose tree a node is in
    parents: Int32s
    tests: Int32s  # a split node's test, or a leaf's best one
    children: Int32s  # _NONE for a leaf
    gains: Float64s
    open_leaves: Int32s
    leaf_sets: Int64s  # the rows of the leaf in hand, by setting
    order: Int32s  # the knobs that vary, parents first
    constant: Int8s  # the commonest setting of each knob


@inlined
def _new_leaf(model: Model, target: int, parent: int) -> int:
    node = model.node_count
    model.node_count += 1
    model.targets[node], model.parents[node], model.children[node] = target, parent, _NONE
    for setting in range(MAX_SETTINGS):
        model.counts[node * MAX_SETTINGS + setting] = 0
    return node


@outlined
def count_settings(model: Model, genes: Int8s, selected: Int32s) -> None:
    """Learn the univariate model of the selected members."""
    knobs = model.knobs
    model.node_count = model.order_count = model.linked_count = model.test_count = 0
    for knob in range(knobs):
        _new_leaf(model, knob, _NONE)
    for row in range(model.rows):
        start = selected[row] * knobs
        for knob in range(knobs):
            model.counts[knob * MAX_SETTINGS + genes[start + knob]] += 1
    for knob in range(knobs):
        commonest, counts = 0, knob * MAX_SETTINGS
        for setting in range(MAX_SETTINGS):
            if model.counts[counts + setting] > model.counts[counts + commonest]:
                commonest = setting
        model.constant[knob], model.link_of[knob] = commonest, _NONE
        if model.counts[counts + commonest] < model.rows:
            model.order[model.order_count] = knob
            model.order_count += 1
    model.work = knobs * model.rows


@inlined
def _link(model: Model, genes: Int8s, selected: Int32s, knob: int) -> None:
    link, words = model.linked_count, model.row_words
    model.linked[link], model.link_of[knob], model.linked_count = knob, link, link + 1
    sets = link * MAX_SETTINGS * words
    for word in range(MAX_SETTINGS * words):
        model.setting_sets[sets + word] = 0
    for row in range(model.rows):
        setting = genes[selected[row] * model.knobs + knob]
        model.setting_sets[sets + setting * words + (row >> 6)] |= 1 << (row & 63)
    for word in range(LINK_WORDS):
        model.ancestors[link * LINK_WORDS + word] = 0
    for setting in range(MAX_SETTINGS):
        count, test = model.counts[knob * MAX_SETTINGS + setting], model.test_count
        if setting != model.constant[knob] and count >= _FEWEST_ROWS:
            model.test_knobs[test], model.test_settings[test] = knob, setting
            for word in range(words):
                model.test_sets[test * words + word] = model.setting_sets[
                    sets + setting * words + word
                ]
            model.test_count += 1


@inlined
def _depends(model: Model, link: int, ancestor: int) -> bool:
    return bool(model.ancestors[link * LINK_WORDS + (ancestor >> 6)] >> (ancestor & 63) & 1)


@inlined
def _would_cycle(model: Model, test: int, target: int) -> bool:
    source = model.test_knobs[test]
    return source == target or _depends(model, model.link_of[source], model.link_of[target])


@inlined
def _gather_rows(model: Model, leaf: int) -> None:
    """Fill `leaf_sets` and the leaf's counts."""
    words, sets = (
        model.row_words,
        model.link_of[model.targets[leaf]] * MAX_SETTINGS * model.row_words,
    )
    for word in range(words):
        rows, node = -1, leaf
        while model.parents[node] != _NONE:
            parent = model.parents[node]
            passing = model.test_sets[model.tests[parent] * words + word]
            rows &= ~passing if node == model.children[parent] else passing
            node = parent
        for setting in range(MAX_SETTINGS):
            at = setting * words + word
            model.leaf_sets[at] = rows & model.setting_sets[sets + at]
    for setting in range(MAX_SETTINGS):
        count = 0
        for word in range(words):
            count += count_ones(model.leaf_sets[setting * words + word])
        model.counts[leaf * MAX_SETTINGS + setting] = count


@inlined
def _gain(model: Model, leaf: int, test: int, rows: int, seen: int) -> float:
    """The change in the Bayesian-Dirichlet score with unit priors, before the penalty."""
    logs, words = model.log_factorials, model.row_words
    gain, passing = 0.0, 0
    for setting in range(MAX_SETTINGS):
        count = model.counts[leaf * MAX_SETTINGS + setting]
        if count:
            yes = 0
            for word in range(words):
                both = (
                    model.leaf_sets[setting * words + word] & model.test_sets[test * words + word]
                )
                yes += count_ones(both)
            gain += logs[yes] + logs[count - yes] - logs[count]
            passing += yes
    prior = seen - 1
    spread = logs[rows + prior] - logs[passing + prior] - logs[rows - passing + prior]
    return float(gain + logs[prior] + spread)


@outlined
def _find_split(model: Model, leaf: int) -> bool:
    """Whether some split of the leaf gains. The best is noted."""
    _gather_rows(model, leaf)
    rows = seen = 0
    for setting in range(MAX_SETTINGS):
        rows += model.counts[leaf * MAX_SETTINGS + setting]
        seen += model.counts[leaf * MAX_SETTINGS + setting] > 0
    model.gains[leaf] = 0.0
    for test in range(model.test_count if seen > 1 else 0):
        if not _would_cycle(model, test, model.targets[leaf]):
            gain = _gain(model, leaf, test, rows, seen) - model.penalty * (seen - 1)
            if gain > model.gains[leaf]:
                model.gains[leaf], model.tests[leaf] = gain, test
    model.work += model.test_count * (seen * model.row_words + 8)
    return bool(model.gains[leaf] > 0.0)


@inlined
def _add_dependency(model: Model, source: int, target: int) -> None:
    if _depends(model, target, source):
        return
    for link in range(model.linked_count):
        if link == target or _depends(model, link, target):
            start = link * LINK_WORDS
            for word in range(LINK_WORDS):
                model.ancestors[start + word] |= model.ancestors[source * LINK_WORDS + word]
            model.ancestors[start + (source >> 6)] |= 1 << (source & 63)


@inlined
def _ancestor_count(model: Model, knob: int) -> int:
    link, count = model.link_of[knob], 0
    for word in range(LINK_WORDS if link != _NONE else 0):
        count += count_ones(model.ancestors[link * LINK_WORDS + word])
    return count


@inlined
def _sort_parents_first(model: Model) -> None:
    """A knob has more ancestors than any of its ancestors has."""
    ranks, order = model.open_leaves, model.order
    for done in range(model.order_count):
        knob, at = order[done], done
        rank = _ancestor_count(model, knob)
        while at and ranks[at - 1] > rank:
            order[at], ranks[at] = order[at - 1], ranks[at - 1]
            at -= 1
        order[at], ranks[at] = knob, rank


@inlined
def _keep_open(model: Model, leaf: int, waiting: int) -> int:
    model.open_leaves[waiting] = leaf
    return waiting + _find_split(model, leaf)


@outlined
def learn_structure(model: Model, genes: Int8s, selected: Int32s) -> None:
    """After `count_settings`: make the best split of any tree, for as long as one gains."""
    for at in range(model.order_count):
        knob = model.order[at]
        others = model.rows - model.counts[knob * MAX_SETTINGS + model.constant[knob]]
        if others >= _FEWEST_ROWS and model.linked_count < MAX_LINKED:
            _link(model, genes, selected, knob)
    waiting, leaves = 0, model.open_leaves
    for link in range(model.linked_count):
        waiting = _keep_open(model, model.linked[link], waiting)
    while waiting and model.node_count < model.knobs + 2 * MAX_SPLITS:
        best = 0
        for at in range(waiting):
            best = at if model.gains[leaves[at]] > model.gains[leaves[best]] else best
        leaf, waiting = leaves[best], waiting - 1
        leaves[best] = leaves[waiting]
        test, target = model.tests[leaf], model.targets[leaf]
        if _would_cycle(model, test, target):  # because of a split made since it was scored
            waiting = _keep_open(model, leaf, waiting)
            continue
        _add_dependency(model, model.link_of[model.test_knobs[test]], model.link_of[target])
        model.children[leaf] = model.node_count
        for _ in range(2):
            waiting = _keep_open(model, _new_leaf(model, target, leaf), waiting)
    _sort_parents_first(model)


@outlined
def sample(model: Model, stream: Stream, child: Int8s) -> None:
    """Each knob copies a random selected member among those that reach the same leaf."""
    for knob in range(model.knobs):
        child[knob] = model.constant[knob]
    for at in range(model.order_count):
        node = knob = model.order[at]
        while model.children[node] != _NONE:
            test = model.tests[node]
            passes = child[model.test_knobs[test]] == model.test_settings[test]
            node = model.children[node] + passes
        counts, rows = node * MAX_SETTINGS, 0
        for setting in range(MAX_SETTINGS):
            rows += model.counts[counts + setting]
        drawn, chosen = below(stream, rows), 0
        for setting in range(MAX_SETTINGS - 1):
            drawn -= model.counts[counts + setting]
            chosen += drawn >= 0
        child[knob] = chosen
