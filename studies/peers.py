"""Other libraries' GAs on 64-bit OneMax, with 100 members and standard bit mutation."""

import random
import time

BITS, MEMBERS = 64, 100


def evosax_rate(generations=200):
    """Evaluations per CPU second: whole runs under `jit`, at the better of two batch sizes."""
    import jax
    import jax.numpy as jnp
    from evosax.algorithms import SimpleGA

    class BitGA(SimpleGA):
        def _ask(self, key, state, params):
            choosing, flipping = jax.random.split(key)
            elites = jnp.argsort(state.fitness)[: MEMBERS // 2]
            parents = state.population[jax.random.choice(choosing, elites, (MEMBERS,))]
            flips = jax.random.bernoulli(flipping, 1 / BITS, parents.shape)
            return jnp.abs(parents - flips), state

    ga = BitGA(MEMBERS, jnp.zeros(BITS))

    def generation(state, key):
        children, state = ga.ask(key, state, ga.default_params)
        return ga.tell(key, children, -children.sum(axis=1), state, ga.default_params)[0], None

    def run(key):
        first = jax.random.bernoulli(key, shape=(MEMBERS, BITS)).astype(float)
        state = ga.init(key, first, -first.sum(axis=1), ga.default_params)
        return jax.lax.scan(generation, state, jax.random.split(key, generations))[0].best_fitness

    rates, runs = [], jax.jit(jax.vmap(run))
    for batch in (1, 16):
        keys = jax.random.split(jax.random.key(0), batch)
        runs(keys).block_until_ready()
        began = time.process_time()
        for _ in range(64 // batch):
            runs(keys).block_until_ready()
        rates.append(64 * generations * MEMBERS / (time.process_time() - began))
    return max(rates)


def deap_rate(generations=500):
    """With a plain copy in place of DEAP's slow default `deepcopy`."""
    from deap import algorithms, base, creator, tools

    creator.create("Ones", base.Fitness, weights=(1.0,))
    creator.create("Member", list, fitness=creator.Ones)
    toolbox = base.Toolbox()
    toolbox.register("clone", creator.Member)
    toolbox.register("evaluate", lambda member: (sum(member),))
    toolbox.register("mutate", tools.mutFlipBit, indpb=1 / BITS)
    toolbox.register("select", tools.selTournament, tournsize=2)
    population = [creator.Member(random.choices((0, 1), k=BITS)) for _ in range(MEMBERS)]
    began = time.process_time()
    algorithms.eaSimple(population, toolbox, 0, 1, generations, verbose=False)
    return (generations + 1) * MEMBERS / (time.process_time() - began)


def pymoo_rate(generations=100):
    """With a vectorised objective, and without the search for duplicates."""
    from pymoo.algorithms.soo.nonconvex.ga import GA
    from pymoo.core.problem import Problem
    from pymoo.operators.crossover.nox import NoCrossover
    from pymoo.operators.mutation.bitflip import BitflipMutation
    from pymoo.operators.sampling.rnd import BinaryRandomSampling
    from pymoo.optimize import minimize

    class OneMax(Problem):
        def _evaluate(self, strings, out, *_, **__):
            out["F"] = -strings.sum(axis=1)

    operators = {"crossover": NoCrossover(), "mutation": BitflipMutation(prob_var=1 / BITS)}
    ga = GA(MEMBERS, BinaryRandomSampling(), eliminate_duplicates=False, **operators)
    began = time.process_time()
    minimize(OneMax(n_var=BITS), ga, ("n_gen", generations), seed=0)
    return generations * MEMBERS / (time.process_time() - began)
