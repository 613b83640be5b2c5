"""Supervised classification: a user's table as truth tables, one for each class but the last."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from metaopt.core.family import Family, Instance, task_instance
from metaopt.errors import counted, located
from metaopt.native.blocks import Int64s
from metaopt.problems.case_headers import holds_cases
from metaopt.problems.conditions import USUAL_CONDITIONS, Condition, choose_conditions
from metaopt.problems.datasets import Dataset, read_dataset, why_no_table
from metaopt.problems.documents import Document
from metaopt.problems.truth_table import TruthTable
from metaopt.tables.settings import (
    MODEL_SETTINGS,
    TEXT,
)

NO_ROWS = np.empty(0, np.int64)


class Question(NamedTuple):
    """Whether a row is of one class, given that it is of none that was asked about before."""

    label: int
    conditions: list[Condition]
    instance: Instance


@dataclass(frozen=True)
class Tables:
    """The `model` of a table's instance."""

    training: Dataset
    test: Document | None = None


def asking_order(labels: Int64s) -> list[int]:
    """The rarest class first. The commonest needs no question."""
    present, counts = np.unique(labels, return_counts=True)
    order: list[int] = present[np.argsort(counts, kind="stable")].tolist()
    return order


def ask(
    data: Dataset,
    label: int,
    training: Int64s,
    test: Int64s = NO_ROWS,
    most: int = USUAL_CONDITIONS,
) -> Question:
    """Conditions are chosen on the training rows alone."""
    seen = [column.rows(training) for column in data.columns]
    conditions = choose_conditions(seen, data.labels[training] == label, most)
    rows, columns = np.concatenate([training, test]), {each.name: each for each in data.columns}
    holds = [condition(columns[condition.column])[rows] for condition in conditions]
    # A solver needs an input, even where no column tells anything.
    inputs = np.column_stack(holds or [np.zeros(len(rows), bool)])
    outputs = (data.labels[rows] == label)[:, None]
    table = TruthTable(inputs, outputs, len(test), noisy=True)
    known = slice(len(training))
    return Question(label, conditions, task_instance(table, inputs[known], outputs[known]))


def questions(data: Dataset, training: Int64s, test: Int64s, most: int) -> list[Question]:
    asked = []
    for label in asking_order(data.labels[training])[:-1]:
        asked.append(ask(data, label, training, test, most))
        training = training[data.labels[training] != label]
    return asked


def check_classes(data: Dataset) -> None:
    if len(data.classes) < 2:
        cause = f"the target {data.target!r} has only one class, {data.classes[0][:60]!r}"
        raise located(data.source, None, f"{cause}; there must be two to tell apart")


def read_table(document: Document) -> Sequence[Instance]:
    """For training operators, a table stands for the question about its commonest class."""
    data = read_dataset(document.table, document.target)
    question = ask(data, asking_order(data.labels)[-1], np.arange(len(data.labels)))
    return [replace(question.instance, model=Tables(data))]


def with_test(training: Instance, test: Document) -> Instance:
    return replace(training, model=Tables(training.model.training, test))


def _claims(document: Document, solver: str | None) -> bool:
    """What Push's cases and regression have not claimed before it."""
    if document.target or solver == "push":
        return True
    return solver == "moses" and (
        holds_cases(document) or (document.is_spreadsheet and not why_no_table(document))
    )


def _describe(instance: Instance) -> str:
    data = instance.model.training
    numeric = sum(column.is_numeric for column in data.columns)
    sizes = counted(len(data.labels), "row"), counted(len(data.columns), "column")
    classes = f"{counted(len(data.classes), 'class')} in {data.target!r}"
    return f"{', '.join(sizes)} ({numeric:,} of numbers) and {classes}"


FAMILIES = [
    Family(
        "table",
        read=read_table,
        solvers=("moses", "push"),
        sort="table",
        budget=50_000,
        brief_budget=2000,
        resembles=None,
        describe=_describe,
        has_classes=True,
        claims=_claims,
        takes_target=True,
        read_settings=(*MODEL_SETTINGS, TEXT),
        with_test=with_test,
    )
]
