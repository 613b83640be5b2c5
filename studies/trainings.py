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
from statistics import geometric_mean

import numpy as np
from rivals import CONTESTS, Bench, bests, gaps
from tabulate import tabulate

from metaopt.operator_file import format_fingerprint

RUN_TIME, LONG_RUN, LONGEST_WALK = 0.02, 1.0, 5.0
LONGEST_FACTORS = {"e45": 64}  # of the run time, for the rival; otherwise 8
COLOURS = 28  # the best known for DSJC250.5
RUNS, LONG_RUNS, WALKS = 200, 8, 600  # of each side, over all instances

CLASSES = {
    "uf250": ["DATA/benchmarks/sat/uf250"],
    "mknapcb": ["DATA/instances/mknapcb"],
    "unicost": ["DATA/benchmarks/setcover-unicost/random-converted"],
    "frb": ["model-rb"],
    "gset": ["DATA/instances/gset", "--problem", "maxcut"],
    "qubo": ["qubo", "--set", "size=1000", "--set", "degree=100"],
    "e45": ["DATA/benchmarks/qaplib/taillard-e45"],
    "qap": ["DATA/benchmarks/qaplib/uniform"],
    "flowshop": ["DATA/benchmarks/flowshop/vrf-20-machines"],
    "tsp": ["tsp", "--test", "DATA/benchmarks/tsplib/euclidean-large"],
    "colouring": ["colouring", "--set", f"colours={COLOURS}"],
}
MODES = {"maxcut": [("sa",), ("tabu-scan",), ("tabu-bucket",)]}
TEST_FILES = {"frb": "instances/wcnf/old/frb20-*.wcnf", "qubo": "", "colouring": ""}
TEST_FILES["tsp"] = CONTESTS["tsp"].files  # with none, they are freshly drawn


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
        return bench.cases(
            CONTESTS[name]._replace(files=TEST_FILES[name]),
            None,
            15 if name == "tsp" else 6,
            COLOURS,
        )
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


def results(run, cases, runs):
    """The bests on each case."""
    return [bests(run(case, -(-runs // len(cases)))) for case in cases]


def mean_gaps(cases, *sides):
    return np.mean([gaps(*row) for row in zip(cases, *sides, strict=True)], axis=0)


def against_rival(bench, name, training):
    contest, operator = CONTESTS[name], training["operator"]
    cases = unseen_cases(bench, name, training)
    if contest.rival == "walksat":
        return [len(cases), None, time_to_solve(bench, contest, cases, operator), None]

    def ours(seconds, runs):
        return results(lambda case, count: bench.ours(case, operator, seconds, count), cases, runs)

    def theirs(seconds, runs, mode):
        rival = contest._replace(mode=mode)
        return results(lambda case, count: bench.theirs(rival, case, seconds, count), cases, runs)

    def best_mode(seconds, runs):
        if len(modes := MODES.get(contest.rival, [()])) == 1:
            return modes[0]
        return modes[mean_gaps(cases, *(theirs(seconds, runs, each) for each in modes)).argmin()]

    sides, factors, mode = [ours(RUN_TIME, RUNS)], [], best_mode(2 * RUN_TIME, RUNS // 4)
    while not factors or factors[-1] < LONGEST_FACTORS.get(name, 8):
        factors.append(2.0 ** (len(factors) - 1))
        runs = min(RUNS, int(4 * RUNS / factors[-1]))
        sides.append(theirs(RUN_TIME * factors[-1], runs, mode))
        own, *curve = mean_gaps(cases, *sides)
        if curve[-1] < own and factors[-1] >= 1:
            break
    rivals = (theirs(LONG_RUN, LONG_RUNS, each) for each in MODES.get(contest.rival, [()]))
    long = mean_gaps(cases, ours(LONG_RUN, LONG_RUNS), *rivals)
    long = long[0], min(long[1:])
    shown = ["{:.3g} / {:.3g}".format(*pair) for pair in ((own, curve[1]), long)]
    return [len(cases), shown[0], needed(own, curve, factors), shown[1]]


def needed(own, curve, factors):
    """The multiple of our time after which the rival's gap is below ours."""
    if min(curve) >= own:
        return f"> {factors[-1]:g}x"
    if (at := int(np.argmax(np.less(curve, own)))) == 0:
        return f"< {factors[0]:g}x"
    pair = [at, at - 1]
    return f"{np.exp(np.interp(own, np.take(curve, pair), np.log(factors)[pair])):.2g}x"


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
