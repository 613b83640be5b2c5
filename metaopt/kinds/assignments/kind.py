"""Assignments as the rest of the package sees them."""

from typing import Any, ClassVar

from metaopt.core.family import Family, Instance, by_role
from metaopt.core.kind import NumberedKind
from metaopt.core.moves import look
from metaopt.kinds.assignments import black_box, moves, room, runs
from metaopt.kinds.assignments.state import AssignmentKernels
from metaopt.problems.documents import Document


class Assignments(NumberedKind):
    name = "assignments"
    groups = ("common", "positions", "runs", "pairs", "assignments")
    kernels = by_role(
        *(moves.apply_moves, moves.score, moves.undo),
        *(runs.begin, runs.create, runs.record, runs.cross, runs.is_twin),
    )
    usual_operator = "random-value"
    starts = runs.STARTS
    crossovers = runs.CROSSOVERS
    family_roles = ("reset", "assign", "probe", "construct", "tighten")
    room = room
    solvers: ClassVar = {"ga": "metaopt.kinds.assignments.solver:AssignmentGa"}

    def read_solution(self, document: Document, instance: Instance) -> str:
        """The values count from 1, or from 0 if one of them is 0."""
        tokens, problem = document.tokens(), instance.problem
        cells = tokens.take(instance.size, f"a solution of {instance.name}")
        tokens.end()
        first = int(tokens.words.digits.min() > 0)
        count = instance.size if problem.is_tightened else problem.value_count
        return self.spell(tokens.wholes(cells, "a value", first, first + count - 1) - first)

    def new_family(self, name: str, kernels: AssignmentKernels, **fields: Any) -> Family:
        shared: list[Any] = [look, moves.swap, runs.restore, runs.restart]
        if "pick_pair" in kernels:
            shared.append(moves.present_pair)
        roles: Any = kernels | by_role(*shared)
        return Family(name, kind=self, kernels=roles, **fields)

    # A user's own problem

    called = black_box

    def random_move(self, rng: Any, solution: Any, values: int) -> tuple[Any, Any, Any] | None:
        if values < 2:
            return None
        position, child = int(rng.integers(len(solution))), solution.copy()
        child[position] = (solution[position] + rng.integers(1, values)) % values
        return (position, int(child[position])), child, (position, int(solution[position]))


KIND = Assignments()
assignment_family = KIND.new_family
