"""A string's zeros and ones in the order of a feature, for picking the most promising quickly.

Each feature has two bit sets in `BitString.ordered`: the zeros from its highest value down, and the
ones from its lowest value up. Word 0 of a set names a word before which the set is empty.
"""

from metaopt.core import prices
from metaopt.kinds.bits.state import BitSearch
from metaopt.native.intrinsics import choose, count_ones, count_trailing_zeros
from metaopt.native.jit import inlined, outlined


@inlined
def words_per_set(size: int) -> int:
    return (size + 127) >> 6


@inlined
def _toggle_entry(search: BitSearch, feature: int, bit: int, rank: int) -> None:
    sets, start = search.member.ordered, (2 * feature + bit) * words_per_set(search.size)
    index = choose(bit, search.size - 1 - rank, rank)
    word = 1 + (index >> 6)
    sets[start + word] ^= 1 << (index & 63)
    sets[start] = min(sets[start], word)


@inlined
def reorder(search: BitSearch, position: int) -> None:
    """Update the sets after a flip."""
    for index in range(search.ordered_count):
        feature = search.ordered_features[index]
        rank = search.features.rank_of[feature * search.size + position]
        _toggle_entry(search, feature, 0, rank)
        _toggle_entry(search, feature, 1, rank)
        search.steps += prices.REORDERING


@outlined
def order_string(search: BitSearch) -> None:
    size, member, words = search.size, search.member, words_per_set(search.size)
    for index in range(search.ordered_count):
        feature = search.ordered_features[index]
        for word in range(2 * words):
            member.ordered[2 * feature * words + word] = word % words == 0
        for rank in range(size):
            bit = member.bits[search.features.ranked[feature * size + rank]]
            _toggle_entry(search, feature, bit, rank)
        search.steps += prices.REORDERING * size


@inlined
def find_in_order(search: BitSearch, feature: int, bit: int, passed_over: int) -> int:
    """The position that follows `passed_over` others in a set, or -1."""
    sets, words = search.member.ordered, words_per_set(search.size)
    start = (2 * feature + bit) * words
    first = word = sets[start]
    while word < words - 1 and not sets[start + word]:
        word += 1
    sets[start] = word
    while word < words and count_ones(sets[start + word]) <= passed_over:
        passed_over -= count_ones(sets[start + word])
        word += 1
    search.steps += prices.ENTRY * (word - first + passed_over * (word < words))
    if word == words:
        return -1
    entries = sets[start + word]
    for _ in range(passed_over):
        entries &= entries - 1
    index = 64 * (word - 1) + count_trailing_zeros(entries)
    rank = choose(bit, search.size - 1 - index, index)
    return int(search.features.ranked[feature * search.size + rank])


@inlined
def clear_marks(search: BitSearch) -> int:
    """Gives the count of words. Marking ranks and reading them back sorts a few positions."""
    words = (search.size + 63) >> 6
    for word in range(words):
        search.marks[word] = 0
    search.steps += prices.ENTRY * words
    return words


@inlined
def mark_rank(search: BitSearch, rank: int) -> None:
    search.marks[rank >> 6] |= 1 << (rank & 63)


@inlined
def take_mark(search: BitSearch, word: int) -> int:
    """The lowest rank that is marked in a word."""
    marked = search.marks[word]
    search.marks[word] = marked & (marked - 1)
    return int(64 * word + count_trailing_zeros(marked))
