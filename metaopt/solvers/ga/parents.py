"""Parents from a scheme that looks at the whole population, drawn a population's worth at once."""

from metaopt.core import prices
from metaopt.core.state import Search
from metaopt.native.intrinsics import block_at, call, call_for_float, call_for_int
from metaopt.native.jit import outlined
from metaopt.native.random import random_bits
from metaopt.selection.state import ROUNDS
from metaopt.solvers.ga.state import Batch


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
                selector.steps += prices.OUTCOME


@outlined
def _draw_parents(batch: Batch, search: Search) -> None:
    selector = batch.selector
    selector.random, selector.steps = random_bits(search), 0
    if search.children <= batch.population:
        selector.generation = 0
    for slot in range(batch.population):
        member = block_at(search.member, batch.slots[slot])
        selector.fitness[slot] = batch.fitness[slot]
        selector.sizes[slot] = call_for_int(search.bulk, search, member) if search.bulk else 0
    for turn in range(ROUNDS if selector.plan else 1):
        selector.round = turn + 1
        if selector.plan:
            call(selector.plan, selector)
        _read_outcomes(batch, search)
    call(selector.choose, selector)
    search.steps += selector.steps
    batch.parents_left = selector.draws


@outlined
def next_parent(batch: Batch, search: Search) -> int:
    if not batch.parents_left:
        _draw_parents(batch, search)
    batch.parents_left -= 1
    return int(batch.selector.parents[batch.parents_left])
