"""Permutations as the rest of the package sees them."""

import re
from typing import Any, ClassVar

import numpy as np

from metaopt.core.family import Family, Instance, by_role
from metaopt.core.kind import NumberedKind
from metaopt.kinds.permutations import black_box, moves, room, runs
from metaopt.kinds.permutations.state import OrderKernels
from metaopt.problems.documents import Document
from metaopt.problems.tokens import Tokens, Words

_TOUR = re.compile(r"TOUR_SECTION\s*:?(.*?)(-1\s|-1$|EOF|\Z)", re.IGNORECASE | re.DOTALL)


class Permutations(NumberedKind):
    name = "permutations"
    groups = ("common", "positions", "runs", "pairs", "permutations")
    kernels = by_role(
        *(moves.apply_moves, moves.score, moves.undo),
        *(runs.begin, runs.create, runs.learn, runs.record, runs.cross, runs.is_twin),
    )
    usual_operator = "random-swap"
    starts = runs.STARTS
    crossovers = runs.CROSSOVERS
    family_roles = ("evaluate", "reset", "probe", "construct")
    room = room
    solvers: ClassVar = {"ga": "metaopt.kinds.permutations.solver:PermutationGa"}

    def read_solution(self, document: Document, instance: Instance) -> str:
        """A TSPLIB tour, or the items alone, or after the size and the cost as in QAPLIB."""
        size, cost = instance.size, None
        document.text = document.text.replace(",", " ")  # among whole numbers they only separate
        if found := _TOUR.search(text := document.plain):
            line = text.count("\n", 0, found.start(1)) + 1
            tokens = Tokens(document.path, Words(text, line, *found.span(1)))
        elif (tokens := document.tokens()).left == size + 2:
            tokens.count("the size", size, size)
            cost = tokens.exact(tokens.take(1, "the cost")[0], "the cost") * instance.divisor
        cells = tokens.take(size, f"a solution of {instance.name}")
        tokens.end()
        numbers = tokens.wholes(cells, "an item", 0, size)
        order = numbers - int(numbers.all())
        is_first = np.isin(np.arange(size), np.unique(order, return_index=True)[1])
        for at in np.flatnonzero(~is_first | (order == size))[:1]:
            cause = f"item {numbers[at]} comes twice, or is beyond the last"
            raise tokens.error(cells[at], cause)
        if cost is not None and hasattr(instance.model, "as_stated"):
            order = instance.model.as_stated(order, round(cost))
        return self.spell(order)

    def new_family(self, name: str, kernels: OrderKernels, **fields: Any) -> Family:
        shared: list[Any] = [moves.look, moves.swap, moves.swap_gain, runs.restore, runs.restart]
        if "model" in fields:  # a user's own problem has no lists of near items
            shared.append(moves.pick_close)
        if "pick_pair" in kernels:
            shared.append(moves.present_pair)
        roles: Any = kernels | by_role(*shared)
        usual: dict[str, Any] = {"new_member": room.new_member, "budget_per_bit": 2000}
        return Family(name, kind=self, kernels=roles, **usual | fields)

    # A user's own problem

    called = black_box

    def random_move(self, rng: Any, solution: Any, values: int) -> tuple[Any, Any, Any] | None:
        if len(solution) < 2:
            return None
        first, child = int(rng.integers(len(solution) - 1)), solution.copy()
        last = first + 1 if rng.random() < 0.3 else int(rng.integers(first + 1, len(solution)))
        child[[first, last]] = solution[[last, first]]
        return (first, last), child, (first, last)


KIND = Permutations()
order_family = KIND.new_family
