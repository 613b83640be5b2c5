import csv
import json
import shlex
import shutil

import optuna
import pytest

import metaopt
from metaopt.machine.table import Trait
from metaopt.operator_file import load_operator
from metaopt.problems.classes import load_class
from metaopt.problems.splits import split_for_training, split_for_validation
from tests import helpers
from tests.folders.support import figures

QUICK = {"budget": 600, "generations": 2, "settings": {"effort": 0.15, "offspring": 12}}


@pytest.fixture(scope="module")
def instances(tmp_path_factory):
    folder = helpers.write_knapsacks(tmp_path_factory.mktemp("instances"), 40, size=120)
    for number in range(40):
        (folder / f"s{number}.kp").rename(folder / f"={number}.kp")
    return folder


@pytest.fixture(scope="module")
def training(instances, tmp_path_factory):
    return metaopt.train(instances, tmp_path_factory.mktemp("out ?#%"), jobs=2, **QUICK)


def test_training_beats_the_general_operators_on_unseen_instances(training):
    assert training.general.verdict == "better"
    assert training.general.speedup.evaluations > 2
    assert training.test_instances == 12


def test_the_stored_command_repeats_the_result_with_one_job(training, cli):
    again = cli(*shlex.split(training.command)[1:], "--jobs", 1, "--json").json
    assert figures(again) == figures(training.to_json())
    assert load_operator(again["folder"]).program == load_operator(training.operator).program


def test_the_folder_holds_the_split_the_results_and_a_study(training, tmp_path):
    split = json.loads((training.folder / "split.json").read_text())
    names = [name for side in ("training", "validation", "test") for name in split[side]]
    assert len(set(names)) == len(names) == 40
    with (training.folder / "results.csv").open() as file:
        rows = list(csv.reader(file))[1:]
    assert [row[0] for row in rows] == [f"'{name}" for name in split["test"]]
    assert sum(float(row[1]) for row in rows) / 12 == pytest.approx(training.mean)
    copy = shutil.copy(training.folder / "study.db", tmp_path)
    trials = optuna.load_study(study_name=None, storage=f"sqlite:///{copy}").trials
    assert len(trials) == 4  # three generations, and the champion
    assert "population" in trials[0].params


def test_validation_leaves_out_what_was_trained_on_even_if_renamed(training, instances, tmp_path):
    for number, file in enumerate(sorted(instances.iterdir())):
        (tmp_path / f"copy{number}.kp").write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    result = metaopt.validate(
        training.folder, tmp_path, against="standard", seed=5, settings={"effort": 0.05}
    )
    assert (result.test_instances, result.left_out, result.budget) == (12, 28, 600)


def test_training_overwrites_nothing(training, cli):
    before = training.operator.read_bytes()
    code, _, err = cli("train", "knapsack", "--out", training.folder)
    assert code == 2
    assert "overwrites nothing" in err
    assert training.operator.read_bytes() == before


def test_instances_with_the_same_content_stay_on_one_side(instances, tmp_path):
    for name in ("one", "two"):
        shutil.copytree(instances, tmp_path / name)
    training, validation, test = split_for_training(load_class(tmp_path), 0, 0)
    keys = [each.fingerprint for each in (*training.instances, *validation.instances, *test)]
    assert len(set(keys)) == len(keys) == 40
    assert split_for_training(load_class(tmp_path), 1, 0).test[0].fingerprint != keys[-12]


def test_a_generator_never_trains_on_its_test_instances():
    tiny = load_class("hamming-p1-32").with_options({"size": 7})
    training, validation, test = split = split_for_training(tiny, 0, 30)
    used = {trial.instance.fingerprint for trial in training.take(64) + validation.take(64)}
    _, later = split_for_validation(tiny, 1, 30, split.seen(), tuning=False)
    assert used.isdisjoint(instance.fingerprint for instance in test + later)


def test_with_nothing_to_gain_training_returns_a_baseline(tmp_path):
    options = QUICK | {"settings": {"size": 5, "effort": 0.1, "offspring": 12}, "budget": 8000}
    result = metaopt.train("knapsack", tmp_path, **options)
    assert (result.verdict, result.baseline) == ("no difference", result.entries[0].name)
    assert f"beats {result.baseline}, so use that" in result.summary


def test_the_published_preset_uses_only_the_papers_instructions_and_ga(cli):
    words = ["hamming-p1-32", "--preset", "published", "--budget", 500, "--generations", 1]
    result = cli("train", *words, "--set", "effort=0.1", "--json").json
    champion = load_operator(result["operator"])
    assert all(line.has(Trait.PUBLISHED) for line in champion.program)
    assert champion.parameters["population"] == 100
    assert {entry["name"] for entry in result["entries"]} >= {"uniform", "one-point"}
