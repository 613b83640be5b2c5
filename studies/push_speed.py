"""The Push interpreter's speed beside pyshgp's, and what a child costs in a whole run.

    python studies/push_speed.py BASELINE_FOLDER

The folder holds push-*.txt, with a program on each line. Needs the `studies` extra.
"""

import collections.abc
import sys
import time
from pathlib import Path

from tabulate import tabulate

import metaopt
from metaopt import push

INPUTS = range(1, 11)
STEP_LIMIT = 1000
STEPS = 100_000_000
PEER_SECONDS = 1
PYSHGP_NAMES = {"integer": "int", "boolean_": "bool_", "fromboolean": "from_bool"}
PYSHGP_NAMES |= {"fromint": "from_int", "do*range": "do_range"}


def our_rate(programs):
    """Each program runs on the ten inputs and then gives way to the next, as in a population."""
    cases = [([n], [0]) for n in INPUTS]
    steps = push.score(programs, cases, step_limit=STEP_LIMIT).steps
    scores = push.score(programs * (STEPS // steps + 1), cases, step_limit=STEP_LIMIT)
    return scores.steps / scores.seconds, steps / len(programs) / len(cases)


def pyshgp_rate(programs):
    """None if it lacks an instruction."""
    collections.Sequence = collections.abc.Sequence  # it predates Python 3.10
    from pyshgp.push import atoms, config, interpreter, program, types

    class Counting(interpreter.PushInterpreter):
        steps = 0

        def evaluate_atom(self, *arguments):
            self.steps += 1
            super().evaluate_atom(*arguments)

    machine = Counting()

    def parsed(words):
        for word in words:
            if word == ")":
                return
            if word == "(":
                yield atoms.CodeBlock(list(parsed(words)))
            elif word == "in":
                yield atoms.Input(input_index=0)
            elif word.isdigit():
                yield atoms.Literal(value=int(word), push_type=types.PushInt)
            else:
                yield machine.instruction_set[word].meta()

    for ours, theirs in PYSHGP_NAMES.items():
        programs = [text.replace(ours, theirs) for text in programs]
    try:
        codes = [next(parsed(iter(text.split()))) for text in programs]
    except KeyError:
        return None
    limits = config.PushConfig(step_limit=STEP_LIMIT)
    signature = program.ProgramSignature(arity=1, output_stacks=["int"], push_config=limits)
    began = time.process_time()
    while time.process_time() - began < PEER_SECONDS:
        for code in codes[:40]:
            for n in INPUTS:
                machine.run(program.Program(code=code, signature=signature), [n])
    return machine.steps / (time.process_time() - began)


def interpreter_row(path):
    programs = path.read_text().strip().splitlines()
    (rate, steps), theirs = our_rate(programs), pyshgp_rate(programs)
    return {
        "workload": path.stem,
        "steps per case": steps,
        "M steps/s": rate / 1e6,
        "pyshgp k steps/s": theirs and theirs / 1e3,
        "ratio": theirs and rate / theirs,
    }


def child_row(name, operator, settings):
    settings = {"simplification": 0, "initial_size": 200, "population": 1000} | settings
    runs = metaopt.solve(name, operator, runs=2, budget=20_000, settings=settings, jobs=1).runs
    children = sum(run.costs["children"] for run in runs)
    return {"class": name, "operator": operator, "tokens": runs[0].costs["tokens"]} | {
        f"{part} µs": 1e6 * sum(run.costs[part] for run in runs) / children
        for part in ("execution", "variation", "selection")
    }


if __name__ == "__main__":
    rows = map(interpreter_row, sorted(Path(sys.argv[1]).glob("push-*.txt")))
    print(tabulate(rows, "keys", "github", floatfmt=".4g"), end="\n\n")
    plain = {"selection": "lexicase"}
    rows = [
        child_row("factorial", "umad", {"genome": "plushy", "mutation_rate": 0.02}),
        child_row("factorial", "ultra", {}),
        child_row("multiplier-3", "umad", {}),
        child_row("calculator", "ultra", plain),
        child_row("bowling", "umad", plain | {"step_limit": 200}),
    ]
    print(tabulate(rows, "keys", "github", floatfmt=".3g"))
