"""`list`: what the catalogues hold."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from metaopt import catalogue


@dataclass(frozen=True)
class Contents:
    """Descriptions by name."""

    classes: dict[str, str]
    operators: dict[str, str]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def contents() -> Contents:
    """The classes and operators that can be given by name."""
    return Contents(_described(catalogue.class_files()), _described(catalogue.operator_files()))


def _described(files: dict[str, Path]) -> dict[str, str]:
    return {name: catalogue.description(path.read_text("utf-8")) for name, path in files.items()}
