"""PushGP as the outer loop sees it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from metaopt.core.clock import Watcher
from metaopt.core.family import Instance, fingerprint
from metaopt.machine.compiler import compile_program
from metaopt.machine.program import Program
from metaopt.native.linking import address_of, run_kernel
from metaopt.operator_file import Operator
from metaopt.parameters import Space, Values, defaults
from metaopt.problems.splits import Trial
from metaopt.problems.truth_table import TruthTable
from metaopt.solvers.interface import Budget, Outcomes, ProgramRun, Run, Solver, censored_outcomes
from metaopt.solvers.push import settings, sketches
from metaopt.solvers.push.bench import accuracy, most_tests
from metaopt.solvers.push.evolution import evolve
from metaopt.solvers.push.judges import setup_for
from metaopt.solvers.push.regression.polishing import polished
from metaopt.solvers.push.regression.saving import save_regression
from metaopt.solvers.push.regression.tables import Coding, Input
from metaopt.solvers.push.regression.terms import formula, program_of
from metaopt.solvers.push.sampling import Genome, mean_edits, sample_children
from metaopt.solvers.push.saving import save_program
from metaopt.solvers.push.setup import Setup
from metaopt.solvers.push.simplification import simplify
from metaopt.solvers.push.spelling import spell
from metaopt.solvers.push.words import points_of
from metaopt.solvers.push.workspace import STEPS_PER_WORK, Generation, Workspace, limits_for

_EVALUATION_SECONDS = 4e-6
_ALGEBRA_SECONDS = 1.3e-6  # all of its cases run at once
_USER_SORTS = ("cases", "regression")
_USER_COST = 30  # an evaluation on a user's file costs so many on a generated task
_SAMPLED_CHILDREN = 2000
_USUAL_BUDGET, _MOST_SCALED = 10_000, 10**6  # for the parameter `growth`
# The others cost many times a small task's evaluations.
_SEARCHED_SCHEMES = ("tournament", "parsimony", "lexicase", "fitness-sharing")
_SAMPLING_SCHEMES = ("downsampled-lexicase", "informed-lexicase")
_LEAST_SEARCHED_SAMPLE = 0.25


@dataclass
class PushRun(ProgramRun):
    test_error: float | None = None
    unsimplified_size: int = 0
    generations: Sequence[Generation] = field(default=(), repr=False, compare=False)  # on request
    # CPU seconds of "execution", "variation" and "selection", with the count of "children".
    costs: dict[str, float] = field(default_factory=dict, compare=False, repr=False)


@dataclass
class RegressionRun(PushRun):
    """`best` and `test_error` are RMSEs."""

    formula: str | None = None  # the program in the columns' names, if its terms were fitted

    @property
    def remarks(self) -> list[str]:
        tested = "" if self.test_error is None else f" and {self.test_error:.6g} on the test rows"
        line = f"The best program has size {self.size} and an RMSE of {self.best:.6g}"
        return [f"{line} on the training rows{tested}.", *filter(None, [self.formula])]


class PushGp(Solver):
    name = "push"
    subject = "tokens"
    groups = ("common", "steering", "tokens")
    known_good = (
        {"population": 30, "survival": 0.5, "selection": "lexicase"},
        {"population": 8, "survival": 0.5, "selection": "lexicase"},
        {"population": 100, "survival": 0.0, "selection": "lexicase"},
    )

    @property
    def _sort(self) -> settings.Sort:
        return settings.sort_named(self.family.sort)

    @property
    def _idle(self) -> list[str]:
        """Only a class of mixed run lengths can tell what `growth` should be, and it sets one."""
        return self._sort.idle.split() + ["growth"] * ("growth" not in self.class_settings)

    @property
    def preset(self) -> Values:
        return {**self._sort.published, **super().preset}

    @property
    def usual_operator(self) -> str:
        return str(self._sort.defaults.get("operator", "umad"))

    @property
    def declared(self) -> Space:
        own, idle = self._sort.defaults, self._idle
        return tuple(
            replace(
                each,
                default=own.get(each.name, each.default),
                quiet=each.name in idle or not (each.is_searched or each.name == "genome"),
            )
            for each in settings.PARAMETERS
        )

    def searched(self, *, capped: bool) -> Space:
        idle = self._idle
        schemes = _SEARCHED_SCHEMES + (_SAMPLING_SCHEMES if self._sort.has_blocks else ())
        schemes = tuple(dict.fromkeys((*schemes, defaults(self.parameters)["selection"])))
        narrowed: dict[str, dict[str, Any]] = {
            "selection": {"choices": schemes},
            "sample_rate": {"search": (_LEAST_SEARCHED_SAMPLE, 1)},
        }
        return tuple(
            replace(each, **narrowed.get(each.name, {}))
            for each in self.parameters
            if each.name not in idle and {*each.when.get("selection", schemes)} & {*schemes}
        )

    def nominal_seconds(self, budget: Budget) -> float:
        cost = budget.for_size(1) * (_USER_COST if self.family.sort in _USER_SORTS else 1)
        each = _ALGEBRA_SECONDS if self.family.sort == "algebra" else _EVALUATION_SECONDS
        return each * cost * self.run_length

    def sketches(self, *, expert: bool) -> list[Operator]:
        outputs = "output_weight" not in self._sort.idle
        found = sketches.all_sketches(has_blocks=self._sort.has_blocks, outputs=outputs)
        return [] if self.published else found

    def score(
        self, program: Program, values: Values, trials: Sequence[Trial], budget: Budget, seed: int
    ) -> Outcomes:
        rows = []
        for trial, space in zip(trials, self._spaces(program, values, trials, budget), strict=True):
            with space.stopwatch(None) as stopwatch:
                space.run(_stream(seed, trial))
            found, execution, tests = (
                space.evolution,
                space.bench.execution,
                space.bench.setup.training.tests,
            )
            spent = found.found_tests / tests
            spent = found.found_steps / STEPS_PER_WORK if budget.cost == "work" else spent
            rows.append(
                (
                    spent,
                    found.best_wrong / tests,
                    execution.tests_run / tests,
                    space.steps,
                    stopwatch.seconds,
                )
            )
        spent, errors, *others = np.array(rows).T
        outcomes = censored_outcomes(spent, errors, budget.for_size(1))
        outcomes["evaluations"], outcomes["steps"], outcomes["seconds"] = others
        return outcomes

    def solve(
        self, program: Program, values: Values, trials: Sequence[Trial], budget: Budget, seed: int
    ) -> list[Run]:
        address_of(simplify)  # compiled now, so that it is not timed
        pairs = zip(trials, self._spaces(program, values, trials, budget), strict=True)
        return [_solved(trial, space, seed, self.watcher, self.traced) for trial, space in pairs]

    def sample(
        self,
        program: Program,
        values: Values,
        trial: Trial,
        count: int,
        parents: tuple[str, str] | None = None,
    ) -> tuple[list[Genome], list[Genome]]:
        """First parents, random unless given, and their children."""
        values = {**defaults(self.parameters), **values, "population": 1}
        space = self._workspace(program, values, _setup(trial.instance, values), Budget(1, "work"))
        space.evolution.random, space.walk.random, space.walk.operator_random = (
            _stream(purpose, trial) for purpose in range(3)
        )
        return sample_children(space, count, parents)

    def describe_children(
        self, program: Program, values: Values, trials: Sequence[Trial], budget: Budget, seed: int
    ) -> dict[str, float]:
        samples = [
            self.sample(program, values, each, _SAMPLED_CHILDREN // len(trials)) for each in trials
        ]
        return mean_edits([pair for each in samples for pair in zip(*each, strict=True)])

    def _workspace(
        self, program: Program, values: Values, setup: Setup, budget: Budget
    ) -> Workspace:
        own = {each.name: values[each.name] for each in self.parameters}
        scale = (min(budget.for_size(1), _MOST_SCALED) / _USUAL_BUDGET) ** values["growth"]
        own["population"] = max(round(own["population"] * scale), 1)
        parents = 1 + any("mate" in line.definition.uses for line in program)
        return Workspace(setup, compile_program(program), parents, own, budget)

    def save(self, run: Run, instance: Instance, values: Values, path: Path) -> None:
        limits, cases = limits_for(_setup(instance, values), values), instance.problem
        if isinstance(run, RegressionRun):
            save_regression(path, run.solution or "", run.formula or "", cases.coding, limits)
        else:
            save_program(path, run.solution or "", cases, limits)

    def _spaces(
        self, program: Program, values: Values, trials: Sequence[Trial], budget: Budget
    ) -> Iterator[Workspace]:
        """A workspace for each trial in turn. It is reused while the setups have one shape."""
        address_of(evolve)  # compiled now, so that it is not timed
        values = defaults(self.parameters) | dict(values)
        space, last = None, None
        for trial in trials:
            setup = _setup(trial.instance, values)
            shape = (
                setup.language,
                setup.training.tests,
                most_tests(setup),
                len(setup.heap),
                setup.longest,
                setup.compares_strings,
                setup.own_error,
            )
            if space is None or shape != last:
                space, last = self._workspace(program, values, setup, budget), shape
            space.bench.load(setup)
            yield space


def _stream(seed: int, trial: Trial) -> int:
    return fingerprint(seed, trial.instance.fingerprint, trial.repeat)


def _setup(instance: Instance, values: Values) -> Setup:
    return setup_for(instance.problem, values["instructions"], values["terms"])


def _costs(space: Workspace, seconds: float) -> dict[str, float]:
    evolution = space.evolution
    varying, selecting = evolution.varying_ticks, evolution.selecting_ticks
    ticks = {"variation": varying, "selection": selecting}
    ticks["execution"] = evolution.all_ticks - varying - selecting
    total = max(evolution.all_ticks, 1)
    evolution.varying_ticks = evolution.selecting_ticks = evolution.all_ticks = 0
    return {part: seconds * count / total for part, count in ticks.items()} | {
        "children": evolution.children * (1 - evolution.survivors / evolution.population),
        "tokens": float(evolution.lengths[evolution.current :][: evolution.population].mean()),
    }


def _polish(space: Workspace, coding: Coding) -> str:
    """The execution's program becomes one that leaves the fitted sum. Gives its formula."""
    bench, setup = space.bench, space.bench.setup
    program = spell(bench.execution.program, setup.language, bench.machine.heap)
    whole = polished(bench, program, setup.terms)
    bench.take(program_of(whole))
    names = {name: each.text for name, each in coding.inputs.items()}
    return f"{Input(coding.target).text} = {formula(whole, names)}"


