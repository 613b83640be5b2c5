"""IOHprofiler's pseudo-Boolean suite, through the optional `ioh` package.

An instance of ioh hides the function behind a mask or a permutation, and rescales its values. Runs
are judged on the raw values, which mean the same in every instance.
"""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from metaopt.core.family import Instance, SuiteEntry, size_option
from metaopt.errors import InputError
from metaopt.kinds.bits.kind import KIND
from metaopt.parameters import Parameter
from metaopt.problems.user_class import BUDGET_PER_BIT, UserClass, build

Key = tuple[int, int, int]  # function, instance, size
# The instances that mask the bits. Later ones only permute them, which leaves most optima at all
# zeros or all ones.
_MASKED = range(2, 51)
_QUEENS, _CONCATENATED_TRAP = 23, 24


@lru_cache(maxsize=256)
def _problem(key: Key) -> Any:
    import ioh

    return ioh.get_problem(*key, ioh.ProblemClass.PBO)


def _objective(bits: Any, key: Key) -> float:
    problem = _problem(key)
    problem(bits)
    return float(problem.state.current_internal.y)


def _optimum(key: Key) -> float | None:
    """The first instance's values are raw. ioh misstates the optimum at some sizes."""
    function, _, size = key
    value = float(_problem((function, 1, size)).optimum.y)
    if function == _QUEENS and size in (4, 9):  # boards of 2 and 3 rows hold one queen fewer
        return value - 1
    misstated = function == _CONCATENATED_TRAP and size % 5
    return value if math.isfinite(value) and not misstated else None


def generate(rng: np.random.Generator, size: int, function: int) -> Iterator[Instance]:
    try:
        _problem((function, 1, size))
    except ImportError:
        raise InputError("the pbo class needs the ioh package: pip install ioh") from None
    except (ValueError, RuntimeError) as error:
        raise InputError(f"PBO function {function} at size {size}: {error}") from None
    suite = UserClass(objective=_objective, size=size, optimum=_optimum)
    while True:
        number = int(rng.choice(_MASKED))
        yield build(suite, (function, number, size), f"pbo-f{function}-i{number}", ())


def suite_entry(instance: str, solution: str) -> SuiteEntry:
    function, number = map(int, re.findall(r"\d+", instance))
    problem = _problem((function, number, len(solution)))
    return SuiteEntry(
        "PBO", function, problem.meta_data.name, number, problem([*map(int, solution)])
    )


FAMILIES = [
    KIND.objective_family(
        "pbo",
        generate=generate,
        options=(size_option(64), Parameter("function", 1, "its number", limits=(1, 25))),
        measure="raw value",
        suite_entry=suite_entry,
        budget_per_bit=BUDGET_PER_BIT,
        real=True,
        black_box=True,
        compiled=False,
    )
]
