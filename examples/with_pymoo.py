"""An exported operator as pymoo's mutation, on a knapsack instance.

metaopt export trained-knapsack --out knapsack_operator.py
PYTHONPATH=. python examples/with_pymoo.py
"""

import numpy as np
from knapsack_operator import Knapsack, mutate
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.core.mutation import Mutation
from pymoo.core.problem import Problem
from pymoo.operators.crossover.pntx import TwoPointCrossover
from pymoo.operators.sampling.rnd import BinaryRandomSampling
from pymoo.optimize import minimize

rng = np.random.default_rng(0)
weight = rng.integers(100, 1000, 50)
profit, capacity = weight + rng.integers(-99, 100, 50), weight.sum() // 2
problem = Knapsack(profit, weight, capacity)


class Packing(Problem):
    def _evaluate(self, packings, out, *args, **kwargs):
        out["F"], out["G"] = -(packings @ profit), packings @ weight - capacity


class TrainedMutation(Mutation):
    def _do(self, _, packings, **kwargs):
        return np.array([mutate(packing, problem, rng) for packing in packings], bool)


algorithm = GA(
    30, BinaryRandomSampling(), crossover=TwoPointCrossover(), mutation=TrainedMutation()
)
result = minimize(Packing(n_var=50, n_ieq_constr=1), algorithm, ("n_gen", 60), seed=0)
print(f"profit {profit @ result.X}, greedy {profit @ problem.greedy()}")
