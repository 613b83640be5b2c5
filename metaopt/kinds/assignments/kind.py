"""Assignments as the rest of the package sees them."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from metaopt.core.family import Family, Instance, by_role
from metaopt.core.kind import NumberedKind
from metaopt.core.moves import look
from metaopt.kinds.assignments import black_box, moves, room, runs
from metaopt.kinds.assignments.state import AssignmentKernels, AssignmentSearch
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

    def new_search(
        self, problem: Any, upkeep: frozenset[str], runs: int, given: Sequence[Any], **fields: Any
    ) -> AssignmentSearch:
        return room.new_search(problem, upkeep, runs, given, **fields)

    def new_member(self, family: Family, problem: Any, upkeep: frozenset[str]) -> Any:
        assert family.new_member
        return family.new_member(problem, upkeep, **room.member_room(problem.size, upkeep, 0))

    def read_solution(self, document: Document, instance: Instance) -> str:
        """The values count from 1, or from 0 if one of them is 0."""
        tokens, problem = document.tokens(), instance.problem
        cells = tokens.take(instance.size, f"a solution of {instance.name}")
        tokens.end()
        first = int(tokens.words.digits.min() > 0)
        count = instance.size if problem.is_tightened else problem.value_count
        return self.spell(tokens.wholes(cells, "a value", first, first + count - 1) - first)

    def solver_class(self, name: str) -> Any:
        return import_module("metaopt.kinds.assignments.solver").AssignmentGa

    # A user's own problem

    called = black_box

    def new_family(self, name: str, kernels: Any, **fields: Any) -> Family:
        return assignment_family(name, kernels, **fields)

    def random_move(self, rng: Any, solution: Any, values: int) -> tuple[Any, Any, Any] | None:
        if values < 2:
            return None
        position, child = int(rng.integers(len(solution))), solution.copy()
        child[position] = (solution[position] + rng.integers(1, values)) % values
        return (position, int(child[position])), child, (position, int(solution[position]))


KIND = Assignments()


def assignment_family(name: str, kernels: AssignmentKernels, **fields: Any) -> Family:
    shared: list[Any] = [look, moves.swap, runs.restore, runs.restart]
    if "pick_pair" in kernels:
        shared.append(moves.present_pair)
    roles: Any = kernels | by_role(*shared)
    return Family(name, kind=KIND, kernels=roles, **fields)
