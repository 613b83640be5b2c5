"""PushGP's generations."""

import math

from metaopt.core.clock import is_out_of_time
from metaopt.native.intrinsics import call, call_for_float, clock_ticks, count_ones
from metaopt.native.jit import inlined, outlined, summing
from metaopt.native.random import below, random_bits, uniform
from metaopt.selection.state import ROUNDS, Selection
from metaopt.solvers.push.breeding import Evolution, breed, copy_genome, create, express
from metaopt.solvers.push.execution import Execution, execute, is_as_expected, list_all

_AUDIT_INTERVAL = 4  # generations between full runs of the best, when tests are sampled
_SEARCH_SHARE = 0.95  # of a time limit; the rest is for simplifying


@inlined
def work(v: Evolution) -> int:
    return v.execution.steps + v.walk.steps + v.selector.steps


@inlined
def _goes_on(v: Evolution) -> bool:
    """The budget must leave room for a run on every test."""
    e = v.execution
    v.ended |= e.tests_run + e.task.tests > v.test_limit
    is_spent = work(v) >= v.work_limit or v.walk.steps + v.selector.steps >= v.overhead_limit
    is_spent |= is_out_of_time(v.walk, work(v)) or v.walk.time_share >= _SEARCH_SHARE
    v.ended |= is_spent and v.best_error < math.inf
    return not v.ended


@summing
def _total(e: Execution) -> float:
    total, errors = 0.0, e.errors
    if e.listed_count == e.task.tests and not e.task.squared:
        for test in range(e.listed_count):
            total += errors[test]
        return total
    for index in range(e.listed_count):
        total += errors[e.listed[index]] ** 2 if e.task.squared else errors[e.listed[index]]
    return total


@outlined
def _consider(v: Evolution, slot: int, total: float) -> None:
    """For a program that has just run on every test."""
    e = v.execution
    wrong, errors = 0, e.errors
    for test in range(e.task.tests if v.restart_after or total < v.best_error else 0):
        wrong += errors[test] != 0.0
    if wrong < v.epoch_wrong:
        v.epoch_wrong, v.epoch_tests = wrong, e.tests_run
    if total < v.best_error:
        copy_genome(v, 2 * v.population, slot)
        v.best_error, v.best_wrong = total, wrong
        v.found_tests, v.found_steps, v.ended = e.tests_run, work(v), wrong == 0


@inlined
def _grade(v: Evolution, error: float) -> float:
    """An outcome, where higher is better. Without a scale, errors keep their differences."""
    if v.error_scale > 0.0:
        return 1.0 - error * v.error_scale
    return 1.0 / (1.0 + error) if v.error_scale else -error


@outlined
def _evaluate(v: Evolution, slot: int) -> None:
    """On the listed tests. A program that passes a sample is tried on the rest."""
    e, s, outcomes = v.execution, v.selector, v.outcomes
    express(v, slot)
    e.machine.inputs_read, e.copying, e.patience, before = 0, 0, v.patience, e.steps
    execute(e)
    effort = max(e.steps - before + e.copying, v.free_steps * e.listed_count)
    e.patience, v.efforts[slot] = 0, effort * e.task.tests // e.listed_count
    total, row, errors = _total(e), slot * s.tests, e.errors
    v.fitness[slot], v.faults[slot] = -total / e.listed_count, ~e.right_outputs
    if s.plan:
        for index in range(e.listed_count):
            s.outcomes[row - v.current * s.tests + e.listed[index]] = _grade(
                v, errors[e.listed[index]]
            )
    else:
        for test in range(s.tests):
            outcomes[row + test] = _grade(v, errors[test])
    if e.listed_count == e.task.tests:
        _consider(v, slot, total)
    elif total == 0.0 and _goes_on(v) and is_as_expected(e):
        _consider(v, slot, 0.0)
    if v.drive_inputs:
        v.drivers[2 * slot] = count_ones(e.machine.inputs_read)
    if v.drive_trace:
        v.drivers[2 * slot + v.drive_inputs] = call_for_float(e.tracer, e, e.task)


@outlined
def _audit(v: Evolution, slot: int) -> None:
    if _goes_on(v):
        express(v, slot)
        list_all(v.execution)
        execute(v.execution)
        _consider(v, slot, _total(v.execution))


@outlined
def _evaluate_samples(v: Evolution) -> None:
    e, s = v.execution, v.selector
    for turn in range(ROUNDS):
        s.round = turn + 1
        v.selecting_ticks -= clock_ticks()
        call(s.plan, s)
        v.selecting_ticks += clock_ticks()
        for member in range(v.population):
            count, row = 0, member * s.tests
            for test in range(s.tests):
                e.listed[count] = test
                count += s.wanted[row + test] == s.round
            e.listed_count = count
            if count and _goes_on(v):
                _evaluate(v, v.current + member)
    if v.children // v.population % _AUDIT_INTERVAL == 1:
        best = v.current
        for slot in range(v.current, v.current + v.population):
            best = slot if v.fitness[slot] > v.fitness[best] else best
        _audit(v, best)


