"""A user's Python file, named as file.py or file.py:name."""

import importlib.util
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cloudpickle

from metaopt.errors import InputError, located, unknown

SCRIPT = re.compile(r"(.+\.py)(?::(\w+))?")


@contextmanager
def running(path: Path, attribute: str) -> Iterator[Any]:
    """Gives that name's value, or else the module. An error in the block gets the file's line."""
    if not path.is_file():
        raise located(path, None, "no such file")
    spec = importlib.util.spec_from_file_location(f"metaopt_user_{path.stem}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    cloudpickle.register_pickle_by_value(module)  # workers cannot import it
    sys.path.append(str(path.resolve().parent))
    try:
        spec.loader.exec_module(module)
        if attribute and not hasattr(module, attribute):
            names = [name for name in vars(module) if not name.startswith("_")]
            raise InputError(unknown("name", attribute, names))
        yield getattr(module, attribute) if attribute else module
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == spec.origin]
        line = lines[-1] if lines else getattr(error, "lineno", None)
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        raise located(path, line, f"{kind}{error}") from error
