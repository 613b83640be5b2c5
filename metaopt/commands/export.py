"""`export`: an operator as a standalone Python file."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from metaopt.commands.job import home_family, mention_idle
from metaopt.errors import located
from metaopt.exporting.module import python_module
from metaopt.exporting.runtime import Objective
from metaopt.files import write_new
from metaopt.machine.instructions.table import Operand, Trait
from metaopt.machine.program import features_of
from metaopt.operator_file import Operator, load_operator
from metaopt.parameters import Values, checked
from metaopt.problems.classes import family_named
from metaopt.problems.user_class import stand_in
from metaopt.solvers.ga.solver import GeneticAlgorithm
from metaopt.tuning.tuner import bound_candidate


@dataclass(frozen=True)
class Export:
    source: str
    path: Path | None

    def to_json(self) -> dict[str, Any]:
        return {"source": self.source, "path": self.path and str(self.path)}


def export(
    operator: str | os.PathLike[str] | Operator,
    out: str | os.PathLike[str] | None = None,
    *,
    problem: str | None = None,
    settings: Values | None = None,
) -> Export:
    """Python source with a function `mutate`. It is written to `out`, which must be new."""
    chosen = load_operator(operator)
    if chosen.solver != GeneticAlgorithm.name:
        raise located(chosen.source, None, "only operators for bit strings can be exported")
    family = family_named(problem) if problem else home_family(chosen)
    family = family or stand_in(features_of(chosen.program), 1)
    solver = GeneticAlgorithm(family, size=0)
    given = checked(solver.parameters + chosen.constants, settings or {})
    candidate = bound_candidate(solver, chosen, given)
    mention_idle(solver.parameters, given, candidate.values)
    reads_problem = any(
        line.definition.needs or line.of_kind([Operand.FEATURE]) or line.has(Trait.SCORES)
        for line in candidate.program
    )
    model = (family.model or Objective) if reads_problem else None
    parameters = candidate.settings(solver.parameters)
    source = python_module(candidate.program, parameters, model, family.model_constructor)
    if out:
        write_new(Path(out), source)
    return Export(source, Path(out) if out else None)
