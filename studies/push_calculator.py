"""The calculator: the original 146 cases, then all seven families and unseen key sequences.

python studies/push_calculator.py [original | full]
"""

import sys
from statistics import fmean, median

import metaopt
from metaopt.problems.classes import load_class
from metaopt.solvers.push.bench import Bench, Limits, accuracy
from metaopt.solvers.push.judges import setup_for
from metaopt.solvers.push.settings import sort_named

ORIGINAL_RUNS, GENERATED, SECONDS = 6, 400, 600


def original():
    runs = metaopt.solve("calculator", runs=ORIGINAL_RUNS, budget=10**6, jobs=1).runs
    print(
        f"{sum(run.solved for run in runs)} of {len(runs)} runs pass the 146 cases;",
        f"mean share passed {fmean(run.training_accuracy for run in runs):.3f};",
        f"median {median(run.evaluations for run in runs):,.0f} evaluations",
        f"and {median(run.seconds for run in runs):.0f} s",
    )


def share_of_seven_families(program):
    setup = setup_for(load_class("calculator-full").examples()[0].problem)
    values = sort_named("calculator").defaults
    bench = Bench(setup, Limits(values["step_limit"], values["max_points"]))
    bench.take(program)
    return accuracy(setup.training, bench.errors(setup.training))


def full():
    options = {"settings": {"generated": GENERATED}, "time": SECONDS, "budget": 10**9, "jobs": 1}
    (run,) = metaopt.solve("calculator-full", **options).runs
    print(run.solution)
    print(
        f"seven families {share_of_seven_families(run.solution):.3f};",
        f"unseen {run.test_accuracy:.3f}; {run.evaluations:,} evaluations in {run.seconds:.0f} s",
    )


if __name__ == "__main__":
    for part in original, full:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
