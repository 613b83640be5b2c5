import shutil
from collections import Counter

import numpy as np
import pytest
from optuna.trial import TrialState

import metaopt
from metaopt.operator_file import load_operator
from metaopt.problems.classes import load_class
from metaopt.problems.splits import split_for_training
from tests import helpers
from tests.folders.support import COMMANDS, study_of, trials_of

QUICK = {"budget": 200, "jobs": 1, "settings": {"effort": 0.003}}
# On 30 bits it does nothing unless the constant is raised.
TIMID = "#: constants.share = { value = 0.02, range = [0.02, 0.2] }\nSize 0 share\nScatter 0\n"


def test_three_trials_and_three_more_are_six_in_one_go(unbroken, cli):
    whole = unbroken("tune")
    assert cli(*COMMANDS["tune"], "--trials", 3, "--out", "out").json["trials"] == 3
    assert trials_of("out") == trials_of(whole["folder"])[:3]
    extended = cli(*COMMANDS["tune"], "--out", "out").json
    same = ("listing", "mean", "baseline_mean", "best_parameters", "interval")
    assert [extended[key] for key in same] == [whole[key] for key in same]
    assert (extended["looks"], whole["looks"]) == (2, 1)
    assert "reuses the test set, so p-values are multiplied by 2" in extended["summary"]
    p_values = [[each["p_value"] for each in one["entries"][1:4]] for one in (extended, whole)]
    assert p_values[0] == pytest.approx(np.minimum(2 * np.array(p_values[1]), 1))
    assert min(p_values[1]) < 0.5
    assert trials_of("out") == trials_of(whole["folder"])
    assert (
        "trials was 24, and is now 3" in cli(*COMMANDS["tune"], "--trials", 3, "--out", "out").err
    )


def test_a_trial_holds_only_the_parameters_that_matter(unbroken):
    trials = study_of(unbroken("tune")["folder"]).trials
    for params in (trial.params for trial in trials):
        operator = load_operator(params["operator"])
        assert operator.tier == "general"
        own = {f"{params['operator']}.{each.name}" for each in operator.constants}
        assert {name for name in params if "." in name} == own
        assert ("temperature" in params) == (params["acceptance"] == "annealed")
        assert ("crossover" in params) == (params["population"] > 1)
        assert ("crossover_rate" in params) == (params.get("crossover", "none") != "none")
    assert len({frozenset(trial.params) for trial in trials}) > 4
    assert any(trial.params["population"] == 30 for trial in trials[:10])  # a known good setting


def test_a_pruned_trial_is_never_the_best_and_the_best_ran_on_every_instance(tmp_path, tasks_run):
    weights, bonus = np.random.default_rng(0).normal(size=(37, 20)), Counter()
    problems = metaopt.UserClass(
        objective=lambda bits, at: bits @ weights[at] + bonus[str(at)],
        size=20,
        instances={str(at): at for at in range(37)},
    )
    training = [
        each.name for each in split_for_training(load_class(problems), 0, 0).training.instances
    ]
    assert len(training) == 18
    # The mean of a trial that stops early depends mostly on which instances it has met.
    bonus.update({name: 1000 * at for at, name in enumerate(training)})
    result = metaopt.tune(problems, tmp_path, trials=24, **QUICK | {"budget": 30})
    study = study_of(result.folder)
    best, pruned = study.best_trial, study.get_trials(states=[TrialState.PRUNED])
    assert (best.number, best.params) == (result.best_trial, result.best_parameters)
    assert len(pruned) == result.pruned
    assert max(trial.user_attrs["partial_mean"] for trial in pruned) > best.user_attrs["mean"]
    assert all(trial.value <= best.value for trial in pruned)
    assert all(trial.user_attrs["runs"] < best.user_attrs["runs"] for trial in pruned)

    scored = [Counter(each.instance.name for each in task.trials) for task in tasks_run]
    assert best.user_attrs["runs"] == 4 * 18
    assert Counter(training * 4) in scored


def test_an_operators_constant_is_tuned_and_what_is_set_is_not(cli, tmp_path):
    (tmp_path / "timid.rm").write_text(TIMID)
    words = ["--operator", "timid.rm", "--set", "population=100", "--set", "crossover=none"]
    result = cli(*COMMANDS["tune"], *words, "--budget", 1050, "--cost", "evaluations").json
    trials = study_of(result["folder"]).trials
    assert trials[0].params["timid.rm.share"] == 0.02
    assert result["best_parameters"]["timid.rm.share"] > 1 / 30
    assert not any(trial.params.keys() & {"population", "crossover"} for trial in trials)
    runs = metaopt.solve("maxcut", result["folder"], runs=3, settings={"size": 30}).runs
    assert all(950 < run.evaluations <= 1050 for run in runs)


def test_tuning_a_trained_operator_tests_only_on_what_it_never_saw(tmp_path):
    files = helpers.write_knapsacks(tmp_path / "files", 20)
    first = metaopt.tune(files, tmp_path / "first", trials=1, **QUICK)
    again = metaopt.tune(
        files, tmp_path / "again", trials=2, operator=first.folder, seed=1, **QUICK
    )
    assert again.left_out > 0
    assert set(again.instances) < set(first.instances)
    assert load_operator(again.folder).trained_on > load_operator(first.folder).trained_on
    seen = shutil.ignore_patterns(*first.instances)
    with pytest.raises(metaopt.InputError, match="trained on every test instance"):
        test = shutil.copytree(files, tmp_path / "seen", ignore=seen)
        metaopt.tune(files, tmp_path / "third", operator=first.folder, test=test, **QUICK)


def test_the_outer_loops_settings_are_tuned_on_request(cli):
    words = ["--outer", "--trials", 3, "--set", "offspring=4", "--set", "search=linear-gp"]
    result = cli(*COMMANDS["tune"], *words).json
    trials = study_of(result["folder"]).trials
    assert trials[0].params == {"outer_selection": "tournament", "racing": True}
    assert any(trial.params.keys() == {"outer_selection"} for trial in trials)
    assert "--outer" in load_operator(result["folder"]).command
