"""Data frames, which go through the readers of files."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from metaopt.problems.case_headers import heads_cases


def is_frame(given: object) -> bool:
    return hasattr(given, "columns") and hasattr(given, "to_csv")


def _saved(frame: Any, stem: Path, target: str | None) -> Path:
    """Cases as JSON, which keeps strings and lists as they are."""
    if target or not heads_cases(list(map(str, frame.columns))):
        frame.to_csv(path := stem.with_suffix(".csv"), index=False)
        return path
    text = json.dumps(frame.to_dict("records"), default=lambda cell: cell.tolist())
    (path := stem.with_suffix(".json")).write_text(text)
    return path


@contextmanager
def as_files(training: Any, test: Any, target: str | None) -> Iterator[list[Any]]:
    """Each as it was given, or as a file if it is a frame."""
    with TemporaryDirectory() as folder:
        named = ("frame", training), ("test-frame", test)
        yield [
            _saved(one, Path(folder, name), target) if is_frame(one) else one for name, one in named
        ]
