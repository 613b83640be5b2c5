"""The calculator's search looks up the cases that it has run before."""

import pytest

import metaopt
from metaopt.solvers.push.judges import keypad


@pytest.mark.parametrize(
    ("problem", "settings"),
    [
        ("calculator-full", {}),
        ("calculator-full", {"instructions": "all", "entry_calls": 0.3, "entry_share": 0.5}),
        ("calculator", {"tag_matching": "nearest", "entry_share": 0.5, "tag_limit": 2400}),
        ("two-digit-calculator", {"selection": "downsampled-lexicase"}),
    ],
)
def test_runs_are_those_that_would_be_made_without_looking_up(monkeypatch, problem, settings):
    def runs():
        options = {"runs": 3, "budget": 3000, "settings": {"simplification": 0, **settings}}
        found = metaopt.solve(problem, jobs=1, **options).runs
        return [(each.solution, each.found_at, each.costs["tokens"]) for each in found]

    looked_up, prepared = runs(), []
    monkeypatch.setattr(keypad, "replace", lambda setup, **_: prepared.append(setup) or setup)
    assert runs() == looked_up
    assert prepared
