"""The outer search's parts, on cases whose answers are known."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import metaopt
from metaopt.commands.job import prepare
from metaopt.experiments.race import Record
from metaopt.experiments.ranking import normal_scores
from metaopt.machine.listing import format_listing
from metaopt.machine.terms import draw_term, terms_in, with_terms
from metaopt.operator_file import load_operator
from metaopt.problems.splits import Pool, generated
from metaopt.solvers.interface import OUTCOME
from metaopt.training.baselines import Baselines
from metaopt.training.champion import prune
from metaopt.tuning.numbers import tune_numbers
from tests import helpers


def contest(name, budget, seconds, cost="evaluations", **settings):
    job = prepare(name, {"budget": budget, "cost": cost, "settings": settings, "jobs": 1})
    race = job.race(Pool(supply=generated(job.problems, 0, "training")))
    start = job.candidate(load_operator("one-point"))
    return replace(race, seconds=seconds), lambda text: start.with_program(
        helpers.operator(text).program
    )


def lazy(percent):
    return f"IfRand {percent} 2; PickAny 0; Flip 0"


@given(st.integers(0, 2**32))
def test_normal_scores_are_ranks_within_each_instance(seed):
    rng, outcomes = np.random.default_rng(seed), np.zeros((4, 9), OUTCOME)
    outcomes["quality"], instances = rng.integers(4, size=(4, 9)), rng.integers(3, size=9)
    scores = normal_scores(outcomes, instances)
    for own in (instances == each for each in set(instances)):
        ranks = stats.rankdata(outcomes["quality"][:, own])
        assert scores[:, own].ravel() == pytest.approx(stats.norm.ppf((ranks - 0.5) / len(ranks)))


def test_a_rare_disaster_outweighs_a_slight_gain_in_every_other_run():
    outcomes = np.zeros((2, 40), OUTCOME)
    outcomes["quality"] = [[1.0], [0.999]]
    outcomes["quality"][0, 0] = 0.0
    reckless, steady = normal_scores(outcomes, np.arange(40) % 4).mean(axis=1)
    assert steady > reckless
    outcomes["quality"][0, 0] = 0.998
    bold, steady = normal_scores(outcomes, np.arange(40) % 4).mean(axis=1)
    assert bold > steady


def test_a_race_finds_the_least_lazy_and_keeps_to_its_allowance():
    race, candidate = contest("hamming-p1-64", 100, 0.3)
    entrants = [
        candidate(lazy(percent)) for percent in np.random.default_rng(0).permutation(19) * 5 + 5
    ]
    assert race.run(entrants)[0].program[0].operands[0] == 95
    assert 0 < race.evaluator.runs_made <= race.affordable


def test_a_race_with_a_record_makes_only_the_runs_that_it_lacks():
    race, candidate = contest("hamming-p1-64", 100, 0.05)
    entrants, record = [candidate(lazy(percent)) for percent in (50, 51)], Record()
    race.run(entrants, 2, record)
    known, made = set(record.outcomes), race.evaluator.runs_made
    race.run([*entrants, candidate(lazy(52))], 2, record)
    assert race.evaluator.runs_made - made == len(record.outcomes.keys() - known) > 0
    record.refresh(race.pool, 1.0)
    assert not record.outcomes


def test_pruning_leaves_only_the_lines_that_matter():
    race, candidate = contest("hamming-p1-64", 100, 2)
    padded = "Set 2 1; If 2 3 2; PickZero 1; Flip 1; PickSweep 0; IfRand 70 1; Flip 0"
    assert format_listing(prune(race, candidate(padded)).program) == "PickSweep 0\nFlip 0\n"


def test_tuning_finds_the_mutation_rate_that_theory_gives_for_onemax():
    race, candidate = contest("hamming-p1-64", 3000, 3)
    tuned = tune_numbers(race, candidate("Set 0 4; Binomial 0 0 0; Scatter 0"))
    assert 0.9 < tuned.program[0].operands[1] < 1.6  # a little above 1 for so few bits


@pytest.mark.parametrize(("name", "operator"), [("maxsat", "probsat"), ("setcover", "row-weights")])
def test_terms_at_weight_0_change_no_run(name, operator):
    job = prepare(name, {"budget": 2000, "cost": "evaluations", "jobs": 1})
    race, parent = job.race(Pool(job.problems.examples())), job.candidate(load_operator(operator))
    alphabet = job.solver.alphabet(expert=True)
    drawn = (draw_term(race.rng, alphabet, parent.program) for _ in range(60))
    unseen = ("Heat", "Age", "Feature", "Place", "Progress", "Stirred")  # no draw, and no look
    terms = [one.times(0) for one in drawn if one and one.lines[0].definition.name in unseen]
    child = parent.with_program(with_terms(parent.program, terms))
    assert len(terms_in(child.program)) == len(terms) > 5
    first, second = race.heat([parent, child], 5).outcomes[["value", "found"]].tolist()
    assert first == second


def test_evolution_improves_on_its_first_population(tmp_path):
    options = {"budget": 30_000, "settings": {"size": 150, "ratio": 4.0, "effort": 0.12}}
    training = metaopt.train("maxsat", tmp_path, generations=4, **options)
    assert training.evolution.p_value < 0.05 and training.evolution.effect_size > 0
    assert training.evolution.speedup.evaluations > 1
    stored = load_operator(tmp_path)
    assert stored.sizes == (150, 150) and stored.holds_up_to >= 1


def test_an_expert_with_other_numbers_is_not_called_evolved():
    job = prepare("maxcut", {"settings": {"size": 30}})
    race = replace(job.race(job.split().training), seconds=0.01)
    baselines, expert = Baselines(race, True), job.candidate(load_operator("sweep-annealing"))
    tuned = expert.with_values({"hot": 0.4321})
    champion = baselines.champion(race, [tuned.with_program(tuned.program)], job.split().validation)
    assert champion.operator.tier
    assert tuned.program in [each.program for each in baselines.panel.finalists]
