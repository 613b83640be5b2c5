"""Fitting classifiers and cross-validating them, with any solver of truth tables."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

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
    rng = stream(seed, f"votes {repeat}")
    ballots = [
        [_unsolved_voter(data, fold, values, rng) for _ in range(values["votes"])] for fold in folds
    ]
    # A fold's voters share a batch, since setting one up costs as much as a short run.
    batches = [
        [Trial(ask.instance, repeat) for voter in voters for ask in voter.questions]
        for voters in ballots
    ]
    results = solve(filter(None, batches))
    for (_, test), voters, batch in zip(folds, ballots, batches, strict=True):
        runs = (run for run in (next(results) if batch else ()) if isinstance(run, ProgramRun))
        solved = [replace(one, runs=[*islice(runs, len(one.questions))]) for one in voters]
        yield Fit(data, test, solved)
    next(results, None)  # lets parallel workers finish


def _unsolved_voter(data: Dataset, fold: Fold, values: Values, rng: np.random.Generator) -> _Voter:
    training, test = fold
    seen, rows = resampled(data, training, rng) if values["votes"] > 1 else (data, training)
    asked = questions(seen, rows, test, values["conditions"])
    return _Voter(data, test, asking_order(data.labels[rows])[-1], asked, ())
