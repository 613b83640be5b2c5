"""Plans: which interactions of candidates and tests a scheme needs."""

from metaopt.native.jit import inlined, outlined
from metaopt.native.random import uniform
from metaopt.selection.sorting import draw_next, sort_by
from metaopt.selection.state import ROUNDS, Selection


@inlined
def _share_of(share: float, count: int) -> int:
    return max(int(share * count + 1e-9), 1)


@outlined
def _start_afresh(s: Selection) -> None:
    for entry in range(s.count * s.tests):
        s.wanted[entry] = 0
    for test in range(s.tests):
        s.test_order[test] = test


@outlined
def _want_marked_tests(s: Selection) -> None:
    """Those whose first row in `test_reals` is negative. They are listed in rising order."""
    s.width = 0
    for test in range(s.tests):
        if s.test_reals[test] < 0:
            s.test_order[s.width] = test
            s.width += 1
            for member in range(s.count):
                s.wanted[member * s.tests + test] = s.wanted[member * s.tests + test] or s.round


def plan_random_tests(s: Selection) -> None:
    """Down-sampling (Hernandez and others): everyone runs the same few tests."""
    if s.round == 1:
        _start_afresh(s)
        for test in range(s.tests):
            s.test_reals[test] = 0.0
        for drawn in range(_share_of(s.sample_rate, s.tests)):
            s.test_reals[draw_next(s, s.test_order, drawn, s.tests)] = -1.0
        _want_marked_tests(s)


def plan_random_interactions(s: Selection) -> None:
    """For SFIMX: each candidate runs a few tests of its own."""
    if s.round == 1:
        _start_afresh(s)
        for member in range(s.count):
            for drawn in range(_share_of(s.sample_rate, s.tests)):
                s.wanted[member * s.tests + draw_next(s, s.test_order, drawn, s.tests)] = 1


@outlined
def _learn_profiles(s: Selection, scouts: int) -> None:
    """A scout solves a test if no other scout does better, unless they all fail it."""
    for test in range(s.tests):
        best = s.outcomes[s.order[0] * s.tests + test]
        for scout in range(scouts):
            best = max(best, s.outcomes[s.order[scout] * s.tests + test])
        for scout in range(scouts):
            outcome = s.outcomes[s.order[scout] * s.tests + test]
            s.profiles[test * scouts + scout] = outcome == best and outcome != 0


@inlined
def _mark_by_noise(s: Selection, count: int) -> None:
    sort_by(s.test_order, s.test_reals, s.tests, s.tests)
    for rank in range(s.tests):
        if count and s.test_reals[s.test_order[rank]] >= 0:
            s.test_reals[s.test_order[rank]], count = -1.0, count - 1
    s.steps += 8 * s.tests


@outlined
def _mark_far_apart_tests(s: Selection, scouts: int) -> None:
    """Keep adding the test that is farthest from its nearest chosen one. Noise breaks the ties."""
    distance = s.test_reals
    for test in range(s.tests):
        distance[test], distance[s.tests + test] = scouts, uniform(s)
    for left in range(_share_of(s.sample_rate, s.tests), 0, -1):
        chosen, farthest = 0, -1.0
        for test in range(s.tests):
            if distance[test] >= 0 and distance[test] + distance[s.tests + test] > farthest:
                chosen, farthest = test, distance[test] + distance[s.tests + test]
        if farthest < 1.0:  # each test that is left is just like a chosen one
            _mark_by_noise(s, left)
            return
        distance[chosen] = -1.0
        for test in range(s.tests):
            apart = 0
            for scout in range(scouts):
                apart += s.profiles[test * scouts + scout] != s.profiles[chosen * scouts + scout]
            distance[test] = min(distance[test], apart)
        s.steps += s.tests * (2 + scouts // 16)


def plan_informed_tests(s: Selection) -> None:
    """Informed down-sampling (Boldi and others): now and then, a few scouts run every test."""
    scouts = min(max(_share_of(s.informed_share, s.count), 2), s.count)
    is_scouting = s.generation % s.informed_interval == 0
    if s.round < ROUNDS:
        _start_afresh(s)
        for member in range(s.count):
            s.order[member] = member
        for scout in range(scouts if is_scouting else 0):
            row = draw_next(s, s.order, scout, s.count) * s.tests
            for test in range(s.tests):
                s.wanted[row + test] = 1
        return
    if is_scouting:
        _learn_profiles(s, scouts)
    _mark_far_apart_tests(s, scouts)
    _want_marked_tests(s)
    s.generation += 1
