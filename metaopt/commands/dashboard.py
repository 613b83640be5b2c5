"""`dashboard`: optuna-dashboard for folders of `train` or `tune`."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from socketserver import ThreadingMixIn
from threading import Thread
from typing import Any, Self
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

from optuna.storages import BaseStorage

from metaopt.errors import InputError, located
from metaopt.files import GivenPath
from metaopt.parameters import Parameter
from metaopt.problems.folders import RUN_FILE
from metaopt.reporting.studies import SideBySide, application
from metaopt.training.folder import read_json
from metaopt.training.study import HOW_TO_REBUILD, STUDY_FILE, opened_storage, own_study

_HOST = "127.0.0.1"
_PORT = Parameter("port", 0, limits=(0, 65535))


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True  # a browser may hold an idle connection


class _QuietHandler(WSGIRequestHandler):
    def log_message(self, *_: Any) -> None:
        """The page polls, which would fill the terminal."""


def _title(folder: Path) -> str:
    has_record = (folder / RUN_FILE).is_file()
    return f"{read_json(folder / RUN_FILE).get('class')} in {folder}" if has_record else str(folder)


def _opened(folders: Sequence[Path], held: ExitStack) -> tuple[BaseStorage, str]:
    """Their studies, and the page to begin at."""
    studies = {}
    for folder in folders:
        storage = held.enter_context(opened_storage(file := folder / STUDY_FILE))
        if (key := own_study(storage)) is None:
            raise located(file, None, f"holds no study; to rebuild it, {HOW_TO_REBUILD}")
        studies[folder] = storage, key
    if len(studies) == 1:
        return storage, f"dashboard/studies/{key}"
    return SideBySide({_title(folder): each for folder, each in studies.items()}), "dashboard"


class Dashboard:
    """A server in a thread of its own. It runs until it is closed, or its `with` block ends."""

    def __init__(self, folders: Sequence[Path], port: int) -> None:
        with ExitStack() as held:
            storage, page = _opened(folders, held)
            try:
                server = make_server(_HOST, port, application(storage), _Server, _QuietHandler)
            except OSError as error:
                raise InputError(f"port {port}: {error.strerror}; give another --port") from None
            held.enter_context(server)
            self._thread = Thread(target=server.serve_forever, daemon=True)
            self._thread.start()
            held.callback(server.shutdown)
            self.url = f"http://{_HOST}:{server.server_port}/{page}"
            self._held = held.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._held.close()

    def wait(self) -> None:
        self._thread.join()

    def to_json(self) -> dict[str, Any]:
        return {"url": self.url}


def _with_studies(folder: Path) -> list[Path]:
    """The folder, or else those in it."""
    files = [folder / STUDY_FILE]
    files = files if files[0].is_file() else sorted(folder.glob(f"*/{STUDY_FILE}"))
    if not files:
        cause = f"no {STUDY_FILE} here; give a folder of train or tune, or one that holds some"
        raise located(folder, None, cause)
    return [file.parent for file in files]


def dashboard(folder: GivenPath | Sequence[GivenPath], *, port: int | None = None) -> Dashboard:
    """Serve the folders' studies, finished or not, on 127.0.0.1. The default is any free port."""
    given = [folder] if isinstance(folder, str | os.PathLike) else folder
    folders = {one.resolve(): one for each in given for one in _with_studies(Path(each))}
    if not folders:
        raise InputError("the list of folders is empty")
    return Dashboard(list(folders.values()), _PORT.check(port or 0))
