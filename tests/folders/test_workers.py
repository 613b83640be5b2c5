import gc
import os
import signal
import socket
import time
from collections import Counter
from contextlib import ExitStack
from threading import Timer

import pytest
from distributed import Client

import metaopt
from metaopt.experiments import cluster as clusters
from metaopt.experiments import parcels
from metaopt.experiments.waiting import gathered
from metaopt.training.study import StudyFile
from tests.folders.support import COMMANDS, figures, started

CRASHING = """
import os, signal
from pathlib import Path

size, instances = 10, list(range(8))

def objective(bits, instance):
    if instance == 5 and os.getpid() != {parent} and not Path({mark!r}).exists():
        if {once}:
            Path({mark!r}).touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return bits[instance:].sum()
"""


def crashing_class(folder, once):
    """Its objective kills the worker that calls it."""
    file = folder / "crashing.py"
    file.write_text(CRASHING.format(parent=os.getpid(), mark=str(folder / "mark"), once=once))
    return str(file)


def start_cluster(held, workers):
    """The scheduler's address, its process and the workers'."""
    scheduler = held.enter_context(started("-m", "tests.folders.dask_node"))
    address = scheduler.stdout.readline().strip()
    node = ["-m", "tests.folders.dask_node", address]
    processes = [held.enter_context(started(*node)) for _ in range(workers)]
    assert all(each.stdout.readline().startswith("tcp://127.0.0.1:") for each in processes)
    return address, scheduler, processes


@pytest.fixture
def held(monkeypatch):
    monkeypatch.setenv("DASK_LOGGING__DISTRIBUTED", "critical")  # nobody empties their pipes
    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "1")
    with ExitStack() as stack:
        yield stack


def test_a_cluster_gives_the_local_result_though_a_worker_is_killed(
    held, unbroken, cli, monkeypatch, tasks_run
):
    expected, (address, _, workers) = unbroken("train"), start_cluster(held, 2)
    original = StudyFile.record

    def record(self, number, trial):
        if number == 1:
            Timer(0.02, workers[0].kill).start()  # while the next generation runs
        original(self, number, trial)

    monkeypatch.setattr(StudyFile, "record", record)
    tasks_run.clear()
    assert figures(cli(*COMMANDS["train"], "--scheduler", address).json) == figures(expected)
    assert workers[0].poll() == -signal.SIGKILL
    assert len(tasks_run) == 1  # here, only the check of the objective
    gc.collect()
    with Client(address, set_as_default=False) as client:
        fetches = client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.fetches)
        assert max(Counter(map(tuple, fetches)).values()) == len(workers)
        assert not any(client.get_metadata([parcels.SHELF]).values())


def test_a_users_class_travels_and_a_failing_cluster_ends_with_a_message(
    held, tmp_path, monkeypatch
):
    address, scheduler, _ = start_cluster(held, 2)
    problems = crashing_class(tmp_path, once=False)
    (tmp_path / "mark").touch()
    monkeypatch.setattr(parcels, "_KEPT_BYTES", 0)  # so that parcels are taken back and sent again
    here = metaopt.solve(problems, runs=40, jobs=1)
    assert metaopt.solve(problems, runs=40, scheduler=address) == here
    for name in ("random-circuit", "random-trail"):
        assert metaopt.solve(name, runs=6, scheduler=address) == metaopt.solve(name, runs=6, jobs=1)
    (tmp_path / "mark").unlink()
    with pytest.raises(metaopt.InputError, match="workers kept dying"):
        metaopt.solve(problems, scheduler=address)

    def kill_and_wait(*arguments):
        scheduler.kill()
        return gathered(*arguments)

    monkeypatch.setattr(clusters, "gathered", kill_and_wait)
    with pytest.raises(metaopt.InputError, match="lost the connection to the Dask scheduler"):
        metaopt.solve(problems, scheduler=address)


def test_a_missing_scheduler_is_named(cli, monkeypatch):
    monkeypatch.setattr(clusters, "_CONNECTING_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        code, _, err = cli("solve", "knapsack", "--scheduler", address)
    assert code == 2
    assert f"no Dask scheduler answers at {address}" in err


def test_a_killed_local_workers_runs_are_made_again(tmp_path):
    problems = crashing_class(tmp_path, once=True)
    assert metaopt.solve(problems, jobs=2, runs=40) == metaopt.solve(problems, jobs=1, runs=40)
    assert (tmp_path / "mark").exists()


def test_ctrl_c_ends_a_run_that_would_take_days():
    script = (
        "import sys, metaopt.cli; metaopt.solve('maxcut', jobs=1); print(flush=True); "
        "sys.exit(metaopt.cli.main('solve maxcut --budget 1e14 --jobs 1'.split()))"
    )
    with started("-c", script) as process:
        process.stdout.readline()
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130


def test_solve_loads_no_library_that_only_other_commands_need():
    solve = "metaopt.cli.main(['solve', 'maxcut', '--jobs', '1'])"
    script = f"import sys, metaopt.cli; {solve}; print(*sys.modules)"
    with started("-c", script) as process:
        loaded = set(process.stdout.read().split())
    assert "metaopt.experiments.cores" in loaded
    assert not loaded & {"optuna", "scipy.stats", "scipy.special", "matplotlib", "distributed"}
    assert "tabulate" not in loaded
