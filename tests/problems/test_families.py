from itertools import combinations, product

import numpy as np
import pytest
from scipy import stats

import metaopt
from metaopt.kinds.bits.families.hamming import draw_targets
from metaopt.problems.classes import ProblemClass, load_class
from tests import helpers
from tests.problems import scoring

SIZE = 9


def rows(table):
    return "".join(" ".join(map(str, row)) + "\n" for row in table)


def knapsack_text(rng):
    return rows([[SIZE, 150], *rng.integers(1, 60, (SIZE, 2))])


def multiknapsack_text(rng):
    return rows([[1], [SIZE, 3, 0], *rng.integers(1, 60, (4, SIZE)), [130, 150, 110]])


def maxsat_text(rng):
    """With repeated literals, tautologies and hard clauses."""
    literals = rng.integers(1, SIZE + 1, (50, 3)) * rng.choice([-1, 1], (50, 3))
    weights = ["h"] * 8 + rng.integers(0, 9, 42).tolist()
    return rows(
        [w, *clause[: 3 - at % 5 // 3], 0]
        for at, (w, clause) in enumerate(zip(weights, literals, strict=True))
    )


def triples_text(rng, diagonal):
    pairs = [pair for pair in combinations(range(1, SIZE + 1), 2) if rng.random() < 0.5]
    pairs += [(at, at) for at in range(1, SIZE + 1) if diagonal]
    return rows([[SIZE, len(pairs)], *([*pair, rng.integers(-9, 10)] for pair in pairs)])


def setcover_text(rng):
    covers = [[3, *rng.choice(SIZE, 3, replace=False) + 1] for _ in range(7)]
    return rows([[7, SIZE], rng.integers(0, 20, SIZE), *covers])


CASES = {
    "knapsack": (knapsack_text, scoring.knapsack, max),
    "multiknapsack": (multiknapsack_text, scoring.multiknapsack, max),
    "maxsat": (maxsat_text, scoring.maxsat, min),
    "maxcut": (lambda rng: triples_text(rng, False), scoring.maxcut, max),
    "qubo-min": (lambda rng: triples_text(rng, True), scoring.qubo, min),
    "qubo-max": (lambda rng: triples_text(rng, True), scoring.qubo, max),
    "setcover": (setcover_text, scoring.setcover, min),
}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("problem", CASES)
def test_the_ga_finds_the_optimum_that_brute_force_finds(tmp_path, problem, seed):
    make, score, best = CASES[problem]
    text, file = make(np.random.default_rng(seed)), tmp_path / "instance.txt"
    file.write_text(text)
    scores = (score(text, bits) for bits in product((0, 1), repeat=SIZE))
    optimum = best(value for value in scores if value is not None)
    wandering = {"acceptance": "always", "rate": 3}
    (run,) = metaopt.solve(file, problem=problem, budget=50_000, settings=wandering).runs
    assert run.best == optimum == score(text, list(map(int, run.solution)))


@pytest.mark.parametrize("problem", CASES)
def test_experts_and_greedy_give_feasible_solutions_with_true_scores(tmp_path, problem):
    make, score, _ = CASES[problem]
    text, file = make(np.random.default_rng(9)), tmp_path / "instance.txt"
    file.write_text(text)
    problems = load_class(file, problem)
    solver = helpers.BitGa(problems.family, SIZE)
    experts = [each for each in solver.panel() if each.tier == "expert"]
    assert len(experts) >= 2
    for expert in experts:
        for run in metaopt.solve(problems, expert, runs=5, budget=2000, jobs=1).runs:
            assert run.best == score(text, list(map(int, run.solution)))
    (instance,) = problems.instances
    assert solver.greedy_value(instance) == score(text, instance.model.greedy().tolist())


def test_nk_is_the_mean_of_its_tables():
    solver, (instance,) = helpers.instances_of("nk", size=10, k=2)
    model = instance.model

    def mean(bits):
        entries = [sum(bits[at] << digit for digit, at in enumerate(row)) for row in model.inputs]
        return sum(model.tables[table][entry] for table, entry in enumerate(entries)) / 10**7

    problems = ProblemClass("nk", solver.family, instances=[instance])
    (run,) = metaopt.solve(problems, budget=100_000, settings={"acceptance": "always"}).runs
    assert run.best == max(map(mean, product((0, 1), repeat=10)))
    assert all(len(set(row)) == 3 for row in model.inputs)


@pytest.mark.parametrize("name", ["knapsack", "multiknapsack", "maxsat", "maxcut", "qubo", "nk"])
def test_greedy_beats_the_best_of_many_random_strings(name):
    _, (instance,) = helpers.instances_of(name)
    strings = np.random.default_rng(0).integers(2, size=(200, instance.size), dtype=np.int8)
    totals = [total for total, excess in map(instance.model.score, strings) if not excess]
    assert instance.model.score(instance.model.greedy())[0] > max(totals)


def test_hamming_targets_are_redrawn_and_not_clipped():
    targets = draw_targets(np.random.default_rng(0), 5000, 64)
    reals = targets @ 2.0 ** np.arange(-63, 1) - 1
    assert stats.kstest(reals, stats.truncnorm(-0.6, 3.4, -0.7, 0.5).cdf).pvalue > 1e-3
    assert abs(targets[:, :11].mean() - 0.5) < 0.02


def test_a_clause_may_hold_more_true_literals_than_a_byte_can_count(tmp_path):
    (tmp_path / "wide.txt").write_text(rows([[1, 400], range(5, 405), [400, *range(1, 401)]]))
    options = {"problem": "setcover", "settings": {"start": "ones"}, "budget": 10**6}
    assert metaopt.solve(tmp_path / "wide.txt", **options).mean_best == 5
