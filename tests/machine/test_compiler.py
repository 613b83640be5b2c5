from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from metaopt.machine.listing import format_listing
from metaopt.machine.simplifier import simplify
from metaopt.machine.table import INSTRUCTIONS
from tests import helpers
from tests.machine.interpreter import CONTROL, MEANINGS, ByPlace, Machine, Wyrand, first_child

WORLDS = {
    "knapsack": {},
    "maxsat": {"weights": 5, "ratio": 6},
    "qubo": {"degree": 3},
    "setcover": {"rows": 7, "coverage": 2},
}


def alphabet_of(solver, published):
    return replace(solver, published=published).alphabet(expert=True)


def test_the_interpreter_and_its_worlds_cover_every_instruction():
    solvers = [helpers.instances_of(name)[0] for name in WORLDS]
    covered = {each.name for solver in solvers for each in alphabet_of(solver, False).definitions}
    on_bits = {each.name for each in INSTRUCTIONS.values() if each.group in solvers[0].groups}
    on_bits -= {"Saving", "PickCostly", "EachCostly"}  # see test_binary_programs.py
    assert on_bits == covered == {*MEANINGS, *CONTROL}


def without_rare_chances(program):
    """For those, the compiler draws the gaps between passes: the same law, but other draws."""
    return tuple(
        line.with_operand(0, 30 + abs(line.operands[0]) % 70)
        if line.definition.name == "IfRand"
        else line
        for line in program
    )


@pytest.mark.parametrize(
    ("name", "published", "size"),
    [
        ("knapsack", True, 9),
        ("knapsack", False, 131),
        ("qubo", False, 75),
        *((name, False, 9) for name in WORLDS),
    ],
)
def test_random_programs_make_the_interpreters_children(name, published, size):
    solver, (instance,) = helpers.instances_of(name, size=size, **WORLDS[name])
    rng, alphabet, moving = np.random.default_rng(size), alphabet_of(solver, published), 0
    for _ in range(120):
        program = without_rare_chances(helpers.random_program(rng, alphabet, rng.integers(2, 18)))
        parents, children = helpers.sample(solver, program, instance, 6, seed=3)
        expected = [first_child(program, instance, one, 3, at) for at, one in enumerate(parents)]
        assert children.tolist() == expected, format_listing(program)
        moving += (parents != children).any()
    assert moving > 15


@pytest.mark.parametrize(
    ("name", "listing"),
    [
        ("knapsack", "Set 0 2.5; Set 1 1.5; Asymmetric 0 1"),
        ("knapsack", "Set 0 5; Scatter 0; Repair"),
        ("knapsack", f"Progress 0 {3 * 2**50}; Flip 0"),
        ("maxsat", "Rpt 3 3; PickViolated 0; PickNext 0; Flip 0"),
        ("maxsat", "PickViolated 0; Width 1; Flip 1"),
        ("maxsat", "PickAny 0; Damage 1 0 3; Flip 1"),
        ("maxsat", "Rpt 3 2; PickNear 0; Flip 0"),
        ("maxsat", "Rpt 4 4; Raise 3; PickImproving 0; Flip 0; Decay 0.7; Improving 1; Flip 1"),
        ("maxsat", "Harden 1; Flip 1; Raise 9; PickViolated 0; Weight 1 2; Flip 1; Flip 0"),
        ("maxsat", "PickViolated 0; EachIn 0 3; Damage 1 0; Power 1 -1.5; Raffle 0 1; Commit"),
        (
            "maxsat",
            "Rpt 4 4; PickAny 0; Stirred 1 0; If 1 2 1; Flip 3; Flip 0; Stirred 1 0; Flip 1",
        ),
        ("maxsat", "Rpt 4 3; PickViolated 0; Stress 0.2; Flip 0; Strain 1 0 3; Flip 1"),
        ("maxsat", "Set 1 0.4; Rpt 3 2; Sweep 0 1; Flip 0"),
        ("maxsat", "Set 1 2; Rpt 4 3; PickGreatest 0; Forbid 0 1; Flip 0"),
        ("setcover", "Set 0 5; Scatter 0; Repair; Lead 1 3; Flip 1"),
        ("setcover", "Raise 9; EachOne 0 4; Score 1 0; Cheapness 2 0; Mul 1 1 2; Bid 0 1; Commit"),
        ("setcover", "EachZero 0 2; Place 1 0; Mark 0 1 1; PickAny 0; Note 1 0 1 9; Flip 1"),
        ("setcover", "Restart; Restore; Stall 1 3; Flip 1"),
        ("qubo", "Cooling 1 0.1 0.4; Rpt 3 2; Sweep 0 1; Flip 0"),
        ("qubo", "Set 1 2; Rpt 4 3; PickGreatest 0; Forbid 0 1; Flip 0; Tabu 1 0 4; Flip 1"),
        ("qubo", "Once 2; Ones 0; Store 0 3; Load 1 11; Flip 1"),
        ("qubo", "Set 0 4; Rpt 3 2; Scatter 0; Merge"),
        ("qubo", "Rpt 3 2; PickNear 0; Flip 0"),
        ("qubo", "PickAny 0; Unrest 1 0 4; Flip 1"),
    ],
)
def test_instructions_that_random_programs_seldom_expose(name, listing):
    """Here each decides which bits flip."""
    solver, (instance,) = helpers.instances_of(name, size=9, **WORLDS[name])
    program = helpers.operator(listing).program
    parents, children = helpers.sample(solver, program, instance, 60)
    expected = [first_child(program, instance, one, 0, at) for at, one in enumerate(parents)]
    assert children.tolist() == expected != parents.tolist()


