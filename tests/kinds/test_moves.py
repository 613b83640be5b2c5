"""What each move does, in exported operators, and that compiled ones do the same."""

import textwrap

import numpy as np
import pytest

import metaopt
from metaopt.operator_file import load_operator
from metaopt.problems.classes import load_class
from tests import helpers
from tests.kinds import scoring, texts

PARENT = [3, 1, 4, 8, 5, 7, 2, 6]
TIMES = np.random.default_rng(0).integers(1, 50, (8, 3))


def exported(operator, problem):
    names = {}
    exec(metaopt.export(operator, problem=problem).source, names)
    return names


@pytest.mark.parametrize(
    ("move", "child"),
    [
        ("Swap 0 1", [3, 5, 4, 8, 1, 7, 2, 6]),
        ("Swap 0 4", PARENT),
        ("Reverse 1 0", [3, 5, 8, 4, 1, 7, 2, 6]),
        ("Join 0 1", [3, 1, 5, 8, 4, 7, 2, 6]),
        ("Carry 0 1 4", [3, 4, 8, 5, 1, 7, 2, 6]),
        ("Inc 4; Carry 1 0 4", [3, 5, 7, 1, 4, 8, 2, 6]),
        ("Set 4 9; Carry 0 1 4", PARENT),
        ("Bridge 2 0 3 1", [3, 1, 7, 2, 5, 4, 8, 6]),
        ("Set 4 -1; PickAlong 1 0 4; Swap 0 1", [3, 6, 4, 8, 5, 7, 2, 1]),
        ("Lift 0; Lift 1", [3, 4, 8, 7, 2, 6, 5, 1]),
    ],
)
def test_a_move_gives_its_child(tmp_path, move, child):
    operator = helpers.operator(f"Set 0 1; Set 1 5; Set 2 2; Set 3 8; {move}")
    names = exported(operator, "flowshop")
    problem = names["Jobs"](TIMES) if "Jobs" in names else None
    assert (names["mutate"](np.subtract(PARENT, 1), problem) + 1).tolist() == child
    # In this layout the child alone costs least, so a compiled run reports it.
    places = np.diag(np.arange(8) + 1)
    items = np.diag(-np.argsort(child) - 1)
    (tmp_path / "a.qap").write_text(texts.rows([[8], *places, *items]))
    (tmp_path / "start").write_text(texts.rows([PARENT]))
    if "Lift" not in move:
        options = {"start": tmp_path / "start", "budget": 2, "cost": "evaluations"}
        (run,) = metaopt.solve(tmp_path / "a.qap", operator, **options).runs
        assert run.solution.split() == list(map(str, child))


@pytest.mark.parametrize("item", range(1, 9))
def test_reinserting_finds_the_best_place(item):
    names = exported(helpers.operator(f"Set 0 {item}; Lift 0; Reinsert"), "flowshop")
    child = names["mutate"](np.subtract(PARENT, 1), names["Jobs"](TIMES)) + 1
    rest, text = [each for each in PARENT if each != item], texts.paired(TIMES)
    spans = [scoring.flowshop(text, [*rest[:at], item, *rest[at:]]) for at in range(8)]
    assert scoring.flowshop(text, child) == min(spans)


def arguments(model):
    """What a user would give the exported class."""
    if hasattr(model, "adjacent"):
        first = np.arange(model.size).repeat(np.diff(model.starts))
        return {"size": model.size, "edges": np.c_[first, model.adjacent], "colours": 3}
    names = {"points": "coordinates", "times": "times", "a": "a", "b": "b"}
    return {"metric": "EUC_2D"} | {key: getattr(model, name, None) for key, name in names.items()}


@pytest.mark.parametrize(
    ("name", "write", "score"),
    [
        ("chained-lin-kernighan", texts.cities, scoring.tsp),
        ("iterated-greedy", texts.shop, scoring.flowshop),
        ("robust-tabu", texts.layout, scoring.qap),
        ("tabucol", texts.graph, scoring.conflicts),
    ],
)
def test_an_export_called_as_its_header_shows_finds_the_best(tmp_path, name, write, score):
    (problem,), size = load_operator(name).problems, 9
    (tmp_path / "a").write_text(text := write(np.random.default_rng(1), size))
    settings = {"colours": 3} if problem == "colouring" else {}
    problems = load_class(tmp_path / "a", problem, settings=settings)
    names = exported(name, problem) | arguments(problems.instances[0].model)
    names.update(parent=np.arange(size) * (not settings), rng=np.random.default_rng(0))
    lines = textwrap.dedent(names["__doc__"].split("\n\n")[1]).splitlines()
    call = next(at for at, line in enumerate(lines) if line.startswith("child"))
    exec("\n".join(lines[:call]), names)
    values = [first := score(text, names["parent"] + 1)]
    for _ in range(120):
        exec(lines[call], names)
        values.append(score(text, names["child"] + 1))
        accepted = "tabu" in name or values[-1] == min(values)
        names.update(accepted=accepted, parent=names["child" if accepted else "parent"])
        exec("\n".join(lines[call + 1 :]), names)
    assert first > min(values) == metaopt.solve(problems, name, budget=100_000).mean_best
