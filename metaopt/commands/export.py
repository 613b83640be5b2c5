"""`export`: an operator as a standalone Python file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from metaopt.commands.job import home_family, mention_idle, stand_in_for
from metaopt.errors import InputError, located
from metaopt.files import GivenPath, write_new
from metaopt.operator_file import Operator, load_operator
from metaopt.parameters import Values, checked
from metaopt.problems.classes import family_named
from metaopt.solvers.interface import solver_class
from metaopt.tuning.tuner import bound_candidate


@dataclass(frozen=True)
class Export:
    source: str
    path: Path | None

    def to_json(self) -> dict[str, Any]:
        return {"source": self.source, "path": self.path and str(self.path)}


def export(
    operator: GivenPath | Operator,
    out: GivenPath | None = None,
    *,
    problem: str | None = None,
    settings: Values | None = None,
) -> Export:
    """Python source with a function `mutate`. It is written to `out`, which must be new."""
    chosen = load_operator(operator)
    if chosen.solver != "ga":
        raise located(chosen.source, None, "only operators of the ga solver can be exported")
    family = family_named(problem) if problem else home_family(chosen)
    family = family or stand_in_for(chosen, 1)
    if not family.kind:
        raise InputError(f"{family.name} problems are not solved by the ga solver")
    solver = solver_class(chosen.solver, family)(family, size=0)
    given = checked(solver.parameters + chosen.constants, settings or {})
    candidate = bound_candidate(solver, chosen, given)
    mention_idle(solver.parameters, given, candidate.values)
    source = solver.export(candidate.program, candidate.settings(solver.parameters))
    if out:
        write_new(Path(out), source)
    return Export(source, Path(out) if out else None)
