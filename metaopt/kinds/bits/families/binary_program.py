"""Any linear program whose variables are 0 or 1."""

import math
import re
from copy import copy
from typing import Any

import numpy as np

from metaopt.core.family import (
    Instance,
    check_entries,
    endless,
    fingerprint,
    make_instance,
    random_pairs,
    scrambled,
    size_option,
)
from metaopt.errors import InputError, located, locating
from metaopt.kinds.bits import linear_rows, program_files
from metaopt.kinds.bits.kind import bit_family
from metaopt.kinds.bits.linear_model import BinaryProgram
from metaopt.parameters import Parameter
from metaopt.problems.documents import Document

_MODELS = ("facility-location", "generalised-assignment", "independent-set")


def build(model: BinaryProgram) -> Instance:
    check_entries(max(len(model.column), 10 * model.size))
    entries = model.coefficient
    least, most = (model.activity(each) for each in (entries.clip(None, 0), entries.clip(0)))
    for row in np.flatnonzero(np.maximum(model.lower, least) > np.minimum(model.upper, most))[:1]:
        raise InputError(f"no values of the variables can satisfy constraint {row + 1}")
    # One hash for each row, sorted so that the order of the rows does not matter.
    rows = model.activity(scrambled(model.column) * entries) ^ model.lower ^ model.upper * 3
    key, problem = fingerprint(model.cost, np.sort(rows)), linear_rows.new_problem(model)
    # `make_instance` would replace the model's rows by the one-sided ones, so it gets a copy.
    instance = make_instance(
        problem,
        copy(model),
        key,
        problem.row_count,
        divisor=int(model.divisor),
    )
    instance.model = model
    return instance


def read(document: Document) -> list[Instance]:
    arguments = program_files.read_arguments(document)
    with locating(document.path):
        model = BinaryProgram(**arguments)
        del arguments  # they may be large
        return [build(model)]


def _facility_location(rng: np.random.Generator, sites: int) -> BinaryProgram:
    """Koerkel and Ghosh's recipe, with as many clients as sites. Variables for sites come last."""
    from scipy import sparse

    each, all_sites = sparse.eye_array(sites), np.ones((1, sites))
    served = sparse.hstack([sparse.kron(each, all_sites), 0 * each])
    is_open = sparse.hstack([sparse.eye_array(sites * sites), -sparse.kron(all_sites.T, each)])
    costs = rng.integers(1000, 2001, sites * sites + sites)
    return BinaryProgram(costs, [(served, 1, 1), (is_open, -np.inf, 0)])


def _generalised_assignment(rng: np.random.Generator, agents: int, jobs: int) -> BinaryProgram:
    """Chu and Beasley's type D, where cheap ways of doing a job take more room."""
    from scipy import sparse

    room = rng.integers(1, 101, (agents, jobs))
    done = sparse.kron(np.ones((1, agents)), sparse.eye_array(jobs))
    loads = sparse.block_diag(list(room[:, None])), -np.inf, 0.8 * room.sum(axis=1) // agents
    return BinaryProgram(111 - room + rng.integers(-10, 11, room.shape), [(done, 1, 1), loads])


def _independent_set(rng: np.random.Generator, size: int) -> BinaryProgram:
    from scipy import sparse

    ends = random_pairs(rng, size, min(20, size / 2))
    edges = np.tile(np.arange(count := ends.shape[1]), 2)
    matrix = sparse.coo_array((np.ones(2 * count), (edges, ends.ravel())), (count, size))
    return BinaryProgram(rng.integers(1, 101, size), (matrix, -np.inf, 1), maximise=True)


def draw(rng: np.random.Generator, size: int, model: str) -> Instance:
    if model == "facility-location":
        return build(_facility_location(rng, math.isqrt(size)))
    if model == "independent-set":
        return build(_independent_set(rng, size))
    agents = max(math.isqrt(size // 10), 2)
    return build(_generalised_assignment(rng, agents, max(size // agents, 10)))


def _favourites(instance: Instance, work: float) -> list[str]:
    """A cut on the objective suits programs that only count, such as independent sets."""
    is_counting = instance.problem.is_unit and np.ptp(instance.model.cost) == 0
    names = ["objective-cut", "weighted-rows"]
    return names if is_counting else names[::-1]


def _solution_file(instance: Instance, solution: str, value: float) -> str:
    """MIPLIB's layout, which solvers take as a start."""
    pairs = zip(instance.model.names, solution, strict=True)
    return f"=obj= {value}\n" + "".join(f"{name} {bit}\n" for name, bit in pairs)


def _read_solution(document: Document, instance: Instance) -> str:
    """A variable that is not named is 0."""
    bits: dict[str, Any] = dict.fromkeys(instance.model.names, 0)
    for number, line in enumerate(document.text.splitlines(), 1):
        if not line.strip() or re.match(r"(?i)\s*(#|=obj=|objective value|solution status)", line):
            continue
        found = re.fullmatch(r"\s*(.+?)[\s,;]+-?([01])(\.0*)?(\s+\(obj.*)?\s*", line)
        if not found or found[1] not in bits:
            cause = (
                f"the program has no variable {found[1][:40]!r}"
                if found
                else "a line must hold a variable's name and 0 or 1"
            )
            raise located(document.path, number, cause)
        bits[found[1]] = found[2]
    return "".join(map(str, bits.values()))


FAMILIES = [
    bit_family(
        "binary-program",
        linear_rows.KERNELS,
        new_member=linear_rows.new_member,
        new_problem=linear_rows.new_problem,
        model=BinaryProgram,
        from_model=build,
        favourites=_favourites,
        features=("cost", "degree", "margin", "core"),
        dear_features=("margin", "core"),
        generate=endless(draw),
        options=(size_option(900), Parameter("model", _MODELS[0], "to draw", _MODELS)),
        read=read,
        resembles=program_files.resembles,
        suffixes=(".mps", ".lp", ".opb"),
        solution_file=_solution_file,
        read_solution=_read_solution,
    )
]
