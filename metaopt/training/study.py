"""A folder's Optuna study. It holds only finished trials, so a crash leaves none running."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import optuna
from optuna.exceptions import StorageInternalError
from optuna.storages import RDBStorage
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial
from sqlalchemy.exc import DBAPIError

from metaopt.errors import located
from metaopt.training.storage import replacing
from metaopt.tuning.optuna_search import quietly

FORMAT = 1
STUDY_FILE = "study.db"
_PATIENCE_SECONDS = 60  # with a dashboard that is reading


@contextmanager
def opened_storage(file: Path) -> Iterator[RDBStorage]:
    def connect() -> sqlite3.Connection:  # a URL cannot hold every path
        return sqlite3.connect(place, _PATIENCE_SECONDS, check_same_thread=False)

    place = file.absolute()
    try:
        storage = RDBStorage(f"sqlite:///{STUDY_FILE}", engine_kwargs={"creator": connect})
        try:
            yield storage
        finally:
            storage.engine.dispose()
    except (StorageInternalError, DBAPIError) as error:
        cause = getattr(error, "orig", None) or getattr(error.__cause__, "orig", error)
        if isinstance(cause, sqlite3.OperationalError):
            raise cause from None
        raise located(file, None, f"damaged ({cause})") from error


class StudyFile:
    def __init__(self, storage: RDBStorage, name: str, file: Path) -> None:
        self._storage, self._file = storage, file
        self._id = storage.get_study_id_from_name(name)
        self._values = [trial.value for trial in storage.get_all_trials(self._id, deepcopy=False)]

    def lacks(self, number: int) -> bool:
        return number >= len(self._values)

    def record(self, number: int, trial: FrozenTrial) -> None:
        """A resumed run gives its trials again. Each has its listing among its attributes."""
        if self.lacks(number):
            self._storage.create_new_trial(self._id, trial)
        elif trial.value != self._values[number]:
            cause = f"trial {number} came out differently this time, so the run cannot be resumed"
            raise located(self._file, None, f"{cause}; give another --out")
        if self.lacks(number + 1):  # a crash may have come between the last trial and its note
            self._save_note(number, f"```\n{trial.user_attrs['listing']}```")

    def _save_note(self, number: int, markdown: str) -> None:
        """The dashboard's own `save_note` takes a second to import, and rereads every note."""
        key = self._storage.get_trial_id_from_study_id_trial_number(self._id, number)
        for name, value in (("note_str:0", markdown), ("note_ver", 1)):
            self._storage.set_study_system_attr(self._id, f"dashboard:{key}:{name}", value)


@contextmanager
def opened_study(folder: Path, name: str, maximise: bool) -> Iterator[StudyFile]:
    file = folder / STUDY_FILE
    if not file.exists():
        with replacing(file) as draft, opened_storage(draft) as storage, quietly():
            direction = StudyDirection.MAXIMIZE if maximise else StudyDirection.MINIMIZE
            study = optuna.create_study(storage=storage, study_name=name, direction=direction)
            study.set_user_attr("format", FORMAT)
    with opened_storage(file) as storage:
        yield StudyFile(storage, name, file)
