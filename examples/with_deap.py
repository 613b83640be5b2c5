"""An exported operator as DEAP's mutation, on a knapsack instance.

metaopt export trained-knapsack --out knapsack_operator.py
PYTHONPATH=. python examples/with_deap.py
"""

import random

import numpy as np
from deap import algorithms, base, creator, tools
from knapsack_operator import Knapsack, mutate

random.seed(0)
rng = np.random.default_rng(0)
weight = rng.integers(100, 1000, 50)
profit, capacity = weight + rng.integers(-99, 100, 50), weight.sum() // 2
problem = Knapsack(profit, weight, capacity)

creator.create("Profit", base.Fitness, weights=(1.0,))
creator.create("Packing", list, fitness=creator.Profit)


def evaluate(packing):
    return (profit @ packing - 2 * max(weight @ packing - capacity, 0),)


def mutate_in_place(packing):
    packing[:] = mutate(packing, problem, rng).tolist()
    return (packing,)


toolbox = base.Toolbox()
toolbox.register("evaluate", evaluate)
toolbox.register("mate", tools.cxTwoPoint)
toolbox.register("mutate", mutate_in_place)
toolbox.register("select", tools.selTournament, tournsize=3)

population = [creator.Packing(rng.integers(2, size=50).tolist()) for _ in range(30)]
best = tools.HallOfFame(1)
algorithms.eaSimple(population, toolbox, 0.5, 1.0, 60, halloffame=best, verbose=False)
print(f"profit {profit @ best[0]}, greedy {profit @ problem.greedy()}")
