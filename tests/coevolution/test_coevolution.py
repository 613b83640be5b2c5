import tracemalloc

import numpy as np
import pytest

from metaopt.coevolution import DensityClassification, NumbersGame, PrisonersDilemma, coevolve, loop


def test_the_numbers_games_rules():
    candidates, tests = np.array([[3, 1], [2, 2]]), np.array([[2, 2], [0, 2], [3, 2]])
    assert NumbersGame(True, 2).play(candidates, tests).tolist() == [[0, 0, 0], [1, 1, 0]]
    assert NumbersGame(False, 2).play(candidates, tests).tolist() == [[1, 0, 1], [1, 1, 0]]


def test_the_dilemma_is_won_by_the_higher_total():
    game, rng = PrisonersDilemma(levels=5, rounds=20), np.random.default_rng(0)
    ours, theirs = game.first_candidates(rng, 6), game.first_tests(rng, 7)
    for (row, column), outcome in np.ndenumerate(game.play(ours, theirs)):
        a, b, totals = ours[row, -1], theirs[column, -1], np.zeros(2)
        for _ in range(20):
            x, y = a / 2 - 1, b / 2 - 1
            totals += 2.5 - 0.5 * x + 2 * y, 2.5 - 0.5 * y + 2 * x
            a, b = ours[row, 5 * a + b], theirs[column, 5 * b + a]
        assert outcome == (1 + np.sign(totals[0] - totals[1])) / 2


def test_the_gacs_kurdyumov_levin_rule_scores_as_published():
    cells = np.arange(128)[:, None] >> np.arange(6, -1, -1) & 1
    votes = np.where(cells[:, 3], cells[:, [3, 4, 6]].sum(axis=1), cells[:, [3, 2, 0]].sum(axis=1))
    quality = DensityClassification(149, 3, 320).quality(np.random.default_rng(0), votes >= 2)
    assert quality == pytest.approx(0.816, abs=0.02)


@pytest.mark.parametrize("method", ["doc", "scalar"])
def test_coevolution_makes_progress_that_it_cannot_see(method):
    result = coevolve(PrisonersDilemma(rounds=30), method, generations=30, seed=0)
    assert result.quality > 0.65
    assert result.objectives.shape == (30, 2)


def test_rewarding_tests_in_parts_gives_the_whole_reward_in_far_less_memory():
    outcomes = np.random.default_rng(0).integers(3, size=(250, 200)) / 2
    tracemalloc.start()
    rewards, (_, peak) = loop._distinctions(outcomes), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    orders = outcomes[:, None] > outcomes
    assert rewards == pytest.approx(
        np.einsum("abt,ab->t", orders, 1 / np.maximum(orders.sum(axis=2), 1))
    )
    assert peak < orders.size
