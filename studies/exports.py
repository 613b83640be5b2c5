"""Each shipped operator's exported `solve`, compiled, against the product at equal evaluations.

    python studies/exports.py [OPERATOR ...]

Both get the same random streams, so a faithful export repeats the product's runs.
"""

import copy
import logging
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from tabulate import tabulate

import metaopt
from metaopt.commands.job import home_family
from metaopt.operator_file import catalogue_operators, load_operator
from metaopt.problems.classes import ProblemClass, family_named, load_class
from metaopt.problems.user_class import import_user_class

EXAMPLES = Path(__file__).parents[1] / "examples"
RUNS, SECONDS = 8, 0.03


def compare(operator):
    family = home_family(operator) or home_family(replace(operator, problems=()))
    if family and not family.model:  # `hamming` has none to give to an export
        family = family_named("maxsat")
    if not family:  # it runs only on a user's orders
        user = import_user_class(EXAMPLES / "tardiness.py", "problem")
        data = user.sample(np.random.default_rng(0))
    found = load_class(
        ProblemClass(family.name, family)
        if family
        else replace(user, sample=None, instances=[data])
    )
    is_own, family, instance = not family, found.family, found.examples()[0]
    instance.fingerprint, names = 0, {}
    problems = ProblemClass(family.name, family, instances=[instance])
    options = {"cost": "evaluations", "jobs": 1}
    (pilot,) = metaopt.solve(problems, operator, time=SECONDS, **options).runs
    exec(metaopt.export(operator, problem=None if is_own else family.name).source, names)
    model = names["OwnProblem"](user, data) if is_own else copy.copy(instance.model)
    began = time.process_time()
    names["solve"](model, 10)
    compiling, rows = time.process_time() - began, []
    # The export keeps what it has prepared, so the product is not charged for that either.
    table, instance.setup_seconds = instance.feature_table, 0.0
    if table:
        table.seconds = dict.fromkeys(table.seconds, 0.0)
    scale = instance.divisor / getattr(model, "divisor", 1)
    scale *= 1 if instance.maximise == getattr(model, "maximise", True) else -1
    for seed in range(RUNS):
        budget = {"budget": pilot.evaluations, "seed": seed}
        (run,) = metaopt.solve(problems, operator, **budget, **options).runs
        began = time.process_time()
        solution, value = names["solve"](model, pilot.evaluations, seed)
        seconds = time.process_time() - began
        is_same = run.best == value is None or np.array_equal(
            solution, family.kind.parse(run.solution or "")
        )
        rows.append([run.best, value and value / scale, is_same, run.seconds, seconds])
    own, exported, same, own_seconds, seconds = np.array(rows, float).T
    ratio = np.median(seconds / own_seconds)
    return (
        operator.name,
        family.name,
        pilot.evaluations,
        own.mean(),
        exported.mean(),
        same.sum(),
        ratio,
        compiling,
    )


def main(names):
    logging.disable()
    operators = [each for each in catalogue_operators() if each.solver == "ga"]
    header = [
        "operator",
        "family",
        "evaluations",
        "product",
        "export",
        f"same of {RUNS}",
        "time ratio",
        "compiling, s",
    ]
    rows = []
    for operator in map(load_operator, names) if names else operators:
        rows.append(compare(operator))
        print(*rows[-1], file=sys.stderr)
    print(
        tabulate(rows, header, "github", floatfmt=("", "", "", ".6g", ".6g", ".0f", ".2f", ".0f"))
    )


if __name__ == "__main__":
    main(sys.argv[1:])
