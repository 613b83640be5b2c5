"""The calculator on all seven families, and on unseen key sequences.

python studies/push_calculator.py
"""

import metaopt
from metaopt.problems.classes import load_class
from metaopt.solvers.push.bench import Bench, Limits, accuracy
from metaopt.solvers.push.judges import setup_for
from metaopt.solvers.push.settings import sort_named

GENERATED, SECONDS = 400, 600


def share_of_seven_families(program):
    setup = setup_for(load_class("calculator-full").examples()[0].problem)
    values = sort_named("calculator").defaults
    bench = Bench(setup, Limits(values["step_limit"], values["max_points"]))
    bench.take(program)
    return accuracy(setup.training, bench.errors(setup.training))


def main():
    options = {"settings": {"generated": GENERATED}, "time": SECONDS, "budget": 10**9, "jobs": 1}
    (run,) = metaopt.solve("calculator-full", **options).runs
    print(run.solution)
    print(
        f"seven families {share_of_seven_families(run.solution):.3f};",
        f"unseen {run.test_accuracy:.3f}; {run.evaluations:,} evaluations in {run.seconds:.0f} s",
    )


if __name__ == "__main__":
    main()
