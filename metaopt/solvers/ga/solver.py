"""The GA as the outer loop sees it."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from metaopt.errors import InputError
from metaopt.machine.compiler import compile_program
from metaopt.machine.instructions import INSTRUCTIONS
from metaopt.machine.instructions.table import Trait
from metaopt.machine.program import Program
from metaopt.machine.variation import Alphabet
from metaopt.native.blocks import Int8s, Int64s
from metaopt.native.jit import address_of, run_kernel
from metaopt.operator_file import Operator, load_operator
from metaopt.parameters import Space, Values, defaults
from metaopt.problems.family import Instance
from metaopt.problems.splits import Trial
from metaopt.search.reals import decode_reals
from metaopt.search.state import Search
from metaopt.selection.schemes import SCHEMES
from metaopt.solvers.ga import settings, sketches
from metaopt.solvers.ga.loops import kernel_for, sample_children
from metaopt.solvers.ga.state import Batch
from metaopt.solvers.ga.workspace import Workspace
from metaopt.solvers.interface import OUTCOME, Budget, Outcomes, Run, Solver

# A race's first stage spends about this much work on each candidate.
_STAGE_WORK = 100_000
_MOST_RUNS = 16
_WORK_PER_EVALUATION = 2  # roughly, for a compiled objective
_CHEAP_BITS = 250  # beyond this, copying and crossing strings outweigh that
_WORK_PER_PYTHON_CALL = 300
_BITS_PER_WORK = 8  # of a compiled objective that reads them all
_USUAL_POPULATION = 50


class GeneticAlgorithm(Solver):
    name = "ga"
    subject = "bits"
    usual_operator = "standard"
    known_good = settings.KNOWN_GOOD

    @property
    def declared(self) -> Space:
        constrained = "slack" in self.family.kernels
        return settings.PARAMETERS + ((settings.PENALTY,) if constrained else ())

    @property
    def tolerated(self) -> Space:
        return (settings.PENALTY,)

    @property
    def preset(self) -> Values:
        return settings.PUBLISHED | {"budget": settings.PUBLISHED_BUDGET}

    @property
    def outer_preset(self) -> Values:
        return {"search": "hill-climber"}

    def completed(self, settings: Values, operator: Operator | None) -> Values:
        """One member would leave a selection scheme nothing to choose from."""
        own = operator.parameters.get("population", 1) if operator else 1
        if "selection" in settings and "population" not in settings and not self.published:
            return {**settings, "population": _USUAL_POPULATION} if own == 1 else settings
        return settings

    @property
    def usual_cost(self) -> str:
        return "evaluations" if self.published or self.family.black_box else "work"

    def measure(self, budget: Budget) -> str:
        return self.family.measure

    def effort(self, budget: Budget) -> float:
        work: float = budget.for_size(self.size)
        if not self.family.compiled:
            work *= _WORK_PER_PYTHON_CALL
        elif self.family.black_box:
            work *= 1 + self.size / _BITS_PER_WORK
        elif budget.cost != "work":
            work *= _WORK_PER_EVALUATION * max(self.size / _CHEAP_BITS, 1)
        return min(_STAGE_WORK / work, _MOST_RUNS)

    def searched(self, *, capped: bool) -> Space:
        """Schemes that look at each test can cost a thousand children, so they need a cap."""
        if capped and "outcome" in self.family.kernels:
            return self.parameters
        return tuple(
            replace(each, choices=settings.DIRECT_SELECTIONS) if each.name == "selection" else each
            for each in self.parameters
            if {*each.when.get("selection", ["tournament"])} & {*settings.DIRECT_SELECTIONS}
        )

    def check_values(self, values: Values) -> None:
        scheme = values.get("selection", "tournament")
        if SCHEMES[scheme].needs_tests and "outcome" not in self.family.kernels:
            cause = f"needs an outcome for each test, and {self.family.name} problems have none"
            raise InputError(f"{scheme} selection {cause}")

    def alphabet(self, *, expert: bool) -> Alphabet:
        if self.published:
            published = [each for each in INSTRUCTIONS.values() if Trait.PUBLISHED in each.traits]
            return Alphabet(tuple(published), literal_range=self.size)
        return super().alphabet(expert=expert)

    def panel(self) -> list[Operator]:
        if self.published:
            return sketches.published_operators(self.size)
        own = [replace(load_operator(given), tier="expert") for given in self.family.experts]
        for operator in own:
            self.check(operator)
        return own + super().panel()

    def sketches(self, *, expert: bool) -> list[Operator]:
        return [] if self.published else sketches.all_sketches(self.family, expert)

    def score(
        self, program: Program, values: Values, trials: Sequence[Trial], budget: Budget, seed: int
    ) -> Outcomes:
        outcomes = np.zeros(len(trials), OUTCOME)
        for rows, batch, seconds in self._run(program, values, trials, budget, seed, 0):
            instances = [trials[row].instance for row in rows]
            divisors = np.array([instance.divisor for instance in instances], float)
            totals = self._decoded(batch.totals).astype(float)
            for at in np.flatnonzero(batch.excesses):
                totals[at] = instances[at].problem.fallback_total
            magnitudes = divisors * [instance.magnitude for instance in instances]
            signs = [1 if instance.maximise else -1 for instance in instances]
            outcomes["value"][rows] = signs * totals / divisors
            outcomes["quality"][rows] = (totals - batch.excesses) / magnitudes
            outcomes["evaluations"][rows] = batch.children + batch.looks
            outcomes["steps"][rows] = batch.steps
            outcomes["found"][rows] = batch.found_progress
            outcomes["feasible"][rows] = batch.excesses == 0
            outcomes["seconds"][rows] = seconds / len(rows)
        return outcomes

    def solve(
        self, program: Program, values: Values, trials: Sequence[Trial], budget: Budget, seed: int
    ) -> list[Run]:
        runs: list[Any] = [None] * len(trials)
        for rows, batch, _ in self._run(program, values, trials, budget, seed, 1):
            digits = (batch.solutions + ord("0")).tobytes().decode()
            # Under the work rule a look is paid for in steps, and is not an evaluation.
            evaluations = batch.children + (0 if budget.cost == "work" else batch.looks)
            columns = (self._decoded(batch.totals), batch.excesses, evaluations, batch.found_at)
            results = zip(rows, *(column.tolist() for column in columns), strict=True)
            for at, (row, total, excess, spent, found_at) in enumerate(results):
                instance = trials[row].instance
                best, solution = None, None
                if not excess:
                    best = objective(instance, total)
                    solution = digits[at * instance.size : (at + 1) * instance.size]
                solved = reaches_optimum(instance, best)
                runs[row] = Run(instance.name, best, solution, spent, solved, found_at)
                if self.traced:
                    runs[row].improvements = self._improvements(batch, at, instance)
        return runs

    def sample(
        self, program: Program, values: Values, trials: Sequence[Trial], seed: int
    ) -> tuple[Int8s, Int8s]:
        """A random parent for each trial, and its child. The instances must have one size."""
        values = defaults(self.parameters) | dict(values) | {"population": 1, "start": "random"}
        pairs = np.empty((len(trials), 2, trials[0].instance.size), np.int8)
        unlimited = Budget(1 << 50, "evaluations")
        for rows, batch, _ in self._run(
            program, values, trials, unlimited, seed, 2, sample_children
        ):
            pairs[rows] = batch.solutions.reshape(-1, *pairs.shape[1:])
        return pairs[:, 0], pairs[:, 1]

    def greedy_value(self, instance: Instance) -> float | None:
        if not hasattr(instance.model, "greedy"):
            return None
        total, excess = instance.model.score(instance.model.greedy())
        return None if excess else objective(instance, total.item())

    def _decoded(self, totals: Int64s) -> Any:
        return decode_reals(totals) if self.family.real else totals

    def _improvements(self, batch: Batch, run: int, instance: Instance) -> list[tuple[int, float]]:
        times, totals = batch.traces.reshape(batch.runs, -1, 2)[run, : batch.trace_lengths[run]].T
        values = [objective(instance, total) for total in self._decoded(totals.copy()).tolist()]
        return list(zip(times.tolist(), values, strict=True))

    def _run(
        self,
        program: Program,
        values: Values,
        trials: Sequence[Trial],
        budget: Budget,
        seed: int,
        strings_kept: int,
        kernel: Callable[[Batch, Search], None] | None = None,
    ) -> Iterator[tuple[list[int], Batch, float]]:
        """Runs on instances of the same shape share one call. Gives its CPU time too."""
        self.check_values(values)
        kernel = kernel or kernel_for(values["population"])
        address_of(kernel)  # compiled now, so that it is not timed
        code = compile_program(program, self.family.features)
        shapes = defaultdict(list)
        for row, (instance, _) in enumerate(trials):
            shapes[instance.size, instance.state_size].append(row)
        for rows in shapes.values():
            alike = [trials[row] for row in rows]
            space = Workspace(
                self.family, program, code, values, alike, budget, seed, strings_kept, self.traced
            )
            began = time.thread_time()
            run_kernel(kernel, space.batch, space.search)
            seconds = time.thread_time() - began
            if self.family.black_box:
                check_runs([trial.instance for trial in alike], bool(space.search.failed))
            yield rows, space.batch, seconds


def check_runs(instances: Sequence[Instance], failed: bool) -> None:
    """After runs that called a user's objective."""
    if failed:
        _raise_failure(instances)
    for instance in dict.fromkeys(instances):
        instance.check_unchanged()


def _raise_failure(instances: Sequence[Instance]) -> None:
    for instance in instances:
        failure, instance.model.failure = instance.model.failure, None
        if isinstance(failure, InputError):
            raise InputError(f"instance {instance.name}: {failure}") from failure.__cause__
        if failure:
            raise failure
    names = ", ".join(sorted({instance.name for instance in instances}))
    raise InputError(f"the objective failed once, but not when called again, on one of {names}")


def objective(instance: Instance, total: float) -> float:
    value = total if instance.maximise else 0 - total
    return value if instance.divisor == 1 else value / instance.divisor


def reaches_optimum(instance: Instance, best: float | None) -> bool:
    optimum = instance.optimum
    if best is None or optimum is None:
        return False
    if best >= optimum if instance.maximise else best <= optimum:
        return True
    # Sums of fractions depend on their order in the last digits; whole numbers do not.
    return bool(best % 1 or optimum % 1) and math.isclose(best, optimum, rel_tol=1e-12)
