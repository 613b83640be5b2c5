"""Runs on permutations and assignments, against independent scores and brute force."""

import os
from functools import partial
from itertools import permutations, product
from pathlib import Path

import numpy as np
import pytest
from xopen import xopen

import metaopt
from metaopt.commands.job import prepare
from metaopt.machine.listing import format_listing
from metaopt.machine.table import Trait
from metaopt.operator_file import Operator
from metaopt.problems.classes import load_class
from metaopt.problems.splits import Trial
from metaopt.solvers.interface import Budget
from tests.kinds import scoring, texts

CASES = {
    "tsp": ("tsp", texts.cities, scoring.tsp, {}),
    "asymmetric": ("tsp", texts.matrix, scoring.tsp, {}),
    "flowshop": ("flowshop", texts.shop, scoring.flowshop, {}),
    "long times": ("flowshop", partial(texts.shop, longest=10**6), scoring.flowshop, {}),
    "qap": ("qap", texts.layout, scoring.qap, {}),
    "symmetric a": ("qap", partial(texts.layout, symmetric=[0]), scoring.qap, {}),
    "symmetric b": ("qap", partial(texts.layout, symmetric=[1]), scoring.qap, {}),
    "colouring": ("colouring", texts.graph, scoring.colouring, {}),
    "conflicts": ("colouring", texts.graph, scoring.conflicts, {"colours": 2}),
}


def job_on(tmp_path, case, size):
    problem, write, score, settings = CASES[case]
    (path := tmp_path / f"{size}.txt").write_text(text := write(np.random.default_rng(size), size))
    return prepare(path, {"problem": problem, "settings": settings}), partial(score, text)


def run_once(job, operator, budget, **changes):
    candidate = job.candidate(operator).with_values(changes)
    trials = [Trial(job.problems.instances[0], repeat) for repeat in range(2)]
    return job.solver.solve(candidate.program, candidate.values, trials, budget, 0)


def numbers(run):
    return list(map(int, run.solution.split()))


@pytest.mark.parametrize("case", CASES)
def test_the_panel_finds_what_brute_force_finds(tmp_path, case):
    job, score = job_on(tmp_path, case, 6)
    if case == "colouring":
        text = score.args[0]
        colourings = product(range(1, 5), repeat=6)
        optimum = min(max(one) for one in colourings if not scoring.conflicts(text, one))
    else:
        everything = product((1, 2), repeat=6) if case == "conflicts" else permutations(range(1, 7))
        optimum = min(map(score, everything))
    for operator in job.solver.panel():
        warm = {"acceptance": "annealed", "temperature": 3.0} if operator.tier == "general" else {}
        runs = run_once(job, operator, Budget(100_000, "work"), **warm)
        assert [score(numbers(run)) for run in runs] == [run.best for run in runs], operator.name
        assert min(run.best for run in runs) >= optimum
        if operator.tier == "expert" or operator.name in ("random-insertion", "random-value"):
            assert min(run.best for run in runs) == optimum, operator.name


def random_program(rng, alphabet):
    own = [each for each in alphabet.definitions if each.group != "common"]
    picks = [each for each in own if Trait.PICKS in each.traits]
    moves = [each for each in own if Trait.MOVES in each.traits]
    any_pick = next(each for each in picks if each.name == "PickAny")
    program = tuple(alphabet.line(rng, (), any_pick).with_operand(0, at) for at in range(5))
    for _ in range(rng.integers(2, 9)):
        group = (picks, moves, moves, alphabet.definitions)[rng.integers(4)]
        line = alphabet.line(rng, program, group[rng.integers(len(group))])
        program += (line,)
    return program


@pytest.mark.parametrize("case", CASES)
def test_any_program_keeps_its_scores_true(tmp_path, case):
    """Under random parameters, so that crossovers and undoing are met too."""
    rng, jobs = np.random.default_rng(0), [job_on(tmp_path, case, size) for size in (2, 3, 7, 70)]
    solver = jobs[0][0].solver
    for turn in range(int(os.environ.get("METAOPT_PROGRAMS", 20))):
        operator = Operator("random", random_program(rng, solver.alphabet(expert=True)))
        changes = {each.name: each.sample(rng) for each in solver.searched(capped=False)}
        changes |= {"population": 4 if turn % 3 == 0 else 1, "tournament_size": 2}
        budget = Budget(3000, "evaluations") if turn % 2 else Budget(30_000, "work")
        for job, score in jobs:
            for run in run_once(job, operator, budget, **changes):
                assert score(numbers(run)) == run.best, (format_listing(operator.program), changes)
                assert run.evaluations <= budget.amount or budget.cost == "work"


