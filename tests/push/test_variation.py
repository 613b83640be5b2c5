"""The listings against direct versions of ULTRA and UMAD, written from their descriptions."""

import random
from collections import Counter

import numpy as np
import pytest

from metaopt.machine.variation import mutate
from metaopt.operator_file import load_operator, parse_operator
from metaopt.problems.splits import Trial
from metaopt.solvers.interface import Budget
from metaopt.solvers.push.solver import PushGp
from metaopt.tuning.tuner import bound_candidate
from tests.helpers import instances_of, same_distribution

GENES = ["x", "y", "z", "element_mult"]
# Each gene, and in a nested genome each bracket, is as likely as any other.
EVEN = {"input_weight": 3, "operator_weight": 1, "bracket_weight": 2, "distinct": False}
FIRST = ["(", "x", "y", "(", "z", "(", "x", ")", ")", "y", "(", "element_mult", "z", ")", ")"]
SECOND = ["(", "element_mult", "(", "y", "(", "z", "z", ")", "x", ")", "x", ")"]
CHILDREN = 6000


def children(name, first, second, **settings):
    solver, (instance,) = instances_of("malcev-a1")
    solver = PushGp(solver.family, 1)
    candidate = bound_candidate(solver, load_operator(name), EVEN | settings)
    parents = " ".join(first), " ".join(second)
    return solver.sample(
        candidate.program, candidate.values, Trial(instance, 0), CHILDREN, parents
    )[1]


def parsed(tokens):
    stack = [[]]
    for token in tokens:
        if token == "(":
            stack.append([])
        else:
            done = stack.pop() if token == ")" else token
            stack[-1] += [done] if done != [] else []
    return stack[0]


def flattened(code):
    return (
        [code]
        if isinstance(code, str)
        else ["(", *(t for each in code for t in flattened(each)), ")"]
    )


def balanced(rng, tokens, opener, closer):
    while True:
        levels = np.cumsum([(each == opener) - (each == closer) for each in tokens])
        if not len(strays := np.flatnonzero(levels < 0)):
            return tokens
        if rng.random() < 0.5:
            del tokens[rng.choice([at for at in range(strays[0] + 1) if tokens[at] == closer])]
        else:
            tokens.insert(rng.randrange(strays[0] + 1), opener)


def ultra(rng, alternation, deviation, mutation):
    widths = [len(parsed(each)[0]) for each in (FIRST, SECOND)]
    parents = [
        [*tokens[:-1], *"()" * (max(widths) - width), ")"]
        for tokens, width in zip((FIRST, SECOND), widths, strict=True)
    ]
    child, at = [], 0
    while at < len(parents[0]):
        if rng.random() < alternation:
            parents.reverse()
            at = max(0, at + round(deviation * rng.gauss()))
        else:
            child.append(parents[0][at])
            at += 1
    child = [rng.choice([*GENES, *"()"]) if rng.random() < mutation else each for each in child]
    items = parsed(balanced(rng, balanced(rng, child, *"()")[::-1], *")(")[::-1])
    return flattened(items[0] if len(items) == 1 else items) if items else []


def umad(rng, parent, rate):
    grown = []
    for gene in parent:
        pair = [gene, rng.choice(GENES)] if rng.random() < rate else [gene]
        grown += rng.sample(pair, len(pair))
    return [gene for gene in grown if rng.random() >= rate / (1 + rate)]


def assert_alike(ours, theirs):
    for view in (" ".join, len, lambda child: child.count("("), lambda child: str(child[:3])):
        assert same_distribution(*([view(each) for each in side] for side in (ours, theirs))) > 1e-3


@pytest.mark.parametrize("rates", [(0.1, 1.0, 0.0), (0.02, 3.0, 0.08)])
def test_the_ultra_listing_gives_ultras_children(rates):
    names = "alternation_rate", "alignment_deviation", "mutation_rate"
    ours = children("ultra", FIRST, SECOND, **dict(zip(names, rates, strict=True)))
    rng = random.Random(0)
    assert_alike(ours, [ultra(rng, *rates) for _ in ours])


def test_the_umad_listing_gives_umads_children():
    parent, rng = ["x", "y", "element_mult", "z", "x"], random.Random(0)
    ours = children("umad", parent, parent, mutation_rate=0.2)
    assert_alike(ours, [umad(rng, parent, 0.2) for _ in ours])


def test_subtree_crossover_swaps_any_point_for_any_other():
    ours = children(
        "subtree", ["(", "x", "(", "y", ")", ")"], ["(", "z", ")"], varied=100, crossed=100
    )
    counts = Counter(map(" ".join, ours))
    shapes = ["{}", "( {} ( y ) )", "( x {} )", "( x ( {} ) )"]
    assert counts.keys() == {shape.format(part) for shape in shapes for part in ("z", "( z )")}
    assert min(counts.values()) > 0.85 * CHILDREN / 8


@pytest.mark.parametrize("genome", ["nested", "plushy"])
def test_random_operators_leave_runs_within_their_limits(genome):
    solver, instances = instances_of("random-calculator")
    solver, rng = PushGp(solver.family, 1), np.random.default_rng(0)
    values = {"genome": genome, "max_points": 40, "population": 10, "simplification": 0}
    for _ in range(15):
        program = load_operator("ultra").program
        for _ in range(12):
            program = mutate(rng, solver.alphabet(expert=True), program)
        (run,) = solver.solve(
            program, values, [Trial(instances[0], 0)], Budget(200, "evaluations"), 0
        )
        assert run.size <= 40
        assert run.evaluations <= 200


def test_live_points_are_the_tokens_that_the_result_depends_on():
    parent = ["z", "x", "y", "element_mult", "y", "z", "element_mult", "x", "element_mult"]
    listing = parse_operator("Live 0 0\nCopy 0\nSet 1 99\nSkip 1", "cut at a live token")
    assert {len(child) for child in children(listing, parent, parent)} == {4, 5, 6, 7, 8}
