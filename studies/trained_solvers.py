"""The shipped operators for Push and MOSES: on benchmarks, and without their trained parameters.

    python studies/trained_solvers.py [benchmarks | resets | alternation]

Each operator's file has the command that trained it.
"""

import sys
from dataclasses import replace

import numpy as np
from scipy.stats import wilcoxon
from tabulate import tabulate

import metaopt
from metaopt.operator_file import load_operator

# By operator: the class that it was trained on, and a benchmark with a budget and runs.
OPERATORS = {
    "trained-random-algebra": ("mixed-algebra", "malcev-a1", 100_000, 40),
    "trained-random-circuit": ("mixed-circuit", "multiplier-3", 1_000_000, 6),
    "trained-random-calculator": ("mixed-calculator", "calculator", 500_000, 20),
    "trained-random-formula": ("mixed-formula", "mux-11", 50_000, 40),
    "trained-random-trail": ("random-trail", "ant", 30_000, 40),
}
SEED, RUNS = 7, 300
PUSH_GROUPS = {
    "tags": "tagging_rate tagged_rate entry_share entry_calls tag_limit tag_matching",
    "alternation": "alternation_rate alignment_deviation",
    "selection": "population growth survival selection tournament_size sample_rate",
}
MOSES_GROUPS = {"selection": "exemplars exemplar_choice temperature revisit_penalty dominance"}


def spent(name, operator, runs=RUNS, budget=None, **settings):
    """Each run's evaluations, with an unsolved one counted at its budget; and the share solved."""
    if not name.endswith(("formula", "trail", "mux-11", "ant")):
        settings["simplification"] = 0
    found = metaopt.solve(name, operator, runs=runs, budget=budget, settings=settings, seed=SEED)
    counts = [run.found_at if run.solved else found.budget for run in found.runs]
    return np.array(counts), found.successes / runs


def shown(counts, solved):
    return f"{counts.mean():,.0f} ({solved:.0%})"


def against(own, other):
    is_same = np.array_equal(own[0], other[0])
    return (
        "the same" if is_same else f"{shown(*other)}, p = {wilcoxon(own[0], other[0]).pvalue:.1g}"
    )


def benchmarks():
    for operator, (_, benchmark, budget, runs) in OPERATORS.items():
        default, trained = (spent(benchmark, each, runs, budget) for each in (None, operator))
        yield {
            "benchmark": benchmark,
            "runs": runs,
            "its default": shown(*default),
            "trained": shown(*trained),
            "the default needs": f"{default[0].mean() / trained[0].mean():.1f}x",
        }


def resets():
    """By `validate`, so at the budgets that it was trained for, on unseen instances."""
    for name, (home, *_) in OPERATORS.items():
        operator, row = load_operator(name), {"class": home}
        for label, group in (PUSH_GROUPS if operator.solver == "push" else MOSES_GROUPS).items():
            kept = {
                key: one for key, one in operator.parameters.items() if key not in group.split()
            }
            reset = replace(operator, name="reset", parameters=kept)
            found = metaopt.validate(
                operator, home, against=[reset], seed=SEED, settings={"effort": 0.2}
            )
            row["trained"] = f"{found.mean:,.0f}"
            row[f"{label} reset"] = f"{found.baseline_mean:,.0f}, p = {found.p_value:.1g}"
        yield row


def alternation():
    for name in "random-algebra", "random-circuit", "random-calculator":
        none = spent(name, "ultra", alternation_rate=0)
        rates = {rate: spent(name, "ultra", alternation_rate=rate) for rate in (0.01, 0.05, 0.2)}
        yield {"class": name, "0": shown(*none)} | {
            str(rate): against(none, each) for rate, each in rates.items()
        }


if __name__ == "__main__":
    for part in benchmarks, resets, alternation:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(tabulate(part(), "keys", "github"), end="\n\n", flush=True)
