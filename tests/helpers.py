from itertools import islice

import numpy as np
from scipy import stats

from metaopt.kinds.bits import profile
from metaopt.kinds.bits.solver import BitGa
from metaopt.machine.table import Operand
from metaopt.operator_file import parse_operator
from metaopt.parameters import defaults
from metaopt.problems.classes import load_class
from metaopt.problems.splits import Trial, generated

PENALTY = 2.0


def instances_of(name, count=1, seed=0, **options):
    """A solver and instances of a catalogue class."""
    problems = load_class(name).with_options(options)
    instances = list(islice(generated(problems, seed, "tests"), count))
    return BitGa(problems.family, instances[0].size), instances


def operator(text):
    return parse_operator(text.replace(";", "\n"), "test")


def values_for(solver, **changes):
    return defaults(solver.parameters) | {"penalty": PENALTY} | changes


def sample(solver, program, instance, count, seed=0):
    trials = [Trial(instance, repeat) for repeat in range(count)]
    return profile.sample(solver, program, {"penalty": PENALTY}, trials, seed)


def random_program(rng, alphabet, length, number_lines=False):
    """Random lines that tend to use one another's results and to end in a move."""
    program = ()
    moves = [each for each in alphabet.definitions if each.name in ("Flip", "Scatter", "Ivt")]
    for at in range(length):
        kind = moves[rng.integers(len(moves))] if at == length - 1 or rng.random() < 0.15 else None
        line = alphabet.line(rng, program, kind)
        if line.definition.name == "Ivt" and rng.random() < 0.7:
            line = line.with_operand(0, -int(rng.integers(1, 6)))
        for index, operand in enumerate(line.definition.operands):
            if operand is Operand.SPAN:
                line = line.with_operand(index, line.operands[index] % 7)
        program += (type(line)(line.definition, line.operands, at + 1 if number_lines else 0),)
    return program


def same_distribution(one, other):
    """The p-value that two samples of labels have one distribution. Rare labels are pooled."""
    _, labels, totals = np.unique(np.r_[one, other], return_inverse=True, return_counts=True)
    labels = np.where(totals[labels] < 12, len(totals), labels)
    halves = labels[: len(one)], labels[len(one) :]
    table = np.array([np.bincount(half, minlength=len(totals) + 1) for half in halves])
    return stats.chi2_contingency(table[:, table.any(axis=0)]).pvalue


def move_labels(parents, children):
    """Which bits flipped, and how many of them were set."""
    masks = (parents != children) @ (1 << np.arange(parents.shape[1]))
    return masks * 64 + (children > parents).sum(axis=1)


def write_knapsacks(folder, count, size=20, seed=0):
    rng = np.random.default_rng(seed)
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        weight = rng.integers(20, 200, size)
        rows = [f"{each + rng.integers(-15, 40)} {each}" for each in weight]
        text = "\n".join(["", str(size), str(weight.sum() // 2), "", *rows, ""])
        (folder / f"s{number}.kp").write_text(text)
    return folder
