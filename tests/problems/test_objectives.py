"""Users' objectives and the PBO suite: what is an instance, a success and an exact value."""

import json
import os
import subprocess
import sys
from collections import defaultdict
from fractions import Fraction
from functools import cached_property
from itertools import islice, product
from pathlib import Path
from types import SimpleNamespace

import ioh
import numba
import numpy as np
import pytest
from scipy import sparse, stats
from scipy.spatial import KDTree

import metaopt
from metaopt.problems.classes import load_class
from metaopt.problems.digests import content_of

pytestmark = pytest.mark.usefixtures("samples")
WORDY = """
from dataclasses import dataclass

@dataclass
class Basket:
    words: set
    prices: dict

words = [{f"w{n}" for n in range(k, k + 9)} for k in range(20)]
instances = [Basket(each, {word: len(word) for word in each}) for each in words]
size = 9

def objective(bits, basket):
    return sum(bit * basket.prices[word] for bit, word in zip(bits, sorted(basket.words)))
"""


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_objective_that_changes_its_instance_is_an_error(cli, jobs):
    assert "changed its instance" in cli("solve", "mut.py", "--runs", 8, "--jobs", jobs).refusal


def spoils_when_good(bits, weights):
    if bits.sum() > 27:
        weights[0] += 1
    return (bits * weights).sum()


@pytest.mark.parametrize("compile_it", [lambda function: function, numba.njit])
@pytest.mark.parametrize(("jobs", "solver"), [(1, "ga"), (2, "ga"), (1, "moses")])
def test_a_change_late_in_a_run_is_an_error_too(compile_it, jobs, solver):
    problem = metaopt.UserClass(
        objective=compile_it(spoils_when_good), size=30, instances={"one": np.ones(30)}
    )
    with pytest.raises(metaopt.InputError, match="instance one: the objective changed"):
        metaopt.solve(problem, runs=2, jobs=jobs, solver=solver, budget=3000)


class Graph:
    def __init__(self):
        self.links, self.matrix = defaultdict(list, {0: [1]}), sparse.csr_array(np.eye(4))

    @cached_property
    def degrees(self):
        return self.matrix.max(axis=0).toarray()


def test_what_an_instance_caches_is_no_change():
    def objective(bits, graph):
        return bits @ graph.degrees.ravel() + len(graph.links[bits.sum()])

    problem = metaopt.UserClass(objective=objective, size=4, instances=[Graph()])
    assert metaopt.solve(problem, jobs=1).mean_best == 4


def test_a_typed_list_or_a_global_array_that_is_changed_is_an_error():
    weights = np.ones(8)

    def grows_weights(bits, _):
        weights[:] *= 1.001
        return bits @ weights

    @numba.njit
    def grows_list(bits, counts):
        counts[0] += 1
        return bits.sum() + counts[0]

    for objective, instance in ((grows_weights, 0), (grows_list, numba.typed.List([1]))):
        with pytest.raises(metaopt.InputError, match="the objective changed"):
            metaopt.solve(metaopt.UserClass(objective=objective, size=8, instances=[instance]))


class Node:
    def __init__(self, weight):
        self.weight, self.neighbours = weight, set()


def ring(seed):
    nodes = list(map(Node, np.random.default_rng(seed).random(400)))
    for at, node in enumerate(nodes):
        node.neighbours |= {nodes[at - 1], nodes[(at + 1) % 400]}
    return nodes


@pytest.mark.parametrize(
    ("make", "weights"),
    [
        (ring, lambda nodes: [node.weight for node in nodes[:8]]),
        (
            lambda seed: KDTree(np.random.default_rng(seed).random((8, 1))),
            lambda tree: tree.data[:, 0],
        ),
        (lambda seed: stats.norm(seed, 3), lambda law: law.mean() + np.arange(8) ** 2),
    ],
)
def test_objects_that_hide_addresses_are_known_again(make, weights):
    def load():
        instances = list(map(make, range(4)))
        problem = metaopt.UserClass(
            objective=lambda bits, one: bits @ weights(one), size=8, instances=instances
        )
        return [each.fingerprint for each in load_class(problem).instances]

    assert len(set(load() + load())) == 4


@pytest.mark.parametrize("flag", [{"maximize": 0}, {"minimise": np.True_}])
def test_the_direction_is_never_ignored(flag):
    parts = {"objective": lambda bits, _: bits.sum(), "size": 8, "instances": [0]}
    assert metaopt.solve(SimpleNamespace(**parts, **flag), jobs=1).mean_best == 0
    with pytest.raises(metaopt.InputError, match="must be True or False"):
        metaopt.solve(SimpleNamespace(**parts, maximise="min"))