@outlined
def _evaluate_generation(v: Evolution, first_new: int) -> None:
    if v.selector.plan:
        _evaluate_samples(v)
        return
    list_all(v.execution)
    for slot in range(v.current + first_new, v.current + v.population):
        if _goes_on(v):
            _evaluate(v, slot)


@outlined
def _apply_pressure(v: Evolution, s: Selection, pressure: float) -> None:
    """Rivals come from further on, so that none is itself the winner of such a contest."""
    for draw in range(s.draws):
        entrants = int(pressure + uniform(v))
        if not entrants:
            s.parents[draw] = below(v, v.population)
        for _ in range(entrants - 1):
            rival = s.parents[draw + below(v, s.draws - draw)]
            if s.fitness[rival] > s.fitness[s.parents[draw]]:
                s.parents[draw] = rival


@outlined
def _choose_parents(v: Evolution) -> None:
    s, first = v.selector, v.current
    for member in range(v.population):
        s.fitness[member], s.sizes[member] = v.fitness[first + member], v.points[first + member]
        s.efforts[member] = v.efforts[first + member]
        for driver in range(s.supplied_count):
            s.supplied[driver * s.count + member] = v.drivers[2 * (first + member) + driver]
    own, shared, start = v.outcomes, s.outcomes, first * s.tests
    for entry in range(0 if s.plan else v.population * s.tests):
        shared[entry] = own[start + entry]
    call(s.choose, s)
    if v.walk.pressure != 1.0:
        _apply_pressure(v, s, v.walk.pressure)


@inlined
def _carry_over(v: Evolution, slot: int, source: int) -> None:
    tests, outcomes = v.selector.tests, v.outcomes
    copy_genome(v, slot, source)
    v.fitness[slot], v.faults[slot] = v.fitness[source], v.faults[source]
    v.efforts[slot] = v.efforts[source]
    for driver in range(2):
        v.drivers[2 * slot + driver] = v.drivers[2 * source + driver]
    for test in range(0 if v.selector.plan else tests):
        outcomes[slot * tests + test] = outcomes[source * tests + test]


@outlined
def _next_generation(v: Evolution) -> None:
    """The first members are selected parents that live on unchanged."""
    began, parents, old = clock_ticks(), v.selector.parents, v.current
    _choose_parents(v)
    chosen, v.current = clock_ticks(), v.population - old
    for member in range(v.survivors):
        _carry_over(v, v.current + member, old + parents[member])
    for member in range(v.survivors, v.population):
        mate = member + (v.parents_per_child - 1) * (v.population - v.survivors)
        breed(v, v.current + member, old + parents[member], old + parents[mate])
    v.selecting_ticks += chosen - began
    v.varying_ticks += clock_ticks() - chosen
    v.children += v.population
    _evaluate_generation(v, v.survivors)


@outlined
def _start_afresh(v: Evolution) -> None:
    v.epoch_wrong, v.epoch_tests, v.selector.generation = (
        v.execution.task.tests,
        v.execution.tests_run,
        0,
    )
    for member in range(v.population):
        create(v, v.current + member)
    if v.selector.plan:
        _audit(v, v.current)
    v.children += v.population
    _evaluate_generation(v, 0)


@inlined
def _begin_run(v: Evolution) -> None:
    e, walk, s = v.execution, v.walk, v.selector
    walk.random, walk.operator_random, s.random = random_bits(v), random_bits(v), random_bits(v)
    e.tests_run = e.steps = walk.steps = s.steps = v.ended = v.current = 0
    walk.pressure, walk.tag_use, walk.alternation_now = 1.0, -1.0, walk.alternation_rate
    v.best_error, v.heap_start = math.inf, e.program_end
    for test in range(e.task.tests):
        e.expected[test] = 0.0


def evolve(v: Evolution) -> None:
    """Begin a run if `children` is 0. Call again until `ended`."""
    e, began = v.execution, clock_ticks()
    pause = work(v) + max(v.slice, 1)
    if not v.children:
        _begin_run(v)
        _start_afresh(v)
        pause = v.slice
    while _goes_on(v) and work(v) < pause:
        v.walk.progress = max(e.tests_run / v.test_limit, work(v) / v.work_limit, v.walk.time_share)
        v.walk.stagnation = 1.0 - v.found_tests / e.tests_run
        if 0 < v.restart_after * e.task.tests < e.tests_run - v.epoch_tests:
            _start_afresh(v)
        else:
            _next_generation(v)
    v.all_ticks += clock_ticks() - began
