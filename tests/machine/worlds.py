"""What the interpreter knows of four families. Between them they support every instruction.

Values are computed afresh from an instance's numbers. The machine's positions count from 1.
"""

import math

import numpy as np

from tests.helpers import PENALTY


class World:
    fallback = None  # the bit whose constant string is feasible

    def __init__(self, model, bits):
        self.model, self.scale = model, getattr(model, "scale", 1.0)

    def flipped(self, bits, position):
        pass

    def excess(self, bits):
        return 0

    def fitness(self, bits):
        return self.total(bits) - PENALTY * self.excess(bits)

    def best(self, parent):
        """The better of the parent and the fallback, and whether that is the parent."""
        if self.fallback is None:
            return parent, True
        constant = np.full_like(parent, self.fallback)
        is_better = not self.excess(parent) and self.total(parent) > self.total(constant)
        return (parent if is_better else constant), is_better


class Items(World):
    fallback = 0

    def room(self, bits):
        return int(self.model.capacity[0] - self.model.weight[0] @ bits)

    def slack(self, bits):
        return self.room(bits) / self.model.weight.mean()

    def total(self, bits):
        return self.model.profit @ bits

    def excess(self, bits):
        return self.model.profit.mean() / self.model.weight.mean() * max(-self.room(bits), 0)

    def violated(self, machine):
        return machine.with_bit(self.room(machine.bits) < 0)

    def repair(self, machine):
        """Chu and Beasley's."""
        for cell in machine.ranked("ratio", True):
            if machine.bits[cell - 1] and self.room(machine.bits) < 0:
                machine.flip(cell)
        for cell in machine.ranked("ratio", False):
            if not machine.bits[cell - 1] and self.room(flipped(machine.bits, cell - 1)) >= 0:
                machine.flip(cell)


def flipped(bits, position):
    return bits ^ (np.arange(len(bits)) == position)


def _remove(listed, item):
    listed[listed.index(item)] = listed[-1]
    listed.pop()


