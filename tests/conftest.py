import json
import shutil
import signal
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from metaopt.cli import main

# A background job ignores Ctrl-C, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


class Finished(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    @property
    def refusal(self):
        assert (self.code, self.out) == (2, ""), self.out + self.err
        return self.err


@pytest.fixture
def cli(capsys, caplog, tmp_path, monkeypatch):
    """Run the command line in an empty folder. What it logs counts as its standard error."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        caplog.clear()
        code = main([str(word) for word in words])
        out, err = capsys.readouterr()
        return Finished(code, out, "".join(f"{line}\n" for line in caplog.messages) + err)

    return run


@pytest.fixture
def samples(tmp_path, monkeypatch):
    """Small files that are easy to misread, in the folder where `cli` runs."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(Path(__file__).with_name("samples"), tmp_path, dirs_exist_ok=True)
