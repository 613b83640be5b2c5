"""Each command and its Python twin, on a small input and on one ten times as large.

    python studies/scaling.py [WORD ...]

With words, it measures only the jobs whose labels hold one. `overview.py` has `solve` on the
built-in generators. After a change to the package, run it twice, so that the kernel cache is warm.
"""

import gc
import multiprocessing
import re
import shutil
import sys
import tempfile
import time
from contextlib import chdir
from functools import cache, partial
from pathlib import Path
from urllib.request import urlopen

import numpy as np
from instance_files import write_instance
from tabulate import tabulate
from timing import through_the_command_line

import metaopt

SEED = 4099  # nothing was tuned on its instances
OUT = Path("out")  # whatever a job writes
BRIEF = {"budget": 300, "settings": {"effort": 0.01}}
FILE_SIZES = dict.fromkeys(("knapsack", "multiknapsack", "maxcut", "qubo", "setcover"), 10_000)
FILE_SIZES |= dict.fromkeys(("maxsat", "weighted_maxsat", "sparse_colouring", "tsp"), 10_000)
FILE_SIZES |= dict.fromkeys(("opb", "lp", "mps"), 5000) | {"flowshop": 300}
SQUARE_SIZES = {"atsp": 500, "qap": 300, "trail": 300}
OWN_CLASS = """import metaopt, numba, numpy as np
{decorator}
def difference(bits, numbers):
    return abs(numbers.sum() - 2 * (bits * numbers).sum())
heaps = list(np.random.default_rng({seed}).integers(10**9, size=({count}, {size})))
problem = metaopt.UserClass(size={size}, instances=heaps, objective=difference, maximise=False)
"""


@cache
def instance(problem, size):
    return write_instance(Path(), problem, size, SEED)


@cache
def folder(count, size=50, problem="maxcut"):
    (path := Path(f"{problem}-{count}-of-{size}")).mkdir()
    files = [write_instance(path, problem, size, SEED + at) for at in range(count)]
    (path / "optima.csv").write_text("file,value\n" + "".join(f"{f.name},\n" for f in files))
    return path


def own_class(decorator, size=100, count=20):
    path = Path(f"own{len(decorator)}_{size}_{count}.py")
    path.write_text(OWN_CLASS.format(decorator=decorator, size=size, count=count, seed=SEED))
    return f"{path}:problem"