class Formula(World):
    """Falsified clauses and improving positions are listed in the order that the kernels keep."""

    def __init__(self, model, bits):
        super().__init__(model, bits)
        codes = np.split(model.codes, model.clause_starts[1:-1])
        self.clauses = [[divmod(code, 2) for code in clause.tolist()] for clause in codes]
        self.costs, self.firm_from = model.weight.tolist(), math.inf
        self.stirred, self.constraint = [1] * len(bits), None
        self.weights = list(map(self.first_weight, range(len(codes))))
        self.stresses, self.next_stress, self.rate = [0] * len(codes), 4096.0, 0.0
        self.list_afresh(bits)

    def is_firm(self, clause):
        return not 0 < self.costs[clause] < self.firm_from

    def first_weight(self, clause):
        soft = [cost for at, cost in enumerate(self.costs) if not self.is_firm(at)]
        if self.is_firm(clause):
            return 16
        return 1 + int(15 * len(soft) / sum(soft) * self.costs[clause])

    def true_in(self, bits, clause):
        return [position for position, bit in self.clauses[clause] if bits[position] == bit]

    def falsified(self, bits):
        return [at for at in range(len(self.clauses)) if not self.true_in(bits, at)]

    def bump(self, positions, change):
        for position in positions:
            was_listed = self.running[position] > 0
            self.running[position] += change
            if was_listed and self.running[position] <= 0:
                _remove(self.improving, position)
            elif not was_listed and self.running[position] > 0:
                self.improving.append(position)

    def variables(self, clause):
        return [position for position, _ in self.clauses[clause]]

    def list_afresh(self, bits):
        self.listed, self.improving, self.running = {True: [], False: []}, [], [0] * len(bits)
        for clause, weight in enumerate(self.weights):
            if len(true := self.true_in(bits, clause)) == 1:
                self.bump(true, -weight)
            elif not true:
                self.fall(clause)

    def fall(self, clause):
        self.listed[self.is_firm(clause)].append(clause)
        self.bump(self.variables(clause), self.weights[clause])
        for position in self.variables(clause):
            self.stirred[position] = 1

    def holding(self, position, bit):
        return [at for at, clause in enumerate(self.clauses) if (position, bit) in clause]

    def flipped(self, bits, position):
        for clause in self.holding(position, bits[position]):
            others = [each for each in self.true_in(bits, clause) if each != position]
            self.bump(others * (len(others) == 1), self.weights[clause])
            if not others:
                _remove(self.listed[self.is_firm(clause)], clause)
                self.bump([*self.variables(clause), position], -self.weights[clause])
        for clause in self.holding(position, 1 - bits[position]):
            true = self.true_in(bits, clause)
            self.bump(true * (len(true) == 1), -self.weights[clause])
            if not true:
                self.bump([position], self.weights[clause])
                self.fall(clause)
        self.stirred[position] = 0

    def score(self, bits, position):
        before, after = (self.falsified(each) for each in (bits, flipped(bits, position)))
        return (sum(self.weights[at] for at in before) - sum(self.weights[at] for at in after)) / 16

    @property
    def pressing(self):
        return self.listed[True] or self.listed[False]

    def raise_weights(self, cap):
        for clause in self.pressing:
            if self.weights[clause] < cap * self.first_weight(clause):
                self.weights[clause] += self.first_weight(clause)
                self.bump(self.variables(clause), self.first_weight(clause))

    def decay(self, bits, share):
        for clause, weight in enumerate(self.weights):
            first = self.first_weight(clause)
            self.weights[clause] = first + int(min(abs(share), 1) * (weight - first))
        self.list_afresh(bits)

    def harden(self, bits, best):
        cost = max(-self.total(best), 1)
        if not self.excess(best) and any(cost <= each < self.firm_from for each in self.costs):
            self.firm_from = cost
            self.weights = list(map(self.first_weight, range(len(self.costs))))
            self.list_afresh(bits)
        return sum(map(self.is_firm, range(len(self.costs))))

    def slack(self, bits):
        return -float(sum(not self.costs[at] for at in self.falsified(bits)))

    def total(self, bits):
        return -sum(self.costs[at] for at in self.falsified(bits))

    def excess(self, bits):
        return self.scale * -self.slack(bits)

    def damage(self, bits, position):
        broken = {*self.falsified(flipped(bits, position))} - {*self.falsified(bits)}
        hard = sum(not self.costs[at] for at in broken)
        return sum(self.costs[at] for at in broken) + PENALTY * self.scale * hard

    def stress(self, rate):
        self.rate, self.next_stress = rate, self.next_stress * (1 + rate)
        self.stresses[self.constraint] += int(self.next_stress)

    def strain(self, bits, position):
        broken = {*self.falsified(flipped(bits, position))} - {*self.falsified(bits)}
        return sum(self.stresses[at] for at in broken) * (len(bits) * self.rate / self.next_stress)

    def drawn(self, clauses, draws):
        return clauses[draws.below(len(clauses))] if clauses else None

    def cells(self, clause):
        return [] if clause is None else [position + 1 for position in self.variables(clause)]

    def violated(self, machine):
        self.constraint = self.drawn(self.pressing, machine.family_draws)
        return self.cells(self.constraint)

    def near(self, position, draws):
        return self.cells(self.drawn(self.holding(position, 0) + self.holding(position, 1), draws))


class Cover(Formula):
    fallback = 1

    def first_weight(self, clause):
        return 16 * self.is_firm(clause)

    def cheapness(self, position):
        return 1 / (self.model.cost[position] / self.scale)

    def repair(self, machine):
        """Beasley and Chu's."""

        def worth(cell):
            mended = {*self.listed[True]} & {*self.holding(cell - 1, 1)}
            return self.cheapness(cell - 1) * len(mended)

        while self.listed[True]:
            row = self.drawn(self.listed[True], machine.family_draws)
            if not machine.flip(max(self.cells(row), key=worth)):
                return
        for cell in machine.ranked("ratio", True):
            if machine.bits[cell - 1] and not self.excess(flipped(machine.bits, cell - 1)):
                machine.flip(cell)


class Graph(World):
    fallback = 0

    def row(self, position):
        own = slice(*self.model.starts[position : position + 2])
        return self.model.neighbours[own], self.model.couplings[own]

    def total(self, bits):
        pairs = sum(values @ bits[others] for others, values in map(self.row, np.flatnonzero(bits)))
        return self.model.linear @ bits + pairs // 2

    def near(self, position, draws):
        return (self.row(position)[0] + 1).tolist()

    def clusters(self, is_inside):
        left = np.flatnonzero(is_inside).tolist()
        while left:
            cluster = [left.pop(0)]
            for position in cluster:
                cluster += [left.pop(left.index(at)) for at in self.row(position)[0] if at in left]
            yield cluster


def world_of(model, bits):
    worlds = {"Knapsack": Items, "Clauses": Formula, "SetCover": Cover, "Quadratic": Graph}
    return worlds.get(type(model).__name__, World)(model, bits)
