"""Random sparse instances of any size, as files in each field's own format."""

import numpy as np


def _lines(table):
    return "\n".join(" ".join(map(str, row)) for row in np.asarray(table).tolist()) + "\n"


def _pairs(rng, size, degree):
    ends = np.sort(rng.integers(1, size + 1, (size * degree // 2, 2)), axis=1)
    return np.unique(ends[ends[:, 0] < ends[:, 1]], axis=0)


def _maxcut(rng, size, degree):
    pairs = _pairs(rng, size, degree)
    return ".mc", f"{size} {len(pairs)}\n" + _lines(np.c_[pairs, rng.choice([-1, 1], len(pairs))])


def _qubo(rng, size, degree):
    pairs = np.r_[_pairs(rng, size, degree), np.arange(1, size + 1).repeat(2).reshape(-1, 2)]
    return ".sparse", f"{size} {len(pairs)}\n" + _lines(
        np.c_[pairs, rng.integers(-100, 101, len(pairs))]
    )


def _colouring(rng, size, degree):
    pairs = np.argwhere(np.triu(rng.random((size, size)) < degree / size, 1)) + 1
    return ".col", f"p edge {size} {len(pairs)}\n" + "".join(f"e {u} {v}\n" for u, v in pairs)


def _different(rng, rows, width, bound):
    """Rows of different numbers from 1 to `bound`."""
    return 1 + np.sort(rng.integers(bound - width + 1, size=(rows, width))) + np.arange(width)


def _maxsat(rng, size, degree):
    count = round(4.26 * size)
    literals = _different(rng, count, 3, size) * rng.choice([-1, 1], (count, 3))
    return ".cnf", f"p cnf {size} {count}\n" + _lines(np.pad(literals, ((0, 0), (0, 1))))


def _weighted_maxsat(rng, size, degree):
    count = round(4.26 * size)
    literals = _different(rng, count, 3, size) * rng.choice([-1, 1], (count, 3))
    table = np.c_[rng.integers(1, 11, count), literals, np.zeros(count, int)]
    return ".wcnf", f"p wcnf {size} {count}\n" + _lines(table)


def _setcover(rng, size, degree):
    rows, width = size // 5, 2 * degree
    covers = np.c_[np.full(rows, width), _different(rng, rows, width, size)]
    return ".scp", f"{rows} {size}\n" + _lines(rng.integers(1, 101, (size // 10, 10))) + _lines(
        covers
    )


def _knapsack(rng, size, degree):
    weight = rng.integers(1, 1001, size)
    profit = np.maximum(weight + rng.integers(-100, 101, size), 1)
    return ".kp", f"{size} {weight.sum() // 2}\n" + _lines(np.c_[profit, weight])


def _multiknapsack(rng, size, degree):
    weight = rng.integers(1, 1001, (5, size))
    profit = (weight.mean(axis=0) + 500 * rng.random(size)).astype(int)
    return ".mkp", f"1\n{size} 5 0\n" + _lines([profit, *weight]) + _lines(
        [weight.sum(axis=1) // 2]
    )


WRITERS = {
    each.__name__[1:]: each
    for each in (
        _maxcut,
        _qubo,
        _maxsat,
        _weighted_maxsat,
        _setcover,
        _knapsack,
        _multiknapsack,
        _colouring,
    )
}


def write_instance(folder, problem, size, seed, degree=10):
    suffix, text = WRITERS[problem](np.random.default_rng(seed), size, degree)
    path = folder / f"{problem}-{size}-{seed}{suffix}"
    path.write_text(text)
    return path


def write_set_cover(path, model):
    ends = model.clause_starts[1 : model.hard_count + 1]
    rows = ([len(row), *row // 2 + 1] for row in np.split(model.codes, ends)[:-1])
    path.write_text(
        f"{len(ends)} {model.size}\n" + "".join(_lines([row]) for row in (model.cost, *rows))
    )
    return path
