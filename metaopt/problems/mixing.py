"""Generators of tasks that mix sizes and run lengths, so that training cannot fit just one."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np

from metaopt.core.family import Family, Instance
from metaopt.parameters import Parameter

_LONGER = 4  # a level's runs are so many times as long as those of the level below
_LEVELS = Parameter("levels", 1, "of size; runs are 4 times as long at each", limits=(1, 5))


def with_levels(family: Family, **steps: int) -> Family:
    """`steps` says how much each of its options grows from one level to the next."""
    generate: Callable[..., Iterator[Instance]] = family.generate  # type: ignore[assignment]
    most = {each.name: each.limits[1] for each in family.options}

    def mixed(rng: np.random.Generator, levels: int, **options: Any) -> Iterator[Instance]:
        def grown(level: int) -> dict[str, Any]:
            return {key: min(options[key] + level * steps[key], most[key]) for key in steps}

        sources = [generate(rng, **options | grown(level)) for level in range(levels)]
        for level, source in cycle(enumerate(sources)):
            yield replace(next(source), run_length=_LONGER**level)

    return replace(family, generate=mixed, options=(*family.options, _LEVELS))
