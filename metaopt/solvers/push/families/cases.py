"""Users' own cases, and regression on their tables."""

from dataclasses import replace

from metaopt.core.family import Family, Instance
from metaopt.problems.case_headers import holds_cases
from metaopt.problems.datasets import is_measured
from metaopt.problems.documents import Document
from metaopt.solvers.push.case_files import CONSTANTS, ERROR, read_cases, with_test
from metaopt.solvers.push.regression import tables
from metaopt.solvers.push.tasks import PRINTED
from metaopt.tables.settings import (
    CASE_SETTINGS,
    MODEL_SETTINGS,
    TEXT,
)


def _columns(instance: Instance) -> str:
    cases = instance.problem
    pairs = zip(cases.sources, cases.inputs + cases.outputs, strict=True)
    columns = ", ".join(f"{source.title} ({column.type})" for source, column in pairs)
    return f"{len(cases.training):,} rows of {columns}"


def _target(instance: Instance) -> str:
    cases = instance.problem
    return f"{len(cases.training):,} rows, to predict {cases.coding.target!r}"


def _are_cases(document: Document, solver: str | None) -> bool:
    return solver != "moses" and not document.target and holds_cases(document)


def _is_regression(document: Document, solver: str | None) -> bool:
    is_table = solver == "push" or (solver != "moses" and bool(document.target))
    return is_table and is_measured(document)


_CASES = Family(
    "cases",
    read=read_cases,
    resembles=None,
    claims=_are_cases,
    describe=_columns,
    read_settings=(*CASE_SETTINGS, CONSTANTS, PRINTED, ERROR),
    solvers=("push",),
    sort="cases",
    budget=300_000,
    brief_budget=500,
    with_test=with_test,
)
FAMILIES = [
    _CASES,
    replace(
        _CASES,
        name="regression",
        sort="regression",
        read=tables.read_regression,
        with_test=tables.with_test,
        claims=_is_regression,
        describe=_target,
        takes_target=True,
        read_settings=(*MODEL_SETTINGS, TEXT, CONSTANTS),
        budget=50_000,
    ),
]
