"""The population: filling it, choosing parents, crossing them and finding the worst."""

from metaopt.core import prices
from metaopt.core.moves import member_fitness, settle
from metaopt.core.reals import encode_real
from metaopt.core.state import GIVEN, Search
from metaopt.native.intrinsics import block_at, call, call_for_int, copy_block, count_trailing_zeros
from metaopt.native.jit import inlined, outlined
from metaopt.native.lanes import LANES, first_lanes, lanes, mask_of
from metaopt.native.random import uniform
from metaopt.selection.scalar import proportional, tournament
from metaopt.solvers.ga.child import can_afford_child, keep_if_record
from metaopt.solvers.ga.parents import next_parent
from metaopt.solvers.ga.settings import MAX_POPULATION, SELECTIONS
from metaopt.solvers.ga.state import Batch

_TOURNAMENT = SELECTIONS.index("tournament")
_PROPORTIONAL = SELECTIONS.index("proportional")
_NEVER_WORST = 2**63 - 1
_INDEX_MASK = (1 << MAX_POPULATION.bit_length()) - 1


@inlined
def enter_member(batch: Batch, search: Search, slot: int) -> None:
    search.member = block_at(search.member, batch.slots[slot])


@outlined
def fill_population(batch: Batch, search: Search) -> bool:
    """False if the budget ran out first."""
    search.log_length = search.applied = 0
    for slot in range(batch.population):
        if slot and not can_afford_child(batch, search):
            return False
        enter_member(batch, search, slot)
        search.member.memory = 0.0
        call(search.create, search, GIVEN if batch.is_given_start and not slot else batch.start)
        # Every run needs one solution, so the first costs one evaluation, however large it is.
        search.steps = (search.steps if slot else batch.feature_steps[search.run]) + prices.CHILD
        search.founders = search.children = search.children + 1
        batch.fitness[slot] = member_fitness(search)
        search.total, search.excess = search.member.total, search.member.excess
        keep_if_record(batch, search)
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
    count, tree, batch.parents_left = batch.leaves, batch.ranking, 0
    for slot in range(count):
        is_member = slot < batch.population
        tree[count + slot] = _rank_key(batch.fitness[slot], slot) if is_member else _NEVER_WORST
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
    tree, node, key = batch.ranking, batch.leaves + slot, _rank_key(fitness, slot)
    tree[node] = key
    while node > 1:
        key = min(key, tree[node ^ 1])
        node >>= 1
        tree[node] = key


@inlined
def select(batch: Batch, search: Search) -> int:
    search.steps += prices.SELECTION
    if batch.selection == _TOURNAMENT:
        search.steps += prices.ENTRANT * batch.tournament_size
        return tournament(search, batch.fitness, batch.population, batch.tournament_size)
    if batch.selection != _PROPORTIONAL:
        return next_parent(batch, search)
    worst = batch.fitness[worst_member(batch)]
    return proportional(search, batch.fitness, batch.population, worst, batch.fittest)


@inlined
def clone(batch: Batch, search: Search, parent: int, slot: int) -> None:
    enter_member(batch, search, slot)
    copy_block(search.member, block_at(search.member, batch.slots[parent]), batch.member_bytes)
    search.steps += batch.member_bytes // prices.COPIED_BYTES_PER_STEP


@inlined
def maybe_cross(batch: Batch, search: Search) -> None:
    if batch.crossover and uniform(search) < batch.crossover_rate:
        mate = block_at(search.member, batch.slots[select(batch, search)])
        call(search.cross, search, mate, batch.crossover - 1)
        settle(search)


@inlined
def is_duplicate(batch: Batch, search: Search, fitness: float) -> bool:
    """Whether duplicates are rejected, and the population holds the child already."""
    for first in range(0, batch.population if batch.duplicates else 0, LANES):
        equals = mask_of(lanes(batch.fitness, first) == fitness)
        equals &= first_lanes(batch.population - first)
        search.steps += prices.LANES
        while equals:
            other = block_at(search.member, batch.slots[first + count_trailing_zeros(equals)])
            if call_for_int(search.is_twin, search, other):
                return True
            equals &= equals - 1
    return False
