from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from metaopt.machine.simplifier import simplify
from tests import helpers
from tests.machine.interpreter import CONTROL, MEANINGS, ByPlace, Machine, Wyrand, first_child


def alphabet_of(solver, published):
    alphabet = replace(solver, published=published).alphabet(expert=False)
    known = [each for each in alphabet.definitions if each.name in (*MEANINGS, *CONTROL)]
    return replace(alphabet, definitions=tuple(known))


def without_rare_chances(program):
    """For those, the compiler draws the gaps between passes: the same law, but other draws."""
    return tuple(
        line.with_operand(0, 30 + abs(line.operands[0]) % 70)
        if line.definition.name == "IfRand"
        else line
        for line in program
    )


@pytest.mark.parametrize(("published", "size"), [(True, 9), (False, 9), (False, 131)])
def test_random_programs_make_the_interpreters_children(published, size):
    solver, (instance,) = helpers.instances_of("knapsack", size=size)
    rng, alphabet, moving = np.random.default_rng(size), alphabet_of(solver, published), 0
    for _ in range(120):
        program = without_rare_chances(helpers.random_program(rng, alphabet, rng.integers(2, 18)))
        parents, children = helpers.sample(solver, program, instance, 6, seed=3)
        expected = [first_child(program, instance, one, 3, at) for at, one in enumerate(parents)]
        assert children.tolist() == expected, program
        moving += (parents != children).any()
    assert moving > 15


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


@pytest.mark.parametrize("published", [True, False])
def test_simplifying_changes_no_child(published):
    solver, (instance,) = helpers.instances_of("knapsack", size=7)
    rng, alphabet, removed = np.random.default_rng(0), alphabet_of(solver, published), 0
    for _ in range(500):
        program = helpers.random_program(rng, alphabet, rng.integers(2, 16), number_lines=True)
        simple = simplify(program)
        removed += len(program) - len(simple)
        for seed in range(4):
            parent, draws = rng.integers(2, size=7, dtype=np.int8), ByPlace(seed)
            long, short = (
                Machine(instance.model, parent, draws, draws).child(each)
                for each in (program, simple)
            )
            assert long == short, program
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
