"""IOHprofiler's pseudo-Boolean suite, through the optional `ioh` package."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from metaopt.errors import InputError
from metaopt.parameters import Parameter
from metaopt.problems import black_box
from metaopt.problems.family import Family, Instance, size_option
from metaopt.problems.user_class import BUDGET_PER_BIT, UserClass, build

Key = tuple[int, int, int]  # function, instance, size
_TRANSFORMED = range(2, 101)  # the instances whose bits are masked or permuted
_CONCATENATED_TRAP = 24


@lru_cache(maxsize=256)
def _problem(key: Key) -> Any:
    import ioh

    return ioh.get_problem(*key, ioh.ProblemClass.PBO)


def _objective(bits: Any, key: Key) -> float:
    return float(_problem(key)(bits))


def _optimum(key: Key) -> float | None:
    value = float(_problem(key).optimum.y)
    misstated = key[0] == _CONCATENATED_TRAP and key[2] % 5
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
        number = int(rng.choice(_TRANSFORMED))
        yield build(suite, (function, number, size), f"pbo-f{function}-i{number}", ())


FAMILIES = [
    Family(
        "pbo",
        black_box.KERNELS,
        generate,
        options=(size_option(64), Parameter("function", 1, "its number", limits=(1, 25))),
        budget_per_bit=BUDGET_PER_BIT,
        real=True,
        black_box=True,
        compiled=False,
    )
]
