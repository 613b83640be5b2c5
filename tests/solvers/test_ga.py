import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import metaopt
from metaopt.commands.solutions import koza_effort
from metaopt.core import prices
from metaopt.problems.splits import Trial
from metaopt.solvers.interface import Budget
from tests import helpers


def plain_published_run(rng, size=32):
    """The paper's GA on p1, with one-point mutation."""
    population = [[rng.getrandbits(1) for _ in range(size)] for _ in range(100)]
    fitness = [sum(member) for member in population]
    best = max(fitness)
    for _ in range(500):
        child = rng.choices(population, fitness)[0].copy()
        child[rng.randrange(size)] ^= 1
        worst = fitness.index(min(fitness))
        population[worst], fitness[worst] = child, sum(child)
        best = max(best, sum(child))
    return best


def test_the_published_preset_does_as_a_plain_ga():
    rng = random.Random(0)
    plain = [plain_published_run(rng) for _ in range(300)]
    ours = metaopt.solve("hamming-p1-32", "one-point", runs=3000, preset="published", budget=600)
    assert stats.ttest_ind([run.best for run in ours.runs], plain).pvalue > 1e-3


def test_standard_mutation_solves_onemax_in_the_time_that_theory_gives():
    # e n ln n - 1.8925 n + (e / 2) ln n + 0.5978 (Hwang, Panholzer, Rolin, Tsai and Chen)
    expected = np.e * 64 * np.log(64) - 1.8925 * 64 + np.e / 2 * np.log(64) + 0.5978
    result = metaopt.solve("hamming-p1-64", runs=2000, budget=5000, cost="evaluations")
    assert result.successes == 2000
    assert np.mean([run.found_at - 1 for run in result.runs]) == pytest.approx(expected, rel=0.025)


@pytest.mark.parametrize("model", ["steady-state", "generational"])
@pytest.mark.parametrize("budget", [1, 50, 1050])
def test_the_budget_is_exact(model, budget):
    calls = []
    problem = metaopt.UserClass(
        objective=lambda bits, _: calls.append(1) or bits.sum(), size=20, instances=[0]
    )
    counts = []
    for amount in (1, budget):
        chosen = {"population": 100, "model": model}
        (run,) = metaopt.solve(problem, "one-point", budget=amount, settings=chosen, jobs=1).runs
        counts.append(len(calls) - sum(counts))
    assert run.evaluations == budget == counts[1] - counts[0] + 1


def test_gains_read_inside_a_child_count_as_evaluations():
    calls = []
    problem = metaopt.UserClass(
        objective=lambda bits, _: calls.append(1) or bits.sum(), size=20, instances=[0]
    )
    greedy = helpers.operator("Rpt 7 3; PickAny 0; Gain 1 0; Offer 0 1; Commit; Change 2; Flip 2")
    metaopt.solve(problem, greedy, budget=1, jobs=1)
    overhead = len(calls) - 1
    (run,) = metaopt.solve(problem, greedy, budget=500, jobs=1).runs
    assert len(calls) - 2 * overhead - 1 == run.evaluations == 500


@settings(max_examples=150)
@given(
    st.sampled_from(["multiknapsack", "maxsat", "qubo", "setcover", "nk"]), st.integers(0, 2**32)
)
def test_any_program_and_settings_report_a_solution_that_scores_best(name, seed):
    rng = np.random.default_rng(seed)
    solver, (instance,) = helpers.instances_of(name, seed=seed, size=int(rng.integers(2, 80)))
    program = helpers.random_program(rng, solver.alphabet(expert=True), rng.integers(2, 14))
    values = helpers.values_for(solver)
    values |= {each.name: each.sample(rng) for each in solver.searched(capped=True)}
    values["population"] = int(rng.choice([1, 1, 2, 9]))
    budget = Budget(400, str(rng.choice(["work", "evaluations"])))
    most = 400 * prices.UNIT // prices.CHILD if budget.cost == "work" else 400
    for run in solver.solve(program, values, [Trial(instance, 0), Trial(instance, 1)], budget, 0):
        total, excess = instance.model.score(np.array(list(run.solution), np.int8))
        assert excess == 0
        assert run.best == (total if instance.maximise else -total) / instance.divisor
        assert run.found_at <= run.evaluations <= most


@pytest.mark.parametrize("name", ["knapsack", "maxsat", "setcover", "maxcut"])
def test_a_run_does_not_depend_on_the_runs_before_it(name):
    solver, instances = helpers.instances_of(name, 3, size=30)
    rng, trials = np.random.default_rng(0), [Trial(each, 0) for each in instances]
    for _ in range(25):
        program = helpers.random_program(rng, solver.alphabet(expert=True), 14)
        values = helpers.values_for(
            solver, population=int(rng.choice([1, 4])), acceptance="annealed"
        )
        together = solver.solve(program, values, trials, Budget(2000, "work"), 0)
        assert together[2:] == solver.solve(program, values, trials[2:], Budget(2000, "work"), 0)


def test_kozas_effort():
    # One run in four succeeds by 100 evaluations and a second by 1,000: 17 runs, or 7.
    assert koza_effort([1000, 100], 4) == 1700
    assert koza_effort([30, 50], 2) == 50
    assert koza_effort([], 5) is None
