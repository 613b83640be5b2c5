from dataclasses import replace

import numpy as np
import pytest

import metaopt
from metaopt.commands.job import prepare
from metaopt.problems.splits import Pool, Trial, generated
from metaopt.selection.schemes import SCHEMES
from metaopt.solvers.interface import Budget
from metaopt.training.outer_selection import choose_parents
from metaopt.tuning.tuner import perturb
from tests import helpers


# On NK, proportional selection and DOF press too weakly to be told from chance.
@pytest.mark.parametrize("model", ["generational", "steady-state"])
@pytest.mark.parametrize("scheme", sorted(SCHEMES.keys() - {"proportional", "dof"}))
def test_every_scheme_drives_the_ga_beyond_random_selection(scheme, model):
    def mean_best(**settings):
        settings |= {"size": 20, "model": model, "acceptance": "always", "replacement": "random"}
        options = {"runs": 30, "budget": 600, "cost": "evaluations", "jobs": 1}
        return metaopt.solve("nk", settings=settings | {"population": 20}, **options).mean_best

    assert mean_best(selection=scheme, tournament_size=4) > mean_best(tournament_size=1)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_run_with_any_scheme_does_not_depend_on_earlier_runs(scheme):
    solver, instances = helpers.instances_of("maxsat", 2, size=15)
    trials, program = (
        [Trial(each, 0) for each in instances],
        helpers.operator("PickAny 0; Flip 0").program,
    )
    values, budget = (
        helpers.values_for(solver, population=8, selection=scheme),
        Budget(110, "evaluations"),
    )
    assert solver.solve(program, values, trials, budget, 0)[1:] == solver.solve(
        program, values, trials[1:], budget, 0
    )


def test_under_lexicase_the_best_total_is_reported_and_not_a_specialist(cli, tmp_path):
    (tmp_path / "a.cnf").write_text("p cnf 1 4\n-1 0\n1 0\n1 0\n1 0\n")
    result = cli(
        "solve", "a.cnf", "--set", "selection=lexicase", "--budget", 2000, "--runs", 9, "--json"
    ).json
    assert {(run["solution"], run["best"]) for run in result["runs"]} == {("1", 1)}


@pytest.mark.parametrize("verb", ["solve", "train"])
def test_a_scheme_that_needs_tests_says_so(cli, verb):
    code, _, err = cli(verb, "knapsack", "--set", "selection=doc")
    assert code == 2
    assert "doc selection needs an outcome for each test, and knapsack problems have none" in err


def race_for(name, budget):
    job = prepare(name, {"jobs": 1, "budget": budget})
    return job, job.race(Pool(supply=generated(job.problems, 0, "tests")))


@pytest.mark.parametrize("scheme", SCHEMES)
def test_at_the_meta_level_every_scheme_prefers_the_better_operators_at_about_one_cost(scheme):
    job, race = race_for("hamming-p1-64", 300)
    listings = [f"IfRand {percent} 2; PickAny 0; Flip 0" for percent in [99] * 4 + [1] * 16]
    candidates = [job.candidate(helpers.operator(listing)) for listing in listings]
    parents, ranking = choose_parents(race, candidates, 4000, scheme)
    assert set(ranking[:4]) == set(candidates[:4])
    # Chance gives the four 0.2, with a standard error of 0.006, and a tournament of six 1 - 0.8^6.
    least = 0.28 if scheme == "proportional" else 0.97 if "lexicase" in scheme else 0.7
    assert np.mean([parent in candidates[:4] for parent in parents]) > least
    assert job.evaluator.runs_made == pytest.approx(20 * 32, rel=0.11)


def test_training_runs_under_another_outer_scheme(cli):
    options = ["--set", "outer_selection=sfimx", "--set", "effort=0.15", "--set", "offspring=12"]
    result = cli("train", "knapsack", "--budget", 500, "--generations", 2, *options, "--json").json
    assert result["general"]["verdict"] == "better"


def test_the_scheme_and_its_parameters_are_genes():
    job, race = race_for("maxsat", 100)
    race = replace(race, budget=replace(race.budget, work_cap=16))
    candidate, seen = job.candidate(helpers.operator("Nop")), []
    for _ in range(3000):
        candidate = perturb(race, candidate.with_values({"population": 10}))
        seen.append(candidate.values)
    assert {values["selection"] for values in seen} == set(SCHEMES)
    assert len({values["sample_rate"] for values in seen}) > 5
