import io
import json
from contextlib import redirect_stdout
from functools import cache

import pytest

from metaopt.cli import main
from metaopt.experiments.cores import Cores
from tests.folders.support import COMMANDS


@pytest.fixture(scope="session")
def unbroken(tmp_path_factory):
    """The result of each verb's command, run once."""

    @cache
    def run(verb):
        with redirect_stdout(io.StringIO()) as printed:
            assert main([*COMMANDS[verb], "--out", str(tmp_path_factory.mktemp(verb))]) == 0
        return json.loads(printed.getvalue())

    return run


@pytest.fixture
def tasks_run(monkeypatch):
    """The tasks that this process's cores get from now on."""
    seen, original = [], Cores.map

    def watched(self, solver, method, tasks):
        seen.extend(tasks := list(tasks))
        return original(self, solver, method, tasks)

    monkeypatch.setattr(Cores, "map", watched)
    return seen
