"""Users' own cases, and regression on their tables."""

from metaopt.problems.case_files import read_cases, read_regression, with_test
from metaopt.problems.family import Family

FAMILIES = [
    Family(
        name,
        {},
        read=read,
        solvers=("push",),
        budget=budget,
        recognisable=False,
        with_test=with_test,
    )
    for name, read, budget in (
        ("cases", read_cases, 300_000),
        ("regression", read_regression, 50_000),
    )
]
