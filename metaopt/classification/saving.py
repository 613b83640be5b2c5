"""Classifiers as files, and applying them to new tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from metaopt.classification.rules import Classifier, Rule, Vote
from metaopt.errors import InputError, locating
from metaopt.models import Answers, write_model
from metaopt.problems.columns import Column, Reading, number_text, read_again
from metaopt.problems.conditions import Condition
from metaopt.problems.datasets import Dataset
from metaopt.problems.documents import Document
from metaopt.solvers.moses.formulas import Formula
from metaopt.tables.numerals import spelt_plainly
from metaopt.tables.settings import MODEL_SETTINGS
from metaopt.tables.table import Table

READ_SETTINGS = MODEL_SETTINGS


@dataclass(frozen=True)
class TableClassifier:
    """With how its table was read: the target, and each column that a rule uses."""

    classifier: Vote
    target: str
    readings: Mapping[str, Reading]

    @classmethod
    def of(cls, classifier: Vote, data: Dataset) -> "TableClassifier":
        used = {condition.column for condition in classifier.conditions}
        readings = {each.name: each.reading for each in data.columns if each.name in used}
        return cls(classifier, data.target, readings | {data.target: data.target_reading})

    def save(self, path: Path) -> None:
        """In a rule's formula, x1 stands for its first condition, and so on."""
        content = {
            "target": self.target,
            "reads": self.classifier.text,
            "classes": list(self.classifier.classes),
            "voters": list(map(_stored_voter, self.classifier.voters)),
            "columns": {name: reading.stored() for name, reading in self.readings.items()},
        }
        write_model(path, "classifier", content)

    def answers(self, document: Document) -> Answers:
        """The table needs only the columns that the rules use, in any order."""
        classifier, used = self.classifier, self.readings.keys() - {self.target}
        table = document.table_with(used or [self.target])
        columns = {name: self._column(table, name) for name in sorted(used)}
        answers = [classifier.classes[at] for at in classifier.predict(columns, len(table.rows))]
        pairs = zip(self._truths(table), answers, strict=False)
        right = [truth == answer for truth, answer in pairs if truth]
        accuracy = sum(right) / len(right) if right else None
        return Answers([self.target], [[answer] for answer in answers], accuracy)

    def _column(self, table: Table, name: str) -> Column:
        known = {str(each.value) for each in self.classifier.conditions if each.column == name}
        return read_again(table, table.place_of(name), self.readings[name], known)

    def _truths(self, table: Table) -> list[str | None]:
        if (place := table.find(self.target)) is None:
            return []
        column = read_again(table, place, self.readings[self.target], self.classifier.classes)
        if column.is_numeric:
            pairs = zip(column.values, column.missing, strict=True)
            return [None if is_gap else number_text(value) for value, is_gap in pairs]
        return list(column.values)


def _stored_voter(voter: Classifier) -> dict[str, Any]:
    rules = [
        {
            "class": voter.classes[rule.label],
            "formula": rule.formula.text(),
            "conditions": [each.stored() for each in rule.conditions],
        }
        for rule in voter.rules
    ]
    return {"otherwise": voter.classes[voter.otherwise], "rules": rules}


def _label(name: str, classes: list[str]) -> int:
    if name not in classes:
        classes.append(name)
    return classes.index(name)


def _rule(stored: Any, classes: list[str]) -> Rule:
    match stored:
        case {"class": str(name), "formula": str(text), "conditions": list(conditions)}:
            formula = Formula.parse(text)
            if max(formula.literals, default=-1) // 2 < len(conditions):
                return Rule(
                    _label(name, classes), formula, list(map(Condition.from_stored, conditions))
                )
    raise InputError("a rule needs a class, a formula and a condition for each of its variables")


def _format_1_readings(classifier: Vote, target: str) -> dict[str, Reading]:
    """Format 1 merged all spellings, took every word for a gap as one, and respelt numbers."""
    numeric = {each.column for each in classifier.conditions if isinstance(each.value, float)}
    readings = {each.column: Reading(each.column in numeric) for each in classifier.conditions}
    return readings | {target: Reading(all(map(spelt_plainly, classifier.classes)))}


def _voter(stored: Any, classes: list[str]) -> Classifier:
    match stored:
        case {"otherwise": str(otherwise), "rules": list(rules)}:
            read = [_rule(each, classes) for each in rules]
            return Classifier(read, _label(otherwise, classes), classes)
    raise InputError("a classifier needs `otherwise` and `rules`")


def _loaded(content: dict[str, Any]) -> TableClassifier:
    if content["format"] < 3:  # older files hold one voter, at the top level
        content = content | {"classes": [], "voters": [content]}
    match content:
        case {"target": str(target), "classes": list(listed), "voters": [_, *_] as stored}:
            classes = list(map(str, listed))
            classifier = Vote([_voter(each, classes) for each in stored])
        case _:
            raise InputError("a classifier needs `target`, `classes` and `voters`")
    if content["format"] == 1:
        return TableClassifier(classifier, target, _format_1_readings(classifier, target))
    columns = content["columns"] if isinstance(content.get("columns"), dict) else {}
    names = (target, *(condition.column for condition in classifier.conditions))
    return TableClassifier(
        classifier, target, {name: Reading.from_stored(columns.get(name)) for name in names}
    )


def apply_model(content: dict[str, Any], source: Path, inputs: Document) -> Answers:
    with locating(source):
        model = _loaded(content)
    return model.answers(inputs)
