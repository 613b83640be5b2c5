"""A user's own objectives on permutations and assignments."""

from itertools import permutations, product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import metaopt
from metaopt.commands.job import prepare
from metaopt.machine.listing import format_listing
from metaopt.operator_file import Operator
from metaopt.solvers.interface import Budget
from tests import helpers
from tests.kinds.test_objectives import numbers, random_program, run_once

EXAMPLE = Path(__file__).parents[2] / "examples" / "tardiness.py"
TABLE = np.random.default_rng(0).normal(size=(5, 5, 5))
KINDS = {
    "permutation": list(permutations(range(5))),
    "assignment": list(product(range(3), repeat=5)),
}


def rugged(solution, table=TABLE):
    return table[np.arange(5), solution, np.roll(solution, 1)].sum()


def own_class(kind, objective=rugged):
    return metaopt.UserClass(objective=objective, instances=[TABLE], size=5, kind=kind, values=3)


@pytest.mark.parametrize("kind", KINDS)
def test_the_best_is_found_and_written_from_1(kind):
    warm = {"acceptance": "annealed", "temperature": 2.0}
    (run,) = metaopt.solve(own_class(kind), budget=2000, settings=warm, jobs=1).runs
    best = max(KINDS[kind], key=lambda each: rugged(np.array(each)))
    assert (run.best, numbers(run)) == (rugged(np.array(best)), [each + 1 for each in best])


@pytest.mark.parametrize("kind", KINDS)
def test_any_program_gives_true_scores_and_keeps_to_its_calls(kind):
    calls, rng = [], np.random.default_rng(0)

    def counted(solution, table):
        calls.append(tuple(solution))
        return rugged(solution, table)

    job = prepare(own_class(kind, counted), {})
    for turn in range(30):
        operator = Operator("random", random_program(rng, job.solver.alphabet(expert=True)))
        changes = {each.name: each.sample(rng) for each in job.solver.searched(capped=False)}
        changes |= {"population": 4 if turn % 3 == 0 else 1, "tournament_size": 2}
        calls.clear()
        runs = run_once(job, operator, Budget(60, "evaluations"), **changes)
        described = format_listing(operator.program), changes
        assert [run.best for run in runs] == [
            rugged(np.subtract(numbers(run), 1)) for run in runs
        ], described
        assert len(calls) <= sum(run.evaluations for run in runs) <= 120, described
        assert set(calls) <= set(KINDS[kind])


@pytest.mark.parametrize(
    ("listing", "parent", "others"),
    [
        ("Set 0 5; Lift 0; Reinsert", range(5), [np.insert(range(4), at, 4) for at in range(5)]),
        ("Set 0 2; BestValue 1 0; Assign 0 1", [0] * 5, [[0, value, 0, 0, 0] for value in (1, 2)]),
    ],
)
def test_an_export_takes_the_objective(tmp_path, listing, parent, others):
    (tmp_path / "a.rm").write_text('#: problems = ["mine"]\n' + helpers.operator(listing).listing)
    names = {}
    exec(metaopt.export(tmp_path / "a.rm").source, names)
    child = names["mutate"](list(parent), names["Objective"](rugged, values=3))
    assert child.tolist() == list(max(others, key=rugged))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [({"kind": "tour"}, "kind must be one of"), ({"kind": "assignment"}, "needs `values`")],
)
def test_a_kind_must_be_whole(fields, cause):
    with pytest.raises(metaopt.InputError, match=cause):
        metaopt.solve(SimpleNamespace(objective=rugged, instances=[TABLE], size=5, **fields))


def test_the_example_trains_and_is_explained(cli):
    words = ("--set", "effort=0.004", "--jobs", 1, "--json")
    training = cli("train", f"{EXAMPLE}:problem", "--generations", 1, "--out", "out", *words).json
    assert training["verdict"] != "worse"
    assert cli("explain", "out", *words).json["mean_flips"] > 0