def listing(lines):
    path = Path(f"lines{lines}.rm")
    path.write_text("PickAny 0\nGain 1 0\nNoise 2\nAdd 1 1 2\nOffer 0 1\nCommit\n" * (lines // 6))
    return path


def numbers(kind, rows, columns):
    x = np.random.default_rng(SEED).integers(-500, 500, (rows, columns))
    y = x[:, 0] * x[:, 1] + x[:, 2] ** 2 % 977
    return (x, y) if kind == "cases" else (x / 8, y > 0 if kind == "classes" else y / 64)


@cache
def table(kind, rows=2000, columns=10):
    names = [f"input{at + 1}" for at in range(columns)] + ["output1" if kind == "cases" else "y"]
    path, cells = (
        Path(f"{kind}-{rows}x{columns}.csv"),
        np.column_stack(numbers(kind, rows, columns)),
    )
    np.savetxt(path, cells, "%.10g", ",", header=",".join(names), comments="")
    return path


@cache
def saved_by_solve(problems, **options):
    path = Path(tempfile.mkdtemp(dir=".")) / "saved"
    metaopt.solve(problems, **options, save=path, jobs=1)
    return path


def classify(rows, columns):
    x, y = numbers("classes", rows, columns)
    metaopt.MosesClassifier(budget=1000).fit(x, y).predict(x)


def coevolution(population):
    from metaopt.coevolution import NumbersGame, coevolve

    coevolve(NumbersGame(), generations=2, population=population, seed=SEED)


def dashboard(studies):
    with metaopt.dashboard(studies) as served:
        urlopen(served.url.replace("dashboard/", "api/")).read()


@cache
def study(trials):
    path = Path(f"study{trials}")
    metaopt.tune("maxcut", **BRIEF, out=path, trials=trials, jobs=1)
    return path


def call(verb, *given, **options):
    is_job = verb in ("solve", "train", "tune", "validate", "explain")
    return verb, given, options | ({"seed": SEED, "jobs": 1} if is_job else {})


def reading(name, size, power=1):
    """A short run, so that the time goes into reading, preparing and saving."""
    options = {"budget": 100} | ({} if name == "trail" else {"save": OUT})
    return lambda k: call("solve", instance(name, round(size * k**power)), **options)


def own_jobs(name, decorator):
    own = partial(own_class, decorator)
    return {
        f"solve {name} class: 1,000 bits": lambda k: call("solve", own(1000 * k), budget=1000),
        f"solve {name} class: 100 instances": lambda k: call("solve", own(99, 100 * k), budget=99),
        f"train {name} class: 100 bits": lambda k: search(
            "train", own(100 * k), generations=1, budget=50
        ),
    }


def design_jobs(verb, unit, count):
    design = partial(search, verb, **{unit: count})
    return {
        f"{verb}, {unit}: {count}": lambda k: design(folder(30), **{unit: count * k}),
        f"{verb}: 100 files": lambda k: design(folder(100 * k)),
        f"{verb}: 500 vertices": lambda k: design(folder(30, 500 * k)),
    }


def table_jobs(kind):
    options = {"budget": 1000} | ({} if kind == "cases" else {"target": "y"})
    saved = partial(saved_by_solve, **options)
    return {
        f"solve {kind}: 1,000 rows": lambda k: call("solve", table(kind, 1000 * k), **options),
        f"solve {kind}: 200 columns": lambda k: call("solve", table(kind, 100, 200 * k), **options),
        f"run {kind}: 3,000 rows": lambda k: call("run", saved(table(kind)), table(kind, 3000 * k)),
    }


solve = partial(call, "solve", budget=1000)
search = partial(call, **BRIEF, out=OUT)
explain = partial(call, "explain", **BRIEF)
validate = partial(search, "validate")
# For each label, a function that writes the inputs at the scale k, and gives the call.
JOBS = {
    **{f"read {name}: {size:,}": reading(name, size) for name, size in FILE_SIZES.items()},
    **{f"read {name}: {n} x {n}": reading(name, n, 0.5) for name, n in SQUARE_SIZES.items()},
    "solve --save: 100 files": lambda k: solve(folder(100 * k), save=OUT),
    "solve --start: 100 files": lambda k: solve(
        folder(100 * k), start=saved_by_solve(folder(100 * k), budget=100)
    ),
    "solve --ioh-log: 300 runs": lambda k: solve("maxcut", runs=300 * k, ioh_log=OUT),
    "solve, with tryouts: 20 files": lambda k: solve(folder(20 * k), budget=200_000),
    **own_jobs("Python", ""),
    **own_jobs("compiled", "@numba.njit"),
    **design_jobs("train", "generations", 1),
    **design_jobs("tune", "trials", 10),
    "validate --out: 100 files": lambda k: validate("trained-maxcut", folder(100 * k)),
    "validate --out: 100 cities": lambda k: validate("trained-tsp", folder(20, 100 * k, "tsp")),
    "explain: 300 bits": lambda k: explain("trained-knapsack", bits=300 * k),
    "explain: 6 lines": lambda k: explain(listing(6 * k), "maxcut"),
    "export: 24 lines": lambda k: call("export", listing(24 * k), problem="maxcut", out=OUT),
    "dashboard: 10 trials": lambda k: call(dashboard, study(10 * k)),
    **table_jobs("cases"),
    **table_jobs("regression"),
    **table_jobs("classes"),
    "MosesClassifier: 10,000 rows": lambda k: call(classify, 10_000 * k, 10),
    "MosesClassifier: 20 columns": lambda k: call(classify, 2000, 20 * k),
    "coevolve: 30 members": lambda k: call(coevolution, 30 * k),
}


def clear_output():
    shutil.rmtree(OUT) if OUT.is_dir() else OUT.unlink(missing_ok=True)


def in_python(calls):
    """Each call's CPU seconds, and this process's peak megabytes by its end."""
    figures = []
    for verb, given, options in [calls[0], *calls]:  # the first loads modules and kernels
        gc.collect()
        began = time.process_time()
        (verb if callable(verb) else getattr(metaopt, verb))(*given, **options)
        seconds = time.process_time() - began
        peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
        figures.append((seconds, int(peak[1]) / 1024))
        clear_output()
    return figures[1:]


def cells(title, small, large):
    yield f"{title}, s", f"{small[0]:.2f}, {large[0]:.2f} ({large[0] / small[0]:.1f}x)"
    yield f"{title}, MB", f"{small[1]:.0f}, {large[1]:.0f} ({large[1] / small[1]:.1f}x)"


def rows(words):
    for label, job in JOBS.items():
        if words and not any(word in label for word in words):
            continue
        calls, figures = [job(1), job(10)], []
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            row = {
                "job: the small input": label,
                **dict(cells("Python", *pool.apply(in_python, [calls]))),
            }
        for verb, given, options in calls if isinstance(calls[0][0], str) else ():
            figures.append(through_the_command_line(verb, *given, **options))
            clear_output()
        row |= dict(cells("command", *figures)) if figures else {}
        print(*row.values(), sep=" | ", file=sys.stderr)
        yield row


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        print(tabulate(rows(sys.argv[1:]), "keys", "github"))
