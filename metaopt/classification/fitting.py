"""Fitting classifiers and cross-validating them, with any solver of truth tables."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from metaopt.classification.rules import Classifier, Rule, decision_text, first_that_holds
from metaopt.native.blocks import Int64s
from metaopt.problems.datasets import Dataset
from metaopt.problems.splits import Trial, stream
from metaopt.solvers.interface import ProgramRun, Run
from metaopt.solvers.moses.families.classification import Question, asking_order, questions
from metaopt.solvers.moses.formulas import Formula

# Gives the runs of each batch of trials.
Solve = Callable[[Iterator[Sequence[Trial]]], Iterator[list[Run]]]
Fold = tuple[Int64s, Int64s]  # training rows, and test rows


@dataclass(frozen=True)
class Fit:
    data: Dataset
    test: Int64s
    otherwise: int
    questions: Sequence[Question]
    runs: Sequence[ProgramRun]

    @property
    def size(self) -> int:
        return sum(run.size for run in self.runs)

    @property
    def predictions(self) -> Int64s:
        """For the test rows."""
        answers = [(ask.label, run.answers) for ask, run in self._pairs]
        return first_that_holds(answers, self.otherwise, len(self.test))

    @property
    def classifier(self) -> Classifier:
        """If the runs' solutions are formulas."""
        rules = [
            Rule.of(ask.label, Formula.parse(_solution(ask, run)), ask.conditions)
            for ask, run in self._pairs
        ]
        return Classifier(rules, self.otherwise, self.data.classes)

    @property
    def programs_text(self) -> str:
        """For other solutions: each with the meanings of its inputs."""
        steps = []
        for ask, run in self._pairs:
            inputs = "; ".join(condition.text() for condition in ask.conditions)
            steps.append((self.data.classes[ask.label], f"{run.solution} on the inputs [{inputs}]"))
        return decision_text(steps, self.data.classes[self.otherwise])

    @property
    def _pairs(self) -> Iterator[tuple[Question, ProgramRun]]:
        return zip(self.questions, self.runs, strict=True)


def _solution(question: Question, run: Run) -> str:
    return run.solution or "" if question.conditions else "false"


def stratified_folds(labels: Int64s, count: int, seed: int, repeat: int) -> list[Fold]:
    """Fewer than `count` if even the commonest class has fewer rows; none if it has one."""
    count = min(count, int(np.bincount(labels).max()))
    if count < 2:
        return []
    from sklearn.model_selection import StratifiedKFold

    state = int(stream(seed, f"folds {repeat}").integers(2**32))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        return list(StratifiedKFold(count, shuffle=True, random_state=state).split(labels, labels))


def fit_folds(
    data: Dataset, folds: Sequence[Fold], solve: Solve, conditions: int, repeat: int
) -> Iterator[Fit]:
    asked = [questions(data, *fold, conditions) for fold in folds]
    batches = ([Trial(each.instance, repeat) for each in fold] for fold in asked if fold)
    results = solve(batches)
    for (training, test), fold in zip(folds, asked, strict=True):
        runs = [run for run in (next(results) if fold else ()) if isinstance(run, ProgramRun)]
        yield Fit(data, test, asking_order(data.labels[training])[-1], fold, runs)
    next(results, None)  # lets parallel workers finish
