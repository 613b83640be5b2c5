"""The kinds, solvers, families, classes and operators that ship with the package."""

import re
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

_SOLVERS = {"ga": "GeneticAlgorithm", "push": "PushGp", "moses": "Moses"}
SOLVERS = tuple(_SOLVERS)
COSTS = ("work", "evaluations")  # what a budget can count
# What a user's own class calls each kind. The first is the default.
USER_KINDS = {"bits": "bits", "permutation": "permutations", "assignment": "assignments"}
# Where an operator that names no family is shown at work.
USUAL_FAMILIES = {"ga": "hamming", "push": "random-circuit", "moses": "random-formula"}
_PACKAGE = Path(__file__).parent


def _modules(pattern: str) -> list[ModuleType]:
    files = sorted(_PACKAGE.glob(pattern), key=lambda path: (path.stem, path))
    names = (".".join(path.relative_to(_PACKAGE.parent).with_suffix("").parts) for path in files)
    return [import_module(name.removesuffix(".__init__")) for name in names]


def family_modules() -> list[ModuleType]:
    """Each module lists its families in FAMILIES."""
    return _modules("*/*/families/[!_]*.py")


@cache
def load_instructions() -> None:
    solvers = "solvers/*/variation", "solvers/*/steering"
    for pattern in ("machine/instructions/*", "kinds/*/instructions/*", *solvers):
        _modules(f"{pattern}.py")


def kind_named(name: str) -> Any:
    return import_module(f"metaopt.kinds.{name}.kind").KIND


def solver_named(name: str) -> Any:
    return getattr(import_module(f"metaopt.solvers.{name}.solver"), _SOLVERS[name])


def _entries(folder: str, suffix: str) -> dict[str, Path]:
    # A wheel holds the catalogues inside the package, a checkout beside it.
    beside = _PACKAGE.parent / folder
    root = _PACKAGE / folder if (_PACKAGE / folder).is_dir() else beside
    paths = sorted(root.rglob(f"*{suffix}"), key=lambda path: (path.parent, path.stem))
    return {path.stem: path for path in paths}


def class_files() -> dict[str, Path]:
    return _entries("problem_classes", ".toml")


def operator_files() -> dict[str, Path]:
    return _entries("operators", ".rm")


def description(text: str) -> str:
    """A catalogue file describes itself in a comment on its first line."""
    found = re.match(r"#(?!:)(.*)", text)
    return found[1].strip() if found else ""