def test_instances_are_the_same_in_every_process():
    Path("wordy.py").write_text(WORDY)
    code = """from metaopt.problems.classes import load_class
found = load_class("wordy.py")
print(sum(found.code.values()), *(each.fingerprint for each in found.instances))"""
    printed = [
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    ]
    assert printed[0] == printed[1]
    assert len(set(printed[0].split())) == 21


def test_different_instances_have_different_digests():
    values = [1, "1", 1.0, [1], (1,), {1}, {1: 1}, {1: 2}, [[1], []], [[], [1]], np.ones(2)]
    values += [np.ones(3), np.ones((1, 2)), np.ones(2, int), Fraction(1, 2), Fraction(1, 3)]
    assert len(set(map(content_of, values))) == len(values)
    assert content_of(np.eye(3)[:, :2]) == content_of(np.asfortranarray(np.eye(3, 2)))


def near_10_to_17(bits, _):
    return 10**17 + bits.sum()


@pytest.mark.parametrize(
    "objective", [near_10_to_17, numba.njit(near_10_to_17), lambda bits, _: 10**400]
)
def test_an_integer_that_would_be_rounded_is_an_error(objective):
    with pytest.raises(metaopt.InputError, match=r"beyond 2\^53"):
        metaopt.solve(metaopt.UserClass(objective=objective, size=8, instances=[0]))


def test_a_compiled_integer_that_grows_too_large_in_a_run_is_an_error():
    objective = numba.njit(lambda bits, _: 2**53 - 28 + bits.sum())
    with pytest.raises(metaopt.InputError, match=r"beyond 2\^53"):
        metaopt.solve(metaopt.UserClass(objective=objective, size=30, instances=[0]))


def test_a_large_value_just_short_of_the_optimum_is_no_success():
    problem = metaopt.UserClass(
        objective=lambda bits, _: 10**15 + int(bits.sum()),
        size=8,
        instances=[0],
        optimum=lambda _: 10**15 + 9,
    )
    result = metaopt.solve(problem, jobs=1)
    assert (result.mean_best, result.successes) == (10**15 + 8, 0)


def pbo_instances(function, size, count):
    problems = load_class("pbo").with_options({"function": function, "size": size})
    return list(islice(problems.generate(np.random.default_rng(0)), count))


@pytest.mark.parametrize("function", range(1, 26))
def test_a_stated_pbo_optimum_is_the_best_of_all_strings(function):
    for size in (4, 9) if function in (21, 23) else (9, 10):
        (instance,) = pbo_instances(function, size, 1)
        best = max(value_of(instance, bits) for bits in product((0, 1), repeat=size))
        is_unknown = function in (18, 25) or (function, size) == (24, 9)
        assert instance.optimum == (None if is_unknown else pytest.approx(best))


def test_no_start_gains_from_the_symmetry_of_pbo():
    for instance, bit in product(pbo_instances(19, 64, 40), (0, 1)):
        assert value_of(instance, [bit] * 64) < 0.8 * instance.optimum


def test_pbos_gaps_are_in_raw_values():
    given = {"function": 19, "size": 32, "effort": 0.01}
    result = metaopt.validate(
        "one-point", "pbo", against="standard", budget=60, settings=given, jobs=1
    )
    for entry in result.entries:
        assert entry.gap == pytest.approx(100 * (32 - entry.mean) / 32, abs=1e-9)


def test_a_log_of_pbo_has_the_real_function_instances_and_values(cli):
    words = ["--set", "function=19", "--set", "size=16", "--runs", 3, "--jobs", 1]
    runs = cli("solve", "pbo", *words, "--ioh-log", "log", "--json").json["runs"]
    index = json.loads(Path("log/IOHprofiler_f19_IsingRing.json").read_text())
    assert (index["function_id"], index["suite"]) == (19, "PBO")
    for run, logged in zip(runs, index["scenarios"][0]["runs"], strict=True):
        assert run["instance"].endswith(f"-i{logged['instance']}")
        problem = ioh.get_problem(19, logged["instance"], 16, ioh.ProblemClass.PBO)
        assert problem(logged["best"]["x"]) == run["best"]
        assert problem.state.current_internal.y == logged["best"]["y"] == run["raw_best"]


def value_of(instance, bits):
    return instance.recipe.functions.objective(bits, instance.recipe.data)


@pytest.mark.parametrize(
    "objective", [lambda bits, _: bits.sum(), lambda bits, _, rng: rng.random()]
)
def test_calls_of_an_objective_make_no_generator_each(objective, monkeypatch):
    made, make = [], np.random.default_rng
    monkeypatch.setattr(np.random, "default_rng", lambda *seed: made.append(seed) or make(*seed))
    problem = metaopt.UserClass(size=30, instances=[0], objective=objective)
    (run,) = metaopt.solve(problem, budget=1000, jobs=1).runs
    assert len(made) < run.evaluations / 10
