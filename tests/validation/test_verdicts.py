import shutil
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import metaopt
from metaopt.kinds.bits.solver import BitGa
from metaopt.problems.classes import load_class
from metaopt.solvers.interface import OUTCOME
from metaopt.validation import speedup, statistics
from metaopt.validation.results import Speedup
from tests import helpers

QUICK = {"effort": 0.1}


def test_the_signed_rank_test_equals_counting_every_assignment_of_signs():
    differences = np.array([3.0, -1.0, 4.5, 0.0, 2.0, 7.0, -2.5, 5.0, 6.0])
    untied = differences[differences != 0]
    ranks = stats.rankdata(abs(untied))
    sums = [abs(ranks @ signs) for signs in product((-1, 1), repeat=8)]
    test = statistics.signed_rank_test(differences)
    assert test.p_value == pytest.approx(np.mean(np.array(sums) >= ranks @ np.sign(untied)))
    assert test.effect_size == pytest.approx((32 - 4) / 36)


@given(st.lists(st.integers(-3, 3).filter(bool), min_size=2, max_size=9))
@settings(max_examples=25)
def test_with_ties_it_equals_scipys_permutation_method(differences):
    expected = stats.wilcoxon(differences, method=stats.PermutationMethod()).pvalue
    assert statistics.signed_rank_test(np.array(differences, float))[0] == pytest.approx(expected)


def test_when_all_sizes_tie_it_is_the_sign_test():
    p_value, _ = statistics.signed_rank_test(np.repeat([1.0, -1.0], [60, 40]))
    assert p_value == pytest.approx(stats.binomtest(60, 100).pvalue)


def test_holms_correction():
    assert statistics.holm([0.04, 0.01, 0.03, 0.005]) == pytest.approx([0.06, 0.03, 0.06, 0.02])


@pytest.mark.parametrize("comparisons", [1, 3, 6])
def test_the_fewest_instances_are_the_fewest_that_can_win(comparisons):
    count = statistics.fewest_instances(comparisons)
    fewer, enough = (
        statistics.signed_rank_test(np.arange(1.0, n + 1))[0] for n in (count - 1, count)
    )
    assert enough * comparisons < 0.05 <= fewer * comparisons


def test_an_operator_rarely_differs_from_itself(tmp_path):
    problems = load_class(helpers.write_knapsacks(tmp_path, 20))
    results = [
        metaopt.validate(
            "standard",
            problems,
            against="standard",
            budget=100,
            seed=seed,
            jobs=1,
            settings={"effort": 0.02},
        )
        for seed in range(200)
    ]
    assert sum(result.verdict != "no difference" for result in results) <= 18
    assert all(result.mean != result.baseline_mean for result in results[:10])


@pytest.mark.parametrize("name", ["maxcut", "qubo"])
def test_verdicts_point_the_right_way_when_maximising_and_minimising(name):
    options = {"budget": 300, "settings": QUICK}
    weak = helpers.operator("Size 0 0.5; Scatter 0")
    assert metaopt.validate("one-point", name, against=weak, **options).verdict == "better"
    assert metaopt.validate(weak, name, against="one-point", **options).verdict == "worse"


def test_the_speed_up_of_an_operator_over_its_lazy_twin_is_the_laziness():
    lazy = helpers.operator("IfRand 33.33 2; PickAny 0; Flip 0")
    result = metaopt.validate(
        "one-point", "hamming-p1-64", against=lazy, budget=80, cost="evaluations"
    )
    assert result.speedup.evaluations == pytest.approx(3, rel=0.1)


def runs_of(budget, quality, instances=400, seed=0):
    outcomes = np.zeros((instances, 1), OUTCOME)
    outcomes["quality"] = quality + np.random.default_rng(seed).normal(size=(instances, 1))
    outcomes["evaluations"], outcomes["seconds"] = budget, budget / 2
    return outcomes


def test_a_speed_ups_interval_holds_the_true_one_95_times_in_100():
    """Each doubling gains 1, and the operator is 1.5 ahead."""
    held = 0
    for seed in range(200):
        results = [runs_of(2**at, at, 100, [seed, at]) for at in range(4)]
        found = speedup.by_budget(runs_of(1, 1.5, 100, [seed, 9]), results, "evaluations", 0)
        held += found.interval[0] < 2**1.5 < found.interval[1]
        assert (found.evaluations, found.limit) == (pytest.approx(2**1.5, rel=0.35), None)
    assert 180 <= held <= 198


