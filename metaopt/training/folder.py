"""The output folder of `train`, `tune` or `validate`: claiming it, resuming it and filling it."""

import json
import logging
import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from metaopt.errors import InputError, located
from metaopt.problems.folders import RUN_FILE
from metaopt.running.journal import Journal
from metaopt.tables import write_table
from metaopt.training.request import Request, differences, only_adds_trials
from metaopt.training.storage import UNFINISHED, replacing

FORMAT = 1
RESULT_FILE = "result.json"  # written last, so it marks a finished run
JOURNAL_FILE = "journal.db"
_LOCK_FILE = "run.lock"
_GO_ON = "run the same command again to go on"
_log = logging.getLogger("metaopt")


class Folder:
    """A finished folder has a `result`, and is only read. Any other has a `journal`."""

    journal: Journal

    def __init__(self, path: Path) -> None:
        self.path = path
        self.result: dict[str, Any] | None = None

    def write_text(self, name: str, text: str) -> None:
        with replacing(self.path / name) as draft:
            draft.write_text(text, encoding="utf-8", errors="replace")

    def write_json(self, name: str, content: dict[str, Any]) -> None:
        self.write_text(name, json.dumps({"format": FORMAT, **content}, indent=1))

    def write_csv(self, name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        with replacing(self.path / name) as draft:
            write_table(draft, header, rows)

    def finish(self, result: dict[str, Any], *, keep_journal: bool = False) -> None:
        self.journal.close()
        self.write_json(RESULT_FILE, result)
        if not keep_journal:
            (self.path / JOURNAL_FILE).unlink()


@contextmanager
def claimed(out: Path | None, run: dict[str, Any]) -> Iterator[Folder]:
    """The folder for `run`, which holds its `class` and its `request`.

    Without `out`, it is the one in `runs` that the same request left unfinished, or a new one.
    """
    run = json.loads(json.dumps(run))
    folder = Folder(out or _usual_folder(run["class"], run["request"]))
    with _explaining_failures(folder.path), ExitStack() as held:
        # Nothing is written, not even a lock, to a folder that is finished or another run's.
        if not _is_finished(folder.path, run["request"]):
            folder.path.mkdir(parents=True, exist_ok=True)
            held.enter_context(_locked(folder.path))
        if _is_finished(folder.path, run["request"]):
            _log.info("%s is finished; this is its stored result.", folder.path)
            folder.result = read_json(folder.path / RESULT_FILE)
        else:
            if (folder.path / RUN_FILE).exists():
                _log.info("Resuming %s.", folder.path)
            (folder.path / RESULT_FILE).unlink(missing_ok=True)
            folder.write_json(RUN_FILE, run)
            folder.journal = held.enter_context(closing(Journal(folder.path / JOURNAL_FILE)))
        yield folder


def read_json(path: Path) -> dict[str, Any]:
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        if (number := content.pop("format")) <= FORMAT:
            return content
    except (ValueError, KeyError, TypeError, AttributeError):
        raise located(path, None, "damaged, or not written by metaopt") from None
    raise located(path, None, f"format {number} needs a newer metaopt; this one reads {FORMAT}")


def _is_finished(path: Path, request: Request) -> bool:
    """Raises InputError if the folder holds something else than a run of this request."""
    if not (path / RUN_FILE).exists():
        ours = (_LOCK_FILE, f"{RUN_FILE}{UNFINISHED}")
        if path.exists() and any(each.name not in ours for each in path.iterdir()):
            raise _refusal(path, "exists and is not empty")
        return False
    if (stored := read_json(path / RUN_FILE).get("request")) is None:
        raise _refusal(path, "holds a training from before there were checkpoints")
    if only_adds_trials(stored, request):
        return False
    if found := differences(stored, request):
        raise _refusal(path, f"holds another run ({'; '.join(found)})")
    return (path / RESULT_FILE).exists()


def _refusal(path: Path, cause: str) -> InputError:
    return located(path, None, f"{cause}, and metaopt overwrites nothing; give another --out")


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The system releases the lock when its process dies."""
    lock = FileLock(path / _LOCK_FILE)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        cause = "another process is working in this folder; wait for it, or give another --out"
        raise located(path, None, cause) from None
    try:
        yield
    finally:
        lock.release()
        if (path / RESULT_FILE).exists():
            (path / _LOCK_FILE).unlink(missing_ok=True)


def _usual_folder(class_name: str, request: Request) -> Path:
    stem = re.sub(r"[^\w.-]+", "-", class_name)
    for path in sorted(Path("runs").glob(f"{stem}-*/{RUN_FILE}")):
        if _can_be_resumed(path.parent, request):
            return path.parent
    folders = (Path("runs") / f"{stem}-{number}" for number in count(1))
    return next(folder for folder in folders if not folder.exists())


def _can_be_resumed(path: Path, request: Request) -> bool:
    try:
        if (path / RESULT_FILE).exists() or read_json(path / RUN_FILE).get("request") != request:
            return False
        with _locked(path):
            return True
    except (InputError, OSError):
        return False


@contextmanager
def _explaining_failures(path: Path) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(f"The work so far is in {path}; {_GO_ON}.")
        raise
    except (OSError, sqlite3.OperationalError) as error:
        if isinstance(error, NotADirectoryError | FileExistsError | PermissionError):
            raise located(error.filename or path, None, str(error.strerror)) from None
        cause = getattr(error, "strerror", None) or error
        advice = f"Nothing is damaged: if the disk is full, make room and {_GO_ON}"
        raise located(path, None, f"cannot write here ({cause}). {advice}") from error
    except sqlite3.DatabaseError as error:
        cause = f"damaged ({error}); delete it, and the same command redoes the work"
        raise located(path / JOURNAL_FILE, None, cause) from error