def _solved(
    trial: Trial, space: Workspace, seed: int, watcher: Watcher | None, logged: bool
) -> Run:
    evolution, bench, setup = space.evolution, space.bench, space.bench.setup
    with space.stopwatch(watcher) as stopwatch:
        generations = space.run(_stream(seed, trial), logged=logged)
        costs, tests_run = _costs(space, stopwatch.now()), bench.execution.tests_run
        run_kernel(simplify, evolution)
        fitted = _polish(space, trial.instance.problem.coding) if setup.terms else None
    instance, tests = trial.instance, setup.training.tests
    evaluations, found_at = -(-tests_run // tests), -(-evolution.found_tests // tests)
    steps = space.steps
    errors = bench.errors(setup.training)
    run = (partial(RegressionRun, formula=fitted) if setup.training.squared else PushRun)(
        generations=generations,
        instance=instance.name,
        best=bench.total_error(setup.training, errors),
        solution=spell(bench.execution.program, setup.language, bench.machine.heap),
        evaluations=evaluations,
        solved=not errors.any(),
        found_at=found_at,
        size=points_of(bench.execution.program),
        training_accuracy=accuracy(setup.training, errors),
        test_accuracy=None,
        unsimplified_size=int(evolution.points[-1]),
        costs=costs,
        seconds=stopwatch.seconds,
        seconds_to_best=stopwatch.seconds_at(evolution.found_steps, steps),
    )
    if setup.test:
        errors = bench.errors(setup.test)
        run.solved = run.solved and not errors.any()
        run.test_accuracy, run.test_error = (
            accuracy(setup.test, errors),
            bench.total_error(setup.test, errors),
        )
        if isinstance(table := instance.problem, TruthTable) and table.outputs.shape[1] == 1:
            run.answers = table.outputs[table.training_rows :, 0] ^ (errors != 0)
    return run
