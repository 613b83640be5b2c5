"""Training for Push and MOSES: verdicts, transfer, cross-tests and where the gains come from.

    python studies/trained_solvers.py FOLDER [verdicts | transfer | cross | ablation]

Trainings are kept in the folder as CLASS-SEED, and those that are there are not repeated. All but
the verdicts use seed 0's operators, on runs of another seed.
"""

import json
import re
import sys
import tempfile
from pathlib import Path
from statistics import fmean, median

from tabulate import tabulate

import metaopt

# For each class: its solver, and the benchmark that it resembles with a budget and runs.
CLASSES = {
    "random-algebra": ("push", "malcev-a1", 100_000, 30),
    "random-circuit": ("push", "multiplier-3", 1_000_000, 3),
    "random-calculator": ("push", "calculator", 1_000_000, 3),
    "random-formula": ("moses", "mux-11", 50_000, 10),
    "random-trail": ("moses", "ant", 30_000, 20),
}
PUBLISHED = {"push": "ultra-published", "moses": "moses-published"}
SEEDS, OTHER_SEED, RUNS = range(3), 7, 500
WITH_PROGRAM = ("genome", "optimiser")
GROUPS = {
    "tags": ("tagging_rate", "tagged_rate", "entry_share", "tag_limit", "tag_matching"),
    "alternation": ("alternation_rate", "alignment_deviation"),
}


def result_of(folder, name, seed):
    out = folder / f"{name}-{seed}"
    if not (out / "result.json").exists():
        metaopt.train(name, out, seed=seed)
    return json.loads((out / "result.json").read_text())


def verdicts(folder, name):
    results = [result_of(folder, name, seed) for seed in SEEDS]
    source = PUBLISHED[CLASSES[name][0]]
    untuned = metaopt.validate(folder / f"{name}-0", name, against=source, seed=OTHER_SEED).speedup

    def speedups(comparisons):
        ratios = [each["speedup"]["evaluations"] for each in comparisons]
        return f"{median(ratios):.1f}x ({min(ratios):.1f}-{max(ratios):.1f})"

    return {
        "verdicts": ", ".join(each["verdict"] for each in results),
        "strongest": ", ".join(sorted({each["baseline"] for each in results})),
        "speed-up": speedups(results),
        "over the general tier": speedups([each["general"] for each in results]),
        "over the source's settings": f"{untuned.limit or ''} {untuned.evaluations:.1f}x".strip(),
    }


def listing_without(folder, name, dropped):
    """Seed 0's operator, without the parameters for which `dropped` is true."""
    result_of(folder, name, 0)
    lines = (folder / f"{name}-0" / "operator.rm").read_text().splitlines()
    named = [(re.match(r"#: parameters\.(\w+)", line), line) for line in lines]
    with tempfile.NamedTemporaryFile("w", suffix=".rm", dir=folder, delete=False) as file:
        file.write("\n".join(line for found, line in named if not (found and dropped(found[1]))))
    return file.name


def program_alone(folder, name):
    return listing_without(folder, name, lambda each: each not in WITH_PROGRAM)


def measured(solver, name, operator, settings=(), runs=RUNS, budget=None):
    """Successes, and the mean evaluations with an unsolved run counted at its budget."""
    settings = dict(settings) | ({"simplification": 0} if solver == "push" else {})
    found = metaopt.solve(
        name, operator, runs=runs, budget=budget, settings=settings, seed=OTHER_SEED
    )
    spent = fmean(run.found_at if run.solved else found.budget for run in found.runs)
    return f"{spent:,.0f} ({found.successes / runs:.0%})"


def transfer(folder, name):
    solver, benchmark, budget, runs = CLASSES[name]
    operators = {"its default": None, "trained": folder / f"{name}-0"}
    operators["the program alone"] = program_alone(folder, name)
    return {"benchmark": benchmark, "runs": runs} | {
        label: measured(solver, benchmark, operator, (), runs, budget)
        for label, operator in operators.items()
    }


def cross(folder, name):
    solver = CLASSES[name][0]
    alike = [each for each in CLASSES if CLASSES[each][0] == solver]
    return {f"from {each}": measured(solver, name, folder / f"{each}-0") for each in alike}


def ablation(folder, name):
    solver, result, trained = CLASSES[name][0], result_of(folder, name, 0), folder / f"{name}-0"
    baseline = result["baseline"]
    tuned = next(each["parameters"] for each in result["entries"] if each["name"] == baseline)
    own = json.loads((trained / "parameters.json").read_text())["parameters"]
    own = {key: value for key, value in own.items() if key not in WITH_PROGRAM}
    row = {
        "baseline": baseline,
        "untuned": measured(solver, name, baseline),
        "tuned": measured(solver, name, baseline, tuned),
        "with the trained parameters": measured(solver, name, baseline, own),
        "the program alone": measured(solver, name, program_alone(folder, name)),
        "both": measured(solver, name, trained),
    }
    for label, group in GROUPS.items():
        if own.keys() & set(group):
            reset = listing_without(folder, name, group.__contains__)
            row[f"{label} reset"] = measured(solver, name, reset)
    return row


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    for part in (verdicts, transfer, cross, ablation):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            rows = [{"class": name} | part(folder, name) for name in CLASSES]
            print(tabulate(rows, "keys", "github"), end="\n\n", flush=True)
    for scratch in folder.glob("tmp*.rm"):
        scratch.unlink()
