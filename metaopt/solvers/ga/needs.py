"""What a program asks of a run: kernels, upkeep and features. It pays for nothing else."""

from functools import lru_cache
from typing import Any, NamedTuple, Self

from metaopt.core.family import Family
from metaopt.core.kind import Kernels
from metaopt.machine.program import Program, features_of, upkeep_of, uses_cells


class Needs(NamedTuple):
    kernels: Kernels  # the family's
    upkeep: frozenset[str]
    features: list[str]
    fields: dict[str, Any]  # for the kind's `Search`

    @classmethod
    @lru_cache(maxsize=64)
    def of(cls, program: Program, family: Family, more: str = "") -> Self:
        roles = sorted({line.definition.needs for line in program if line.definition.needs})
        implied = {name for role in roles for name in family.upkeep.get(role, "").split()}
        features = sorted({*features_of(program), *implied.intersection(family.features)})
        upkeep = upkeep_of(program) | implied.difference(family.features) | {*more.split()}
        ordered = features_of(tuple(line for line in program if "order" in line.definition.upkeep))
        return cls(
            {role: family.kernels[role] for role in roles},
            upkeep | ({"cells"} if uses_cells(program) else set()),
            features,
            {"ordered_features": sorted(map(family.features.index, ordered))} if ordered else {},
        )


def standing_kernels(family: Family, *, selects: bool) -> Kernels:
    """The kernels that every run calls. `selects` says that its selection scheme reads tests."""
    assert family.kind
    roles = (*family.kind.family_roles, "violation", *["outcome"] * selects)
    own = {role: family.kernels[role] for role in roles if role in family.kernels}
    return {**family.kind.kernels, **own}
