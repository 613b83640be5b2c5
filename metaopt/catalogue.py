"""The solvers, classes and operators that ship with the package."""

import re
from pathlib import Path

SOLVERS = ("ga", "push", "moses")
_PACKAGE = Path(__file__).parent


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
