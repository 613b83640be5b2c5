"""Classifiers as files, and applying them to new tables."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from metaopt.classification.rules import Classifier, Rule
from metaopt.errors import InputError, located, unknown
from metaopt.models import Answers, write_model
from metaopt.problems.conditions import Condition
from metaopt.problems.datasets import (
    category_key,
    check_numbers,
    find_column,
    label_texts,
    read_columns,
)
from metaopt.solvers.moses.formulas import Formula


def save_classifier(path: Path, classifier: Classifier, target: str) -> None:
    """In a rule's formula, x1 stands for its first condition, and so on."""
    rules = [
        {
            "class": classifier.classes[rule.label],
            "formula": rule.formula.text(),
            "conditions": [
                {key: value for key, value in asdict(each).items() if value is not None}
                for each in rule.conditions
            ],
        }
        for rule in classifier.rules
    ]
    otherwise = classifier.classes[classifier.otherwise]
    content = {"target": target, "reads": classifier.text, "otherwise": otherwise, "rules": rules}
    write_model(path, "classifier", content)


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


def _classifier(content: dict[str, Any]) -> Classifier:
    match content:
        case {"target": str(), "otherwise": str(otherwise), "rules": list(stored)}:
            rules = [_rule(*each) for each in enumerate(stored)]
            return Classifier(rules, len(rules), [*(each["class"] for each in stored), otherwise])
    raise InputError("a classifier needs `target`, `otherwise` and `rules`")


def classify_file(classifier: Classifier, target: str, path: Path) -> Answers:
    """The table needs only the columns that the rules use, in any order."""
    grid, table = read_columns(path)
    columns = {}
    for condition in classifier.conditions:
        name = find_column(list(table), condition.column)
        if name is None:
            raise located(path, None, unknown("column", condition.column, list(table)[:50]))
        check_numbers(grid, table[name], surely=condition.test == ">")
        columns[condition.column] = table[name]
    answers = [classifier.classes[label] for label in classifier.predict(columns, len(grid.rows))]
    truths = label_texts(table[name]) if (name := find_column(list(table), target)) else []
    pairs = zip(truths, answers, strict=False)
    right = [category_key(truth) == category_key(answer) for truth, answer in pairs if truth]
    accuracy = sum(right) / len(right) if right else None
    return Answers([target], [[answer] for answer in answers], accuracy)


def apply_model(content: dict[str, Any], source: Path, inputs: Path) -> Answers:
    try:
        classifier = _classifier(content)
    except InputError as error:
        raise located(source, None, str(error)) from None
    return classify_file(classifier, content["target"], inputs)
