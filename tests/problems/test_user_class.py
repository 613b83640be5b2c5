import json
from pathlib import Path
from types import SimpleNamespace

import ioh
import numba
import numpy as np
import pytest

import metaopt

EXAMPLE = Path(__file__).parents[2] / "examples" / "scheduling.py"


def distance(bits, instance):
    target, weights = instance
    return (weights * (bits != target)).sum()


def sample(rng):
    return rng.integers(2, size=30), rng.integers(1, 9, 30)


def test_python_and_numba_objectives_give_the_same_runs_with_any_number_of_jobs():
    results = [
        metaopt.solve(
            metaopt.UserClass(objective=objective, sample=sample, size=30, maximise=False),
            runs=6,
            budget=150,
            jobs=jobs,
        ).runs
        for objective in (distance, numba.njit(distance))
        for jobs in (1, 2)
    ]
    assert all(runs == results[0] for runs in results)
    for run in results[0]:
        instance = sample(np.random.default_rng(int(run.instance.rpartition("-")[2])))
        assert run.best == distance(np.array(list(run.solution), int), instance)


def test_any_object_will_do_and_sizes_may_differ():
    problem = SimpleNamespace(
        objective=lambda bits, _: sum(bits), instances={"a": 5, "b": 200}, size=lambda size: size
    )
    runs = metaopt.solve(problem, budget=6000, jobs=1).runs
    assert [(run.instance, run.best) for run in runs] == [("a", 5), ("b", 200)]


def raises_when_good(bits, limit):
    if bits.sum() > limit:
        raise ValueError("too good")
    return float(bits.sum())


def nan_when_good(bits, limit):
    return np.nan if bits.sum() > limit else float(bits.sum())


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("compile_it", [lambda function: function, numba.njit])
@pytest.mark.parametrize(
    ("objective", "cause"), [(raises_when_good, "too good"), (nan_when_good, "nan")]
)
def test_a_failing_objective_names_the_instance(objective, cause, compile_it, jobs):
    instances = {"fine": 40, "odd": 35, "also fine": 41}
    problem = metaopt.UserClass(objective=compile_it(objective), instances=instances, size=40)
    with pytest.raises(metaopt.InputError, match=f"instance odd: .*{cause}"):
        metaopt.solve(problem, jobs=jobs)


def test_finished_generations_outlive_a_failing_objective(tmp_path):
    def objective(bits, weights):
        return np.nan if (tmp_path / "out" / "latest.rm").exists() else bits @ weights

    problem = metaopt.UserClass(objective=objective, sample=lambda rng: rng.normal(size=6), size=6)
    with pytest.raises(metaopt.InputError, match="instance problem-seed-"):
        metaopt.train(problem, tmp_path / "out", budget=10, jobs=1, settings={"effort": 0.01})
    assert metaopt.solve("hamming-p1-32", tmp_path / "out" / "latest.rm").runs


def test_the_example_trains_and_its_operator_explains_and_exports(cli):
    trained = cli(
        "train",
        f"{EXAMPLE}:problem",
        "--budget",
        150,
        "--generations",
        1,
        "--set",
        "effort=0.25",
        "--json",
    ).json
    assert trained["verdict"] == "better"
    assert trained["mean"] < trained["baseline_mean"]
    assert (
        cli("explain", trained["folder"], "--bits", 12, "--jobs", 1, "--json").json["mean_flips"]
        > 0
    )
    assert "class Objective" in cli("export", trained["folder"]).out


@pytest.mark.parametrize("function", [1, 2, 19, 22])
def test_pbo_solutions_score_the_same_in_ioh(function):
    for run in metaopt.solve(
        "pbo", runs=3, settings={"function": function, "size": 16}, jobs=1
    ).runs:
        number = int(run.instance.rpartition("-i")[2])
        problem = ioh.get_problem(function, number, 16, ioh.ProblemClass.PBO)
        assert problem(list(map(int, run.solution))) == run.best


def test_the_log_is_the_one_that_ioh_writes(tmp_path):
    theirs = ioh.get_problem(1, 1, 20, ioh.ProblemClass.PBO)
    logger = ioh.logger.Analyzer(root=str(tmp_path), folder_name="theirs")
    calls = []
    problem = metaopt.UserClass(
        objective=lambda bits, _: calls.append(bits) or bits.sum(), size=20, instances=[0]
    )
    metaopt.solve(problem, "one-point", budget=40, ioh_log=tmp_path / "ours", jobs=1)
    theirs.attach_logger(logger)
    for bits in calls[-40:]:
        theirs(bits)
    theirs.reset()
    logger.close()
    indexes, rows = [], []
    for folder in (tmp_path / "theirs", tmp_path / "ours"):
        indexes.append(json.loads(next(folder.glob("*.json")).read_text()))
        rows.append(np.loadtxt(folder / indexes[-1]["scenarios"][0]["path"], skiprows=1))
    assert indexes[0].keys() == indexes[1].keys()
    assert indexes[0]["scenarios"][0]["runs"] == indexes[1]["scenarios"][0]["runs"]
    assert rows[0][:-1].tolist() == rows[1][:-1].tolist()
    assert rows[0][-1, 0] == rows[1][-1, 0] == 40
