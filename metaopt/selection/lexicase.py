"""Lexicase selection (Spector), and its semi-dynamic epsilon form (La Cava and others).

Candidates with the same outcomes form a group, and the groups still in the running are a bit set.
`bit_sets` holds that set, then for each test the groups that are best on it and those near enough.
"""

from metaopt.native.intrinsics import (
    bits_of,
    count_ones,
    count_trailing_zeros,
    folded_product,
    high_product,
)
from metaopt.native.jit import inlined, outlined
from metaopt.native.random import SCRAMBLER, below
from metaopt.selection.sorting import draw_next, median
from metaopt.selection.state import Selection


@inlined
def _are_twins(s: Selection, one: int, other: int) -> bool:
    differences = 0
    for test in range(s.width):
        differences += s.outcomes[one * s.tests + test] != s.outcomes[other * s.tests + test]
    return differences == 0


@outlined
def _group_twins(s: Selection) -> int:
    """Fill `order` with a member of each group, and `twins` with all members, group by group."""
    groups, group_of = 0, s.fronts
    for slot in range(s.hash_slots):
        s.hash_table[slot] = -1
    for member in range(s.count):
        key = 0
        for test in range(s.width):
            bits = bits_of(s.outcomes[member * s.tests + test] + 0.0)
            key ^= folded_product(bits ^ test, SCRAMBLER + 2 * test)
        slot = high_product(folded_product(key, SCRAMBLER), s.hash_slots)
        while s.hash_table[slot] >= 0 and not _are_twins(s, member, s.order[s.hash_table[slot]]):
            slot = (slot + 1) % s.hash_slots
        if s.hash_table[slot] < 0:
            s.hash_table[slot], s.order[groups], s.twin_starts[groups] = groups, member, 0
            groups += 1
        group_of[member] = s.hash_table[slot]
        s.twin_starts[group_of[member]] += 1
    for group in range(1, groups):
        s.twin_starts[group] += s.twin_starts[group - 1]
    s.twin_starts[groups] = s.count
    for member in range(s.count):
        s.twin_starts[group_of[member]] -= 1
        s.twins[s.twin_starts[group_of[member]]] = member
    return groups


@outlined
def _median_deviation(s: Selection, test: int) -> float:
    for member in range(s.count):
        s.reals[member] = s.outcomes[member * s.tests + test]
    middle = median(s, s.reals, s.count)
    for member in range(s.count):
        s.reals[member] = abs(s.reals[member] - middle)
    s.steps += 8 * s.count
    return median(s, s.reals, s.count)


@outlined
def _find_elites(s: Selection, groups: int, words: int) -> None:
    """`test_reals` holds each test's epsilon, then its best outcome."""
    outcomes, reals, width, sets = s.outcomes, s.test_reals, s.width, s.bit_sets
    for test in range(width):
        reals[width + test] = outcomes[test]
    for group in range(groups):
        row = s.order[group] * s.tests
        for test in range(width):
            reals[width + test] = max(reals[width + test], outcomes[row + test])
    for word in range(words):
        for test in range(width):
            best, near, top = reals[width + test], 0, 0
            for group in range(64 * word, min(64 * word + 64, groups)):
                outcome = outcomes[s.order[group] * s.tests + test]
                top |= int(outcome == best) << (group & 63)
                near |= int(outcome >= best - reals[test]) << (group & 63)
            sets[(2 * test + 1) * words + word], sets[(2 * test + 2) * words + word] = top, near


@inlined
def _list_running(s: Selection, words: int) -> int:
    listed, count = s.fronts, 0
    for word in range(words):
        left = s.bit_sets[word]
        while left:
            listed[count] = 64 * word + count_trailing_zeros(left)
            left, count = left & (left - 1), count + 1
    return count


@inlined
def _filter_set(s: Selection, test: int, words: int) -> int:
    """Gives how many groups are left, or 0 if none of the running has the test's best outcome."""
    sets, top_runs, left = s.bit_sets, 0, 0
    for word in range(words):
        top_runs |= sets[word] & sets[(2 * test + 1) * words + word]
    for word in range(words if top_runs else 0):
        sets[word] &= sets[(2 * test + 2) * words + word]
        left += count_ones(sets[word])
    s.steps += 8 + words
    return left


@inlined
def _filter_list(s: Selection, test: int, count: int) -> int:
    listed, values, kept = s.fronts, s.reals, 0
    best = s.outcomes[s.order[listed[0]] * s.tests + test]
    for index in range(count):
        values[index] = s.outcomes[s.order[listed[index]] * s.tests + test]
        best = max(best, values[index])
    for index in range(count):
        listed[kept] = listed[index]
        kept += values[index] >= best - s.test_reals[test]
    s.steps += 8 + 2 * count
    return kept


@inlined
def _any_member(s: Selection, count: int) -> int:
    """Of the listed groups, each member being as likely as any other."""
    listed, starts, members = s.fronts, s.twin_starts, 0
    for index in range(count):
        members += starts[listed[index] + 1] - starts[listed[index]]
    drawn, index = below(s, members), 0
    while drawn >= starts[listed[index] + 1] - starts[listed[index]]:
        drawn -= starts[listed[index] + 1] - starts[listed[index]]
        index += 1
    return int(s.twins[starts[listed[index]] + drawn])


@inlined
def _select(s: Selection, groups: int, words: int) -> int:
    """Bit sets serve while a test's elite is still running; the few groups left then are listed."""
    for word in range(words):
        s.bit_sets[word] = -1 if 64 * word + 64 <= groups else ~(-1 << (groups & 63))
    left, used, test = groups, 0, 0
    while left > 1 and used < s.width:
        test, used = draw_next(s, s.test_order, used, s.width), used + 1
        left = _filter_set(s, test, words)
    count = _list_running(s, words)
    if left == 0:
        count = _filter_list(s, test, count)
    while count > 1 and used < s.width:
        test, used = draw_next(s, s.test_order, used, s.width), used + 1
        count = _filter_list(s, test, count)
    chosen = _any_member(s, count)
    for _ in range(s.tie_size - 1):
        other = _any_member(s, count)
        chosen = other if s.efforts[other] < s.efforts[chosen] else chosen
    return chosen


def choose_by_lexicase(s: Selection) -> None:
    """With a plan, only the tests that it sampled count; they move to the first columns."""
    if s.plan:
        for member in range(s.count):
            row = member * s.tests
            for test in range(s.width):
                s.outcomes[row + test] = s.outcomes[row + s.test_order[test]]
    for test in range(s.width):
        s.test_order[test] = test
        s.test_reals[test] = (
            s.epsilon_scale * _median_deviation(s, test) if s.epsilon_scale else 0.0
        )
    groups = _group_twins(s)
    words = (groups + 63) >> 6
    _find_elites(s, groups, words)
    s.steps += 3 * s.count * s.width
    for draw in range(s.draws):
        s.parents[draw] = _select(s, groups, words)
