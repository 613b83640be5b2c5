import shutil
from itertools import product

import numpy as np
import pytest
from scipy import stats

import metaopt
from metaopt.problems.classes import load_class
from metaopt.validation import statistics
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
