"""A plain interpreter of the register machine: the compiler's and the simplifier's oracle.

It makes a run's first child, on an instance of one of the `worlds`. With `Wyrand` streams it draws
the numbers that the compiled code draws.
"""

import math
from contextlib import suppress

import numpy as np
from scipy import stats

from tests.machine.worlds import flipped, world_of

MASK = 2**64 - 1
NOISE = np.log((np.random.RandomState(0).permutation(4096) + 0.5) / 4096)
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
        self.lasting, self.notes, self.tabu, self.whole_constraint = {}, {}, set(), []
        self.raffled, self.tried_at, self.merged = 0.0, 0, None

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
            if name in ("Rpt", "Loop", "While", *SETS):
                count = whole(self.read(operands[0]) if name == "Loop" else operands[0])
                count = len(SETS[name](self)) if name in SETS else count
                last = min(at + abs(operands[1]), end)
                self.loop(program, at, last, passes, count if last > at else 0, line)
                at = last
            elif name == "If":
                at += abs(operands[2]) * (self.read(operands[0]) > self.read(operands[1]))
            elif name == "IfRand":
                at += abs(operands[1]) * (operands[0] < 100 * self.draws.uniform())
            elif name != "Once":  # this is the first call
                self.execute(line)

    def loop(self, program, first, last, passes, count, line):
        name = line.definition.name
        for done in range(count):
            self.jumps += done > 0
            if self.jumps > 8 * (self.size + 1):
                raise Finished
            if name == "While" and self.world.slack(self.bits) >= 0:
                return
            if name in SETS:
                everything = [at + 1 for at in self.order[:: 1 if name == "EachOne" else -1]]
                cells = self.whole_constraint if name == "EachIn" else everything
                self.write(line.operands[0], float([*cells[done:], 0][0]))
            self.block(program, first, last, (*passes, line.number, done) if done else passes)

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
            self.write(line.operands[0], float(result) * weight)

    def write(self, address, value):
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
            return True
        return False

    def gain(self, bits, base):
        return (self.world.fitness(bits) - self.world.fitness(base)) / self.world.scale

    def damage(self, cell):
        return self.world.damage(self.bits, cell - 1) / self.world.scale if cell else 0.0

    def pick_violated(self):
        self.whole_constraint = members = self.world.violated(self)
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

    @property
    def best(self):
        return self.world.best(self.parent)[0]

    def lead(self):
        if self.world.excess(self.best):
            return 1e300
        return (self.world.total(self.bits) - self.world.total(self.best)) * (1 / self.world.scale)

    def restore(self):
        for position in np.flatnonzero(self.bits != self.best).tolist():
            self.flip(position + 1)

    def restart(self):
        for cell in range(1, self.size + 1):
            self.flip(cell * self.draws.below(2))

    def merge(self):
        differs = None if self.merged is None else self.merged != self.bits
        for side in () if differs is None else (True, False):
            for cluster in self.world.clusters(differs == side):
                if self.gain(self.bits ^ np.isin(range(self.size), cluster), self.bits) > 0:
                    for position in cluster:
                        self.flip(position + 1)
        self.merged = self.bits.copy()

    def gain_of(self, cell):
        return self.gain(flipped(self.bits, cell - 1), self.bits)

    def metropolis(self, temperature):
        """A stretch of up to 32 positions, which never goes round the end, shares one draw."""
        scanned = 0
        while scanned < self.size:
            first = (self.sweep + scanned) % self.size
            count, drawn = min(32, self.size - first, self.size - scanned), self.draws.below(4096)
            for at in range(count):
                if self.gain_of(first + at + 1) > abs(temperature) * NOISE[(drawn + at) % 4096]:
                    self.sweep = (first + at + 1) % self.size
                    return first + at + 1
            scanned += count
        return 0

    def pick_greatest(self):
        cells = np.roll(np.arange(1, self.size + 1), -self.draws.below(self.size)).tolist()
        return max((cell for cell in cells if cell not in self.tabu), key=self.gain_of, default=0)

    def feature(self, cell, name):
        return float(np.float32(self.model.feature(name)[cell - 1])) if cell else 0.0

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
        cell, self.sweep = self.sweep + 1, (self.sweep + 1) % self.size
        return cell

    def make_offer(self, cell, score):
        if cell and score > self.offer[1]:
            self.offer = cell, score

    def bid(self, cell, score):
        """No position has been moved before this child, so only the first bid can win a tie."""
        wins_tie = score == self.offer[1] and not self.tried_at
        if cell and cell not in self.flips and (score > self.offer[1] or wins_tie):
            self.offer, self.tried_at = (cell, score), -1

    def raffle(self, cell, weight):
        weight = weight if cell and weight > 0 else 0.0
        self.raffled += weight
        if self.draws.uniform() * self.raffled < weight:
            self.offer = cell, self.offer[1]

    def winner(self):
        cell, self.offer, self.raffled = self.offer[0], (0, -math.inf), 0.0
        return cell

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