@pytest.mark.parametrize(
    "listing",
    [
        "Rpt 9 18; Inc 3; IfRand 12 6; Ivt -3",
        "Rpt 9 18; Inc 3; IfRand 12 6; Ivt -3; Stp",
        "Rpt 20 4; Dec 3; Inc 2; IfRand 8 1; Ivt -3; Ivt -2",
        "Rpt 9 4; Rpt 30 3; Inc 1; IfRand 2 1; Ivt -1; Ivt -1",
    ],
)
def test_loops_with_rare_chances_keep_their_distribution(listing):
    solver, (instance,) = helpers.instances_of("knapsack", size=6)
    program = helpers.operator(listing).program
    parents, children = helpers.sample(solver, program, instance, 4000)
    draws = Wyrand(1)
    expected = np.array([Machine(None, one, draws, draws).child(program) for one in parents])
    labels = (helpers.move_labels(parents, each) for each in (children, expected))
    assert helpers.same_distribution(*labels) > 1e-3


@pytest.mark.parametrize(
    ("name", "published"), [("knapsack", True), *((name, False) for name in WORLDS)]
)
def test_simplifying_changes_no_child(name, published):
    solver, (instance,) = helpers.instances_of(name, size=7, **WORLDS[name])
    rng, alphabet, removed = np.random.default_rng(0), alphabet_of(solver, published), 0
    for _ in range(500):
        program = helpers.random_program(rng, alphabet, rng.integers(2, 16), number_lines=True)
        simple = simplify.__wrapped__(program)  # a cached twin would have other line numbers
        removed += len(program) - len(simple)
        for seed in range(4):
            parent, draws = rng.integers(2, size=7, dtype=np.int8), ByPlace(seed)
            long, short = (
                Machine(instance.model, parent, draws, draws).child(each)
                for each in (program, simple)
            )
            assert long == short, format_listing(program)
    assert removed > 1000


def test_standard_mutation_flips_a_binomial_number_of_bits():
    solver, (instance,) = helpers.instances_of("hamming-p1-64")
    program = helpers.operator("Set 0 1; Binomial 0 0 0; Scatter 0").program
    parents, children = helpers.sample(solver, program, instance, 20_000)
    expected = stats.binom(64, 1 / 64).rvs(20_000, random_state=0)
    assert helpers.same_distribution((parents != children).sum(axis=1), expected) > 1e-3


@pytest.mark.parametrize(
    "listing",
    [
        "Rpt 2147483647 9; Rpt 2147483647 9; Rpt 2147483647 9; PickAny 0; Flip 0; Ivt -0",
        "Set 0 1e308; Add 0 0 0; Sub 1 0 0; Ivt -5; Ivt -1; Flip 1; Loop 1 1; Scatter 0; Scatter 1",
        "Set 0 1e308; Mul 0 0 0; Binomial 1 0 1; Scatter 1; Asymmetric 0 0",
        "PowerLaw 2 -1e300; Flip 2; PowerLaw 2 1e300; Flip 2",
        "PickBest 0 0 ratio 1e308; Flip 0; PickTop 0 core -1e308; Flip 0; PickTop 0 core 0; Flip 0",
        "Size 0 5; Rpt 99999 3; Scatter 0; Repair; Asymmetric 0 0",
    ],
)
def test_extreme_programs_end_with_a_bit_string(listing):
    solver, (instance,) = helpers.instances_of("knapsack", size=30)
    _, children = helpers.sample(solver, helpers.operator(listing).program, instance, 50)
    assert set(children.ravel()) <= {0, 1}
