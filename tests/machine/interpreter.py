"""A plain interpreter of the register machine: the compiler's and the simplifier's oracle.

It makes a run's first child, on an instance of one of the `worlds`. With `Wyrand` streams it draws
the numbers that the compiled code draws.
"""

import math
from contextlib import suppress

import numpy as np
from scipy import stats

from tests.machine.worlds import world_of

MASK = 2**64 - 1
STEP, MIX = 0x2D358DCCAA6C78A5, 0x8BB84B93962EACC9


def folded(left, right):
    product = (left & MASK) * (right & MASK)
    return (product >> 64) ^ (product & MASK)


def keyed(seed, key):
    return folded((folded(seed + STEP, MIX) ^ key) + STEP, MIX)


class Wyrand:
    def __init__(self, state):
        self.state = state

    def visit(self, place):
        pass

    def below(self, bound):
        self.state = (self.state + STEP) & MASK
        return folded(self.state, self.state ^ MIX) * bound >> 64

    def uniform(self):
        return self.below(2**53) / 2**53

    def exponential(self):
        return -math.log(1 - self.uniform())


class ByPlace(Wyrand):
    """Its draws depend only on the line and the loop passes, so deleting lines changes none."""

    def __init__(self, seed):
        self.seed = seed

    def visit(self, place):
        self.state = hash((self.seed, *place)) & MASK


class Finished(Exception):
    pass


def whole(value):
    return int(abs(value)) if abs(value) < 2**31 else 0


