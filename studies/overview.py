"""Every command, solver, family and selection scheme, at its usual size and ten times that.

    python studies/overview.py [--no-peers]

It needs the `studies` extra, for the peers. All times are CPU times, with a warm kernel cache.
"""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from tabulate import tabulate
from timing import through_the_command_line

import metaopt
from metaopt.selection import select
from metaopt.selection.schemes import SCHEMES

SEED = 2027  # nothing was tuned on its instances
SIZES = {"knapsack": 100, "multiknapsack": 100, "maxsat": 100, "maxcut": 100, "qubo": 100}
SIZES |= {"setcover": 200, "nk": 100, "hamming-p1-64": 64, "binary-program": 20}
SIZES |= {"tsp": 500, "flowshop": 30, "qap": 25, "colouring": 100}
SMALL_SEARCH = {"budget": 300, "settings": {"effort": 0.01}}


def seconds_of(function):
    function()  # to load the kernels
    began = time.process_time()
    result = function()
    return time.process_time() - began, result


def command_rows(folder):
    cases, program, names = write_cases(folder, 200), folder / "program.toml", iter(range(99))
    metaopt.solve(cases, budget=300, save=program)
    job = {"seed": SEED, "jobs": 1}
    commands = [
        ("list", (), {}),
        ("solve", ("knapsack",), job),
        ("solve", ("malcev-a2",), job),
        ("solve", ("parity-4",), job),
        ("run", (program, cases), {}),
        ("export", ("trained-knapsack",), {}),
        ("explain", ("trained-knapsack",), job | SMALL_SEARCH),
        ("validate", ("trained-maxcut", "maxcut"), job | SMALL_SEARCH),
        ("tune", ("maxcut",), job | SMALL_SEARCH | {"trials": 20}),
        ("train", ("maxcut",), job | SMALL_SEARCH | {"generations": 2}),
    ]
    for verb, given, options in commands:

        def run(function, verb=verb, given=given, options=options):
            out = {"out": folder / f"out{next(names)}"} if verb in ("train", "tune") else {}
            return function(*given, **options, **out)

        api, _ = seconds_of(partial(run, getattr(metaopt, "contents" if verb == "list" else verb)))
        whole, megabytes = run(partial(through_the_command_line, verb))
        shown = " ".join([verb, *(Path(each).name for each in given)])
        yield {"command": shown, "command line, s": whole, "MB": megabytes, "Python, s": api}


def write_cases(folder, rows):
    a, b = np.random.default_rng(SEED).integers(1, 500, (2, rows))
    table, path = np.c_[a, b, a * a % b + 7], folder / f"cases{rows}.csv"
    np.savetxt(path, table, "%d", ",", header="input1,input2,output1", comments="")
    return path


def write_table(folder, rows):
    x = np.random.default_rng(SEED).normal(size=(rows, 12))
    label, path = x[:, 0] * x[:, 1] + x[:, 11] > 0, folder / f"table{rows}.csv"
    header = ",".join([*"abcdefghijk", "label"])
    np.savetxt(path, np.c_[x[:, :11], label], "%.5g", ",", header=header, comments="")
    return path


def jobs(folder):
    """A label, and `solve`'s arguments for a scale of 1 or 10."""
    for name, size in SIZES.items():
        yield (
            f"ga, {name}: size",
            lambda k, name=name, size=size: (
                name,
                {"budget": 2_000_000, "settings": {"size": k * size}},
            ),
        )
    yield "push: cases", lambda k: (write_cases(folder, 200 * k), {"budget": 1000})
    yield (
        "push, regression: rows",
        lambda k: (write_table(folder, 500 * k), {"budget": 1000, "target": "a"}),
    )
    yield (
        "push, factorial: members",
        lambda k: (
            "factorial",
            {"budget": 25_000, "settings": {"population": 500 * k, "simplification": 0}},
        ),
    )
    yield (
        "push, circuit: rows (8x)",
        lambda k: (
            "random-circuit",
            {"budget": 20_000, "settings": {"size": 40, "inputs": 6 + k // 3}},
        ),
    )
    yield (
        "push, calculator: cases",
        lambda k: (
            "calculator",
            {"budget": 3000, "settings": {"generated": 146 * (k - 1), "simplification": 0}},
        ),
    )
    yield "moses, parity: rows (8x)", lambda k: (f"parity-{5 + k // 3}", {"budget": 3000})
    yield "moses, ant: evaluations", lambda k: ("random-trail", {"budget": 2000 * k, "runs": 10})
    yield (
        "moses, table: rows",
        lambda k: (write_table(folder, 500 * k), {"budget": 1000, "target": "label", "runs": 1}),
    )
    yield (
        "moses, trap: bits",
        lambda k: ("trap", {"budget": 5000, "solver": "moses", "settings": {"size": 30 * k}}),
    )


def scaling_rows(folder):
    for label, arguments in jobs(folder):
        costs, peaks = [], []
        for scale in (1, 10):
            name, options = arguments(scale)
            options |= {"seed": SEED, "jobs": 1}
            seconds, result = seconds_of(partial(metaopt.solve, name, **options))
            costs.append(1e6 * seconds / sum(run.evaluations for run in result.runs))
            peaks.append(through_the_command_line("solve", name, **options))
        yield {
            "job: what grows": label,
            "µs an evaluation": costs[0],
            "at 10x": costs[1],
            "ratio": costs[1] / costs[0],
            "command, s": "{:.1f}, {:.1f}".format(*(seconds for seconds, _ in peaks)),
            "MB": "{:.0f}, {:.0f}".format(*(megabytes for _, megabytes in peaks)),
        }


def selection_rows():
    rng = np.random.default_rng(SEED)
    matrices = [rng.integers(2, size=shape) for shape in ((500, 100), (5000, 100), (500, 1000))]
    for scheme in SCHEMES:
        times = [
            seconds_of(partial(select, each, len(each), scheme, sizes=each.sum(axis=1)))[0]
            for each in matrices
        ]
        yield {
            "scheme": scheme,
            "ms at 500 x 100": 1000 * times[0],
            "10x candidates, ratio": times[1] / times[0],
            "10x tests, ratio": times[2] / times[0],
        }


def peer_rows():
    import peers

    ga = partial(metaopt.solve, "hamming-p1-64", runs=2000, preset="published", jobs=1)
    seconds, result = seconds_of(ga)
    ours = sum(run.evaluations for run in result.runs) / seconds
    for name, rate in (
        ("DEAP", peers.deap_rate),
        ("pymoo", peers.pymoo_rate),
        ("evosax", peers.evosax_rate),
    ):
        yield name, "GA evaluations", ours, rate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for rows in (command_rows(Path(scratch)), scaling_rows(Path(scratch)), selection_rows()):
            print(tabulate(rows, "keys", "github", floatfmt=".3g"), end="\n\n", flush=True)
    if "--no-peers" in sys.argv:
        sys.exit()
    rows = [(*row, row[2] / row[3]) for row in peer_rows()]
    header = ["peer", "work", "ours, a second", "theirs", "ratio"]
    print(tabulate(rows, header, "github", floatfmt=",.0f"))
