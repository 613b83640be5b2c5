"""The GA as the outer loop sees it."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from metaopt.core import prices
from metaopt.core.clock import Stopwatch
from metaopt.core.direction import objective_of
from metaopt.core.family import Instance
from metaopt.core.kind import Kind
from metaopt.core.reals import decode_reals, encode_reals
from metaopt.errors import InputError
from metaopt.machine.program import Program
from metaopt.native.blocks import Int64s, fields_of
from metaopt.operator_file import Operator, load_operator
from metaopt.parameters import Space, Values
from metaopt.problems.objectives import check_runs
from metaopt.problems.splits import Trial
from metaopt.selection.schemes import SCHEMES
from metaopt.solvers.ga import settings
from metaopt.solvers.ga.loops import kernel_for
from metaopt.solvers.ga.state import Batch
from metaopt.solvers.ga.workspace import Workspace
from metaopt.solvers.interface import OUTCOME, Budget, Outcomes, Run, Solver

_LEAST_PER_POSITION = 20
_WORK_PER_EVALUATION = 2  # roughly, for a compiled objective
_CHEAP_SIZE = 250  # beyond this size, copying and crossing solutions cost more than scoring them
_WORK_PER_PYTHON_CALL = 300
_CHEAP_CALL, _CHEAP_POSITION = 4e-6, 8e-9  # seconds, when it is called from Python
_USUAL_POPULATION = 50
_LONG_RUN = 0.01 * prices.STEPS_PER_SECOND / prices.UNIT  # it repays compiling the whole loop


@dataclass
class SearchRun(Run):
    moves: int  # made in all of its children
    looks: int  # scores that the operator read inside children
    is_optimal: bool = False  # nothing can be better, so the run stopped


class GeneticAlgorithm(Solver):
    name = "ga"

    @property
    def kind(self) -> Kind:
        assert self.family.kind
        return self.family.kind

    @property
    def subject(self) -> str:
        return self.kind.name

    @property
    def groups(self) -> tuple[str, ...]:
        return self.kind.groups

    @property
    def has_cells(self) -> bool:
        return self.kind.cells is not None

    @property
    def usual_operator(self) -> str:
        return self.kind.usual_operator

    @cached_property
    def declared(self) -> Space:
        constrained = self.family.kernels.keys() & {"slack", "violation"}
        return settings.parameters_for(self.kind) + ((settings.PENALTY,) if constrained else ())

    @property
    def tolerated(self) -> Space:
        return (settings.PENALTY,)

    def completed(self, settings: Values, operator: Operator | None) -> Values:
        """One member would leave a selection scheme nothing to choose from."""
        own = operator.parameters.get("population", 1) if operator else 1
        if "selection" in settings and "population" not in settings and not self.published:
            return {**settings, "population": _USUAL_POPULATION} if own == 1 else settings
        return settings

    @property
    def usual_cost(self) -> str:
        is_counted = self.published or self.family.black_box or not self.family.compiled
        return "evaluations" if is_counted else "work"

    @property
    def judged_cost(self) -> str:
        """Beside a cheap objective, the operator's own time counts."""
        family, cheap = self.family, _CHEAP_CALL + _CHEAP_POSITION * self.size
        is_cheap = family.black_box and family.compiled and family.call_seconds < cheap
        return "work" if is_cheap and not self.published else self.usual_cost

    def evaluation_steps(self, cost: str, size: int) -> int:
        """What a call of a user's objective is charged."""
        is_timed = cost == "work" and self.family.black_box and self.family.compiled
        return prices.UNIT + prices.OBJECTIVE_ENTRY * size * is_timed

    def usual_budget(self, cost: str) -> Budget:
        return (
            super().usual_budget(cost).times(self.evaluation_steps(cost, self.size) / prices.UNIT)
        )

    def measure(self, budget: Budget) -> str:
        return self.family.measure

    def nominal_seconds(self, budget: Budget) -> float:
        work: float = budget.for_size(self.size)
        if not self.family.compiled:
            work *= _WORK_PER_PYTHON_CALL
        elif budget.cost != "work" and self.family.black_box:
            work *= self.evaluation_steps("work", self.size) / prices.UNIT
        elif budget.cost != "work":
            work *= _WORK_PER_EVALUATION * max(self.size / _CHEAP_SIZE, 1)
        return work * prices.UNIT / prices.STEPS_PER_SECOND

    @property
    def least_budget(self) -> float:
        return math.inf if self.published else _LEAST_PER_POSITION * self.size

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

    def coded(self, values: Values) -> dict[str, Any]:
        """The parameters as a batch's fields."""
        own = [each for each in self.declared if each.name in fields_of(Batch)]
        return {each.name: each.code(values[each.name]) for each in own}

    def panel(self) -> list[Operator]:
        own = [replace(load_operator(given), tier="expert") for given in self.family.experts]
        for operator in own:
            self.check(operator)
        return own + super().panel()

    def score(
        self, program: Program, values: Values, trials: Sequence[Trial], budget: Budget, seed: int
    ) -> Outcomes:
        outcomes = np.zeros(len(trials), OUTCOME)
        for rows, space, stopwatch in self._run(program, values, trials, budget, seed, False):
            batch, instances = space.batch, [trials[row].instance for row in rows]
            divisors = np.array([instance.divisor for instance in instances], float)
            totals = self._decoded(batch.totals).astype(float)
            for at in np.flatnonzero(batch.excesses):
                totals[at] = self._decoded(np.array([instances[at].problem.fallback_total])).item()
            magnitudes = divisors * [instance.magnitude for instance in instances]
            signs = [instance.sign for instance in instances]
            outcomes["value"][rows] = signs * totals / divisors
            outcomes["quality"][rows] = (totals - batch.excesses) / magnitudes
            outcomes["evaluations"][rows] = batch.children + batch.looks
            outcomes["steps"][rows] = batch.steps
            spent = batch.found_steps / prices.UNIT if budget.cost == "work" else batch.found_at
            outcomes["found"][rows] = spent / budget.for_size(instances[0].size)
            outcomes["solved"][rows] = batch.at_bound * batch.stops_at_bound
            outcomes["feasible"][rows] = batch.excesses == 0
            outcomes["seconds"][rows] = stopwatch.seconds * batch.steps / batch.steps.sum()
            outcomes["feature_seconds"][rows] = space.seconds_for_features
        return outcomes

    def solve(
        self, program: Program, values: Values, trials: Sequence[Trial], budget: Budget, seed: int
    ) -> list[Run]:
        runs: list[Any] = [None] * len(trials)
        for rows, space, stopwatch in self._run(program, values, trials, budget, seed, True):
            batch, solutions = space.batch, self.kind.solutions(space.search)
            # Under the work rule a look is paid for in steps, and is not an evaluation.
            evaluations = batch.children + (0 if budget.cost == "work" else batch.looks)
            counts = np.column_stack(
                [evaluations, batch.found_at, batch.moves, batch.looks]
            ).tolist()
            scores = zip(
                self._decoded(batch.totals).tolist(),
                batch.excesses.tolist(),
                (batch.at_bound > 0).tolist(),
                strict=True,
            )
            times = _times(space, stopwatch)
            for at, (row, (total, excess, is_optimal)) in enumerate(zip(rows, scores, strict=True)):
                instance, (spent, *others) = trials[row].instance, counts[at]
                best, solution = (
                    (None, None) if excess else (objective(instance, total), solutions[at])
                )
                solved = is_optimal or reaches_optimum(instance, best)
                runs[row] = run = SearchRun(instance.name, best, solution, spent, solved, *others)
                run.is_optimal = is_optimal
                run.seconds, run.seconds_to_best = times[at]
                if self.traced:
                    run.improvements = self._improvements(batch, at, instance)
        return runs

    def describe_children(
        self, program: Program, values: Values, trials: Sequence[Trial], budget: Budget, seed: int
    ) -> dict[str, float]:
        runs = self._run(program, values, trials, budget, seed, False)
        counts = np.hstack(
            [[one.batch.moves, one.batch.looks, one.batch.children] for _, one, _ in runs]
        )
        moves, looks, children = counts.sum(axis=1).tolist()
        return {
            "positions that it names in moves": moves / children,
            "scores that it reads": looks / children,
        }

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
        solving: bool,
    ) -> Iterator[tuple[list[int], Workspace, Stopwatch]]:
        """Short runs on instances of the same shape share one call."""
        self.check_values(values)
        is_long = bool(budget.seconds) or budget.for_size(self.size) >= _LONG_RUN
        is_noisy = self.family.is_noisy
        is_alone = is_noisy or (solving and (is_long or not self.family.compiled))
        is_whole = self.family.compiled and (is_long or self.thorough) and not self.searching
        batches = defaultdict(list)
        for row, trial in enumerate(trials):
            batches[row if is_alone else (trial.instance.shape, trial.start is None)].append(row)
        for rows in batches.values():
            alike = [trials[row] for row in rows]
            space = Workspace(self, program, values, alike, budget, seed, solving or is_noisy)
            space.link(kernel_for(values["population"]), is_whole=is_whole, lasting=solving)
            noise = alike[0].instance.seeded(seed, alike[0].repeat) if is_noisy else nullcontext()
            with noise, self._stopwatch(space, alike[0].instance, budget, is_alone) as stopwatch:
                space.code.run(space.batch, space.search)
            if self.searching and not self.family.black_box:
                space.usage.seconds += stopwatch.seconds
            if self.family.is_called:
                check_runs([trial.instance for trial in alike], space.search)
            if is_noisy or (solving and self.family.is_called and not self.family.black_box):
                self._rescore(space, alike, seed)
            yield rows, space, stopwatch

    def _rescore(self, space: Workspace, trials: Sequence[Trial], seed: int) -> None:
        """Score each best solution afresh, since noise or rounded deltas may have flattered it."""
        seen, solutions = decode_reals(space.batch.totals), self.kind.solutions(space.search)
        for at in np.flatnonzero(space.batch.excesses == 0).tolist():
            instance, repeat, _ = trials[at]
            with instance.seeded(seed, repeat, 1):
                seen[at] = instance.rescored(self.kind.parse(solutions[at]), seen[at])
        space.batch.totals[:] = encode_reals(seen)

    def _stopwatch(
        self, space: Workspace, instance: Instance, budget: Budget, is_alone: bool
    ) -> Stopwatch:
        search = space.search

        def best() -> float | None:
            total = self._decoded(np.array([search.best_total])).item()
            return None if search.best_excess else objective(instance, total)

        if not is_alone:
            return Stopwatch(search, None)
        spent = space.seconds_for_features.item(0)
        return Stopwatch(search, budget.seconds, self.watcher, best, spent)


def _times(space: Workspace, stopwatch: Stopwatch) -> list[list[float]]:
    """Each run's CPU time in all and to its best. Runs of one call share its time by steps."""
    steps, found = space.batch.steps, space.batch.found_steps
    if len(steps) == 1:
        return [[stopwatch.seconds, stopwatch.seconds_at(found[0], steps[0])]]
    times: list[list[float]] = (np.c_[steps, found] * (stopwatch.seconds / steps.sum())).tolist()
    return times


def objective(instance: Instance, total: float) -> float:
    return objective_of(total, instance.maximise, instance.divisor)


def reaches_optimum(instance: Instance, best: float | None) -> bool:
    optimum = instance.optimum
    if best is None or optimum is None:
        return False
    if best >= optimum if instance.maximise else best <= optimum:
        return True
    # Sums of fractions depend on their order in the last digits; whole numbers do not.
    return bool(best % 1 or optimum % 1) and math.isclose(best, optimum, rel_tol=1e-12)
