"""Writing files so that a crash or a full disk leaves the old content or the new, never a part."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

UNFINISHED = ".part"


def is_disk_trouble(error: BaseException) -> bool:
    """As opposed to damage to a database."""
    troubles = ("FULL", "IOERR", "BUSY", "LOCKED", "CANTOPEN", "READONLY", "PERM")
    name = str(getattr(error, "sqlite_errorname", "")).removeprefix("SQLITE_")
    return isinstance(error, OSError) or name.startswith(troubles)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` if all goes well."""
    draft = path.with_name(f"{path.name}{UNFINISHED}")
    draft.unlink(missing_ok=True)
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
