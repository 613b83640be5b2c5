"""The calculator on every case of the seven families, and on unseen key sequences.

python studies/push_calculator.py
"""

import metaopt
from metaopt.problems.classes import load_class
from metaopt.solvers.push.bench import Bench, Limits, accuracy
from metaopt.solvers.push.judges import setup_for
from metaopt.solvers.push.settings import sort_named


def share_of_seven_families(program):
    every_case = load_class("calculator-full").with_options({"sampled": 0, "generated": 0})
    setup = setup_for(every_case.examples()[0].problem)
    values = sort_named("calculator").defaults
    bench = Bench(setup, Limits(values["step_limit"], values["max_points"]))
    bench.take(program)
    return accuracy(setup.training, bench.errors(setup.training))


if __name__ == "__main__":
    for seed in 1, 2, 3:
        (run,) = metaopt.solve("calculator-full", time="10m", seed=seed, jobs=1).runs
        print(run.solution)
        print(
            f"seven families {share_of_seven_families(run.solution):.3f};",
            f"unseen {run.test_accuracy:.3f}; best after {run.seconds_to_best:.0f} s",
        )
