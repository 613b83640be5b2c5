"""Random instances as the text of files."""

import numpy as np

from tests.kinds.scoring import listed_pairs


def rows(table):
    return "".join(" ".join(map(str, row)) + "\n" for row in table)


def cities(rng, size, metric="EUC_2D"):
    points = rng.uniform(-80, 80, (size, 2 + ("3D" in metric))).round(2)
    head = (
        f"NAME: x\nTYPE: TSP\nDIMENSION: {size}\nEDGE_WEIGHT_TYPE: {metric}\nNODE_COORD_SECTION\n"
    )
    return head + rows([at, *point] for at, point in enumerate(points, 1)) + "EOF\n"


def matrix(rng, size, layout="FULL_MATRIX"):
    """A full one is asymmetric."""
    weights = [10**8 if i == j else rng.integers(1, 100) for i, j in listed_pairs(layout, size)]
    head = f"DIMENSION : {size}\nEDGE_WEIGHT_TYPE : EXPLICIT\nEDGE_WEIGHT_FORMAT : {layout}\n"
    return (
        head
        + "EDGE_WEIGHT_SECTION\n"
        + rows(weights[at : at + 7] for at in range(0, len(weights), 7))
    )


def paired(times):
    numbered = ([x for pair in enumerate(job) for x in pair] for job in times)
    return rows([np.shape(times), *numbered])


def taillard(times):
    head = "number of jobs, number of machines, initial seed, upper bound and lower bound :\n"
    return (
        f"{head}{rows([[*np.shape(times), 873654221, 99, 9]])}processing times :\n{rows(times.T)}"
    )


def shop(rng, size, longest=99):
    return paired(rng.integers(0, longest, (size, 4)))


def layout(rng, size, symmetric=()):
    both = [rng.integers(-3, 20, (size, size)) for _ in range(2)]
    return rows([[size], *np.vstack([m + m.T * (at in symmetric) for at, m in enumerate(both)])])


def graph(rng, size, density=0.45):
    """With loops, and with some edges in both directions."""
    edges = np.argwhere(rng.random((size, size)) < density / 2) + 1
    return f"c a graph\np edge {size} {len(edges)}\n" + rows(["e", *edge] for edge in edges)
