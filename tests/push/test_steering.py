"""Phrases, an operator's control of its run, and classes of mixed run lengths."""

import numpy as np
import pandas as pd
import pytest

import metaopt
from metaopt.commands.job import prepare
from metaopt.operator_file import load_operator, parse_operator
from metaopt.problems.splits import Trial
from metaopt.push import Interpreter
from metaopt.solvers.interface import Budget
from metaopt.solvers.push.instructions import INSTRUCTIONS

WORDS = pd.DataFrame({"input1": ["ab", "cde"], "output1": [1, 2]})


def listing(text):
    return parse_operator(f'#: solver = "push"\n{text}', "test")


def children(problem, text, count=2000, **settings):
    job = prepare(problem, {"settings": {"distinct": False, **settings}})
    candidate, trial = job.candidate(listing(text)), Trial(job.problems.examples()[0], 0)
    return job.solver.sample(candidate.program, candidate.values, trial, count, ("", ""))[1]


def test_a_whole_phrase_finds_its_arguments_and_leaves_one_value():
    names = "integer_add integer_lt string_length string_take boolean_not string_frominteger"
    phrases = children(WORDS, "Set 0 1\nPhrase 0", 300, instructions=names, constants='3 true "a"')
    short = [each for each in phrases if len(each) < 12]
    assert any(len(each) > 4 for each in short)
    for phrase in short:
        machine = Interpreter(" ".join(phrase), ["ab"]).run()
        assert sum(map(len, machine.stacks.values())) == 1, phrase
    assert {phrase[-1] for phrase in phrases} & INSTRUCTIONS.keys() == set(names.split())


@pytest.mark.parametrize("share", [0, 0.7])
def test_an_operator_sets_the_share_of_tag_genes(share):
    genes = children("calculator", f"Set 0 {share}\nSetTagUse 0\nPut 9")
    assert np.mean([gene.startswith("tag") for (gene,) in genes]) == pytest.approx(share, abs=0.04)


def test_an_operator_reads_the_alternation_that_it_set():
    made = children("malcev-a1", "Set 0 0.5\nSetAlternation 0\nAlternation 1 6\nLoop 1 1\nPut 1", 5)
    assert {len(child) for child in made} == {3}


def test_more_pressure_lowers_the_populations_error(tmp_path):
    def median_error(pressure):
        operator = listing(f"Set 4 {pressure}\nSetPressure 4\n{load_operator('umad').listing}")
        log, settings = tmp_path / f"{pressure}.csv", {"simplification": 0}
        metaopt.solve("multiplier-3", operator, budget=4000, log=log, settings=settings)
        return pd.read_csv(log).median_error.iloc[-1]

    assert median_error(0) > median_error(1) > median_error(4)


def test_each_level_of_a_mixed_class_has_longer_runs_that_count_the_same():
    job = prepare("mixed-circuit", {"settings": {"growth": 0, "population": 10}})
    instances, idle = job.problems.examples(), job.candidate(listing("Nop"))
    assert [each.problem.inputs.shape[1] for each in instances] == [4, 5, 6]
    trials = [Trial(each, 0) for each in instances]
    (found,) = job.evaluator.score([idle], trials, Budget(100, "evaluations"), 0)
    assert found["value"].tolist() == [100] * 3
    assert found["steps"][2] > 3 * found["steps"][1] > 9 * found["steps"][0]


@pytest.mark.parametrize(("budget", "members"), [(2500, 20), (40_000, 80)])
def test_the_population_grows_with_the_budget(tmp_path, budget, members):
    settings = {"population": 40, "growth": 0.5, "simplification": 0}
    metaopt.solve("multiplier-3", budget=budget, log=tmp_path / "log.csv", settings=settings)
    assert pd.read_csv(tmp_path / "log.csv").evaluations[0] == members
