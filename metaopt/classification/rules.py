"""A classifier: formulas to try in turn, each with the class that it stands for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from metaopt.native.blocks import Float64s, Int64s
from metaopt.problems.columns import Column
from metaopt.problems.conditions import Condition, quoted
from metaopt.problems.truth_table import Booleans
from metaopt.solvers.moses.formulas import Formula


class Rule(NamedTuple):
    label: int
    formula: Formula
    conditions: Sequence[Condition]  # its variables

    @classmethod
    def of(cls, label: int, formula: Formula, conditions: Sequence[Condition]) -> "Rule":
        """Keeps only the conditions that the formula uses."""
        used = sorted({literal // 2 for literal in formula.literals})
        return cls(label, formula.renumbered(used), [conditions[at] for at in used])

    def holds(self, columns: Mapping[str, Column], rows: int) -> Booleans:
        inputs = [condition(columns[condition.column]) for condition in self.conditions]
        return self.formula(np.array(inputs, bool).reshape(len(inputs), rows).T)

    @property
    def text(self) -> str:
        names = [condition.text() for condition in self.conditions]
        return self.formula.text(names, [each.text(negated=True) for each in self.conditions])


def first_that_holds(answers: Sequence[tuple[int, Booleans]], otherwise: int, rows: int) -> Int64s:
    labels = np.full(rows, otherwise)
    for label, holds in reversed(answers):
        labels[holds] = label
    return labels


def decision_text(steps: Sequence[tuple[str, str]], otherwise: str) -> str:
    """`steps` are classes, each with the text of its test."""
    tests = [f"{quoted(name)} if {test}, else " for name, test in steps if test != "false"]
    return "".join(tests) + quoted(otherwise)


@dataclass(frozen=True)
class Classifier:
    rules: Sequence[Rule]
    otherwise: int
    classes: Sequence[str]

    @property
    def conditions(self) -> list[Condition]:
        return [condition for rule in self.rules for condition in rule.conditions]

    @property
    def text(self) -> str:
        steps = [(self.classes[rule.label], rule.text) for rule in self.rules]
        return decision_text(steps, self.classes[self.otherwise])

    def predict(self, columns: Mapping[str, Column], rows: int) -> Int64s:
        answers = [(rule.label, rule.holds(columns, rows)) for rule in self.rules]
        return first_that_holds(answers, self.otherwise, rows)


def vote_shares(ballots: Sequence[Int64s], classes: int) -> Float64s:
    """For each row of the table, the share of the ballots that name each class."""
    return np.asarray(sum(np.eye(classes)[labels] for labels in ballots) / len(ballots))


def vote_text(texts: Sequence[str]) -> str:
    return texts[0] if len(texts) == 1 else f"the commonest answer of: {'; '.join(texts)}"


@dataclass(frozen=True)
class Vote:
    """Of one or more classifiers with the same classes. A tie goes to the earlier class."""

    voters: Sequence[Classifier]

    @property
    def classes(self) -> Sequence[str]:
        return self.voters[0].classes

    @property
    def conditions(self) -> list[Condition]:
        return [condition for voter in self.voters for condition in voter.conditions]

    @property
    def text(self) -> str:
        return vote_text([voter.text for voter in self.voters])

    def shares(self, columns: Mapping[str, Column], rows: int) -> Float64s:
        return vote_shares([each.predict(columns, rows) for each in self.voters], len(self.classes))

    def predict(self, columns: Mapping[str, Column], rows: int) -> Int64s:
        return np.asarray(self.shares(columns, rows).argmax(axis=1))