@pytest.mark.parametrize(
    "write",
    [
        *(
            partial(texts.cities, metric=f"{name}_{n}D")
            for name in ("EUC", "MAN", "MAX")
            for n in "23"
        ),
        *(partial(texts.cities, metric=name) for name in ("CEIL_2D", "ATT", "GEO")),
        *(
            partial(texts.matrix, layout="_".join(filter(None, parts)))
            for parts in product(("UPPER", "LOWER"), ("DIAG", ""), ("ROW", "COL"))
        ),
    ],
    ids=lambda write: next(iter(write.keywords.values())),
)
def test_every_type_of_distance_and_matrix(tmp_path, write):
    (path := tmp_path / "a.tsp").write_text(text := write(np.random.default_rng(0), 40))
    (run,) = metaopt.solve(path, "iterated-or-opt", budget=5000).runs
    assert scoring.tsp(text, numbers(run)) == run.best


def test_neighbour_lists_hold_the_nearest_and_reach_other_clusters():
    (instance,) = load_class("tsp").with_options({"layout": "clustered"}).examples()
    points, near = instance.model.coordinates, instance.problem.near.reshape(instance.size, -1)
    lengths = (np.linalg.norm(points[:, None] - points, axis=2) + 0.5).astype(int)
    found = np.take_along_axis(lengths, near, axis=1)
    assert np.array_equal(found[:, :6], np.sort(lengths, axis=1)[:, 1:7])
    for axis, sign in product(range(2), (1, -1)):
        along = sign * points[:, axis]
        assert np.mean((along[near] >= along[:, None]).any(axis=1)) > 0.99


@pytest.mark.parametrize("case", ["flowshop", "qap"])
def test_a_descent_ends_at_a_local_optimum(tmp_path, case):
    job, score = job_on(tmp_path, case, 37)
    (tmp_path / "a.rm").write_text("Descend 0")
    (run,) = metaopt.solve(job.problems, tmp_path / "a.rm", budget=200_000).runs
    for one, other in permutations(range(37), 2):
        order = numbers(run)
        if case == "qap":
            order[one], order[other] = order[other], order[one]
        else:
            order.insert(other, order.pop(one))
        assert score(order) >= run.best


ROOT = os.environ.get("METAOPT_BENCHMARKS")
public = pytest.mark.skipif(not ROOT, reason="METAOPT_BENCHMARKS is not set")
FOLDERS = {"tsp": "tsplib", "flowshop": "flowshop", "qap": "qaplib", "colouring": "colouring"}


@public
@pytest.mark.parametrize("problem", FOLDERS)
def test_public_instances_score_best_and_beat_no_proven_optimum(problem):
    folder = Path(ROOT) / FOLDERS[problem]
    problems, table = load_class(folder), (folder / "optima.csv").read_text().splitlines()
    proven = {row.split(",")[0] for row in table if row.endswith(",yes")}
    assert proven
    runs = metaopt.solve(problems, time=0.02).runs
    for instance, run in zip(problems.instances, runs, strict=True):
        with xopen(folder / run.instance) as file:
            assert getattr(scoring, problem)(file.read(), numbers(run)) == run.best, run.instance
        assert run.instance not in proven or run.best >= instance.optimum


@public
@pytest.mark.parametrize("problem", ["tsp", "qap"])
def test_published_solutions_have_their_values(problem):
    for file in (Path(ROOT) / "solutions" / FOLDERS[problem]).iterdir():
        (path,) = (Path(ROOT) / FOLDERS[problem]).glob(f"*/{file.name.split('.')[0]}.*")
        result = metaopt.solve(path, start=file, budget=1, cost="evaluations")
        assert result.runs[0].best == load_class(path).instances[0].optimum, file.name
