"""metaopt against each field's standard heuristic in C, at equal CPU time and at equal moves.

    python studies/rivals.py RIVALS DATA [--only NAME ...] [--parts moves times default million]

RIVALS is a folder with the C programs and their runner, rivals.py. DATA holds the public
instances. Both sides are measured in this one run, on one core.
"""

import argparse
import importlib.util
import tempfile
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import NamedTuple

import numpy as np
from instance_files import write_instance, write_set_cover
from tabulate import tabulate

import metaopt
from metaopt.problems.classes import ProblemClass, load_class

SHOWN_TIMES = {"1 ms": 0.001, "30 ms": 0.03, "1 s": 1.0}
TIMES = np.array([0.00025, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 2.0])
MOVE_SECONDS = 0.1


class Contest(NamedTuple):
    problem: str
    files: str  # a pattern under DATA; empty for generated ones
    rival: str
    listing: str
    moves: str = "moves"  # the field of our runs that counts what the rival calls a move
    mode: tuple[str, ...] = ()


GSET, FRB, UF250 = "instances/gset/G*.txt", "**/frb[12][05]-*.wcnf", "benchmarks/sat/uf250/*.cnf"
CONTESTS = {
    "gset": Contest("maxcut", GSET, "maxcut", "sweep-annealing", "looks"),
    "qubo": Contest("qubo", "", "maxcut", "sweep-annealing", "looks"),
    "setcover": Contest("setcover", "instances/setcover/scp*", "rwls", "row-weights"),
    "unicost": Contest("setcover", "benchmarks/setcover-unicost/*/*", "rwls", "row-weights"),
    "mknapcb": Contest(
        "multiknapsack", "instances/mknapcb/mk*", "mkp", "chu-beasley", "evaluations"
    ),
    "frb": Contest("maxsat", FRB, "maxsat", "clause-weights"),
    "uf250": Contest("maxsat", UF250, "walksat", "walksat"),
}
BENCHMARKS = {
    "tsp": Contest("tsp", "tsplib/euclidean-large/*", "tsp", "iterated-or-opt", "evaluations"),
    "flowshop": Contest("flowshop", "flowshop/vrf-*/*", "flowshop", "iterated-greedy", "looks"),
    "qap": Contest("qap", "qaplib/[ugs]*/*", "qap", "robust-tabu", "evaluations"),
    "e45": Contest("qap", "qaplib/taillard-e45/*", "qap", "robust-tabu", "evaluations"),
    "colouring": Contest("colouring", "colouring/random/*", "colouring", "tabucol"),
}
CONTESTS |= {
    name: one._replace(files=f"benchmarks/{one.files}") for name, one in BENCHMARKS.items()
}
# These are compared move for move only.
CONTESTS |= {
    f"{name} {mode}": CONTESTS[name]._replace(listing="tabu", moves="moves", mode=(mode,))
    for name, mode in (("gset", "tabu-scan"), ("gset", "tabu-bucket"), ("qubo", "tabu-scan"))
}
CONTESTS["3-sat 500"] = CONTESTS["uf250"]._replace(files="benchmarks/sat/random*/*.cnf")


class Case(NamedTuple):
    place: str  # as the rival takes it
    problems: ProblemClass
    more: tuple[str, ...] = ()  # arguments for the rival

    @property
    def instance(self):
        return self.problems.instances[0]


class Bench:
    def __init__(self, arguments, scratch):
        spec = importlib.util.spec_from_file_location("runner", arguments.rivals / "rivals.py")
        self._runner = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(self._runner)
        self._arguments, self._scratch, self.runs = arguments, scratch, arguments.runs

    def cases(self, contest, files=None, wanted=None, colours=None):
        """Evenly spread over the files, if only some are wanted. A graph gets the best known
        number of colours, unless that is given."""
        wanted, found = wanted or self._arguments.instances, []
        if not (files or contest.files):
            drawn = (
                contest.problem,
                *{"qubo": (1000, 100), "colouring": (250, 125)}[contest.problem],
            )
            files = [
                write_instance(self._scratch, *drawn[:2], seed, drawn[2]) for seed in range(wanted)
            ]
        for file in files or sorted(self._arguments.data.glob(contest.files)):
            whole = load_class(file, contest.problem)
            if contest.problem == "colouring":
                count = colours or whole.instances[0].optimum
                found.append(
                    Case(str(file), load_class(file, settings={"colours": count}), (str(count),))
                )
                continue
            for index, instance in enumerate(whole.instances):
                place = f"{file}#{index}" if len(whole.instances) > 1 else str(file)
                if "steiner" in place:  # the rival reads only OR-Library's layout
                    place = str(write_set_cover(self._scratch / file.name, instance.model))
                found.append(Case(place, ProblemClass("", whole.family, instances=[instance])))
        return [found[at] for at in np.unique(np.linspace(0, len(found) - 1, wanted).astype(int))]

    def generated(self, contest, size):
        problem = "weighted_maxsat" if contest.rival == "maxsat" else contest.problem
        return self.cases(contest, [write_instance(self._scratch, problem, size, 0)])

    def theirs(self, contest, case, seconds, runs=None):
        return self._runner.run(
            contest.rival, case.place, seconds, runs or self.runs, *contest.mode, *case.more
        )

    def ours(self, case, operator, seconds, runs=None):
        return metaopt.solve(
            case.problems, operator, time=seconds, runs=runs or self.runs, jobs=1
        ).runs


def gaps(case, *samples):
    """Mean percentages from the best that is known or seen; plain differences where that is 0."""
    seen = [best for sample in samples for best in sample]
    best = (max if case.instance.maximise else min)([*seen, case.instance.optimum or seen[0]])
    best *= not case.more  # a colouring's conflicts are shown as they are
    return [abs(fmean(sample) - best) * (100 / abs(best) if best else 1) for sample in samples]


