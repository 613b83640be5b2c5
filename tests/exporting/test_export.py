import ast
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import metaopt
from metaopt.machine.listing import format_listing
from metaopt.machine.program import bind
from metaopt.machine.simplifier import simplify
from metaopt.operator_file import Operator, catalogue_operators
from metaopt.problems.splits import Trial
from metaopt.solvers.interface import Budget
from tests import helpers

EXAMPLES = Path(__file__).parents[2] / "examples"
SHAPES = {
    "multiknapsack": {"rows": 2},
    "maxsat": {"weights": 5},
    "qubo": {"degree": 3},
    "setcover": {"rows": 5, "coverage": 2},
    "nk": {"k": 1},
}


def exported(operator, name):
    settings = (
        {"penalty": helpers.PENALTY} if name in ("multiknapsack", "maxsat", "setcover") else {}
    )
    namespace = {}
    exec(metaopt.export(operator, problem=name, settings=settings).source, namespace)
    return namespace


def terms_of(model):
    own = np.arange(model.size)
    first = own.repeat(np.diff(model.starts))
    once = first < model.neighbours
    pairs = first[once], model.neighbours[once], model.couplings[once]
    return [np.r_[part, more] for part, more in zip(pairs, (own, own, model.linear), strict=True)]


def rebuilt(namespace, model):
    """The instance as a user would build it, from the exported class."""
    arguments = {
        "Knapsack": lambda: (model.profit, model.weight, model.capacity),
        "Quadratic": lambda: (model.size, *terms_of(model)),
        "Landscape": lambda: (model.size, model.inputs, model.tables),
        "SetCover": lambda: (
            model.cost,
            *(
                each[model.clause_of < model.hard_count]
                for each in (model.clause_of, model.codes // 2)
            ),
        ),
        "Clauses": lambda: (
            model.size,
            np.insert(
                (model.codes // 2 + 1) * (model.codes % 2 * 2 - 1), model.clause_starts[1:], 0
            ),
            model.weight,
        ),
    }
    kind = type(model).__name__
    return namespace[kind](*arguments[kind]()) if kind in namespace else None


def p_value_of_same_children(name, program):
    solver, (instance,) = helpers.instances_of(name, size=6, **SHAPES[name])
    namespace, rng = exported(Operator("test", program), name), np.random.default_rng(0)
    problem = rebuilt(namespace, instance.model)
    parents, compiled = helpers.sample(solver, program, instance, 500)
    children = np.array([namespace["mutate"](parent, problem, rng) for parent in parents])
    labels = [helpers.move_labels(parents, each) for each in (compiled, children)]
    coarse = [each % 64 * 8 + np.bitwise_count(each // 64) for each in labels]
    return min(helpers.same_distribution(*labels), helpers.same_distribution(*coarse))


@pytest.mark.parametrize("name", SHAPES)
def test_random_programs_have_the_same_children_when_exported(name):
    alphabet = helpers.instances_of(name, size=6)[0].alphabet(expert=True)
    rng, tested = np.random.default_rng(1), 0
    while tested < 25:
        program = helpers.random_program(rng, alphabet, rng.integers(4, 16))
        if len(simplify(program)) >= 3:
            assert p_value_of_same_children(name, program) > 1e-5, format_listing(program)
            tested += 1


@pytest.mark.parametrize("name", ["multiknapsack", "setcover", "qubo"])
def test_the_panel_has_the_same_children_when_exported(name):
    for operator in helpers.instances_of(name, size=6)[0].panel():
        constants = {each.name: each.default for each in operator.constants}
        program = bind(operator.program, constants)
        assert p_value_of_same_children(name, program) > 1e-5, operator.name


def test_an_export_called_as_its_header_shows_finds_a_good_cut():
    _, (instance,) = helpers.instances_of("maxcut", size=60)
    first, second, value = terms_of(instance.model)
    first, second = first[value < 0], second[value < 0]
    names = {"size": 60, "first": first, "second": second, "weight": np.ones(len(first))}
    exec(metaopt.export("trained-maxcut").source, names)
    *before, call, after = textwrap.dedent(names["__doc__"].split("\n\n")[1]).splitlines()
    names.update(parent=np.zeros(60, np.int8), rng=np.random.default_rng(0))
    exec("\n".join(before), names)
    for _ in range(300):
        exec(call, names)
        old, new = (np.sum(names[one][first] != names[one][second]) for one in ("parent", "child"))
        names.update(accepted=new >= old, parent=names["child" if new >= old else "parent"])
        exec(after, names)
    assert max(old, new) > 0.62 * len(first)  # a random cut has half


def test_without_a_memory_a_sweep_still_reaches_every_position(cli):
    mutate, rng = (
        exported(helpers.operator("PickSweep 0; Flip 0"), "qubo")["mutate"],
        np.random.default_rng(0),
    )
    assert sum(mutate(np.zeros(20), None, rng) for _ in range(300)).all()
    rates = cli("explain", "trained-maxcut", "--set", "effort=0.01", "--json").json[
        "position_rates"
    ]
    assert min(rates) > 0.2 * np.mean(rates)


@pytest.mark.skipif(sys.platform == "win32", reason="it limits the size of files")
def test_a_full_disk_leaves_no_export(cli, tmp_path):
    import resource

    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, usual[1]))
    try:
        finished = cli("export", "standard", "--out", "out.py")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert (finished.code, list(tmp_path.iterdir())) == (2, [])
    assert cli("export", "standard", "--out", "out.py").code == 0


def test_memory_follows_a_compiled_run_child_by_child():
    solver, (instance,) = helpers.instances_of("qubo", size=40)
    operator = helpers.operator(
        "Rpt 7 7; PickSweep 0; Hint 1 0; Idle 2 0 3; Add 1 1 2; Age 2 0 -0.7; Add 1 1 2; Offer 0 1;"
        "Commit; Recall 3; Inc 3; Remember 3; Set 4 25; If 4 3 1; Flip 3"
    )
    values = helpers.values_for(solver, start="zeros")
    (run,) = solver.solve(
        operator.program, values, [Trial(instance, 0)], Budget(150, "evaluations"), 0
    )
    namespace, model = exported(operator, "qubo"), instance.model
    bits, memory = np.zeros(40, np.int8), namespace["Memory"](40, np.random.default_rng(0))
    for _ in range(149):
        child = namespace["mutate"](bits, None, memory=memory)
        gain = model.score(child)[0] - model.score(bits)[0]
        memory.tell(gain >= 0, gain / model.scale)
        bits = child if gain >= 0 else bits
    assert run.best == -model.score(bits)[0] < 0


@pytest.mark.parametrize(
    "operator",
    [each for each in catalogue_operators() if each.solver == "ga"],
    ids=lambda operator: operator.name,
)
def test_an_export_imports_only_numpy_and_the_standard_library(operator):
    tree = ast.parse(metaopt.export(operator).source)
    imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    modules = {getattr(node, "module", node.names[0].name).split(".")[0] for node in imports}
    assert modules - sys.stdlib_module_names == {"numpy"}


@pytest.mark.parametrize("example", ["with_deap.py", "with_pymoo.py"])
def test_the_examples_match_greedy_with_an_exported_operator(cli, tmp_path, example):
    assert cli("export", "trained-knapsack", "--out", "knapsack_operator.py").code == 0
    assert cli("export", "standard", "--out", "knapsack_operator.py").code == 2
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    printed = subprocess.check_output(
        [sys.executable, EXAMPLES / example], env=environment, text=True
    )
    found, greedy = map(int, re.search(r"profit (\d+), greedy (\d+)", printed).groups())
    assert found >= greedy
