"""What reduction does to random formulas, and how programs grow: the slides' plots.

python studies/moses_normal_form.py PICTURE.png
"""

import sys
import time

import matplotlib.pyplot as plt
import numpy as np
from edist.ted import standard_ted
from scipy.stats import spearmanr
from tabulate import tabulate

import metaopt
from metaopt.native.linking import run_kernel
from metaopt.problems.truth_table import all_rows
from metaopt.solvers.moses.enf import reduce_formula
from metaopt.solvers.moses.formulas import Formula
from metaopt.solvers.moses.languages import formula_language

SEED = 2027
SMALLEST = {"parity-5": 53, "mux-11": 27}  # in nodes, as the slides estimate them


def random_formula(rng, literals, variables):
    """A binary tree, cut at a uniform point, with a random operator at each node."""
    if literals == 1:
        return int(rng.integers(2 * variables))
    cut = int(rng.integers(1, literals))
    parts = (random_formula(rng, size, variables) for size in (cut, literals - cut))
    return Formula(bool(rng.integers(2)), tuple(parts))


def shrinkage(rng):
    rows = []
    for variables in (2, 3, 5, 10):
        sizes = [len(random_formula(rng, 500, variables).reduced().literals) for _ in range(1000)]
        share = f"{np.mean(np.array(sizes) < 10):.1%}"
        rows.append([variables, share, np.median(sizes), np.percentile(sizes, 99)])
    print(tabulate(rows, ["variables", "shrunk over 98%", "median left", "99th percentile"]), "\n")


def kernel_seconds(language, formula):
    """Without the conversions to and from Python's trees, which would take far longer."""
    tokens = list(formula.tokens())
    language.text[: len(tokens)], language.text_length = tokens, len(tokens)
    began = time.thread_time()
    run_kernel(reduce_formula, language)  # once: in repeats the CPU would learn the branches
    return time.thread_time() - began


def reduction_time(rng):
    sizes, rows, language = (1000, 2000, 4000, 8000, 16_000), [], formula_language()
    for variables in (10, 64):
        samples = ([random_formula(rng, size, variables) for _ in range(20)] for size in sizes)
        seconds = [np.median([kernel_seconds(language, one) for one in each]) for each in samples]
        exponent = np.polyfit(np.log(sizes), np.log(seconds), 1)[0]
        rows.append([variables, *(1e3 * each for each in seconds), exponent])
    print(tabulate(rows, ["variables; ms at", *sizes, "exponent"], floatfmt=".2f"), "\n")


def distinct_formulas(rng, count, literals, variables):
    """Each with its normal form. No two normal forms are the same, and none is a constant."""
    found = {}
    while len(found) < count:
        formula = random_formula(rng, literals, variables)
        if (reduced := formula.reduced()).items:
            found.setdefault(reduced, formula)
    return {"random": list(found.values()), "reduced": list(found)}


def as_tree(formula):
    labels, children = [], []

    def add(item):
        at, is_leaf = len(labels), isinstance(item, int)
        labels.append(item if is_leaf else -1 - item.is_and)
        children.append([])
        children[at] = [] if is_leaf else [add(each) for each in item.items]
        return at

    add(formula)
    return labels, children


def plot_distances(rng, axes):
    rows, pairs = all_rows(10), [(at, (at + 1) % 5000) for at in range(5000)]
    for axis, (name, formulas) in zip(
        axes, distinct_formulas(rng, 5000, 30, 10).items(), strict=True
    ):
        trees, tables = list(map(as_tree, formulas)), [formula(rows) for formula in formulas]
        syntactic = [
            standard_ted(*trees[a], *trees[b]) / (len(trees[a][0]) + len(trees[b][0]))
            for a, b in pairs
        ]
        behavioural = [np.mean(tables[a] != tables[b]) for a, b in pairs]
        axis.hexbin(syntactic, behavioural, gridsize=30, extent=(0, 1, 0, 1), mincnt=1, bins="log")
        axis.set(title=f"Pairs, {name}", xlabel="edit distance", ylabel="share of rows that differ")
        print(f"{name}: Spearman's rho {spearmanr(syntactic, behavioural).statistic:.3f}")


def neighbours(item, variables):
    """Every tree that relabelling one node, or adding or deleting one leaf, can give."""
    literals = range(2 * variables)
    if isinstance(item, int):
        yield from (other for other in literals if other != item)
        return
    yield Formula(not item.is_and, item.items)
    yield from (Formula(item.is_and, (*item.items, literal)) for literal in literals)
    for at, child in enumerate(item.items):
        before, after = item.items[:at], item.items[at + 1 :]
        if isinstance(child, int) and len(item.items) > 1:
            yield Formula(item.is_and, before + after)
        for other in neighbours(child, variables):
            yield Formula(item.is_and, (*before, other, *after))


def truth_word(item, columns):
    """A whole table as one integer, which is quicker than arrays for so few rows."""
    if isinstance(item, int):
        return columns[item]
    value = -item.is_and
    for child in item.items:
        word = truth_word(child, columns)
        value = value & word if item.is_and else value | word
    return value


def plot_neighbourhoods(rng, axes):
    plain = [int(column @ (1 << np.arange(32))) for column in all_rows(5).T]
    columns = [word for each in plain for word in (each, each ^ (1 << 32) - 1)]
    for axis, (name, formulas) in zip(
        axes, distinct_formulas(rng, 300, 100, 5).items(), strict=True
    ):
        counts = np.zeros(33)
        for formula in formulas:
            own = truth_word(formula, columns)
            for other in neighbours(formula, 5):
                counts[(own ^ truth_word(other, columns)).bit_count()] += 1
        axis.bar(range(33), counts / counts.sum())
        axis.set(
            title=f"Neighbours, {name}", xlabel="rows that differ", ylabel="share", yscale="log"
        )
        share, each = counts[0] / counts.sum(), counts.sum() / len(formulas)
        print(f"{name}: {each:.0f} neighbours each, {share:.1%} of them with the same table")


def nodes(item):
    return 1 if isinstance(item, int) else 1 + sum(map(nodes, item.items))


def plot_growth(axes):
    """A run with a larger budget continues the same run."""
    for axis, (name, smallest) in zip(axes, SMALLEST.items(), strict=True):
        budgets = np.geomspace(10, 60_000, 14).round()
        results = (metaopt.solve(name, runs=10, budget=each, seed=SEED, jobs=1) for each in budgets)
        sizes = np.array(
            [[nodes(Formula.parse(r.solution)) for r in each.runs] for each in results]
        )
        axis.plot(budgets, sizes, color="lightgrey")
        axis.plot(budgets, sizes.mean(axis=1))
        axis.axhline(smallest, linestyle=":")
        axis.set(title=f"Growth, {name}", xlabel="evaluations", ylabel="nodes", xscale="log")
        print(f"{name}: {sizes[-1].mean():.0f} nodes at the end; the smallest has about {smallest}")


if __name__ == "__main__":
    generator = np.random.default_rng(SEED)
    shrinkage(generator)
    reduction_time(np.random.default_rng(SEED))
    figure, grid = plt.subplots(2, 3, figsize=(12, 6.5), layout="constrained")
    plot_distances(generator, grid[:, 0])
    plot_neighbourhoods(generator, grid[:, 1])
    plot_growth(grid[:, 2])
    figure.savefig(sys.argv[1], dpi=80)
