"""Every command, on each family of permutations and assignments."""

import base64
import re
from pathlib import Path

import pytest

import metaopt

QUICK = ("--set", "effort=0.002", "--budget", 4000, "--jobs", 1)
CLASSES = {
    "tsp": ("--set", "size=30"),
    "flowshop": ("--set", "size=12", "--set", "machines=4"),
    "qap": ("--set", "size=10"),
    "colouring": ("--set", "size=30", "--set", "colours=5"),
}


@pytest.mark.parametrize("name", CLASSES)
def test_a_trained_operator_is_drawn_explained_validated_and_exported(cli, name):
    words = (*CLASSES[name], *QUICK, "--json")
    training = cli("train", name, "--generations", 1, "--out", "out", *words).json
    assert not training["maximised"]
    assert {entry["tier"] for entry in training["entries"]} >= {"general", "expert"}
    picture = re.search(r'id="solution" src="[^,]*,(.*?)"', Path("out/report.html").read_text())
    assert b"<path" in base64.b64decode(picture[1])
    assert cli("explain", "out", name, *words).json["mean_flips"] >= 0
    assert cli("validate", "random-swap", name, *words).json["verdict"] == "worse"
    assert "def mutate" in cli("export", "out").out


def test_tuning_works_on_permutations(cli):
    words = (*CLASSES["qap"], *QUICK, "--operator", "robust-tabu", "--trials", 5, "--json")
    assert cli("tune", "qap", *words).json["trials"] == 5


def test_a_run_on_permutations_is_logged_for_iohanalyzer(tmp_path):
    options = {"budget": 200, "cost": "evaluations", "settings": {"size": 12}, "jobs": 1}
    (run,) = metaopt.solve("qap", "random-swap", ioh_log=tmp_path / "log", **options).runs
    (data,) = (tmp_path / "log").rglob("*.dat")
    assert float(data.read_text().split()[-1]) == run.best


def test_a_flow_shops_first_sequence_is_cut_short_by_the_time():
    def first_run(**limit):
        return metaopt.solve("flowshop", settings={"size": 1500}, runs=1, **limit).runs[0]

    whole, cut = first_run(budget=1), first_run(time="100us")
    assert sorted(cut.solution.split()) == sorted(whole.solution.split())
    assert cut.best > whole.best
