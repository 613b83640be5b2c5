"""What runs keep up to date, over many children and in both ways of compiling."""

from dataclasses import replace

import numpy as np
import pytest

import metaopt
from metaopt.machine.program import bind
from metaopt.problems.splits import Trial
from metaopt.solvers.ga.loops import kernel_for
from metaopt.solvers.ga.workspace import Workspace
from metaopt.solvers.interface import Budget
from tests import helpers
from tests.problems import scoring
from tests.problems.test_families import rows


def after_a_run(solver, instance, listing, work=3000, **settings):
    """The program is not simplified, so it may leave its findings in lasting registers."""
    program, values = helpers.operator(listing).program, helpers.values_for(solver, **settings)
    space = Workspace(solver, program, values, [Trial(instance, 0)], Budget(work, "work"), 0, True)
    space.link(kernel_for(values["population"]), is_whole=False, lasting=False)
    space.code.run(space.batch, space.search)
    return space


@pytest.mark.parametrize("name", ["multiknapsack", "maxsat", "maxcut", "setcover"])
def test_the_whole_loop_makes_the_same_runs_as_the_quick_code(name):
    solver, (instance,) = helpers.instances_of(name, size=70)
    for operator in (each for each in solver.panel() if each.tier == "expert"):
        program = bind(operator.program, {each.name: each.default for each in operator.constants})
        values = helpers.values_for(solver, **operator.parameters)
        quick, whole = (
            replace(solver, thorough=thorough).solve(
                program, values, [Trial(instance, 0)], Budget(30_000, "work"), 0
            )
            for thorough in (False, True)
        )
        assert quick == whole, operator.name


CHECKING_SCORES = """
    PickAny 0; Flip 0; Raise 5; IfRand 40 1; Decay 0.6; Decay 0
    PickAny 0; Score 1 0; Gain 2 0 {scale}; Sub 1 1 2; Mul 1 1 1; Load 3 0; Add 3 3 1; Store 3 0
"""


def test_weights_that_have_decayed_leave_the_plain_gains_as_scores():
    solver, (instance,) = helpers.instances_of("maxsat", size=30, ratio=6)
    listing = CHECKING_SCORES.format(scale=instance.model.scale)
    space = after_a_run(solver, instance, listing, 50_000, acceptance="annealed")
    assert space.batch.children[0] > 100
    assert space.search.registers[0] == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("degree", [1.5, 30])  # with buckets, and with a scan
def test_the_greatest_gain_is_found_among_the_positions_that_are_not_tabu(degree):
    solver, (instance,) = helpers.instances_of("maxcut", size=300, degree=degree, weights="signed")
    assert instance.problem.is_bucketed == (degree < 2)
    listing = """
        Set 3 -1e9; Rpt 300 5; PickSweep 0; Gain 1 0; Tabu 2 0 -1e6; Add 1 1 2; Max 3 3 1
        PickGreatest 0; Gain 1 0; Tabu 2 0; Sub 1 3 1; Mul 1 1 1; Add 1 1 2
        Load 3 0; Add 3 3 1; Store 3 0; Rnd 1; Scale 1 60; Forbid 0 1; Flip 0
    """
    space = after_a_run(solver, instance, listing, 10**6, acceptance="always")
    assert space.batch.children[0] > 1000
    assert space.search.registers[0] == 0


@pytest.mark.parametrize("span", [0.02, 3])  # with and without scaling everything down
def test_heat_is_a_fading_count_of_moves(span):
    solver, (instance,) = helpers.instances_of("maxcut", size=20)
    listing = f"Warm {span}; PickSweep 0; Heat 1 0 1e-9; Add 0 0 1; Flip 0; Flip 0; Flip 0"
    space = after_a_run(solver, instance, listing, 30_000, acceptance="always")
    heat, rate = np.zeros(20), 1 / (1 + span * 20)
    for child in range(space.batch.children[0] - 1):
        for _ in range(3):
            heat /= 1 + rate
            heat[child % 20] += 20 * rate
    assert child > 1000
    assert space.search.heat * space.search.heat_scale == pytest.approx(heat)


def test_rejecting_duplicates_keeps_a_population_varied():
    solver, (instance,) = helpers.instances_of("knapsack", size=40)
    shares = []
    for duplicates in ("kept", "rejected"):
        settings = {"population": 40, "crossover": "uniform", "duplicates": duplicates}
        space = after_a_run(solver, instance, "PickAny 0; Flip 0; Repair", 10**6, **settings)
        shares.append(len(set(space.batch.fitness[:40])) / 40)
    assert shares[0] < 0.1 and shares[1] > 0.5


@pytest.mark.parametrize("operator", ["tabu", "sweep-annealing", "thermal-cycling"])
def test_weights_beyond_32_bits_keep_exact_totals(tmp_path, operator):
    edges = [[at + 1, (at + step) % 40 + 1] for at in range(40) for step in (1, 7)]
    scores = []
    for factor in (1, 10**11 + 1):
        weights = np.random.default_rng(0).integers(-9, 10, len(edges)) * factor
        text = rows([[40, len(edges)], *np.c_[edges, weights]])
        (tmp_path / "a.mc").write_text(text)
        (run,) = metaopt.solve(tmp_path / "a.mc", operator, budget=300_000).runs
        assert run.best == scoring.maxcut(text, list(map(int, run.solution)))
        scores.append(run.best // factor)
    assert scores[0] == scores[1]


def test_the_smallest_steiner_system_needs_three_columns(tmp_path):
    fano = [[at % 7 + 1, (at + 1) % 7 + 1, (at + 3) % 7 + 1] for at in range(7)]
    (tmp_path / "stn7").write_text(rows([[7, 7], *fano]))
    (run,) = metaopt.solve(tmp_path / "stn7", problem="setcover", budget=5000).runs
    assert run.best == 3
    assert all(any(run.solution[at - 1] == "1" for at in line) for line in fano)
