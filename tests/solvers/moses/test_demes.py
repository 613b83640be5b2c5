"""What a run does inside its demes."""

import numpy as np
import pytest

import metaopt
from metaopt.commands.job import prepare
from metaopt.native.linking import run_kernel
from metaopt.operator_file import load_operator, parse_operator
from metaopt.problems.splits import Trial
from metaopt.solvers.interface import Budget
from metaopt.solvers.moses.enf import reduce_formula
from metaopt.solvers.moses.scoring import evaluate
from metaopt.solvers.moses.state import TEXT_ROOM
from metaopt.solvers.moses.workspace import Workspace


@pytest.mark.parametrize("operator", ["hill-climbing", "univariate"])
def test_reducing_only_what_has_changed_gives_the_whole_texts_normal_form(operator):
    job, rng = prepare("parity-6", {}), np.random.default_rng(0)
    candidate, (instance,) = job.candidate(load_operator(operator)), job.problems.examples()[:1]
    budget = Budget(5000, "evaluations")
    space = Workspace(candidate.program, candidate.values, [instance.problem], budget)
    for seed in range(4):
        deme, language = space.run(Trial(instance, 0), seed), space._language
        assert deme.exemplar_length > 10
        for count in rng.integers(1, 4, 300):
            deme.log[:count], deme.log_length = rng.integers(deme.move_count, size=count), count
            run_kernel(evaluate, deme)
            key = language.key
            language.changed_start, language.changed_end = 0, TEXT_ROOM
            run_kernel(reduce_formula, language)
            assert language.key == key


def test_twice_the_pressure_is_half_the_temperature():
    def run(pressure, temperature):
        text = f"Set 4 {pressure}\nSetPressure 4\nPickFresh 0\nFlip 0"
        operator = parse_operator(f'#: solver = "moses"\n{text}', "test")
        settings = {"temperature": temperature}
        found = metaopt.solve("parity-5", operator, runs=3, budget=20_000, settings=settings)
        return [(each.solution, each.found_at) for each in found.runs]

    assert run(2, 4.0) == run(1, 2.0) != run(1, 4.0)
