"""An export's `solve`: the whole algorithm, in plain Python and compiled."""

import copy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import metaopt
from metaopt.commands.job import home_family
from metaopt.operator_file import catalogue_operators, load_operator
from metaopt.problems.classes import ProblemClass, load_class
from metaopt.problems.user_class import import_user_class
from metaopt.selection.schemes import SCHEMES
from tests.problems.test_constraints import ALL, limits
from tests.problems.test_deltas import TABLE, own_class, squared_sum

EXAMPLES = Path(__file__).parents[2] / "examples"
SMALL = {"flowshop": {"machines": 3}, "multiknapsack": {"rows": 2}, "setcover": {"rows": 20}}


def exported(operator, **options):
    exec(metaopt.export(operator, **options).source, names := {})
    return names


def small_instance(family):
    (instance,) = load_class(family).with_options({"size": 30, **SMALL.get(family, {})}).examples()
    instance.fingerprint = 0  # an export's random streams are those of this fingerprint
    return instance


def runs_of_both(operator, family, evaluations, compiled, settings=None):
    instance, names = (
        small_instance(family.name),
        exported(operator, problem=family.name, settings=settings),
    )
    problems = ProblemClass(family.name, family, instances=[instance])
    options = {"budget": evaluations, "cost": "evaluations", "settings": settings, "jobs": 1}
    (run,) = metaopt.solve(problems, operator, seed=3, **options).runs
    solution, value = names["solve"](copy.copy(instance.model), evaluations, 3, compiled)
    scale = instance.divisor / getattr(instance.model, "divisor", 1)
    scale *= 1 if instance.maximise == getattr(instance.model, "maximise", True) else -1
    own = run.solution and family.kind.parse(run.solution).tolist(), run.best
    return own, (None, None) if value is None else (solution.tolist(), value / scale)


@pytest.mark.parametrize(
    "name",
    [
        each.name
        for each in catalogue_operators()
        if each.name.startswith("trained") and each.solver == "ga"
    ],
)
def test_in_plain_python_a_trained_operator_repeats_the_products_run(name):
    own, other = runs_of_both(name, home_family(load_operator(name)), 300, False)
    assert own == other


@pytest.mark.parametrize("scheme", SCHEMES)
def test_every_selection_scheme_is_exported(scheme):
    settings = {"population": 6, "selection": scheme, "crossover": "uniform"}
    own, other = runs_of_both(
        "one-point", home_family(load_operator("walksat")), 40, False, settings
    )
    assert own == other


def test_compiled_it_repeats_the_products_run():
    own, other = runs_of_both("chu-beasley", home_family(load_operator("chu-beasley")), 5000, True)
    assert own == other


@pytest.mark.parametrize(
    ("kind", "operator"),
    [
        ("bits", "sweep-annealing"),
        ("permutation", "swap-annealing"),
        ("assignment", "value-annealing"),
    ],
)
def test_a_users_class_is_solved_with_its_delta_and_constraints(kind, operator):
    names = exported(operator, settings={"start": "random"})
    problem = replace(own_class(kind), constraints=limits)
    found = [
        names["solve"](names["OwnProblem"](problem, TABLE), 2000, seed, False) for seed in range(12)
    ]
    feasible = [each for each in ALL[kind] if (limits(each, TABLE) <= 0).all()]
    assert all(value == squared_sum(solution, TABLE) for solution, value in found)
    assert max(value for _, value in found) == max(squared_sum(each, TABLE) for each in feasible)


def test_compiled_it_calls_a_users_functions_natively_or_in_python():
    problem, names = (
        import_user_class(EXAMPLES / "independent_set.py", "problem"),
        exported("sweep-annealing"),
    )
    instance = problem.sample(np.random.default_rng(0))
    bits, value = names["solve"](names["OwnProblem"](problem, instance), 10**6, 0)
    assert value == bits @ instance[0] > 0.3 * instance[0].sum()
    assert not bits[instance[1][bits == 1]].any()
    with pytest.raises(ZeroDivisionError):
        names["solve"](names["Objective"](lambda bits: 1 / 0, size=5), 10)


def test_without_numba_it_needs_only_numpy(tmp_path):
    metaopt.export("standard", tmp_path / "exported.py")
    code = """
import sys
sys.modules.update(numba=None, llvmlite=None, metaopt=None, scipy=None)
from exported import Objective, solve
print(solve(Objective(sum, size=20), 400, 1)[1])
"""
    assert (
        subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "20.0\n"
    )
