"""Trained operators against each field's standard heuristic in C, on unseen instances.

    python studies/trainings.py RIVALS DATA OUT [--only NAME ...] [--seeds N ...] [--time 5m]

RIVALS and DATA are as for rivals.py. Each training uses all cores, and those that OUT already
holds are not made again. Both sides of each comparison are then measured in this run, on one core.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np
from rivals import CONTESTS, Bench, bests, gaps
from tabulate import tabulate

from metaopt.operator_file import format_fingerprint

RUN_TIME, LONG_RUN, LONGEST_WALK = 0.02, 1.0, 5.0
FACTORS = np.array([0.25, 0.5, 1, 2, 4, 8, 16])  # of the run time, for the rival
RUNS, LONG_RUNS, WALKS = 60, 12, 600  # of each side, over all instances

CLASSES = {
    "uf250": ["DATA/benchmarks/sat/uf250"],
    "mknapcb": ["DATA/instances/mknapcb"],
    "unicost": ["DATA/benchmarks/setcover-unicost/random-converted"],
    "frb": ["model-rb"],
    "gset": ["DATA/instances/gset", "--problem", "maxcut"],
    "qubo": ["qubo", "--set", "size=1000", "--set", "degree=100"],
}
TEST_FILES = {"frb": "instances/wcnf/old/frb20-*.wcnf", "qubo": ""}  # none: freshly drawn


def train(arguments, name, seed):
    """The training's JSON, with the time that the command took."""
    label = "-".join([name, arguments.time, str(seed), *arguments.set])
    record = arguments.out / f"{label}.json"
    if not record.exists():
        words = [word.replace("DATA", str(arguments.data)) for word in CLASSES[name]]
        words += [word for setting in arguments.set for word in ("--set", setting)]
        words += ["--run-time", RUN_TIME, "--time", arguments.time, "--seed", seed, "--json"]
        command = [sys.executable, "-m", "metaopt", "train", *words, "--out", arguments.out / label]
        began = time.monotonic()
        result = json.loads(subprocess.check_output(list(map(str, command))))
        record.write_text(json.dumps(result | {"wall": time.monotonic() - began}))
    return json.loads(record.read_text())


def unseen_cases(bench, name, training):
    split = json.loads((Path(training["folder"]) / "split.json").read_text())
    if "generated" in split["training"]:
        return bench.cases(CONTESTS[name]._replace(files=TEST_FILES[name]))
    tested = set(split["test"].values())
    everything = bench.cases(CONTESTS[name], wanted=1000)
    return [case for case in everything if format_fingerprint(case.instance.fingerprint) in tested]


def time_to_solve(bench, contest, cases, operator):
    """The rival's over ours: the geometric mean, over instances, of all time for each success."""
    runs, ratios = -(-WALKS // len(cases)), []
    for case in cases:
        ours = bench.ours(case, operator, LONGEST_WALK, runs)
        theirs = bench.theirs(contest, case, LONGEST_WALK, runs)
        own = sum(run.seconds for run in ours) / max(bests(ours).count(0), 0.5)
        ratios.append(sum(run["cpu"] for run in theirs) / max(bests(theirs).count(0), 1) / own)
    return f"{geometric_mean(ratios):.2g}x"


def mean_gaps(bench, contest, cases, operator, seconds, factors, runs):
    """Ours after `seconds`, then the rival's after each multiple of that."""
    rows, runs = [], -(-runs // len(cases))
    for case in cases:
        samples = [bench.ours(case, operator, seconds, runs)]
        samples += [bench.theirs(contest, case, seconds * factor, runs) for factor in factors]
        rows.append(gaps(case, *map(bests, samples)))
    return [fmean(column) for column in zip(*rows, strict=True)]


def needed(own, theirs):
    """The multiple of our time after which the rival's gap is below ours."""
    curve = np.minimum.accumulate(theirs)
    if curve[-1] >= own:
        return f"> {FACTORS[-1]:g}x" if curve[-1] > own else "both optimal"
    if (at := int(np.argmax(curve < own))) == 0:
        return f"< {FACTORS[0]:g}x"
    pair = [at, at - 1]
    return f"{np.exp(np.interp(own, curve[pair], np.log(FACTORS[pair]))):.2g}x"


def against_rival(bench, name, training):
    contest, operator = CONTESTS[name], training["operator"]
    cases = unseen_cases(bench, name, training)
    if contest.rival == "walksat":
        return [len(cases), None, time_to_solve(bench, contest, cases, operator), None]
    own, *theirs = mean_gaps(bench, contest, cases, operator, RUN_TIME, FACTORS, RUNS)
    short = f"{own:.3g} / {theirs[list(FACTORS).index(1)]:.3g}"
    long = mean_gaps(bench, contest, cases, operator, LONG_RUN, [1], LONG_RUNS)
    return [len(cases), short, needed(own, theirs), "{:.3g} / {:.3g}".format(*long)]


def verdict(comparison):
    if not comparison["enough_instances"]:
        return "too few instances"
    speedup = comparison["speedup"]
    ratio = f", {speedup['limit'] or ''} {speedup['time']:.2g}x".replace("  ", " ")
    return comparison["verdict"] + ratio * (comparison["verdict"] == "better")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for folder in ("rivals", "data", "out"):
        parser.add_argument(folder, type=Path)
    parser.add_argument("--only", nargs="+", choices=CLASSES, default=list(CLASSES))
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--time", default="5m", help="of each training")
    parser.add_argument("--set", nargs="+", default=[], help="such as expert_start=false")
    parser.set_defaults(instances=6, runs=1)
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments, Path(scratch))
        for name in arguments.only:
            for seed in arguments.seeds:
                training = train(arguments, name, seed)
                verdicts = [training["baseline"], verdict(training), verdict(training["evolution"])]
                figures = against_rival(bench, name, training)
                rows.append([name, seed, round(training["wall"]), *verdicts, *figures])
    header = ["class", "seed", "seconds", "strongest baseline", "verdict", "evolution", "instances"]
    header += ["20 ms: gap / rival's", "rival needs", "1 s: gap / rival's"]
    print(tabulate(rows, header, "github"))


if __name__ == "__main__":
    main()
