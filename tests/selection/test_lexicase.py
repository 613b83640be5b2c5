from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from metaopt.selection import Interactions, select

DRAWS = 20_000


def exact_chances(outcomes, epsilon=0):
    """By trying every order of the tests."""
    epsilons = epsilon * stats.median_abs_deviation(outcomes)
    chances = np.zeros(len(outcomes))
    for order in permutations(range(outcomes.shape[1])):
        left = np.arange(len(outcomes))
        for test in order:
            left = left[outcomes[left, test] >= outcomes[left, test].max() - epsilons[test]]
        chances[left] += 1 / len(left)
    return chances / chances.sum()


def assert_follows(parents, chances):
    counts, possible = np.bincount(parents, minlength=len(chances)), chances > 0
    assert not counts[~possible].any()
    if possible.sum() > 1:
        assert stats.chisquare(counts[possible], len(parents) * chances[possible]).pvalue > 1e-5


@settings(max_examples=60)
@given(
    st.integers(0, 2**32),
    st.sampled_from([1, 2, 7, 64, 150]),
    st.sampled_from([2, 4, 1000]),
    st.booleans(),
)
def test_frequencies_match_the_exact_probabilities(seed, count, levels, with_epsilon):
    rng = np.random.default_rng(seed)
    outcomes = rng.integers(levels, size=(count, rng.integers(1, 6))) / 8 - 3
    parents = select(outcomes, DRAWS, "epsilon-lexicase" if with_epsilon else "lexicase", rng=rng)
    assert_follows(parents, exact_chances(outcomes, with_epsilon))


def test_epsilon_is_the_median_absolute_deviation_and_not_zero():
    errors = np.array([[0.0], [0.9], [2.0], [3.0], [9.0]])  # the deviation is 1.1
    assert set(select(-errors, 200, "epsilon-lexicase", rng=0)) == {0, 1}


def test_downsampling_is_lexicase_on_a_random_subset():
    outcomes, rng = np.random.default_rng(0).integers(3, size=(6, 4)), np.random.default_rng(1)
    chances = np.mean([exact_chances(outcomes[:, pair]) for pair in combinations(range(4), 2)], 0)
    parents = [
        select(outcomes, 1, "downsampled-lexicase", rng=rng, sample_rate=0.5)[0]
        for _ in range(1500)
    ]
    assert_follows(parents, chances)


@pytest.mark.parametrize("seed", range(5))
def test_informed_sampling_takes_one_test_of_each_kind(seed):
    kinds = np.repeat([0, 1, 2, 3], [17, 1, 1, 1])
    outcomes, asked = np.tile(np.eye(4), (25, 1))[:, kinds], np.zeros((100, 20), int)

    def run(wanted):
        asked[wanted] += 1
        return outcomes[wanted]

    options = {"sample_rate": 0.2, "informed_share": 0.4}
    parents = select(
        Interactions(outcomes.shape, run), 200, "informed-lexicase", rng=seed, **options
    )
    assert sorted(kinds[asked.all(axis=0)]) == [0, 1, 2, 3]
    assert (asked.max(), asked.sum()) == (1, 40 * 20 + 60 * 4)
    assert set(parents % 4) == {0, 1, 2, 3}
