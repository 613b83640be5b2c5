"""The GA's speed beside a plain C version, evosax and DEAP, all measured in one run.

    python studies/speed.py BASELINE_FOLDER

The folder holds plain_ga.c and listings like uniform-64.rm. Needs `cc` and the `studies` extra.
"""

import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import peers
from tabulate import tabulate

import metaopt

RANDOM_PROGRAMS = 20
OPERANDS = {"Add": 3, "If": 3, "IfRand": 2, "Rpt": 2, "Set": 2, "Nop": 0, "Stp": 0}
OPERANDS |= dict.fromkeys(("Inc", "Dec", "Ivt", "Clr", "Rnd"), 1)
EVALUATIONS = 2100


def printed_json(*command):
    return json.loads(
        subprocess.run(list(map(str, command)), capture_output=True, check=True).stdout
    )


def through_the_api(name, operator, runs, jobs=1, clock=time.process_time):
    """Evaluations per second."""
    began = clock()
    result = metaopt.solve(name, operator, runs=runs, preset="published", jobs=jobs)
    return runs * EVALUATIONS / (clock() - began), result


def through_the_command_line(name, operator, runs):
    """Evaluations per CPU second of the whole process."""
    began = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    options = ["--operator", operator, "--runs", runs, "--preset", "published", "--jobs", 1]
    printed_json(sys.executable, "-m", "metaopt", "solve", name, *options, "--json")
    return runs * EVALUATIONS / (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - began)


def beside_c(plain_ga, listing, bits, runs, command_line):
    name, theirs = f"hamming-p1-{bits}", printed_json(plain_ga, listing, bits, runs // 20)
    their_rate = theirs["evaluations"] / theirs["seconds"]
    flips = metaopt.explain(listing, bits=bits, budget=1).mean_flips
    rate, result = through_the_api(name, listing, runs)
    whole = through_the_command_line(name, listing, 3 * runs) / their_rate if command_line else None
    return {
        "program": listing.stem,
        "M/s": rate / 1e6,
        "C M/s": their_rate / 1e6,
        "ratio": rate / their_rate,
        "ratio, whole command": whole,
        "mean_best": result.mean_best,
        "C best": theirs["mean_best"],
        "mean_flips": flips,
        "C flips": theirs["mean_flips"],
    }


def random_listing(rng, path):
    """17 random lines; half of the programs are a loop over the string."""
    names = rng.choices(list(OPERANDS), k=17)
    lines = [[name, *(rng.randint(-64, 64) for _ in range(OPERANDS[name]))] for name in names]
    if rng.random() < 0.5:
        lines[:2] = ["Rpt", 65, 18], ["Inc", 3]
    path.write_text("".join(" ".join(map(str, line)) + "\n" for line in lines))
    return path


def main(folder, scratch):
    plain_ga, rng = scratch / "plain_ga", random.Random(2012)
    build = ["cc", "-O3", "-march=native", folder / "plain_ga.c", "-o", plain_ga, "-lm"]
    subprocess.run(build, check=True)
    through_the_api("hamming-p1-64", "standard", 1)
    rows = [
        beside_c(plain_ga, listing, int(listing.stem[-2:]), 10_000, True)
        for listing in sorted(folder.glob("*.rm"))
    ]
    listings = [random_listing(rng, scratch / f"random-{n}.rm") for n in range(RANDOM_PROGRAMS)]
    rows += [beside_c(plain_ga, listing, 64, 2000, False) for listing in listings]
    print(tabulate(rows, "keys", floatfmt=".3f"), end="\n\n", flush=True)

    standard = "hamming-p1-64", "standard", 20_000
    one, two = (
        max(through_the_api(*standard, jobs, time.perf_counter)[0] for _ in range(3))
        for jobs in (1, 2)
    )
    print(f"Two jobs make {two / one:.2f}x the evaluations per second of one.\n")
    ours = through_the_api(*standard)[0]
    rates = {"metaopt": ours, "DEAP": peers.deap_rate(), "evosax": peers.evosax_rate()}
    print(
        tabulate([[*row, ours / row[1]] for row in rates.items()], ["", "per CPU second", "ratio"])
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))
