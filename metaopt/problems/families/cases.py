"""Users' own cases, and regression on their tables."""

from dataclasses import replace

from metaopt.problems.case_files import read_cases, read_regression, with_test
from metaopt.problems.family import Family, Instance
from metaopt.tables.settings import CASE_SETTINGS, DECIMAL, HEADER, TOTALS


def _columns(instance: Instance) -> str:
    cases = instance.problem
    pairs = zip(cases.sources, cases.inputs + cases.outputs, strict=True)
    columns = ", ".join(f"{source.title} ({column.type})" for source, column in pairs)
    return f"{len(cases.rows) - cases.held_out:,} rows of {columns}"


def _target(instance: Instance) -> str:
    cases = instance.problem
    return f"{len(cases.rows) - cases.held_out:,} rows, to predict {cases.sources[-1].title!r}"


_CASES = Family(
    "cases",
    {},
    read=read_cases,
    resembles=None,
    describe=_columns,
    read_settings=CASE_SETTINGS,
    solvers=("push",),
    budget=300_000,
    brief_budget=500,
    with_test=with_test,
)
FAMILIES = [
    _CASES,
    replace(
        _CASES,
        name="regression",
        read=read_regression,
        describe=_target,
        takes_target=True,
        read_settings=(HEADER, DECIMAL, TOTALS),
        budget=50_000,
    ),
]
