"""Random instances of any size, as files in each field's own format."""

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
    return _dimacs_graph(size, pairs)


def _sparse_colouring(rng, size, degree):
    return _dimacs_graph(size, _pairs(rng, size, degree))


def _dimacs_graph(size, pairs):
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


def _tsp(rng, size, degree):
    head = f"TYPE: TSP\nDIMENSION: {size}\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n"
    return ".tsp", head + _lines(np.c_[1 : size + 1, rng.integers(10**6, size=(size, 2))])


def _atsp(rng, size, degree):
    head = f"TYPE: ATSP\nDIMENSION: {size}\nEDGE_WEIGHT_TYPE: EXPLICIT\n"
    head += "EDGE_WEIGHT_FORMAT: FULL_MATRIX\nEDGE_WEIGHT_SECTION\n"
    return ".atsp", head + _lines(rng.integers(1, 1000, (size, size)))


def _flowshop(rng, size, degree):
    return ".fsp", f"{size} {2 * degree}\n" + _lines(rng.integers(1, 100, (2 * degree, size)))


def _qap(rng, size, degree):
    return ".qap", f"{size}\n" + _lines(rng.integers(100, size=(2 * size, size)))


def _packing(rng, size, plus):
    """An objective, and the left sides of rows that each allow one of three variables."""
    objective = plus.join(f"{1 + at % 97} x{at + 1}" for at in range(size))
    return objective, [
        plus.join(f"1 x{at}" for at in row) for row in _different(rng, size, 3, size)
    ]


def _opb(rng, size, degree):
    objective, rows = _packing(rng, size, " +")
    return ".opb", f"max: {objective};\n" + "".join(f"{row} <= 1;\n" for row in rows)


def _lp(rng, size, degree):
    objective, rows = _packing(rng, size, "\n + ")
    limits = "".join(f"r{at}: {row} <= 1\n" for at, row in enumerate(rows))
    names = "".join(f"x{at + 1}\n" for at in range(size))
    return ".lp", f"Maximize\n{objective}\nSubject To\n{limits}Binary\n{names}End\n"


def _mps(rng, size, degree):
    lines = ["NAME cover", "ROWS", " N cost", *(f" G r{at + 1}" for at in range(size)), "COLUMNS"]
    for at, rows in enumerate(_different(rng, size, 3, size)):
        lines += [f" x{at} cost {1 + at % 97}", *(f" x{at} r{row} 1" for row in {at + 1, *rows})]
    lines += ["RHS", *(f" rhs r{at + 1} 1" for at in range(size))]
    lines += ["BOUNDS", *(f" BV bound x{at}" for at in range(size)), "ENDATA\n"]
    return ".mps", "\n".join(lines)


def _trail(rng, size, degree):
    cells = np.where(rng.random((size, size)) < 1 / degree, "#", ".")
    cells[0, 0] = "S"
    return ".trail", "".join("".join(row) + "\n" for row in cells)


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
        _sparse_colouring,
        _tsp,
        _atsp,
        _flowshop,
        _qap,
        _opb,
        _lp,
        _mps,
        _trail,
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
