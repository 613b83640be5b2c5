import numpy as np
import pytest
from scipy import stats

from metaopt.selection import select


def counts(fitness, tournament_size=0):
    scheme = "tournament" if tournament_size else "proportional"
    parents = select(fitness, 40_000, scheme, rng=0, tournament_size=tournament_size or 1)
    return np.bincount(parents, minlength=len(fitness))


def test_proportional_selection_follows_fitness():
    assert stats.chisquare(counts([1, 2, 5]), np.array([1, 2, 5]) * 5000).pvalue > 1e-3


def test_tournaments_follow_rank():
    assert stats.chisquare(counts([7, -1, 0, 9], 2), np.array([5, 1, 3, 7]) * 2500).pvalue > 1e-3


@pytest.mark.parametrize("fitness", [[-100, -1], [-3, 0, 4]])
def test_with_negative_fitness_all_are_drawn_and_the_better_more_often(fitness):
    drawn = counts(fitness)
    assert drawn[0] > 0
    assert (np.diff(drawn) > 0).all()


def test_equal_fitnesses_of_zero_are_drawn_alike():
    assert stats.chisquare(counts([0, 0, 0])).pvalue > 1e-3
