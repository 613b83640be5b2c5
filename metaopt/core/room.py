"""The memory that a run of any kind needs."""

import math
from typing import Any

from metaopt.core.state import KEPT_POWERS, LASTING_REGISTERS, NOTES, Problem

_MOVES_PER_CELL = 4


def search_room(problem: Problem, upkeep: frozenset[str]) -> dict[str, Any]:
    """Fields for a `Search`. The system provides only the pages that a run touches, so an array
    that is not kept up costs nothing."""
    size = problem.size
    return {
        **{f"keeps_{name}": True for name in upkeep},
        **dict.fromkeys(("tried_at", "changed_at", "hints", "stamps", "heat"), size),
        "size": size,
        "log_limit": _MOVES_PER_CELL * (size + 1),
        "log": (_MOVES_PER_CELL + 1) * (size + 1),  # cells add theirs after the limit
        "power_law_exponent": math.nan,
        "power_law": size // 2 + 1,
        "cooled_at": math.nan,
        "registers": LASTING_REGISTERS,
        "notes": NOTES * size,
        "banned_until": problem.pair_count * ("bans" in upkeep),
        "powers": 3 * KEPT_POWERS,
    }
