"""Runs when METAOPT_INSTANCES names a folder of the public instance sets."""

import os
from pathlib import Path

import pytest
from xopen import xopen

import metaopt
from metaopt.problems.classes import load_class
from tests.problems import scoring

ROOT = os.environ.get("METAOPT_INSTANCES")
# The problem, whether the optima are proven, and an expert operator.
SETS = {
    "kplib": ("knapsack", True, "mutate-repair"),
    "pisinger": ("knapsack", True, "mutate-repair"),
    "jooken": ("knapsack", True, "mutate-repair"),
    "mknapcb": ("multiknapsack", False, "mutate-repair"),
    "satlib": ("maxsat", True, "walksat"),
    "wcnf": ("maxsat", True, "probsat"),
    "biqmac_maxcut": ("maxcut", True, "tabu"),
    "gset": ("maxcut", False, "sweep-annealing"),
    "qubo/*.sparse": ("qubo", True, "tabu"),
    "qubo/orlib_max": ("qubo-max", True, "tabu"),
    "setcover": ("setcover", True, "add-drop-repair"),
}


@pytest.mark.skipif(not ROOT, reason="METAOPT_INSTANCES is not set")
@pytest.mark.parametrize("pattern", SETS)
def test_solutions_are_feasible_score_best_and_beat_no_optimum(pattern):
    problem, is_proven, expert = SETS[pattern]
    paths = sorted(Path(ROOT).glob(pattern))
    folder = paths[0] if paths[0].is_dir() else paths[0].parent
    problems, score = load_class(paths, problem), getattr(scoring, problem.split("-")[0])
    assert any(instance.optimum is not None for instance in problems.instances)
    for operator in (expert, f"trained-{problems.family.name}"):
        runs = metaopt.solve(problems, operator).runs
        for instance, run in zip(problems.instances, runs, strict=True):
            name, _, index = run.instance.partition("#")
            with xopen(folder / name) as file:
                rescored = score(file.read(), list(map(int, run.solution)), int(index or 0))
            assert run.best == (float(rescored) if instance.divisor > 1 else rescored), name
            if is_proven and instance.optimum is not None:
                lead = (run.best - instance.optimum) * (1 if instance.maximise else -1)
                assert lead <= 0, name
