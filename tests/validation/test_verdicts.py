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


def test_a_speed_up_that_is_matched_beyond_the_cap_says_at_least():
    race, matched = None, speedup.Point(quality=1, evaluations=4000, seconds=50, steps=1)
    outcomes = np.zeros(1, OUTCOME)
    scan = speedup.BudgetScan(race, ["baseline"], [], matched, lambda *_: outcomes)
    assert scan.speedup(speedup.Point(1, 100, 1, 1)) == Speedup(32, 32, "at least")


def test_a_speed_up_at_the_cap_says_at_least(tmp_path):
    slow = helpers.operator("IfRand 1 2; PickAny 0; Flip 0")
    assert speedup.least([Speedup(32, 20, "at least"), Speedup(32, 25)]).limit == "at least"
    assert speedup.least([Speedup(32, 32, "at least"), Speedup(4, 5)]) == Speedup(4, 5)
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
