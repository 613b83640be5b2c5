"""Linear 0-1 programs: trained operators against HiGHS, CP-SAT and Local-MIP, on unseen files.

    python studies/programs.py DATA OUT [--only NAME ...] [--seed N]

It needs the packages ortools and localmip. Trainings that OUT already holds are not made again.
"""

import argparse
import json
import re
import subprocess
import sys
from itertools import islice
from pathlib import Path

import highspy
import numpy as np
from tabulate import tabulate

import metaopt
from metaopt.kinds.bits.linear_model import LARGEST_SUM
from metaopt.problems.classes import ProblemClass, load_class

RUN_TIME, RUNS, FACTORS, FILES = 0.02, 10, (10, 50), 20
PEERS = ("highs", "cp-sat", "local-mip")
GENERATED = {"facility-location": 10_000, "generalised-assignment": 1000}


def write_model(path, model):
    """As a minimisation, in whole numbers."""
    solver, size = highspy.Highs(), model.size
    solver.setOptionValue("output_flag", False)
    solver.addVars(size, np.zeros(size), np.ones(size))
    solver.changeColsCost(size, np.arange(size), model.cost)
    solver.changeColsIntegrality(size, np.arange(size), np.ones(size, np.uint8))
    bounds = (
        np.where(abs(one) < LARGEST_SUM, one, one * 1e20) for one in (model.lower, model.upper)
    )
    solver.addRows(
        len(model.lower),
        *bounds,
        len(model.column),
        model.row_starts,
        model.column,
        model.coefficient,
    )
    solver.writeModel(str(path))
    return path


def folder_of(arguments, name):
    if name not in GENERATED:
        return arguments.data / "benchmarks/binary-programs" / name
    if not (folder := arguments.out / name).exists():
        folder.mkdir()
        problems = load_class("binary-program").with_options(
            {"model": name, "size": GENERATED[name]}
        )
        for at, instance in enumerate(islice(problems.generate(np.random.default_rng(1)), FILES)):
            write_model(folder / f"{at}.lp", instance.model)
    return folder


def peer_values(peer, seconds, files):
    command = [
        sys.executable,
        Path(__file__).with_name("program_peers.py"),
        peer,
        str(seconds),
        *files,
    ]
    printed = subprocess.check_output(command, text=True)
    return np.array(json.loads(re.search(r"^values (.*)", printed, re.MULTILINE)[1]), float)


def summary(values):
    found = values[~np.isnan(values)]
    mean = f"{found.mean():.6g}" if found.size else ""
    return mean + f" ({len(found)} of {len(values)} feasible)" * (len(found) < len(values))


def compare(arguments, name):
    problems = load_class(folder_of(arguments, name))
    instances, operator, seconds, runs, times = problems.instances, None, 1.0, 1, [1.0]
    if name != "miplib3":
        out = arguments.out / f"{name}-{arguments.seed}"
        training = metaopt.train(problems, out, run_time=RUN_TIME, time="5m", seed=arguments.seed)
        instances = [each for each in instances if each.name in training.instances]
        operator, seconds, runs, times = out, RUN_TIME, RUNS, np.multiply(FACTORS, RUN_TIME)
        yield [name, "verdict", None, f"{training.verdict}; evolution {training.evolution.verdict}"]
    tested = ProblemClass(name, problems.family, instances=instances)
    own = metaopt.solve(tested, operator, time=seconds, runs=runs * len(instances), jobs=1).runs
    yield [name, "metaopt", seconds, summary(np.array([run.best for run in own], float))]
    files = [
        write_model(arguments.out / f"{at}.mps", one.model) for at, one in enumerate(instances)
    ]
    for peer in PEERS:
        yield from ([name, peer, time, summary(peer_values(peer, time, files))] for time in times)


def main():
    names = ["frb-converted", *GENERATED, "miplib3"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    rows = [row for name in arguments.only for row in compare(arguments, name)]
    print(tabulate(rows, ["class", "solver", "seconds", "mean cost"], "github"))


if __name__ == "__main__":
    main()
