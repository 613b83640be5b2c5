"""Setting up the blocks that a PushGP run works in."""

from typing import NamedTuple

import numpy as np

from metaopt.core.clock import Stopwatch, Watcher
from metaopt.core.state import UNLIMITED
from metaopt.errors import InputError
from metaopt.machine.compiler import CompiledProgram
from metaopt.native.linking import address_of, run_kernel
from metaopt.parameters import Values
from metaopt.selection.schemes import make_selection
from metaopt.solvers.interface import Budget
from metaopt.solvers.push.bench import MAX_STEPS, Bench, Limits
from metaopt.solvers.push.breeding import Evolution
from metaopt.solvers.push.evolution import evolve
from metaopt.solvers.push.genes import gene_fields
from metaopt.solvers.push.limits import MAX_LENGTH, MAX_OUTPUTS
from metaopt.solvers.push.phrases import PHRASE_WORDS
from metaopt.solvers.push.setup import Setup
from metaopt.solvers.push.walk import Walk

STEPS_PER_WORK = 1000
MAX_POPULATION_BYTES = 8 << 30
# What variation and selection usually cost for each evaluation, and for each of its tests.
_OVERHEAD, _OVERHEAD_PER_TEST = 100, 8
_SLICE = 20_000_000  # steps after which the kernel returns, so that a run can be interrupted


class Generation(NamedTuple):
    generation: int
    evaluations: int
    best_error: float  # the least total so far, on all the tests
    best_failed_tests: int
    least_error: float  # in this generation, of the members' means on the tests that they ran
    median_error: float
    mean_size: float


def limits_for(setup: Setup, values: Values) -> Limits:
    """Loops need steps in proportion to their inputs. Code without any needs one for each point."""
    steps = 500 + 15 * setup.longest if not setup.training.indivisible else values["max_points"]
    points = values["max_points"] + 4 * setup.terms  # a fitted program has its weights besides
    given = values["step_limit"]  # which must not cut a formula short
    return Limits(
        min(max(steps, points), MAX_STEPS) if setup.terms or not given else given,
        values["max_points"],
        values["max_length"] or min(100 + 4 * setup.longest, MAX_LENGTH),
        values["tag_matching"],
    )


class Workspace:
    """Memory for runs on setups of one shape. It owns everything that the blocks point to."""

    def __init__(
        self, setup: Setup, code: CompiledProgram, parents: int, values: Values, budget: Budget
    ) -> None:
        self.bench = Bench(setup, limits_for(setup, values))
        address_of(setup.search_judge or setup.judge)  # compiled now, so that it is not timed
        self._code, self._seconds = code, budget.seconds
        population, points, tests = (
            values["population"],
            values["max_points"],
            setup.training.tests,
        )
        slots, room = 2 * population + 1, 4 * points + 8
        slot_size = 2 * points if values["genome"] == "nested" else points
        if 8 * slots * (slot_size + 2 * tests) > MAX_POPULATION_BYTES:
            limit = MAX_POPULATION_BYTES >> 30
            raise InputError(f"this population would pass the limit of {limit} GiB; lower it")
        survivors = min(round(values["survival"] * population), population - 1)
        drivers = {
            name: values["selection"] == "combined" and values[name] == "true"
            for name in ("drive_inputs", "drive_trace")
        }
        if drivers["drive_trace"]:
            if not setup.tracer:
                raise InputError("drive_trace needs a task with one run for each case")
            self.bench.execution.tracer = address_of(setup.tracer)
        draws = survivors + parents * (population - survivors)
        rate = min(max(values["sample_rate"], values["least_sample"] / tests), 1)
        self.selector = make_selection(
            values["selection"],
            {**values, "sample_rate": rate},
            population,
            tests,
            draws,
            sum(drivers.values()),
        )
        self.selector.tie_size = 2 if values["free_steps"] else 1
        self.walk = Walk(
            **gene_fields(setup, values),
            **{name: values[name] for name in Walk.__annotations__ if name in values},
            room=room,
            parts=2 * room + MAX_OUTPUTS + PHRASE_WORDS,
            flow=4 * room + 1,
            tokens=3 * room + slots * slot_size,
        )
        amount, by_work = budget.for_size(1), budget.cost == "work"
        overhead = amount * budget.work_cap * (_OVERHEAD + _OVERHEAD_PER_TEST * tests)
        self.bench.execution.pass_or_fail = values["grading"] == "pass-or-fail"
        worst = self.bench.execution.pass_or_fail or setup.worst_error
        is_raw = values["selection"] == "epsilon-lexicase"
        self.evolution = Evolution(
            **{name: values[name] for name in Evolution.__annotations__ if name in values}
            | drivers
            | ({"simplification": 0} if setup.terms else {}),
            walk=self.walk,
            execution=self.bench.execution,
            selector=self.selector,
            operator=code.code.address,
            literals=code.literals,
            parents_per_child=parents,
            first_slot=3 * room,
            slot_size=slot_size,
            error_scale=0 if is_raw else 1 / worst if worst else -1,
            survivors=survivors,
            is_nested=values["genome"] == "nested",
            test_limit=UNLIMITED if by_work else min(amount * tests, UNLIMITED),
            work_limit=min(amount * STEPS_PER_WORK, UNLIMITED) if by_work else UNLIMITED,
            overhead_limit=UNLIMITED if by_work else min(overhead, UNLIMITED),
            lengths=slots,
            points=slots,
            faults=slots,
            efforts=slots,
            fitness=slots,
            drivers=2 * slots,
            outcomes=0 if self.selector.plan else slots * self.selector.tests,
            nested=room,
            owed=room,
            items=room,
        )

    @property
    def steps(self) -> int:
        """The steps of execution, variation and selection in this run."""
        return self.bench.execution.steps + self.walk.steps + self.selector.steps

    def _best_error(self) -> float:
        task, total = self.bench.setup.training, self.evolution.best_error
        return float(np.sqrt(total / task.tests) if task.squared else total)

    def stopwatch(self, watcher: Watcher | None) -> Stopwatch:
        return Stopwatch(self.walk, self._seconds, watcher, self._best_error)

    def run(self, stream: int, *, logged: bool = False) -> list[Generation]:
        """Gives each generation, if it is `logged`."""
        evolution, log = self.evolution, []
        evolution.random, evolution.children, evolution.ended = stream, 0, False
        setup = self.bench.setup
        self.bench.execution.judge = address_of(setup.search_judge or setup.judge)
        evolution.slice = 0 if logged else _SLICE
        while not evolution.ended:
            before = evolution.children
            run_kernel(evolve, evolution)
            if logged and evolution.children > before:
                log.append(self._generation())
        self.bench.execution.judge = address_of(setup.judge)
        self.bench.check()
        return log

    def _generation(self) -> Generation:
        evolution, execution = self.evolution, self.bench.execution
        members = slice(evolution.current, evolution.current + evolution.population)
        errors = 0 - evolution.fitness[members]
        return Generation(
            evolution.children // evolution.population - 1,
            -(-execution.tests_run // self.bench.setup.training.tests),
            self._best_error(),
            evolution.best_wrong,
            float(errors.min()),
            float(np.median(errors)),
            float(evolution.points[members].mean()),
        )
