"""Classifiers as files, and applying them to new tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from metaopt.classification.rules import Classifier, Rule
from metaopt.errors import InputError, located
from metaopt.models import Answers, write_model
from metaopt.problems.columns import Column, Reading, number_text, read_again
from metaopt.problems.conditions import Condition
from metaopt.problems.datasets import Dataset
from metaopt.problems.documents import Document
from metaopt.solvers.moses.formulas import Formula
from metaopt.tables.numerals import Notation, spelt_plainly
from metaopt.tables.settings import DECIMAL, HEADER, MISSING, SPELLINGS, TOTALS
from metaopt.tables.table import Table, read_table
from metaopt.tables.totals import without_totals

READ_SETTINGS = (HEADER, DECIMAL, TOTALS, SPELLINGS, MISSING)


@dataclass(frozen=True)
class TableClassifier:
    """With how its table was read: the target, and each column that a rule uses."""

    classifier: Classifier
    target: str
    readings: Mapping[str, Reading]

    @classmethod
    def of(cls, classifier: Classifier, data: Dataset) -> "TableClassifier":
        used = {condition.column for condition in classifier.conditions}
        readings = {each.name: each.reading for each in data.columns if each.name in used}
        return cls(classifier, data.target, readings | {data.target: data.target_reading})

    def save(self, path: Path) -> None:
        """In a rule's formula, x1 stands for its first condition, and so on."""
        classes = self.classifier.classes
        rules = [
            {
                "class": classes[rule.label],
                "formula": rule.formula.text(),
                "conditions": [
                    {"column": each.column, "test": each.test, "value": each.value}
                    for each in rule.conditions
                ],
            }
            for rule in self.classifier.rules
        ]
        content = {
            "target": self.target,
            "reads": self.classifier.text,
            "otherwise": classes[self.classifier.otherwise],
            "rules": rules,
            "columns": {name: _stored(reading) for name, reading in self.readings.items()},
        }
        write_model(path, "classifier", content)

    def answers(self, document: Document) -> Answers:
        """The table needs only the columns that the rules use, in any order."""
        classifier, used = self.classifier, self.readings.keys() - {self.target}
        wanted = {name.casefold() for name in used or [self.target]}
        table = read_table(
            document.path,
            document.text,
            document.settings,
            lambda names: wanted <= {*map(str.casefold, names)},
        )
        table = without_totals(table)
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


def _stored(reading: Reading) -> dict[str, Any]:
    if reading.is_numeric:
        return {"type": "number", "gaps": sorted(reading.gaps), **reading.notation._asdict()}
    return {"type": "text", "gaps": sorted(reading.gaps), "exact": reading.is_exact}


def _reading(stored: Any) -> Reading:
    match stored:
        case {
            "type": "number",
            "gaps": list(gaps),
            "decimal": str(decimal),
            "thousands": str(mark),
        }:
            return Reading(True, frozenset(map(str, gaps)), Notation(decimal, mark))
        case {"type": "text", "gaps": list(gaps), "exact": bool(is_exact)}:
            return Reading(False, frozenset(map(str, gaps)), is_exact=is_exact)
    raise InputError("`columns` must say how the target and each condition's column are read")


def _condition(stored: Any) -> Condition:
    match stored:
        case {"column": str(column), "test": "missing"}:
            return Condition(column, "missing")
        case {"column": str(column), "test": ">" | "=" as test, "value": int(value) | float(value)}:
            return Condition(column, test, float(value))
        case {"column": str(column), "test": "=", "value": str(text)}:
            return Condition(column, "=", text)
    raise InputError("a condition needs a column, a test (>, = or missing) and a value")


def _rule(label: int, stored: Any) -> Rule:
    match stored:
        case {"class": str(), "formula": str(text), "conditions": list(conditions)}:
            formula = Formula.parse(text)
            if max(formula.literals, default=-1) // 2 < len(conditions):
                return Rule(label, formula, list(map(_condition, conditions)))
    raise InputError("a rule needs a class, a formula and a condition for each of its variables")


def _format_1_readings(classifier: Classifier, target: str) -> dict[str, Reading]:
    """Format 1 merged all spellings, took every word for a gap as one, and respelt numbers."""
    numeric = {each.column for each in classifier.conditions if isinstance(each.value, float)}
    readings = {each.column: Reading(each.column in numeric) for each in classifier.conditions}
    return readings | {target: Reading(all(map(spelt_plainly, classifier.classes)))}


def _loaded(content: dict[str, Any]) -> TableClassifier:
    match content:
        case {"target": str(target), "otherwise": str(otherwise), "rules": list(stored)}:
            rules = [_rule(*each) for each in enumerate(stored)]
            classifier = Classifier(
                rules, len(rules), [*(one["class"] for one in stored), otherwise]
            )
        case _:
            raise InputError("a classifier needs `target`, `otherwise` and `rules`")
    if content["format"] == 1:
        return TableClassifier(classifier, target, _format_1_readings(classifier, target))
    columns = content["columns"] if isinstance(content.get("columns"), dict) else {}
    names = (target, *(condition.column for condition in classifier.conditions))
    return TableClassifier(
        classifier, target, {name: _reading(columns.get(name)) for name in names}
    )


def apply_model(content: dict[str, Any], source: Path, inputs: Document) -> Answers:
    try:
        model = _loaded(content)
    except InputError as error:
        raise located(source, None, str(error)) from None
    return model.answers(inputs)
