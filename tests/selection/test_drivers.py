import random

import numpy as np
import pytest
from pymoo.util.nds.non_dominated_sorting import NonDominatedSorting
from scipy import stats
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF
from sklearn.metrics import adjusted_rand_score

from metaopt import InputError, selection
from metaopt.selection.schemes import SCHEMES

FIGURE_1 = [[1, 1, 0, 1, 1], [0, 1, 0, 1, 0], [1, 0, 1, 1, 0], [0, 1, 0, 0, 0]]


def skills(seed, kinds, noise=0.05, count=80, tests=48):
    """Tests of a few kinds, and candidates that master each kind or not."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(tests) % kinds
    return (rng.random((count, kinds)) < 0.5)[:, labels] ^ (
        rng.random((count, tests)) < noise
    ), labels


def test_the_sources_clusters_give_its_derived_objectives():
    expected = [[1 / 2, 1], [0, 2 / 3], [1, 1 / 3], [0, 1 / 3]]
    assert selection.cluster_objectives(FIGURE_1, [0, 1, 0, 1, 1]) == pytest.approx(
        np.array(expected)
    )


@pytest.mark.parametrize("seed", range(5))
def test_k_means_ends_where_scikit_learn_stays_and_nearly_as_tight(seed):
    outcomes = np.random.default_rng(seed).random((12, 60))
    labels = selection.cluster_tests(outcomes, rng=seed, objectives=4)
    again = KMeans(4, init=selection.cluster_objectives(outcomes, labels).T).fit(outcomes.T)
    assert adjusted_rand_score(labels, again.labels_) == 1
    assert again.inertia_ < 1.1 * KMeans(4, n_init=5, random_state=0).fit(outcomes.T).inertia_


@pytest.mark.parametrize("kinds", [1, 2, 3, 4])
def test_x_means_finds_how_many_kinds_of_test_there_are(kinds):
    outcomes, truth = skills(kinds, kinds)
    labels = selection.cluster_tests(outcomes, rng=0, objectives=8, clustering="x-means")
    assert adjusted_rand_score(labels, truth) == 1


@pytest.mark.parametrize("rank", [2, 3, 4])
def test_the_factorisation_is_as_close_as_scikit_learns(rank):
    outcomes = skills(rank, rank)[0].astype(float)
    weights, loadings = selection.factorise(outcomes, rank, rng=0)
    assert min(weights.min(), loadings.min()) >= 0
    theirs = NMF(rank, max_iter=1000).fit(outcomes).reconstruction_err_
    assert np.linalg.norm(outcomes - weights @ loadings) < 1.02 * theirs


def test_sfimx_skips_interactions_and_estimates_better_than_their_mean():
    outcomes, asked = skills(0, 3, noise=0, count=300, tests=60)[0], []

    def run(wanted):
        asked.append(wanted)
        return outcomes[wanted]

    merit = selection.merit(
        selection.Interactions(outcomes.shape, run), "sfimx", rng=0, objectives=4
    )
    (wanted,) = asked
    assert (wanted.sum(axis=1) == 15).all()
    truth, naive = outcomes.sum(axis=1), 4 * (outcomes * wanted).sum(axis=1)
    assert np.abs(merit - truth).mean() < 0.7 * np.abs(naive - truth).mean()


def test_fitness_sharing_rewards_rare_passes():
    shared = selection.merit(
        [[1, 1, 0, 0], [1, 0, 0, 0], [1, 0, 1, 0], [1, 0, 1, 0]], "fitness-sharing"
    )
    assert shared == pytest.approx([1.25, 0.25, 0.75, 0.75])


@pytest.mark.parametrize("width", [1, 2, 4])
def test_fronts_are_pymoos(width):
    objectives = np.random.default_rng(width).integers(6, size=(120, width))
    _, ranks = NonDominatedSorting().do(-objectives.astype(float), return_rank=True)
    assert (-np.floor(selection.pareto_merit(objectives)) == ranks).all()


def test_within_a_front_the_ends_come_first_and_the_crowded_last():
    merit = selection.pareto_merit([[0, 10], [1, 9], [2, 8], [7, 3], [10, 0]])
    assert merit[0] == merit[4] > merit[3] > merit[2] > merit[1]


def test_parsimony_breaks_only_ties():
    parents = selection.select([5, 5, 4], 18_000, "parsimony", sizes=[9, 8, 1], rng=0)
    assert stats.chisquare(np.bincount(parents), [6000, 10_000, 2000]).pvalue > 1e-3


def test_combined_drivers_keep_whoever_is_best_on_any():
    outcomes, sizes, supplied = (
        [[1, 1], [1, 0], [0, 0], [0, 0], [1, 0]],
        [5, 5, 1, 5, 6],
        [0, 0, 0, 1, 0],
    )
    options = {"drive_doc": False, "drive_size": True, "tournament_size": 60}
    parents = selection.select(
        outcomes, 300, "combined", rng=0, sizes=sizes, drivers=supplied, **options
    )
    assert set(parents) == {0, 2, 3}


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_seed_repeats_with_ties_everywhere_whatever_the_global_generators_do(scheme):
    def draw():
        random.seed()
        np.random.seed()
        return selection.select(np.ones((9, 4)), 300, scheme, rng=7, sizes=np.ones(9)).tolist()

    assert draw() == draw()
    assert set(draw()) == set(range(9))


@pytest.mark.parametrize(
    ("outcomes", "cause"), [([1, 2], "each test"), ([[1, np.nan]], "finite"), ([[]], "matrix")]
)
def test_bad_outcomes_are_refused(outcomes, cause):
    with pytest.raises(InputError, match=cause):
        selection.select(outcomes, 1)