def bests(runs):
    return [run["best"] if isinstance(run, dict) else run.best for run in runs]


def move_times(bench, contest, case, seconds=MOVE_SECONDS, runs=None):
    """Ours and theirs in seconds, and their runs."""
    theirs = bench.theirs(contest, case, seconds, runs)
    ours = bench.ours(case, contest.listing, seconds, runs)
    own = sum(run.seconds for run in ours) / sum(getattr(run, contest.moves) for run in ours)
    return own, sum(run["cpu"] for run in theirs) / sum(run["moves"] for run in theirs), theirs


def compare_moves(bench, contest):
    """Each side's gap after as many moves as the rival makes in MOVE_SECONDS."""
    rows = []
    for case in bench.cases(contest):
        own, other, runs = move_times(bench, contest, case)
        if contest.rival == "colouring" and not min(bests(runs)):  # over too soon to be timed
            continue
        runs = bench.runs * (10 if contest.rival == "walksat" else 1)
        theirs = bench.theirs(contest, case, MOVE_SECONDS, runs)
        ours = bench.ours(case, contest.listing, MOVE_SECONDS * own / other, runs)
        made = fmean(getattr(run, contest.moves) for run in ours) / fmean(
            run["moves"] for run in theirs
        )
        rows.append(
            [own * 1e9, other * 1e9, own / other, made, *gaps(case, bests(ours), bests(theirs))]
        )
    own, other, ratios, made, *quality = zip(*rows, strict=True)
    return [
        contest.listing,
        *map(geometric_mean, (own, other, ratios)),
        max(ratios),
        geometric_mean(made),
        *map(fmean, quality),
    ]


def time_to(curve, gap):
    """When a curve of gaps over TIMES first gets there, and whether that is within them."""
    curve = np.minimum.accumulate(curve)
    if not (reached := np.flatnonzero(curve <= gap + 1e-12)).size:
        return TIMES[-1], False
    pair = [reached[0], max(reached[0] - 1, 0)]
    return np.exp(np.interp(gap, curve[pair], np.log(TIMES[pair]))), bool(reached[0])


def compare_times(bench, contest):
    curves = []
    for case in bench.cases(contest):
        counts = [bench.runs * (4 if seconds < 0.02 else 1) for seconds in TIMES]
        samples = [bests(bench.ours(case, None, *each)) for each in zip(TIMES, counts, strict=True)]
        samples += [
            bests(bench.theirs(contest, case, *each)) for each in zip(TIMES, counts, strict=True)
        ]
        worst = abs(case.instance.problem.fallback_total)
        curves.append(
            gaps(case, *([worst if x in (None, -1) else x for x in each] for each in samples))
        )
    ours, theirs = np.mean(curves, axis=0).reshape(2, -1)
    cells = []
    for at in (list(TIMES).index(seconds) for seconds in SHOWN_TIMES.values()):
        level = ours[: at + 1].min()
        (needed, is_known), own = time_to(theirs, level), time_to(ours, level)[0]
        sign = "" if is_known else "> " if needed == TIMES[-1] else "< "
        cells += [f"{ours[at]:.3g} / {theirs[at]:.3g}", f"{sign}{needed / own:.2g}x"]
    return cells


def compare_default(bench, contest):
    """One second of plain `solve` against 0.8 s of the rival."""
    rows, longest = [], 0.0
    for case in bench.cases(contest):
        ours, theirs = bench.ours(case, None, 1.0), bench.theirs(contest, case, 0.8)
        longest = max(longest, *(run.seconds for run in ours))
        rows.append(gaps(case, bests(ours), bests(theirs)))
    lead = np.diff(rows).ravel()
    return [
        len(rows),
        *np.mean(rows, axis=0),
        int((lead > 0).sum()),
        int((lead < 0).sum()),
        longest,
    ]


def compare_million(bench, contest):
    """Our time for a move over the rival's, on generated sparse instances."""
    if contest.rival == "mkp" or contest.problem in BENCHMARKS:  # these rivals need small ones
        return None
    cells = []
    for size, seconds in ((1000, 0.3), (1_000_000, 4.0)):
        (case,) = bench.generated(contest, size)
        own, other, _ = move_times(bench, contest, case, seconds, 1)
        cells += [own * 1e9, own / other]
    return cells


PARTS = {
    "moves": (
        compare_moves,
        ["listing", "ns", "rival ns", "ratio", "worst", "moves made", "gap", "rival gap"],
    ),
    "times": (
        compare_times,
        [f"{name}: {what}" for name in SHOWN_TIMES for what in ("gap / rival's", "rival needs")],
    ),
    "default": (
        compare_default,
        ["instances", "gap", "rival gap", "ahead", "behind", "longest run"],
    ),
    "million": (compare_million, ["ns at 1,000", "ratio", "ns at 1,000,000", "ratio"]),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rivals", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=CONTESTS, default=list(CONTESTS))
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=["moves", "times"])
    parser.add_argument("--instances", type=int, default=6, help="of each class")
    parser.add_argument("--runs", type=int, default=1, help="on each instance")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments, Path(scratch))
        for part in arguments.parts:
            compare, header = PARTS[part]
            names = [
                name for name in arguments.only if part in ("moves", "million") or " " not in name
            ]
            rows = [[name, *row] for name in names if (row := compare(bench, CONTESTS[name]))]
            print(
                tabulate(rows, ["class", *header], "github", floatfmt=".3g"), end="\n\n", flush=True
            )


if __name__ == "__main__":
    main()
