"""MOSES as the outer loop sees it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from metaopt.core.clock import Stopwatch
from metaopt.machine.program import Program
from metaopt.operator_file import Operator, load_operator
from metaopt.parameters import Space, Values, belonging
from metaopt.problems.splits import Trial
from metaopt.problems.truth_table import TruthTable
from metaopt.solvers.interface import Budget, Outcomes, ProgramRun, Run, Solver, censored_outcomes
from metaopt.solvers.moses import settings, sketches
from metaopt.solvers.moses.formulas import Formula
from metaopt.solvers.moses.knobs import FEATURES, KINDS
from metaopt.solvers.moses.languages import case_count, program_text
from metaopt.solvers.moses.state import PARTS, STEPS_PER_PROGRAM, Deme
from metaopt.solvers.moses.workspace import Workspace

PUBLISHED_OPERATOR = "moses-published"
_EVALUATION_SECONDS = 4e-6


@dataclass
class MosesRun(ProgramRun):
    """With what the studies look at. Neither field is part of the result."""

    time_shares: dict[str, float] = field(default_factory=dict, compare=False, repr=False)
    # How often hBOA made a knob of the second variable depend on one of the first.
    linkage: dict[tuple[int, int], int] = field(default_factory=dict, compare=False, repr=False)


class Moses(Solver):
    name = "moses"
    subject = "knobs"
    groups = ("common", "positions", "flips", "knobs", "steering")
    usual_operator = "hill-climbing"
    known_good = settings.KNOWN_GOOD

    @property
    def declared(self) -> Space:
        own = settings.DEFAULTS_BY_SORT.get(self.family.sort, {})
        space = settings.PARAMETERS + settings.TABLE_PARAMETERS * self.family.has_classes
        return tuple(replace(each, default=own.get(each.name, each.default)) for each in space)

    @property
    def tolerated(self) -> Space:
        own = {each.name for each in self.declared}
        everything = settings.PARAMETERS + settings.TABLE_PARAMETERS
        return tuple(each for each in everything if each.name not in own)

    @property
    def preset(self) -> Values:
        source = belonging(self.declared, load_operator(PUBLISHED_OPERATOR).parameters)
        return {**source, "operator": PUBLISHED_OPERATOR, **super().preset}

    def completed(self, settings: Values, operator: Operator | None) -> Values:
        """Another optimiser than the operator's own comes with the settings that suit it."""
        chosen = settings.get("optimiser")
        if not operator or chosen in (None, operator.parameters.get("optimiser")):
            return settings
        return {**load_operator(str(chosen)).parameters, **settings}

    def searched(self, *, capped: bool) -> Space:
        idle = settings.FOR_FORMULAS if self.family.sort == "trail" else ()
        return tuple(each for each in self.parameters if each.name not in idle)

    @property
    def is_censored(self) -> bool:
        """A perfect fit to a table is rare, so there the errors are what counts."""
        return not self.family.has_classes

    def measure(self, budget: Budget) -> str:
        return super().measure(budget) if self.is_censored else "share of rows wrong"

    def nominal_seconds(self, budget: Budget) -> float:
        return _EVALUATION_SECONDS * budget.for_size(self.size) * self.run_length

    @property
    def features(self) -> tuple[str, ...]:
        return FEATURES

    def sketches(self, *, expert: bool) -> list[Operator]:
        return sketches.all_sketches()

    def score(
        self, program: Program, values: Values, trials: Sequence[Trial], budget: Budget, seed: int
    ) -> Outcomes:
        space = _workspace(program, values, trials, budget)
        rows = np.empty((len(trials), 4))
        for row, trial in zip(rows, trials, strict=True):
            deme = space.run(trial, seed)
            wrong = deme.best_errors / case_count(trial.instance.problem)
            row[:] = wrong, deme.evaluations, deme.steps, space.stopwatch.seconds
        errors, evaluations, steps, seconds = rows.T
        spent = steps / STEPS_PER_PROGRAM if budget.cost == "work" else evaluations
        outcomes = censored_outcomes(spent, errors, budget.for_size(1))
        outcomes["evaluations"], outcomes["steps"] = evaluations, steps
        outcomes["seconds"] = seconds
        if not self.is_censored:
            outcomes["value"], outcomes["quality"] = errors, -errors
        return outcomes

    def solve(
        self, program: Program, values: Values, trials: Sequence[Trial], budget: Budget, seed: int
    ) -> list[Run]:
        space = _workspace(program, values, trials, budget)
        return [
            _run_of(trial, space.run(trial, seed, self.watcher), space.stopwatch)
            for trial in trials
        ]

    def describe_children(
        self, program: Program, values: Values, trials: Sequence[Trial], budget: Budget, seed: int
    ) -> dict[str, float]:
        """Over whole runs, since what an operator picks depends on their history."""
        space = _workspace(program, values, trials, budget)
        for trial in trials:
            space.run(trial, seed)
        means = (space.deme.moves_made / max(space.deme.operator_calls, 1)).tolist()
        by_kind = {f"moves that {kind[:-1]}": mean for kind, mean in zip(KINDS, means, strict=True)}
        return {"knobs turned": sum(means), **by_kind}


def _workspace(
    program: Program, values: Values, trials: Sequence[Trial], budget: Budget
) -> Workspace:
    return Workspace(program, values, [trial.instance.problem for trial in trials], budget)


def _time_shares(deme: Deme) -> dict[str, float]:
    ticks = {
        "representation": deme.building_ticks,
        "reduction": deme.reducing_ticks,
        "evaluation": deme.running_ticks,
    }
    ticks["optimiser"] = deme.all_ticks - sum(ticks.values())
    return {part: count / max(deme.all_ticks, 1) for part, count in ticks.items()}


def _run_of(trial: Trial, deme: Deme, stopwatch: Stopwatch) -> MosesRun:
    task, tokens = trial.instance.problem, deme.best[: deme.best_length]
    answers = test_accuracy = None
    if isinstance(task, TruthTable) and task.held_out:
        answers = Formula.from_tokens(tokens.tolist())(task.inputs[task.training_rows :])
        test_accuracy = float((answers == task.outputs[task.training_rows :, 0]).mean())
    links = deme.linkage
    return MosesRun(
        instance=trial.instance.name,
        best=deme.best_errors,
        solution=program_text(task, tokens),
        evaluations=deme.evaluations,
        solved=deme.best_errors == 0 and test_accuracy in (None, 1.0),
        found_at=deme.found_at,
        seconds=stopwatch.seconds,
        seconds_to_best=stopwatch.seconds_at(deme.found_steps, deme.steps),
        size=deme.best_complexity,
        training_accuracy=1 - deme.best_errors / case_count(task),
        test_accuracy=test_accuracy,
        answers=answers,
        time_shares=_time_shares(deme),
        linkage={divmod(at, PARTS): int(links[at]) for at in np.flatnonzero(links).tolist()},
    )
