"""Bit strings as the rest of the package sees them."""

import re
from typing import Any, ClassVar

import numpy as np

from metaopt.core.family import Family, Instance, by_role
from metaopt.core.kind import Cells, ShippedKind
from metaopt.core.moves import look
from metaopt.errors import located
from metaopt.kinds.bits import black_box, cells, moves, room, runs
from metaopt.kinds.bits.state import BitKernels, BitSearch
from metaopt.problems.documents import Document


class Bits(ShippedKind):
    name = "bits"
    groups = ("common", "positions", "flips", "runs", "bits")
    kernels = by_role(
        *(moves.apply_moves, moves.score, moves.undo),
        *(runs.begin, runs.create, runs.learn, runs.record, runs.cross, runs.is_twin, runs.bulk),
    )
    usual_operator = "standard"
    starts = runs.STARTS
    crossovers = runs.CROSSOVERS
    cells = Cells(cells.read_cell, cells.write_cell, cells.collect_cells)
    family_roles = ("reset", "flip", "probe", "disturb", "unkept_score")
    room = room
    solvers: ClassVar = {
        "ga": "metaopt.kinds.bits.solver:BitGa",
        "moses": "metaopt.kinds.bits.hboa:Hboa",
    }

    def solutions(self, search: BitSearch) -> list[str]:
        digits, size = (search.best + ord("0")).tobytes().decode(), search.size
        return [digits[at : at + size] for at in range(0, len(digits), size)]

    def parse(self, solution: str) -> Any:
        return np.frombuffer(solution.encode(), np.int8) - ord("0")

    def read_solution(self, document: Document, instance: Instance) -> str:
        """Digits, or the signed numbers of SAT solvers."""
        words = re.sub(r"(?im)^\s*([cso]\s.*|[cso]$|v(?=\s))", "", document.plain).split()
        size, digits = instance.size, "".join(words)
        if len(digits) == size and not digits.strip("01"):
            return digits
        if all(re.fullmatch(r"[-+]?[0-9]{1,9}", word) for word in words):
            literals = sorted(filter(None, map(int, words)), key=abs)
            if list(map(abs, literals)) == list(range(1, size + 1)):
                return "".join("01"[literal > 0] for literal in literals)
        cause = f"a solution of {instance.name} is {size:,} digits 0 and 1, or a signed number for"
        held = f"{len(digits):,} digits" if not digits.strip("01") else "something else"
        raise located(document.path, None, f"{cause} each variable, but this file holds {held}")

    def new_family(self, name: str, kernels: BitKernels, **fields: Any) -> Family:
        roles: Any = kernels | by_role(look, runs.restore, runs.restart)
        # hBOA would not see a violation that a total hides.
        fields.setdefault("solvers", ("ga",) if "violation" in kernels else tuple(self.solvers))
        return Family(name, kind=self, kernels=roles, **fields)

    # A user's own problem

    move_numbers = 1

    called = black_box

    def random_move(self, rng: Any, solution: Any, values: int) -> tuple[Any, Any, Any] | None:
        move = (int(rng.integers(len(solution))),)
        return move, solution ^ (np.arange(len(solution)) == move), move


KIND = Bits()
bit_family = KIND.new_family
