"""`dashboard`: optuna-dashboard for a folder of `train` or `tune`."""

import os
from contextlib import ExitStack
from pathlib import Path
from socketserver import ThreadingMixIn
from threading import Thread
from typing import Any, Self
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

from optuna_dashboard import wsgi

from metaopt.errors import InputError, located
from metaopt.parameters import Parameter
from metaopt.training.study import HOW_TO_REBUILD, STUDY_FILE, opened_storage, own_study

_HOST = "127.0.0.1"
_PORT = Parameter("port", 0, limits=(0, 65535))


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True  # a browser may hold an idle connection


class _QuietHandler(WSGIRequestHandler):
    def log_message(self, *_: Any) -> None:
        """The page polls, which would fill the terminal."""


class Dashboard:
    """A server in a thread of its own. It runs until it is closed, or its `with` block ends."""

    def __init__(self, file: Path, port: int) -> None:
        with ExitStack() as held:
            storage = held.enter_context(opened_storage(file))
            if (key := own_study(storage)) is None:
                raise located(file, None, f"holds no study; to rebuild it, {HOW_TO_REBUILD}")
            try:
                server = make_server(_HOST, port, wsgi(storage), _Server, _QuietHandler)
            except OSError as error:
                raise InputError(f"port {port}: {error.strerror}; give another --port") from None
            held.enter_context(server)
            self._thread = Thread(target=server.serve_forever, daemon=True)
            self._thread.start()
            held.callback(server.shutdown)
            self.url = f"http://{_HOST}:{server.server_port}/dashboard/studies/{key}"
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


def dashboard(folder: str | os.PathLike[str], *, port: int | None = None) -> Dashboard:
    """Serve the folder's study, finished or not, on 127.0.0.1. The default is any free port."""
    file = Path(folder) / STUDY_FILE
    if not file.is_file():
        raise located(folder, None, f"no {STUDY_FILE} here; give a folder of train or tune")
    return Dashboard(file, _PORT.check(port or 0))