@pytest.mark.parametrize(("lead", "budget", "expected"), [(9, 1, 4), (1.5, 0.01, 32)])
def test_a_speed_up_that_is_never_matched_or_capped_says_at_least(lead, budget, expected):
    results = [runs_of(2**at, at, seed=at) for at in range(3)]
    found = speedup.by_budget(runs_of(budget, lead, seed=9), results, "work", 0)
    assert (found.time, found.limit) == (pytest.approx(expected), "at least")


def test_where_runs_end_at_a_solution_the_speed_up_is_in_the_time_for_each():
    own, other = np.zeros((2, 2, 4), OUTCOME)
    own["solved"], own["seconds"], own["evaluations"] = True, [[1], [2]], 1
    other["solved"], other["seconds"], other["evaluations"] = [True, False] * 2, [[1], [4]], 5
    found = speedup.to_a_solution(own, other, "work", 0)
    assert (found.time, found.evaluations) == pytest.approx((np.sqrt(2 * 4), 10))
    assert found.interval == pytest.approx((2, 4))


def test_solving_sooner_is_better_where_both_always_solve():
    lazy = helpers.operator("IfRand 25 2; PickAny 0; Flip 0")
    options = {"budget": 50_000, "cost": "evaluations", "settings": QUICK}
    result = metaopt.validate("one-point", "hamming-p1-64", against=lazy, **options)
    assert (result.verdict, result.mean) == ("better", result.baseline_mean)
    assert result.speedup.evaluations == pytest.approx(4, rel=0.1)
    assert "how soon" in result.summary


def test_an_operator_that_falls_behind_in_longer_runs_is_said_to():
    hasty = helpers.operator("PickSweep 0; Flip 0")
    patient = helpers.operator("Set 0 2; Binomial 0 0 1; Scatter 0")
    options = {"budget": 1000, "cost": "evaluations", "settings": {"effort": 0.5, "size": 100}}
    result = metaopt.validate(hasty, "nk", against=patient, **options)
    assert (result.longer_runs["100"], result.holds_up_to < 100) == ("behind", True)
    assert "times as long it is behind" in result.summary


def test_a_speed_up_at_the_cap_says_at_least(tmp_path):
    slow = helpers.operator("IfRand 1 2; PickAny 0; Flip 0")
    capped = Speedup(32, 20, "at least")
    assert speedup.least([capped, Speedup(32, 25)], "work").limit == "at least"
    assert speedup.least([capped, Speedup(4, 5)], "work") == Speedup(4, 5)
    options = {"budget": 200, "cost": "evaluations", "settings": QUICK, "out": tmp_path}
    result = metaopt.validate("one-point", "hamming-p1-64", against=slow, **options)
    assert "speed-up at least 32.0x" in result.summary
    assert "at least 32× evaluations<br>at least" in result.report.read_text("utf-8")  # noqa: RUF001


@pytest.mark.parametrize(("slowdown", "verdict"), [(1, "better"), (1000, "no difference")])
def test_a_lead_in_work_is_no_win_while_it_takes_more_time(monkeypatch, slowdown, verdict):
    lazy, score = helpers.operator("IfRand 25 2; PickAny 0; Flip 0"), BitGa.score

    def timed(self, program, *arguments):
        outcomes = score(self, program, *arguments)
        outcomes["seconds"] = outcomes["steps"] * (slowdown if len(program) == 2 else 1)
        return outcomes

    monkeypatch.setattr(BitGa, "score", timed)
    result = metaopt.validate("one-point", "maxcut", against=lazy, budget=300, settings=QUICK)
    assert (result.verdict, result.general.verdict, result.p_value < 0.01) == (
        verdict,
        verdict,
        True,
    )
    assert ("of the CPU time" in result.summary) == result.is_slower == (slowdown > 1)


def test_a_weak_operator_loses_to_the_strongest_of_both_tiers():
    result = metaopt.validate("one-point", "knapsack", budget=1000, settings={"effort": 0.05})
    means = {
        tier: [e.mean for e in result.entries if e.tier == tier] for tier in ("general", "expert")
    }
    assert result.verdict == result.general.verdict == "worse"
    assert result.baseline_mean == pytest.approx(max(means["expert"]), rel=1e-4)
    assert result.general.baseline_mean == pytest.approx(max(means["general"]), rel=1e-3)
    assert "greedy" in [entry.name for entry in result.entries]


def test_too_few_instances_give_no_verdict_and_copies_count_once(tmp_path):
    folder = helpers.write_knapsacks(tmp_path / "few", 4)
    shutil.copytree(folder, folder / "again")
    result = metaopt.validate(
        "mutate-repair", folder, against=helpers.operator("Nop"), settings=QUICK
    )
    assert (result.verdict, result.test_instances) == ("no difference", 4)
    assert "too few test instances for any verdict" in result.summary
