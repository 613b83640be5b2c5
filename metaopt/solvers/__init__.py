"""The inner solvers. Each is imported when it is first asked for."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from metaopt.solvers.interface import Solver

_CLASSES = {"ga": "GeneticAlgorithm", "push": "PushGp", "moses": "Moses"}


def solver_class(name: str) -> "type[Solver]":
    found: type[Solver] = getattr(import_module(f"{__name__}.{name}.solver"), _CLASSES[name])
    return found
