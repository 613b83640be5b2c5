from dataclasses import replace

import numpy as np
import pytest

import metaopt
from metaopt.commands.job import prepare
from metaopt.errors import InputError
from metaopt.machine.simplifier import simplify
from metaopt.machine.variation import mutate
from metaopt.problems.classes import load_class
from metaopt.problems.truth_table import all_rows
from tests.solvers.moses.test_formulas import truth

FUNCTIONS = {
    "parity-3": (3, lambda x: sum(x) % 2 == 0),
    "par-5": (5, lambda x: sum(x) % 2 == 1),
    "mux-6": (6, lambda x: x[2 + x[0] + 2 * x[1]]),
    "mux-11": (11, lambda x: x[3 + x[0] + 2 * x[1] + 4 * x[2]]),
    "parity-mux": (6, lambda x: x[4] == x[5] if x[0] == x[1] else x[2] == x[3]),
    "cmp-6": (6, lambda x: x[2::-1] < x[:2:-1]),
    "maj-6": (6, lambda x: sum(x) > 3),
}


def errors(name, solution):
    variables, function = FUNCTIONS[name]
    wanted = [function(row) for row in all_rows(variables).tolist()]
    return sum(a != b for a, b in zip(truth(solution, variables), wanted, strict=True))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_perfect_program_is_the_one_reported(name):
    for run in metaopt.solve(name, runs=2, jobs=1).runs:
        assert (run.solved, run.best, errors(name, run.solution)) == (True, 0, 0)
        assert run.found_at == run.evaluations


@pytest.mark.parametrize("operator", ["hill-climbing", "univariate", "hboa", "moses-published"])
def test_a_run_keeps_its_budget_and_counts_its_errors_rightly(operator):
    for run in metaopt.solve("par-5", operator, runs=3, budget=1050, jobs=1).runs:
        assert run.evaluations == 1050
        assert run.best == errors("par-5", run.solution) < 16
    assert metaopt.solve("parity-3", operator, runs=3, jobs=1).successes == 3


def test_a_heavy_penalty_does_not_hide_a_perfect_program():
    settings = {"complexity_penalty": 3, "temperature": 30, "exemplars": 500}
    runs = metaopt.solve("parity-3", runs=3, jobs=1, settings=settings).runs
    assert [errors("parity-3", run.solution) for run in runs] == [0, 0, 0]


@pytest.mark.parametrize("name", ["random-formula", "random-trail"])
@pytest.mark.parametrize("operator", ["hboa", "trained-random-formula"])
def test_results_do_not_depend_on_the_number_of_jobs(name, operator):
    one, two = (metaopt.solve(name, operator, runs=12, seed=3, jobs=jobs) for jobs in (1, 2))
    assert one.runs == two.runs


def test_repeated_programs_are_free_and_a_run_of_them_ends(tmp_path):
    (tmp_path / "idle.rm").write_text('#: solver = "moses"\nNop\n')
    assert metaopt.solve("mux-6", tmp_path / "idle.rm").runs[0].evaluations == 1


def test_any_operator_with_any_settings_reports_true_errors():
    rng, job = np.random.default_rng(0), prepare("par-5", {"jobs": 1}, solving=True)
    alphabet, sketches = job.solver.alphabet(expert=True), job.solver.sketches(expert=True)
    for sketch in sketches[::3]:
        program = job.candidate(sketch).program
        for _ in range(6):
            program = mutate(rng, alphabet, program)
        space = [each for each in job.solver.parameters if each.choices or each.search]
        settings = {each.name: each.sample(rng) for each in space}
        operator = replace(sketch, program=simplify(program), constants=(), solver="moses")
        (run,) = metaopt.solve("par-5", operator, budget=300, settings=settings).runs
        assert run.evaluations <= 300
        assert run.best == errors("par-5", run.solution)


@pytest.mark.parametrize("name", ["random-formula", "random-trail"])
def test_the_trained_operators_need_fewer_evaluations_than_hill_climbing(name):
    trained, plain = (
        sum(run.evaluations for run in metaopt.solve(name, operator, runs=100, seed=9).runs)
        for operator in (f"trained-{name}", "hill-climbing")
    )
    assert trained < 0.7 * plain


@pytest.mark.parametrize(("name", "size"), [("trap", 40), ("hierarchical-trap", 27)])
def test_hboa_solves_traps_that_the_univariate_model_does_not(name, size):
    linked, separate = (
        metaopt.solve(name, operator, runs=3, budget=100_000, settings={"size": size})
        for operator in ("hboa", "univariate")
    )
    assert (linked.successes, separate.successes) == (3, 0)


@pytest.mark.parametrize("name", ["trap", "hierarchical-trap"])
def test_a_traps_optimum_is_all_ones_once_unscrambled(name):
    instance = load_class(name).examples()[0]
    bits = np.empty(instance.size, np.int8)
    bits[instance.model.order] = 1 - instance.model.inverted
    best, deceptive = (
        instance.model.score(each)[0] / instance.divisor for each in (bits, 1 - bits)
    )
    assert (best, deceptive) == pytest.approx((50, 40) if name == "trap" else (324, 315.9))
    assert instance.optimum == best


def test_hboa_reports_a_feasible_knapsack_with_its_true_profit(tmp_path):
    items = np.random.default_rng(0).integers(1, 60, (12, 2))
    np.savetxt(file := tmp_path / "items.txt", items, "%d", header="12 150", comments="")
    (run,) = metaopt.solve(file, problem="knapsack", solver="moses", budget=5000).runs
    profit, weight = np.array(list(run.solution), int) @ items
    totals = all_rows(12) @ items
    assert weight <= 150
    assert profit == run.best == totals[totals[:, 1] <= 150, 0].max()


def test_bit_strings_have_no_knobs_to_climb_or_to_train_on(tmp_path):
    with pytest.raises(InputError, match="hboa or univariate"):
        metaopt.solve("trap", "hill-climbing")
    with pytest.raises(InputError, match="--solver ga"):
        metaopt.train("trap", out=tmp_path / "out")


def test_explain_counts_the_moves_that_an_operator_makes(tmp_path):
    (tmp_path / "two.rm").write_text('#: solver = "moses"\nRpt 2 2\nPickAny 0\nFlip 0\n')
    assert metaopt.explain(tmp_path / "two.rm").mean_flips == pytest.approx(2)
