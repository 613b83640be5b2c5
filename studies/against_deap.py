"""`metaopt train` against 100 Optuna trials over a DEAP GA, on held-out kplib knapsacks.

    python studies/against_deap.py DATA_FOLDER OUT_FOLDER

Both get the same files. A run of DEAP's has 10,000 evaluations, and no operator gets more.
What OUT_FOLDER holds is not run again.
"""

import csv
import json
import random
import re
import sys
import time
from itertools import compress
from pathlib import Path
from statistics import fmean

import optuna
from deap import algorithms, base, creator, tools
from tabulate import tabulate
from timing import timed_command

BUDGET, TRIALS, TESTS, TEST_RUNS = 10_000, 100, 18, 3
INSTANCES_IN_A_TRIAL = 10
CROSSOVERS = {
    "one-point": tools.cxOnePoint,
    "two-point": tools.cxTwoPoint,
    "uniform": lambda one, other: tools.cxUniform(one, other, 0.5),
}
SHORT = ["--generations", 0, "--set", "effort=0.01"]
UNAIDED = ["--set", "expert_start=false"]
TRAININGS = {
    "budget 10,000": [*SHORT, "--budget", BUDGET],
    "budget 1,000": [*SHORT, "--budget", 1000],
    "budget 1,000, unaided": [*SHORT, "--budget", 1000, *UNAIDED],
    "budget 1,000, no screening": [*SHORT, "--budget", 1000, "--set", "search=hill-climber"],
}

creator.create("Profit", base.Fitness, weights=(1.0,))
creator.create("Packing", list, fitness=creator.Profit)


def clone(member):
    """DEAP's default, `deepcopy`, would take most of its time."""
    twin = creator.Packing(member)
    twin.fitness.values = member.fitness.values
    return twin


def deap_run(file, settings, seed):
    """The best feasible profit of one run."""
    size, capacity, *items = map(int, file.read_text().split())
    profits, weights, best, spent = items[::2], items[1::2], 0, 0

    def evaluate(member):
        nonlocal best, spent
        profit, excess = sum(compress(profits, member)), sum(compress(weights, member)) - capacity
        spent += 1
        best = max(best, profit) if excess <= 0 and spent <= BUDGET else best
        return (profit - settings["penalty"] * max(excess, 0),)

    random.seed(seed)
    toolbox = base.Toolbox()
    toolbox.register("clone", clone)
    toolbox.register("mate", CROSSOVERS[settings["crossover"]])
    toolbox.register("mutate", tools.mutFlipBit, indpb=settings["flips"] / size)
    count = settings["population"]
    members = [creator.Packing(random.choices((0, 1), k=size)) for _ in range(count)]
    while spent < BUDGET:
        for member in members:
            if not member.fitness.valid:
                member.fitness.values = evaluate(member)
        parents = tools.selTournament(members, count - 1, settings["tournament"])
        children = algorithms.varAnd(parents, toolbox, settings["crossed"], settings["mutated"])
        members = tools.selBest(members, 1) + children
    return best


def gap(profit, optimum):
    return 100 * (optimum - profit) / optimum


def deap_study(training, test, optima):
    def objective(trial):
        settings = {
            "population": trial.suggest_int("population", 4, 200, log=True),
            "tournament": trial.suggest_int("tournament", 2, 8),
            "crossover": trial.suggest_categorical("crossover", list(CROSSOVERS)),
            "crossed": trial.suggest_float("crossed", 0, 1),
            "mutated": trial.suggest_float("mutated", 0.2, 1),
            "flips": trial.suggest_float("flips", 0.3, 6, log=True),
            "penalty": trial.suggest_float("penalty", 0.5, 20, log=True),
        }
        files = training[:INSTANCES_IN_A_TRIAL]
        return fmean(gap(deap_run(file, settings, file.name), optima[file]) for file in files)

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    began = time.process_time()
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(objective, TRIALS)
    seconds = time.process_time() - began
    gaps = [
        gap(deap_run(file, study.best_params, f"{file.name} {run}"), optima[file])
        for file in test
        for run in range(TEST_RUNS)
    ]
    return {"gap": fmean(gaps), "cpu": seconds, "settings": study.best_params}


def copies(files, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        (folder / file.name).write_bytes(file.read_bytes())
    return folder


def main(data, out):
    with (data / "kplib/optima.csv").open() as table:
        optima = {data / "kplib" / row["file"]: int(row["value"]) for row in csv.DictReader(table)}
    files = random.Random(0).sample(sorted(optima), len(optima))
    test, training = files[:TESTS], files[TESTS:]
    given = [copies(training, out / "training"), "--test", copies(test, out / "test")]
    if not (record := out / "deap.json").exists():
        record.write_text(json.dumps(deap_study(training, test, optima)))
    deap = json.loads(record.read_text())
    rows = [["Optuna over DEAP", deap["gap"], deap["cpu"], 1]]
    by_name = {file.name: optima[file] for file in test}
    given += ["--problem", "knapsack", "--cost", "evaluations"]
    for label, options in TRAININGS.items():
        result = timed_command(out / re.sub(r"\W+", "-", label), "train", *given, *options)
        profits = zip(result["entries"][0]["values"], result["instances"], strict=True)
        mean_gap = fmean(gap(profit, by_name[name]) for profit, name in profits)
        rows.append([f"train, {label}", mean_gap, result["cpu"], deap["cpu"] / result["cpu"]])
    header = ["", "held-out gap %", "CPU s", "times less CPU"]
    print(tabulate(rows, header, "github", floatfmt=("", ".4f", ".1f", ".1f")))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
