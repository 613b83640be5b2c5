"""The population: filling it, choosing parents, crossing them and finding the worst."""

from metaopt.native.intrinsics import block_at, call, copy_block
from metaopt.native.jit import inlined, outlined
from metaopt.native.random import below, random_bits, uniform
from metaopt.search.moves import log_flip, member_fitness, partition, settle
from metaopt.search.ordering import order_string
from metaopt.search.reals import encode_real
from metaopt.search.state import STEPS_PER_EVALUATION, Search
from metaopt.selection.scalar import proportional, tournament
from metaopt.solvers.ga.child import can_afford_child, charge_copy, is_record, keep_record
from metaopt.solvers.ga.parents import next_parent
from metaopt.solvers.ga.settings import CROSSOVERS, MAX_POPULATION, SELECTIONS, STARTS
from metaopt.solvers.ga.state import Batch

_TOURNAMENT = SELECTIONS.index("tournament")
_PROPORTIONAL = SELECTIONS.index("proportional")
_RANDOM_START = STARTS.index("random")
_NO_CROSSOVER, _UNIFORM, _ONE_POINT, _TWO_POINT = range(len(CROSSOVERS))
_INDEX_MASK = (1 << MAX_POPULATION.bit_length()) - 1
_SELECTION_STEPS = 16
_ENTRANT_STEPS = 3


@inlined
def enter_member(batch: Batch, search: Search, slot: int) -> None:
    search.member = block_at(search.member, batch.slots[slot])


@outlined
def fill_string(search: Search, start: int) -> None:
    bits = search.member.bits
    for first in range(0, search.size, 64):
        word = random_bits(search) if start == _RANDOM_START else -start
        for offset in range(min(64, search.size - first)):
            bits[first + offset] = word >> offset & 1
    search.member.memory = 0.0
    if search.partitioned:
        partition(search.member, search.size)
    order_string(search)
    call(search.reset, search, search.problem, search.member)


@outlined
def fill_population(batch: Batch, search: Search) -> bool:
    """False if the budget ran out first."""
    search.flip_count = search.applied = 0
    for slot in range(batch.population):
        if not can_afford_child(search):
            return False
        enter_member(batch, search, slot)
        fill_string(search, batch.start)
        # Every run needs one string, so the first costs one evaluation, however large it is.
        search.steps = (search.steps if slot else 0) + STEPS_PER_EVALUATION
        search.children += 1
        batch.fitness[slot] = member_fitness(search)
        search.total, search.excess = search.member.total, search.member.excess
        if is_record(batch, search):
            keep_record(batch, search)
    return True


@inlined
def _rank_key(fitness: float, slot: int) -> int:
    """Sorts by fitness (to 9 digits), then by slot, so one integer minimum finds the worst."""
    return encode_real(fitness) & ~_INDEX_MASK | slot


@outlined
def find_fittest(batch: Batch) -> int:
    fittest = 0
    for slot in range(1, batch.population):
        if batch.fitness[slot] > batch.fitness[fittest]:
            fittest = slot
    batch.fittest = batch.fitness[fittest]
    return fittest


@outlined
def rank_population(batch: Batch) -> int:
    """Gives the fittest member."""
    count, tree, batch.parents_left = batch.population, batch.ranking, 0
    for slot in range(count):
        tree[count + slot] = _rank_key(batch.fitness[slot], slot)
    for node in range(count - 1, 0, -1):
        tree[node] = min(tree[2 * node], tree[2 * node + 1])
    return find_fittest(batch)


@inlined
def worst_member(batch: Batch) -> int:
    return int(batch.ranking[1] & _INDEX_MASK)


@inlined
def set_fitness(batch: Batch, slot: int, fitness: float) -> None:
    lost_fittest = (batch.fitness[slot] == batch.fittest) & (fitness < batch.fittest)
    batch.fitness[slot], batch.fittest = fitness, max(batch.fittest, fitness)
    if lost_fittest and batch.selection == _PROPORTIONAL:
        find_fittest(batch)
    tree, node, key = batch.ranking, batch.population + slot, _rank_key(fitness, slot)
    tree[node] = key
    while node > 1:
        key = min(key, tree[node ^ 1])
        node >>= 1
        tree[node] = key


@inlined
def select(batch: Batch, search: Search) -> int:
    search.steps += _SELECTION_STEPS
    if batch.selection == _TOURNAMENT:
        search.steps += _ENTRANT_STEPS * batch.tournament_size
        return tournament(search, batch.fitness, batch.population, batch.tournament_size)
    if batch.selection != _PROPORTIONAL:
        return next_parent(batch, search)
    worst = batch.fitness[worst_member(batch)]
    return proportional(search, batch.fitness, batch.population, worst, batch.fittest)


@inlined
def clone(batch: Batch, search: Search, parent: int, slot: int) -> None:
    enter_member(batch, search, slot)
    copy_block(search.member, block_at(search.member, batch.slots[parent]), batch.member_bytes)
    charge_copy(search, batch.member_bytes)


@outlined
def _cross(batch: Batch, search: Search) -> None:
    """Take a mate's bits by flipping those that differ, which keeps the scoring incremental."""
    bits, mate = search.member.bits, block_at(search.member, batch.slots[select(batch, search)])
    first, last, word = 0, search.size, -1
    if batch.crossover != _UNIFORM:
        first = 1 + below(search, search.size - 1)
    if batch.crossover == _TWO_POINT:
        cut = 1 + below(search, search.size - 1)
        first, last = min(first, cut), max(first, cut)
    for position in range(first, last):
        if batch.crossover == _UNIFORM and position % 64 == 0:
            word = random_bits(search)
        log_flip(search, position)
        search.flip_count -= 1 - ((bits[position] ^ mate.bits[position]) & word >> position % 64)
    search.steps += last - first
    settle(search)


@inlined
def maybe_cross(batch: Batch, search: Search) -> None:
    if batch.crossover != _NO_CROSSOVER and uniform(search) < batch.crossover_rate:
        _cross(batch, search)
