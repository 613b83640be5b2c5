"""The output folder of `train`, `tune` or `validate`: claiming it, resuming it and filling it."""

import hashlib
import json
import logging
import re
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from metaopt.errors import InputError, located, mention, too_new
from metaopt.experiments.journal import Journal
from metaopt.operator_file import LISTING_NAME
from metaopt.problems.folders import RUN_FILE
from metaopt.tables.writing import csv_text
from metaopt.training.request import CODE, Request, comparable, differences, only_adds_trials
from metaopt.training.storage import UNFINISHED, is_disk_trouble, replacing

FORMAT = 2
RESULT_FILE = "result.json"  # written last, so it marks a finished run
JOURNAL_FILE = "journal.db"
LATEST_FILE = "latest.rm"
_LOCK_FILE = "run.lock"
_EARLIER = "earlier-release"
_EXTENSION = f"extension{UNFINISHED}"  # holds the files that are to replace a finished result's
_GO_ON = "run the same command again to go on"
_REDO = f"delete {RESULT_FILE}, and the same command redoes the work"
_log = logging.getLogger("metaopt")

Stored = TypeVar("Stored")


class Folder:
    """A finished folder has a `result`, and is only read. Any other has a `journal`."""

    journal: Journal

    def __init__(self, path: Path, run: dict[str, Any]) -> None:
        self.path, self._run, self._drafts = path, run, path
        self.result: dict[str, Any] | None = None

    @property
    def looks(self) -> int:
        """The verdicts that its test set has given, with the one under way."""
        return int(self._run["looks"])

    def begin(self) -> None:
        """A finished result stays as it is until `finish` replaces it."""
        stored, is_extended = _stored_run(self.path), (self.path / RESULT_FILE).exists()
        # A result that was deleted has been seen all the same.
        trials = {run.get("request", {}).get("trials") for run in (stored, self._run)}
        is_longer = "checksums" in stored and len(trials) > 1
        self._run["looks"] = stored.get("looks", 1) + (is_extended or is_longer)
        shutil.rmtree(self.path / _EXTENSION, ignore_errors=True)
        if stored and _is_earlier(stored, self._run):
            self._set_aside()
        elif is_extended:
            self._check([LISTING_NAME])  # so that the user's edits to it are not lost
            _log.info("Extending %s. Its verdict reuses the test set.", self.path)
            self._drafts = self.path / _EXTENSION
            self._drafts.mkdir()
        elif stored:
            _log.info("Resuming %s.", self.path)
        self.write_json(RUN_FILE, self._run)

    def _set_aside(self) -> None:
        """Runs of two revisions cannot be mixed, so the search starts again. Nothing is lost."""
        earlier = self.path / _EARLIER
        earlier.mkdir(exist_ok=True)
        shutil.copy(self.path / RUN_FILE, earlier)
        for file in self.path.iterdir():
            if file.name not in (_EARLIER, RUN_FILE, _LOCK_FILE):
                file.replace(earlier / file.name)
        cause = "an earlier release made other runs here, so the search starts again"
        mention(self.path, f"{cause}; its files are now in {earlier}")

    def write_text(self, name: str, text: str) -> None:
        with replacing((self.path if name == LATEST_FILE else self._drafts) / name) as draft:
            draft.write_bytes(text.encode(errors="backslashreplace"))

    def write_json(self, name: str, content: dict[str, Any]) -> None:
        self.write_text(name, _json_text(content))

    def write_csv(self, name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        self.write_text(name, csv_text([header, *rows]))

    def finish(self, result: dict[str, Any], *, keep_journal: bool = False) -> None:
        self.journal.close()
        checksums = {RESULT_FILE: _checksum(_json_text(result).encode())}
        if (listing := self._drafts / LISTING_NAME).exists():
            checksums[LISTING_NAME] = _checksum(listing.read_bytes())
        self.write_json(RUN_FILE, self._run | {"checksums": checksums})
        self.write_json(RESULT_FILE, result)
        _complete_extension(self.path)
        if not keep_journal:
            (self.path / JOURNAL_FILE).unlink()

    def _check(self, names: Sequence[str]) -> None:
        checksums = _stored_run(self.path).get("checksums")
        for name in names:
            if not (file := self.path / name).is_file():
                raise located(file, None, f"missing; restore it, or {_REDO}")
            if isinstance(checksums, dict) and checksums.get(name) != _checksum(file.read_bytes()):
                raise located(file, None, f"damaged or edited; restore it, or {_REDO}")

    def stored(self, parse: Callable[[dict[str, Any]], Stored]) -> Stored:
        """The result of a finished folder, if its files are as they were written."""
        result = self.result or {}
        self._check([RESULT_FILE, LISTING_NAME] if "listing" in result else [RESULT_FILE])
        try:
            return parse(result)
        except (KeyError, TypeError, ValueError):
            raise located(self.path / RESULT_FILE, None, f"damaged; {_REDO}") from None


def _stored_run(path: Path) -> dict[str, Any]:
    return read_json(path / RUN_FILE) if (path / RUN_FILE).exists() else {}


def _is_earlier(stored: dict[str, Any], run: dict[str, Any]) -> bool:
    return bool(stored.get("revision", 1) != run["revision"])


def _json_text(content: dict[str, Any]) -> str:
    return json.dumps({"format": FORMAT, **content}, indent=1)


def _checksum(content: bytes) -> str:
    """Of text, whose line ends git may change."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def _complete_extension(path: Path) -> None:
    """Once its result exists, its files replace the old ones. A crash here loses nothing."""
    if (path / _EXTENSION / RESULT_FILE).exists():
        for file in sorted((path / _EXTENSION).iterdir(), key=lambda one: one.name == RESULT_FILE):
            file.replace(path / file.name)
        (path / _EXTENSION).rmdir()


@contextmanager
def claimed(out: Path | None, run: dict[str, Any]) -> Iterator[Folder]:
    """The folder for `run`, which holds its `class` and its `request`.

    Without `out`, it is the one in `runs` that the same request left unfinished, or a new one.
    """
    run = json.loads(json.dumps(run))
    path = out or _usual_folder(run["class"], run["request"])
    folder = Folder(path, run)
    with _explaining_failures(path), ExitStack() as held:
        if (path / _EXTENSION / RESULT_FILE).exists():
            with _locked(path):
                _complete_extension(path)
        # Nothing is written, not even a lock, to a folder that is finished or another run's.
        if not (is_finished := _is_finished(path, run)):
            path.mkdir(parents=True, exist_ok=True)
            held.enter_context(_locked(path))
        if CODE in run["request"] and CODE not in _stored_run(path).get("request", [CODE]):
            mention(path, "it has no record of your code; if that has changed, give another --out")
        if is_finished or _is_finished(path, run):
            _log.info("%s is finished; this is its stored result.", path)
            folder.result = read_json(path / RESULT_FILE)
            del folder.result["format"]
        else:
            folder.begin()
            folder.journal = held.enter_context(closing(Journal(path / JOURNAL_FILE)))
        yield folder


def read_json(path: Path) -> dict[str, Any]:
    remedy = _REDO if path.name == RESULT_FILE else "restore it, or give another --out"
    cause = f"damaged, or not written by metaopt; {remedy}"
    with suppress(ValueError, KeyError, TypeError):
        content: dict[str, Any] = json.loads(path.read_bytes())
        if content["format"] > FORMAT:
            cause = too_new(content["format"], FORMAT)
        elif isinstance(content.get("request", {}), dict) and content.get("looks", 1) >= 1:
            return content
    raise located(path, None, cause)


def _is_finished(path: Path, run: dict[str, Any]) -> bool:
    """Raises InputError if the folder holds something else than a run of this request."""
    if not (path / RUN_FILE).exists():
        ours = (_LOCK_FILE, f"{RUN_FILE}{UNFINISHED}")
        if path.exists() and any(each.name not in ours for each in path.iterdir()):
            raise _refusal(path, "exists and is not empty")
        return False
    stored_run, request = read_json(path / RUN_FILE), run["request"]
    if (stored := stored_run.get("request")) is None:
        raise _refusal(path, "holds a training from before there were checkpoints")
    stored = comparable(stored, request) if _is_earlier(stored_run, run) else stored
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
        if (path / RESULT_FILE).exists() or differences(
            _stored_run(path).get("request", {}), request
        ):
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
    except (OSError, sqlite3.DatabaseError) as error:
        if not is_disk_trouble(error):
            cause = f"damaged ({error}); delete it, and the same command redoes the work"
            raise located(path / JOURNAL_FILE, None, cause) from error
        if isinstance(error, NotADirectoryError | FileExistsError | PermissionError):
            raise located(error.filename or path, None, str(error.strerror)) from None
        cause = getattr(error, "strerror", None) or str(error)
        advice = f"Nothing is damaged: if the disk is full, make room and {_GO_ON}"
        raise located(path, None, f"cannot write here ({cause}). {advice}") from error
