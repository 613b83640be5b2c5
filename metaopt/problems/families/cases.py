"""Users' own cases, and regression on their tables."""

from dataclasses import replace

from metaopt.problems.case_files import read_cases, read_regression, with_test
from metaopt.problems.family import Family

_CASES = Family(
    "cases",
    {},
    read=read_cases,
    solvers=("push",),
    budget=300_000,
    brief_budget=500,
    recognisable=False,
    with_test=with_test,
)
FAMILIES = [_CASES, replace(_CASES, name="regression", read=read_regression, budget=50_000)]
