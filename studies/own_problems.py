"""Two users' classes with a `delta`: trained operators against annealers written for them in Numba.

    python studies/own_problems.py OUT [--only NAME ...] [--seed N] [--operator OPERATOR]

Each annealer is tuned by Optuna on other instances, at each time that it is given. Trainings that
OUT already holds are not made again.
"""

import argparse
import ctypes
import json
import subprocess
from dataclasses import replace
from pathlib import Path

import numba
import numpy as np
import optuna
from tabulate import tabulate

import metaopt
from metaopt.problems.user_class import import_user_class

EXAMPLES = Path(__file__).parents[1] / "examples"
RUN_TIME, FACTORS, TESTS, REPEATS, TUNED_ON, TRIALS = 0.02, (1, 2, 4), 20, 3, 4, 100
DRAWS = 4096
THRESHOLDS = np.log(np.random.default_rng(0).permutation((np.arange(DRAWS) + 0.5) / DRAWS))
microseconds = ctypes.CDLL(None).clock
microseconds.argtypes, microseconds.restype = (), ctypes.c_long


@numba.njit(inline="always")
def advanced(state):
    return state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)


@numba.njit(inline="always")
def threshold(state):
    return THRESHOLDS[state >> np.uint64(52)]


@numba.njit
def temperature(began, limit, hot, cold):
    """The end of a run only descends. After it, this is below 0."""
    spent = (microseconds() - began) / limit
    return hot * (cold / hot) ** spent * (spent < 0.99) - (spent >= 1)


def flip_annealer(problem):
    """Sweeps of single flips, with the class's own functions."""
    objective, delta, state, update = (
        problem.objective,
        problem.delta,
        problem.state,
        problem.update,
    )

    @numba.njit
    def anneal(instance, limit, random, hot, cold, _reach, _insertions):
        began, bits = microseconds(), np.zeros(len(instance[0]), np.int64)
        kept, best = state(bits, instance), 0.0
        value = objective(bits, instance)
        heat = hot
        while heat >= 0:
            for _sweep in range(4):
                for at in range(len(bits)):
                    random, gain = advanced(random), delta(bits, kept, at, instance)
                    if gain > heat * threshold(random):
                        bits[at] ^= 1
                        update(bits, kept, at, instance)
                        value += gain
            best, heat = max(best, value), temperature(began, limit, hot, cold)
        return best

    return anneal


@numba.njit
def insertion_delta(order, end, place, target, instance):
    (duration, weight, due), job = instance, order[place]
    if place < target:
        first, last, shift, new_end = place + 1, target, -duration[job], end[target]
    else:
        first, last, shift = target, place - 1, duration[job]
        new_end = end[target] - duration[order[target]] + duration[job]
    change = weight[job] * (max(new_end - due[job], 0) - max(end[place] - due[job], 0))
    for at in range(first, last + 1):
        lateness = end[at] - due[order[at]]
        change += weight[order[at]] * (max(lateness + shift, 0) - max(lateness, 0))
    return change


@numba.njit
def insert(order, end, place, target, instance):
    job, step, first = order[place], 1 if place < target else -1, min(place, target)
    for at in range(place, target, step):
        order[at] = order[at + step]
    order[target], now = job, end[first - 1] if first else 0
    for at in range(first, max(place, target) + 1):
        now += instance[0][order[at]]
        end[at] = now


def order_annealer(problem):
    """From Smith's order, each place in turn is tried against one within `reach`. A share of the
    moves are insertions, for which it has a `delta` of its own, and the rest are swaps."""
    objective, delta, state, update = (
        problem.objective,
        problem.delta,
        problem.state,
        problem.update,
    )

    @numba.njit
    def anneal(instance, limit, random, hot, cold, reach, insertions):
        began, order = microseconds(), np.argsort(instance[0] / instance[1])
        kept, size = state(order, instance), len(order)
        best = value = objective(order, instance)
        heat = hot
        while heat >= 0:
            for _sweep in range(8):
                for one in range(size - 1):
                    random = advanced(random)
                    drawn = np.int64(random >> np.uint64(32) & np.uint64(0xFFFFF))
                    other = one + 1 + (drawn * min(int(reach), size - 1 - one) >> 20)
                    allowed, side = -heat * threshold(random), np.int64(random >> np.uint64(22))
                    if side & 511 < 512 * insertions:
                        place, target = (one, other) if side & 512 else (other, one)
                        loss = insertion_delta(order, kept, place, target, instance)
                        if loss <= allowed:
                            insert(order, kept, place, target, instance)
                            value += loss
                    else:
                        loss = delta(order, kept, one, other, instance)
                        if loss <= allowed:
                            order[one], order[other] = order[other], order[one]
                            update(order, kept, one, other, instance)
                            value += loss
                    best = min(best, value)
            heat = temperature(began, limit, hot, cold)
        return best

    return anneal


