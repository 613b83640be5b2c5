"""Regression programs as files, and applying them to new tables."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from metaopt.errors import InputError, located
from metaopt.models import Answers, write_model
from metaopt.problems.columns import Reading
from metaopt.problems.conditions import Condition
from metaopt.problems.documents import Document
from metaopt.solvers.push.bench import Limits
from metaopt.solvers.push.regression.tables import Coding, Input
from metaopt.solvers.push.running import answers_of
from metaopt.solvers.push.tasks import Cases, Column
from metaopt.tables.settings import MODEL_SETTINGS

READ_SETTINGS = MODEL_SETTINGS


def _stored(given: Input) -> dict[str, Any]:
    condition = given.condition
    return condition.stored() if condition else {"column": given.column, "fill": given.fill}


def save_regression(path: Path, program: str, formula: str, coding: Coding, limits: Limits) -> None:
    """With only the columns that the program reads."""
    words = set(re.findall(r"\w+", program))
    used = {name: each for name, each in coding.inputs.items() if name in words}
    names = (*(each.column for each in used.values()), coding.target)
    content = {"target": coding.target, **({"reads": formula} if formula else {})}
    tables = {
        "limits": limits._asdict(),
        "inputs": {name: _stored(each) for name, each in used.items()},
        "columns": {name: coding.readings[name].stored() for name in names},
    }
    write_model(path, "regression", {**content, "program": program, **tables})


def _input(stored: dict[str, Any]) -> Input:
    if "fill" in stored:
        return Input(str(stored["column"]), float(stored["fill"]))
    return Input(stored["column"], 0, Condition.from_stored(stored))


def apply_model(content: dict[str, Any], source: Path, inputs: Document) -> Answers:
    try:
        given = {name: _input(each) for name, each in content["inputs"].items()}
        target, limits = str(content["target"]), Limits(**content["limits"]).checked()
        names = (target, *(each.column for each in given.values()))
        readings = {name: Reading.from_stored(content["columns"][name]) for name in names}
        numeric = (target, *(each.column for each in given.values() if not each.condition))
        if not all(readings[name].is_numeric for name in numeric):
            raise InputError("a column of numbers is read as text")
        program = str(content["program"])
    except (AttributeError, KeyError, TypeError, ValueError, InputError) as error:
        raise located(source, None, f"this saved program is damaged: {error}") from None
    coding = Coding(target, given, readings)
    table = coding.table(inputs)
    matrix = coding.coded(table)
    is_filled = [bool(row.filled) for row in table.rows]
    columns = tuple(Column(name, "float") for name in given)
    cases = Cases(columns, (Column("out1", "float"),), matrix[is_filled].tolist())
    results = answers_of(program, cases, limits, source)
    answers = [next(results)[0] if each else None for each in is_filled]
    errors = np.array(answers, float) - matrix[:, -1]
    rmse = float(np.sqrt(np.nanmean(errors**2))) if np.isfinite(errors).any() else None
    return Answers([target], [[each] for each in answers], None, rmse)