def _power(base, exponent):
    return math.exp(min(exponent * math.log(abs(base)), 700)) if 0 < abs(base) < math.inf else 0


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
    "Noise": lambda m: m.draws.uniform(),
    "Warm": lambda m, a: None,  # nothing is warm before a child has been accepted
    "Heat": lambda m, b: 0.0,
    "Stress": lambda m, a: m.constraint and m.world.stress(1 / (1 + min(abs(a), 1e9) * m.size)),
    "Strain": lambda m, b: m.world.strain(m.bits, b - 1) if b else 0.0,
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
    "Gain": Machine.gain_of,
    "Change": lambda m: m.gain(m.bits, m.parent),
    "Slack": lambda m: m.world.slack(m.bits),
    "Size": lambda m: m.size,
    "Recall": lambda m: m.memory,
    "Remember": lambda m, a: setattr(m, "memory", a),
    "Flip": Machine.flip,
    "Offer": Machine.make_offer,
    "Commit": lambda m: m.flip(m.winner()),
    "Scatter": Machine.scatter,
    "Asymmetric": Machine.asymmetric,
    "Repair": lambda m: m.world.repair(m),
    "Bid": Machine.bid,
    "Raffle": Machine.raffle,
    "Winner": Machine.winner,
    "Load": lambda m, b: m.lasting.get(abs(b) % 8, 0.0),
    "Store": lambda m, a, b: m.lasting.update({abs(b) % 8: a}),
    "Note": lambda m, b, c: m.notes.get((b, abs(c) % 2), 0.0) if b else 0.0,
    "Mark": lambda m, a, b, c: m.notes.update({(a, abs(c) % 2): b}),
    "Stall": lambda m: not m.world.best(m.parent)[1],
    "Lead": Machine.lead,
    "Restore": Machine.restore,
    "Restart": Machine.restart,
    "Merge": Machine.merge,
    "Power": lambda m, a, b: _power(a, b),
    "Cooling": lambda m, b: _power(b, m.progress),
    "Ones": lambda m: m.bits.sum(),
    "Cheapness": lambda m, b: m.world.cheapness(b - 1) if b else 0,
    "Score": lambda m, b: m.world.score(m.bits, b - 1),
    "Improving": lambda m: sum(m.world.score(m.bits, at) > 0 for at in range(m.size)),
    "PickImproving": lambda m: m.pick([at + 1 for at in m.world.improving]),
    "Stirred": lambda m, b: m.world.stirred[b - 1] if b else 0,
    "Weight": lambda m: m.world.weights[m.world.constraint] / 16 if m.constraint else 0,
    "Raise": lambda m, a: m.world.raise_weights(a),
    "Decay": lambda m, a: m.world.decay(m.bits, a),
    "Harden": lambda m: m.world.harden(m.bits, m.best),
    "Sweep": Machine.metropolis,
    "Forbid": lambda m, a, b: m.tabu.update([a] if a and not abs(b) < 1 else []),
    "Tabu": lambda m, b: b in m.tabu,
    "PickGreatest": Machine.pick_greatest,
}
SETS = {
    "EachOne": lambda m: m.with_bit(1),
    "EachZero": lambda m: m.with_bit(0),
    "EachIn": lambda m: m.whole_constraint,
}
CONTROL = ("Stp", "If", "IfRand", "Once", "Rpt", "Loop", "While", *SETS)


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