RIVALS = {"independent_set": flip_annealer, "tardiness": order_annealer}


def drawn(problem, count, seed):
    return [problem.sample(np.random.default_rng([seed, at])) for at in range(count)]


def rival_values(anneal, instances, seconds, numbers, repeats):
    seeds = np.random.default_rng(0).integers(
        2**63, size=(len(instances), repeats), dtype=np.uint64
    )
    return np.array(
        [
            np.mean([anneal(instance, seconds * 1e6, seed, *numbers) for seed in own])
            for instance, own in zip(instances, seeds, strict=True)
        ]
    )


def tuned_numbers(anneal, problem, seconds, record):
    def mean(trial):
        hot = trial.suggest_float("hot", 1, 3000, log=True)
        cold = hot * trial.suggest_float("cooling", 0.001, 1, log=True)
        reach = trial.suggest_float("reach", 2, 200, log=True)
        numbers = hot, cold, reach, trial.suggest_float("insertions", 0, 1)
        trial.set_user_attr("numbers", numbers)
        return rival_values(anneal, instances, seconds, numbers, 1).mean()

    if not record.exists():
        instances, direction = (
            drawn(problem, TUNED_ON, 1),
            "maximize" if problem.maximise else "minimize",
        )
        study = optuna.create_study(direction=direction, sampler=optuna.samplers.TPESampler(seed=0))
        study.optimize(mean, TRIALS)
        # The best trial was lucky, so the leaders run again, on more instances.
        ranked = sorted(study.trials, key=lambda trial: trial.value, reverse=problem.maximise)
        leaders = [trial.user_attrs["numbers"] for trial in ranked[:6]]
        more = drawn(problem, 3 * TUNED_ON, 2)
        means = [rival_values(anneal, more, seconds, each, 1).mean() for each in leaders]
        record.write_text(
            json.dumps(leaders[(np.argmax if problem.maximise else np.argmin)(means)])
        )
    return json.loads(record.read_text())


def trained(name, arguments):
    out = arguments.out / f"{name}-{arguments.seed}"
    words = [f"{EXAMPLES / name}.py:problem", "--run-time", RUN_TIME, "--time", "3m", "--out", out]
    command = ["metaopt", "train", *map(str, words), "--seed", str(arguments.seed), "--json"]
    print(json.loads(subprocess.check_output(command))["summary"])
    return out


def compare(name, arguments):
    problem = import_user_class(EXAMPLES / f"{name}.py", "problem")
    operator, instances = arguments.operator or trained(name, arguments), drawn(problem, TESTS, 3)
    tested = replace(problem, sample=None, instances=instances)
    runs = metaopt.solve(tested, operator, time=RUN_TIME, runs=REPEATS * TESTS, jobs=1).runs
    names = [f"{problem.name}-{at}" for at in range(TESTS)]
    own = np.array([np.mean([run.best for run in runs if run.instance == one]) for one in names])
    yield name, "metaopt", np.mean([run.seconds for run in runs]), own.mean(), None, None
    anneal = RIVALS[name](problem)
    for seconds in np.multiply(FACTORS, RUN_TIME):
        numbers = tuned_numbers(anneal, problem, seconds, arguments.out / f"{name}-{seconds}.json")
        values = rival_values(anneal, instances, seconds, numbers, REPEATS)
        leads = 100 * (own - values) / own.mean() * (1 if problem.maximise else -1)
        yield name, "annealer", seconds, values.mean(), leads.mean(), leads.std(ddof=1) / TESTS**0.5


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--only", nargs="+", choices=RIVALS, default=list(RIVALS))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--operator", help="in place of a trained one")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    rows = [row for name in arguments.only for row in compare(name, arguments)]
    header = ["class", "solver", "seconds", "mean", "our lead, %", "standard error"]
    print(tabulate(rows, header, "github", floatfmt=("", "", ".3f", ".1f", ".4f", ".4f")))


if __name__ == "__main__":
    main()
