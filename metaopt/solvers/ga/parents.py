"""Parents from a scheme that looks at the whole population, drawn a population's worth at once."""

from metaopt.native.intrinsics import block_at, call, call_for_float
from metaopt.native.jit import outlined
from metaopt.native.random import random_bits
from metaopt.search.state import Search
from metaopt.selection.state import ROUNDS
from metaopt.solvers.ga.state import Batch

_OUTCOME_STEPS = 2


@outlined
def _read_outcomes(batch: Batch, search: Search) -> None:
    selector = batch.selector
    for slot in range(batch.population):
        member = block_at(search.member, batch.slots[slot])
        for test in range(selector.tests):
            entry = slot * selector.tests + test
            if not selector.plan or selector.wanted[entry] == selector.round:
                outcome = call_for_float(search.outcome, search, search.problem, member, test)
                selector.outcomes[entry] = outcome
                selector.steps += _OUTCOME_STEPS


@outlined
def _draw_parents(batch: Batch, search: Search) -> None:
    """A string's size is its number of ones."""
    selector = batch.selector
    selector.random, selector.steps = random_bits(search), 0
    if search.children <= batch.population:
        selector.generation = 0
    for slot in range(batch.population):
        bits, ones = block_at(search.member, batch.slots[slot]).bits, 0
        for position in range(search.size):
            ones += bits[position]
        selector.fitness[slot], selector.sizes[slot] = batch.fitness[slot], ones
    for turn in range(ROUNDS if selector.plan else 1):
        selector.round = turn + 1
        if selector.plan:
            call(selector.plan, selector)
        _read_outcomes(batch, search)
    call(selector.choose, selector)
    search.steps += selector.steps + batch.population * search.size // 8
    batch.parents_left = selector.draws


@outlined
def next_parent(batch: Batch, search: Search) -> int:
    if not batch.parents_left:
        _draw_parents(batch, search)
    batch.parents_left -= 1
    return int(batch.selector.parents[batch.parents_left])
