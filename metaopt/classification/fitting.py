"""Fitting classifiers and cross-validating them, with any solver of truth tables."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from metaopt.classification.rules import (
    Classifier,
    Rule,
    Vote,
    decision_text,
    first_that_holds,
    vote_shares,
    vote_text,
)
from metaopt.classification.sampling import resampled
from metaopt.experiments.evaluation import Candidate
from metaopt.native.blocks import Int64s
from metaopt.parameters import Values
from metaopt.problems.datasets import Dataset
from metaopt.problems.splits import Trial, stream
from metaopt.solvers.interface import ProgramRun, Run
from metaopt.solvers.moses.families.classification import Question, asking_order, questions
from metaopt.solvers.moses.formulas import Formula

# Gives the runs of each batch of trials.
Solve = Callable[[Iterator[Sequence[Trial]]], Iterator[list[Run]]]
Fold = tuple[Int64s, Int64s]  # training rows, and test rows


@dataclass(frozen=True)
class _Voter:
    data: Dataset
    test: Int64s
    otherwise: int
    questions: Sequence[Question]
    runs: Sequence[ProgramRun]

    @property
    def predictions(self) -> Int64s:
        """For the test rows."""
        answers = [(ask.label, run.answers) for ask, run in self._pairs]
        return first_that_holds(answers, self.otherwise, len(self.test))

    @property
    def classifier(self) -> Classifier:
        """Only for runs whose solutions are formulas."""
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


@dataclass(frozen=True)
class Fit:
    data: Dataset
    test: Int64s
    voters: Sequence[_Voter]

    @property
    def runs(self) -> list[ProgramRun]:
        return [run for voter in self.voters for run in voter.runs]

    @property
    def size(self) -> int:
        return sum(run.size for run in self.runs)

    @property
    def predictions(self) -> Int64s:
        """For the test rows."""
        ballots = [voter.predictions for voter in self.voters]
        return np.asarray(vote_shares(ballots, len(self.data.classes)).argmax(axis=1))

    @property
    def classifier(self) -> Vote:
        return Vote([voter.classifier for voter in self.voters])

    @property
    def programs_text(self) -> str:
        return vote_text([voter.programs_text for voter in self.voters])


def _solution(question: Question, run: Run) -> str:
    return (run.solution or "") if question.conditions else "false"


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


def with_repeats(candidate: Candidate, repeats: float) -> Candidate:
    """Scale `parsimony`, so that a literal costs the same when each row counts `repeats` times."""
    return candidate.with_values({"parsimony": candidate.values["parsimony"] * repeats**0.5})


def fit_folds(
    data: Dataset, folds: Sequence[Fold], solve: Solve, values: Values, seed: int, repeat: int
) -> Iterator[Fit]:
    """`values` has the parameters `conditions` and `votes`. A training row may be repeated."""
    votes, rng = values["votes"], stream(seed, f"votes {repeat}")
    samples = [
        (*(resampled(data, training, rng) if votes > 1 else (data, training)), test)
        for training, test in folds
        for _ in range(votes)
    ]
    asked = [questions(*sample, values["conditions"]) for sample in samples]
    results = solve([Trial(one.instance, repeat) for one in each] for each in asked if each)
    voters = []
    for (_, training, test), own in zip(samples, asked, strict=True):
        runs = [run for run in (next(results) if own else ()) if isinstance(run, ProgramRun)]
        voters.append(_Voter(data, test, asking_order(data.labels[training])[-1], own, runs))
        if len(voters) == votes:
            yield Fit(data, test, voters)
            voters = []
    next(results, None)  # lets parallel workers finish