class Machine:
    progress = 1 / 2**50  # the first member is one evaluation of a sample's budget

    def __init__(self, model, parent, draws, family_draws, sweep=0, last_flip=0):
        self.model, self.draws, self.family_draws = model, draws, family_draws
        self.parent, self.bits, self.size = parent, parent.copy(), len(parent)
        self.cells = [0.0] + [2.0 * bit - 1 for bit in parent.tolist()]
        self.registers, self.memory, self.sweep = [0.0] * 5, 0.0, sweep
        self.world, self.last_flip, self.constraint = world_of(model, parent), last_flip, []
        self.offer, self.flips, self.jumps = (0, -math.inf), [], 0
        self.order = [*np.flatnonzero(parent), *np.flatnonzero(parent == 0)[::-1]]

    def child(self, program):
        with suppress(Finished):
            self.block(program, 0, len(program), ())
        return [int(cell > 0) for cell in self.cells[1:]]

    def block(self, program, at, end, passes):
        while at < end:
            line = program[at]
            name, operands, at = line.definition.name, line.operands, at + 1
            for draws in (self.draws, self.family_draws):
                draws.visit((line.number, *passes))
            if name == "Stp":
                raise Finished
            if name in ("Rpt", "Loop", "While"):
                count = whole(self.read(operands[0]) if name == "Loop" else operands[0])
                last = min(at + abs(operands[1]), end)
                self.loop(program, at, last, passes, count if last > at else 0, name == "While")
                at = last
            elif name == "If":
                at += abs(operands[2]) * (self.read(operands[0]) > self.read(operands[1]))
            elif name == "IfRand":
                at += abs(operands[1]) * (operands[0] < 100 * self.draws.uniform())
            else:
                self.execute(line)

    def loop(self, program, first, last, passes, count, guarded):
        for done in range(count):
            self.jumps += done > 0
            if self.jumps > 8 * (self.size + 1):
                raise Finished
            if guarded and self.world.slack(self.bits) >= 0:
                return
            self.block(program, first, last, (*passes, done))

    def cell(self, value):
        return whole(value) % (self.size + 1)

    def read(self, address):
        register = self.registers[abs(address) % 5]
        return register if address >= 0 else self.cells[self.cell(register)]

    def execute(self, line):
        kinds = [kind.value for kind in line.definition.operands]
        inputs = [
            self.cell(self.read(x)) if kind == "p" else self.read(x) if kind in "iu" else x
            for kind, x in zip(kinds, line.operands, strict=True)
            if kind != "o"
        ]
        weight = inputs.pop() if "w" in kinds else 1.0
        result = MEANINGS[line.definition.name](self, *inputs)
        if kinds and kinds[0] in "ou":
            address, value = line.operands[0], float(result) * weight
            if address >= 0:
                self.registers[address % 5] = value
            else:
                self.cells[self.cell(self.registers[-address % 5])] = value

    def flip(self, cell):
        if cell and len(self.flips) < 4 * (self.size + 1):
            border = int(self.bits.sum()) - self.bits[cell - 1].item()
            place = self.order.index(cell - 1)
            self.order[place], self.order[border] = self.order[border], cell - 1
            self.bits[cell - 1] ^= 1
            self.cells[cell] *= -1
            self.flips.append(cell)
            self.last_flip = cell - 1
            self.world.flipped(self.bits, cell - 1)

    def gain(self, bits, base):
        return (self.world.fitness(bits) - self.world.fitness(base)) / self.world.scale

    def damage(self, cell):
        return self.world.damage(self.bits, cell - 1) / self.world.scale if cell else 0.0

    def pick_violated(self):
        members = self.world.violated(self)
        first = self.family_draws.below(len(members)) if members else 0
        self.constraint = members[first:] + members[:first]
        return self.constraint[0] if members else 0

    def pick_next(self):
        self.constraint = self.constraint[1:] + self.constraint[:1]
        return self.constraint[0] if self.constraint else 0

    def pick_near(self):
        return self.pick(self.world.near(self.last_flip, self.family_draws), self.family_draws)

    def asymmetric(self, to_set, to_clear):
        for cells, mean in ((self.with_bit(0), to_set), (self.with_bit(1), to_clear)):
            at, chance = 0, min(mean / len(cells), 1) if cells else 0
            while chance > 0 and len(self.flips) < 4 * (self.size + 1):
                rate = -math.log1p(-chance) if chance < 1 else math.inf
                gap = self.draws.exponential() / rate
                if not gap < len(cells) - at:
                    break
                at += int(gap) + 1
                self.flip(cells[at - 1])

    def repair(self):
        """Chu and Beasley's."""
        for cell in self.ranked("ratio", True):
            if self.bits[cell - 1] and self.world.slack(self.bits) < 0:
                self.flip(cell)
        for cell in self.ranked("ratio", False):
            added = self.bits | (np.arange(self.size) == cell - 1)
            if not self.bits[cell - 1] and self.world.slack(added) >= 0:
                self.flip(cell)

    def feature(self, cell, name):
        return float(np.float32(self.model.features[name][cell - 1])) if cell else 0.0

    def ranked(self, name, reverse):
        order = sorted(range(1, self.size + 1), key=lambda cell: -self.feature(cell, name))
        return order[::-1] if reverse else order

    def with_bit(self, bit):
        ones = int(self.bits.sum())
        return [at + 1 for at in (self.order[:ones] if bit else self.order[ones:])]

    def pick(self, cells, draws=None):
        return cells[(draws or self.draws).below(len(cells))] if cells else 0

    def pick_top(self, name, percent):
        count = int(min(abs(percent), 100) * self.size / 100)
        return self.ranked(name, percent < 0)[self.draws.below(count)]

    def pick_best(self, side, name, slip):
        cells = [at for at in self.ranked(name, side < 0) if self.bits[at - 1] == (side < 0)]
        return [*cells[int(abs(slip) * self.draws.exponential()) :], 0][0]

    def pick_sweep(self):
        self.sweep = self.sweep % self.size + 1
        return self.sweep

    def make_offer(self, cell, score):
        if cell and score > self.offer[1]:
            self.offer = cell, score

    def commit(self):
        self.flip(self.offer[0])
        self.offer = 0, -math.inf

    def scatter(self, count):
        count = int(min(abs(count), self.size)) if abs(count) >= 1 else 0
        count, chosen = min(count, 4 * (self.size + 1) - len(self.flips)), []
        for last in range(self.size - count, self.size):
            drawn = self.draws.below(last + 1)
            chosen.append(last if drawn in chosen else drawn)
            self.flip(chosen[-1] + 1)

    def binomial(self, mean, nonzero):
        law = stats.binom(
            self.size, min(mean if mean > 0.001 else 0.001, self.size / 2) / self.size
        )
        floor = law.pmf(0) if nonzero else 0
        return law.ppf(floor + self.draws.uniform() * (1 - floor))

    def power_law(self, exponent):
        weights = np.cumsum(np.arange(1.0, self.size // 2 + 1) ** -exponent)
        return 1 + np.searchsorted(weights, self.draws.uniform() * weights[-1], "right")

    def gauss(self):
        radius = math.sqrt(2 * self.draws.exponential())
        return radius * math.cos(2 * math.pi * self.draws.uniform())


def _sign(m, cell):
    return 2.0 * m.bits[cell - 1].item() - 1 if cell else 0.0


def _long_ago(m, cell):
    return 2**40 / (2**40 + m.size) if cell else 0.0


MEANINGS = {
    "Nop": lambda m: None,
    "Add": lambda m, b, c: b + c,
    "Sub": lambda m, b, c: b - c,
    "Mul": lambda m, b, c: b * c,
    "Div": lambda m, b, c: b / c if c else 0.0,
    "Min": lambda m, b, c: min(b, c),
    "Max": lambda m, b, c: max(b, c),
    "Inc": lambda m, a: a + 1,
    "Dec": lambda m, a: a - 1,
    "Ivt": lambda m, a: -a,
    "Exp": lambda m, a: math.exp(min(a, 700)),
    "Scale": lambda m, a, b: a * b,
    "Clr": lambda m: 0.0,
    "Set": lambda m, b: b,
    "Rnd": lambda m: 2 * m.draws.uniform() - 1,
    "Gauss": Machine.gauss,
    "Gumbel": lambda m: -math.log(m.draws.exponential()),
    "Binomial": Machine.binomial,
    "PowerLaw": Machine.power_law,
    "PickAny": lambda m: m.draws.below(m.size) + 1,
    "PickOne": lambda m: m.pick(m.with_bit(1)),
    "PickZero": lambda m: m.pick(m.with_bit(0)),
    "PickViolated": Machine.pick_violated,
    "PickNext": Machine.pick_next,
    "PickNear": Machine.pick_near,
    "Width": lambda m: len(m.constraint),
    "Damage": Machine.damage,
    "Unrest": lambda m, b: float(b > 0),
    "Progress": lambda m: m.progress,
    "PickSweep": Machine.pick_sweep,
    "PickTop": Machine.pick_top,
    "PickBest": Machine.pick_best,
    "Bit": _sign,
    "Place": lambda m, b: b / m.size,
    "Feature": Machine.feature,
    "Lean": lambda m, b, c: -_sign(m, b) * m.feature(b, c),
    "Age": _long_ago,
    "Idle": lambda m, b: 0.0 if b in m.flips else _long_ago(m, b),
    "Hint": lambda m, b: 0.0,
    "Gain": lambda m, b: m.gain(m.bits ^ (np.arange(m.size) == b - 1), m.bits),
    "Change": lambda m: m.gain(m.bits, m.parent),
    "Slack": lambda m: m.world.slack(m.bits),
    "Size": lambda m: m.size,
    "Recall": lambda m: m.memory,
    "Remember": lambda m, a: setattr(m, "memory", a),
    "Flip": Machine.flip,
    "Offer": Machine.make_offer,
    "Commit": Machine.commit,
    "Scatter": Machine.scatter,
    "Asymmetric": Machine.asymmetric,
    "Repair": Machine.repair,
}
CONTROL = ("Stp", "If", "IfRand", "Rpt", "Loop", "While")


def first_child(program, instance, parent, seed, repeat):
    """The child that the compiled program makes in that run."""
    run = Wyrand(keyed(keyed(seed, instance.fingerprint), repeat))
    draws = Wyrand(keyed(run.state, 1))
    last_flip = run.below(len(parent))
    for _ in range(math.ceil(len(parent) / 64)):  # the parent's bits
        run.below(1)
    return Machine(instance.model, parent, draws, run, repeat % len(parent), last_flip).child(
        program
    )
