"""Saved programs and formulas: TOML files that `run` applies to new inputs."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import tomli_w

from metaopt.errors import located, too_new
from metaopt.files import parse_toml, read_text, write_new

FORMAT = 3


@dataclass(frozen=True)
class Answers:
    """What a saved model gives on new inputs."""

    columns: list[str]
    rows: list[list[Any]]  # None where a program left no answer
    accuracy: float | None  # the share of rows that are right, if the inputs came with answers
    rmse: float | None = None  # in its place, for regression

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def write_model(path: Path, kind: str, content: dict[str, Any]) -> None:
    write_new(path, tomli_w.dumps({"format": FORMAT, "kind": kind, **content}))


def read_model(path: Path) -> dict[str, Any]:
    content = parse_toml(read_text(path), path)
    if not isinstance(content.get("format"), int) or not isinstance(content.get("kind"), str):
        raise located(path, 1, "not a file that `solve --save` wrote")
    if content["format"] > FORMAT:
        raise located(path, 1, too_new(content["format"], FORMAT))
    return content
