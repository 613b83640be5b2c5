"""Pseudocode must mean what its listing means, whatever the readings give."""

import math
import re
import zlib
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from metaopt.commands.job import prepare
from metaopt.explaining.pseudocode import call_name, pseudocode
from metaopt.machine.listing import format_listing, parse_listing
from metaopt.machine.program import bind
from metaopt.machine.table import ADDRESSES, Operand, Trait
from metaopt.operator_file import catalogue_operators
from metaopt.parameters import defaults
from tests.helpers import random_program

ARITHMETIC = {
    "Add": lambda a, b: a + b,
    "Sub": lambda a, b: a - b,
    "Mul": lambda a, b: a * b,
    "Scale": lambda a, b: a * b,
    "Div": lambda a, b: a / b if b else 0,
    "Inc": lambda a: a + 1,
    "Dec": lambda a: a - 1,
    "Ivt": lambda a: -a,
    "Clr": lambda: 0,
    "Set": lambda a: a,
    "Min": min,
    "Max": max,
    "Exp": lambda a: math.exp(min(a, 700)),
}
AS_PYTHON = {
    r"\braise\(": "raise_(",
    r"repeat (.*) times:": r"for _ in times(\1):",
    r"with probability (.*):": r"if 0.5 < \1:",
    r"while (\w+)\(\), at most (.*) times:": r"for _ in guarded(times(\2)):",
    r"while (\w+)\(\):": r"for _ in guarded(range(9)):",
    r"\bstop$": "raise Stop",
    r"\bnothing$": "pass",
}


class Stop(Exception):
    pass


class World:
    """A reading depends on its arguments, and on how many effects came before it."""

    def __init__(self):
        self.effects, self.cells = [], defaultdict(float)

    def noise(self, name):
        return zlib.crc32(f"{name} {len(self.effects)}".encode()) % 1009 / 200 - 1.3

    def call(self, definition, *arguments):
        numbers = [each if not isinstance(each, str) else len(each) for each in arguments]
        writes = {Operand.OUT, Operand.UPDATE} & {*definition.operands}
        if not (writes or definition.traits & (Trait.SKIPS | Trait.LOOPS)):
            self.effects.append((definition.name, numbers))
        value = self.noise(definition.name) + sum(map(math.tanh, numbers))
        if definition.each:
            return [value, -value]
        return value > 1 if Trait.SKIPS in definition.traits else value

    def guarded(self, passes):
        for each in passes:
            if self.noise("guard") < 0:
                return
            yield each

    def __getitem__(self, address):
        return self.cells[int(min(abs(address) + 0.37, 3))]

    def __setitem__(self, address, value):
        self.cells[int(min(abs(address) + 0.37, 3))] = value
        self.effects.append(("cell", [value]))


def times(count):
    return range(int(min(abs(count) + 0.37, 3)))


def by_listing(program):
    world, registers = World(), [0.0] * 5

    def read(kind, operand):
        if kind not in ADDRESSES:
            return abs(operand) if kind is Operand.COUNT else operand
        value = registers[abs(operand) % 5]
        return value if operand >= 0 else world[value]

    def write(address, value):
        target = (registers, address % 5) if address >= 0 else (world, registers[-address % 5])
        target[0][target[1]] = value

    def run(at, end):
        while at < end:
            line, definition = program[at], program[at].definition
            skipped = (Operand.OUT, Operand.SPAN, Operand.WEIGHT)
            given = [read(*pair) for pair in line.typed() if pair[0] not in skipped]
            name, target = definition.name, min(at + 1 + (line.span or 0), end)
            if line.has(Trait.STOPS):
                raise Stop
            if line.has(Trait.SKIPS):
                tests = {"If": lambda a, b: a <= b, "IfRand": lambda percent: percent > 50}
                holds = tests[name](*given) if name in tests else world.call(definition)
                target = at + 1 if holds else target
            elif definition.each:
                for value in world.call(definition):
                    write(line.operands[0], value)
                    run(at + 1, target)
            elif line.has(Trait.LOOPS):
                passes = times(*given) if given else range(9)
                for _ in world.guarded(passes) if definition.guard else passes:
                    run(at + 1, target)
            elif name != "Nop":
                value = ARITHMETIC.get(name, lambda *a, d=definition: world.call(d, *a))(*given)
                if line.of_kind([Operand.OUT, Operand.UPDATE]):
                    write(line.operands[0], value * math.prod(line.of_kind([Operand.WEIGHT])))
            at = target

    with suppress(Stop):
        run(0, len(program))
    return world.effects


def by_pseudocode(program):
    world, code = World(), pseudocode(program).text
    for pattern, python in AS_PYTHON.items():
        code = re.sub(pattern, python, code, flags=re.MULTILINE)
    names = {"times": times, "guarded": world.guarded, "cell": world, "Stop": Stop}
    names |= {name: name for line in program for name in line.of_kind([Operand.FEATURE])}
    for line in program:
        names[call_name(line.definition).replace("raise", "raise_")] = ARITHMETIC.get(
            line.definition.name, lambda *a, d=line.definition: world.call(d, *a)
        )
    with suppress(Stop):
        exec(code, names)
    return world.effects


def check(program):
    found, wanted = by_pseudocode(program), by_listing(program)
    shown = f"{format_listing(program)}\n{pseudocode(program).text}"
    assert [name for name, _ in found] == [name for name, _ in wanted], shown
    for (_, own), (_, other) in zip(found, wanted, strict=True):
        assert own == pytest.approx(other, rel=1e-2, abs=1e-3), shown
    return len(wanted)


@pytest.mark.parametrize("operator", catalogue_operators(), ids=lambda each: each.name)
def test_a_shipped_operator_is_written_truly_with_every_call_defined(operator):
    program = bind(operator.program, defaults(operator.constants))
    with suppress(ZeroDivisionError):  # which the machine and the pseudocode take for 0
        check(program)
    text, definitions = pseudocode(program)
    defined = {
        re.search(r"\w+(?=\()|$", call)[0] for call in definitions if all(definitions.values())
    }
    assert set(re.findall(r"(\w+)\(", text)) <= defined | {"min", "max", "exp"}
    assert not re.search(r"\br\d\b", text)


def test_random_programs_are_written_truly():
    alphabet, rng, effects = (
        prepare("maxsat", {}).solver.alphabet(expert=True),
        np.random.default_rng(0),
        0,
    )
    for turn in range(600):
        with suppress(ZeroDivisionError):
            effects += check(random_program(rng, replace(alphabet, cells=turn % 2), 4 + turn % 16))
    assert effects > 1000


def test_a_score_is_one_formula():
    listing = "Rpt 5 8, PickAny 0, Gain 1 0 2, Age 2 0, Set 3 4, Mul 2 2 3, Sub 1 1 2, Inc 1, "
    program = parse_listing(f"{listing}Offer 0 1, Commit".replace(", ", "\n"))
    assert pseudocode(program).text.replace("  # ", "\n").splitlines() == [
        "repeat 5 times:",
        "    position = pick_any()",
        "    offer(position, 2 * gain(position) - 4 * age(position) + 1)",
        "prefers high gain, low age",
        "commit()",
    ]
