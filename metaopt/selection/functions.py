"""The schemes as functions on NumPy arrays. Rows are candidates, and higher outcomes are better."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metaopt.errors import InputError, unknown
from metaopt.native.blocks import Float64s, Int64s
from metaopt.native.linking import run_kernel
from metaopt.parameters import Parameter, Values, checked
from metaopt.selection.drivers import derive_from_labels
from metaopt.selection.schemes import PARAMETERS, SCHEMES, make_selection
from metaopt.selection.state import ROUNDS, Selection

Seed = int | np.random.Generator | None
_DRAWS = Parameter("the number of parents", 0, limits=(0, 10**9))


class Interactions(NamedTuple):
    """Outcomes on demand: `run(wanted)` gives those where a Boolean matrix is true, row by row."""

    shape: tuple[int, int]
    run: Callable[[NDArray[np.bool_]], ArrayLike]


def _finite(values: ArrayLike, what: str, rows: int | None = None) -> Float64s:
    """As a matrix; a vector is one column."""
    table = np.asarray(values)
    table = table if table.dtype.kind in "biuf" else table.astype(float)
    if table.ndim not in (1, 2) or not table.size or len(table) != (rows or len(table)):
        raise InputError(f"{what} must be a vector or a matrix with one row for each candidate")
    if table.dtype.kind == "f" and not np.isfinite(table).all():
        raise InputError(f"{what} must be finite; give a failure a large penalty")
    return table.reshape(len(table), -1)


def _run(
    outcomes: ArrayLike | Interactions,
    draws: int,
    name: str,
    rng: Seed,
    parameters: Values,
    sizes: ArrayLike | None = None,
    drivers: ArrayLike | None = None,
) -> Selection:
    if name not in SCHEMES:
        raise InputError(unknown("selection scheme", name, SCHEMES))
    scheme, values = SCHEMES[name], checked(PARAMETERS, parameters)
    if isinstance(outcomes, Interactions) and not scheme.plan:
        outcomes = np.reshape(outcomes.run(np.ones(outcomes.shape, bool)), outcomes.shape)
    if not isinstance(outcomes, Interactions):
        if scheme.needs_tests and np.ndim(outcomes) == 1:
            raise InputError(f"{name} selection needs an outcome for each test, not one fitness")
        outcomes = _finite(outcomes, "outcomes")
    count, tests = outcomes.shape
    supplied = np.zeros((count, 0)) if drivers is None else _finite(drivers, "drivers", count)
    selection = make_selection(name, values, count, tests, draws, supplied.shape[1])
    selection.random = int(np.random.default_rng(rng).integers(1 << 63))
    selection.supplied[:] = supplied.T.ravel()
    if sizes is not None:
        selection.sizes[:] = np.maximum(_finite(sizes, "sizes", count).ravel(), 0)
    elif name == "parsimony" or selection.drive_size:
        raise InputError(f"{name} selection needs the candidates' sizes")
    if not isinstance(outcomes, Interactions):
        if selection.drive_score or not scheme.needs_tests:
            selection.fitness[:] = outcomes.sum(axis=1, dtype=float)
        selection.outcomes.reshape(count, -1)[:] = outcomes[:, : selection.tests]
    for selection.round in range(1, ROUNDS + 1):
        if scheme.plan:
            run_kernel(scheme.plan, selection)
        if (
            isinstance(outcomes, Interactions)
            and (wanted := selection.wanted == selection.round).any()
        ):
            found = outcomes.run(wanted.reshape(count, tests))
            selection.outcomes[wanted] = _finite(found, "outcomes", int(wanted.sum())).ravel()
    run_kernel(scheme.choose, selection)
    return selection


def select(
    outcomes: ArrayLike | Interactions,
    count: int,
    scheme: str = "lexicase",
    *,
    rng: Seed = None,
    sizes: ArrayLike | None = None,
    drivers: ArrayLike | None = None,
    **parameters: Any,
) -> Int64s:
    """The rows of `count` parents. Negate errors first.

    `sizes` are for parsimony. `drivers` are further objectives, a column each, for `doc`, `dof` and
    `combined`.
    """
    return _run(
        outcomes, _DRAWS.check(count), scheme, rng, parameters, sizes, drivers
    ).parents.copy()


def merit(
    outcomes: ArrayLike | Interactions, scheme: str, *, rng: Seed = None, **parameters: Any
) -> Float64s:
    """What a scheme's tournaments compare: shared fitness, SFIMX's sum, or NSGA-II's order."""
    if scheme not in ("fitness-sharing", "sfimx", "doc", "dof", "combined"):
        raise InputError(f"{scheme} selection derives no merit from the outcomes")
    return _run(outcomes, 0, scheme, rng, parameters).merit.copy()


def pareto_merit(objectives: ArrayLike) -> Float64s:
    """NSGA-II's order: minus each row's front, plus less than 1 for its crowding distance."""
    table, alone = _finite(objectives, "objectives"), {"drive_score": False, "drive_doc": False}
    return _run(table[:, :1], 0, "combined", 0, alone, drivers=table).merit.copy()


def cluster_tests(outcomes: ArrayLike, *, rng: Seed = None, **parameters: Any) -> Int64s:
    """DOC's cluster for each test."""
    return _run(outcomes, 0, "doc", rng, parameters).labels.copy()


def cluster_objectives(outcomes: ArrayLike, labels: ArrayLike) -> Float64s:
    """Each candidate's mean outcome in each cluster, a column for each."""
    table, (names, numbers) = _finite(outcomes, "outcomes"), np.unique(labels, return_inverse=True)
    if numbers.shape != table.shape[1:]:
        raise InputError("labels must name one cluster for each test")
    selection = make_selection("doc", {"objectives": len(names)}, len(table), len(numbers), 0)
    selection.outcomes[:], selection.labels[:] = table.ravel(), numbers
    run_kernel(derive_from_labels, selection)
    return selection.derived.reshape(-1, len(table))[: len(names)].T.copy()


def factorise(outcomes: ArrayLike, rank: int, *, rng: Seed = None) -> tuple[Float64s, Float64s]:
    """DOF's W and H. The columns of W are its objectives."""
    selection = _run(outcomes, 0, "dof", rng, {"objectives": rank})
    return selection.centres.reshape(rank, -1).T.copy(), selection.loadings.reshape(rank, -1).copy()
