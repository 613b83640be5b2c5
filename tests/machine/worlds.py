"""What the interpreter knows of three families. Between them they support every instruction.

Values are computed afresh from an instance's numbers. The machine's positions count from 1.
"""

import numpy as np

from tests.helpers import PENALTY


class World:
    def __init__(self, model, bits):
        self.model, self.scale = model, getattr(model, "scale", 1.0)

    def flipped(self, bits, position):
        pass


class Items(World):
    def room(self, bits):
        return int(self.model.capacity[0] - self.model.weight[0] @ bits)

    def slack(self, bits):
        return self.room(bits) / self.model.weight.mean()

    def fitness(self, bits):
        price = self.model.profit.mean() / self.model.weight.mean()
        return self.model.profit @ bits - PENALTY * (price * max(-self.room(bits), 0))

    def violated(self, machine):
        return machine.with_bit(self.room(machine.bits) < 0)


class Formula(World):
    """Its clauses are soft. The falsified ones are listed in the order that the kernels keep."""

    def __init__(self, model, bits):
        super().__init__(model, bits)
        codes = np.split(model.codes, model.clause_starts[1:-1])
        self.clauses = [[divmod(code, 2) for code in clause.tolist()] for clause in codes]
        self.listed = self.falsified(bits)

    def falsified(self, bits):
        return [
            at
            for at, clause in enumerate(self.clauses)
            if all(bits[position] != bit for position, bit in clause)
        ]

    def flipped(self, bits, position):
        now = self.falsified(bits)
        for clause in sorted({*self.listed} - {*now}):
            self.listed[self.listed.index(clause)] = self.listed[-1]
            self.listed.pop()
        self.listed += sorted({*now} - {*self.listed})

    def slack(self, bits):
        return -0.0

    def fitness(self, bits):
        return -self.model.weight[self.falsified(bits)].sum()

    def damage(self, bits, position):
        after = self.falsified(bits ^ (np.arange(len(bits)) == position))
        return self.model.weight[sorted({*after} - {*self.falsified(bits)})].sum()

    def drawn(self, clauses, draws):
        clause = self.clauses[clauses[draws.below(len(clauses))]] if clauses else []
        return [position + 1 for position, _ in clause]

    def violated(self, machine):
        return self.drawn(self.listed, machine.family_draws)

    def near(self, position, draws):
        numbered = list(enumerate(self.clauses))
        own = [at for bit in (0, 1) for at, clause in numbered if (position, bit) in clause]
        return self.drawn(own, draws)


class Graph(World):
    def fitness(self, bits):
        return sum(value * bits[i] * bits[j] for i, j, value in zip(*self.model.terms, strict=True))

    def near(self, position, draws):
        first, second, value = self.model.terms
        is_edge = (first != second) & (value != 0)
        ends = [second[is_edge & (first == position)], first[is_edge & (second == position)]]
        return (np.concatenate(ends) + 1).tolist()


def world_of(model, bits):
    worlds = {"Knapsack": Items, "Clauses": Formula, "Quadratic": Graph}
    return worlds.get(type(model).__name__, World)(model, bits)
