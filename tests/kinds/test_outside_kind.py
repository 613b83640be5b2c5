import ast
import re
from pathlib import Path

import numpy as np
import pytest

import metaopt
from metaopt.core.family import all_families
from metaopt.problems.classes import ProblemClass
from tests import helpers
from tests.kinds.dials import LOCKS, draw_lock

PACKAGE = Path(metaopt.__file__).parent


def test_a_new_kind_is_solved():
    lock = draw_lock(np.random.default_rng(0), 25)
    for settings in ({}, {"population": 8}):
        problems = ProblemClass("lock", LOCKS, instances=[lock])
        (run,) = metaopt.solve(problems, budget=20_000, settings=settings).runs
        assert (run.best, run.solution) == (25, "".join(map(str, lock.model.combination)))


def test_a_new_kind_is_trained_and_has_its_own_instruction(tmp_path):
    problems = ProblemClass("locks", LOCKS)
    options = {"generations": 4, "cost": "evaluations", "settings": {"effort": 0.03}}
    training = metaopt.train(problems, tmp_path / "out", **options)
    means = {entry.name: entry.mean for entry in training.entries}
    assert training.mean == 60 > means["one-point"]
    assert (tmp_path / "out" / "report.html").exists()
    knowing = helpers.operator("PickSweep 0; Rpt 2 4; Worth 1 0; If 1 2 1; Flip 0")
    assert metaopt.solve(problems, knowing, budget=61, cost="evaluations").mean_best == 60
    with pytest.raises(metaopt.InputError, match="Worth does not work on bits"):
        metaopt.solve("knapsack", knowing)


def test_only_a_kinds_own_folder_and_the_catalogue_name_it_or_its_families():
    families = [each for each in all_families().values() if each.kind]
    names = {*(each.name for each in families), *(each.kind.name for each in families)}
    naming = re.compile(rf"\b({'|'.join(names)})\b")
    found = {
        (str(file.relative_to(PACKAGE)), word)
        for file in PACKAGE.rglob("*.py")
        if file.relative_to(PACKAGE).parts[0] not in ("kinds", "catalogue.py")
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        for word in naming.findall(node.value)
        if word != "bits" or node.value == word
    }
    assert found == {("commands/explain.py", "bits")}  # the name of an option
