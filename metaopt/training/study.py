"""A folder's Optuna study. It holds only finished trials, so a crash leaves none running."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import optuna
from optuna.exceptions import StorageInternalError
from optuna.storages import RDBStorage
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from metaopt.errors import InputError, located
from metaopt.training.storage import is_disk_trouble, replacing
from metaopt.tuning.optuna_search import quietly

FORMAT = 1
STUDY_FILE = "study.db"
IMPORTANCES = "metaopt:importances"  # a system attribute, from the champion's ablation
HOW_TO_REBUILD = "delete it and any result.json, and run the folder's command again"
_PATIENCE_SECONDS = 60  # with a dashboard that is reading


def _damaged(file: Path, cause: object) -> InputError:
    remedy = f"To rebuild it, {HOW_TO_REBUILD}"
    return located(file, None, f"damaged ({str(cause)[:80]}). The operator is unharmed. {remedy}")


@contextmanager
def opened_storage(file: Path) -> Iterator[RDBStorage]:
    """Everything in it has been read once, so damage shows here and not in the dashboard."""

    def connect() -> sqlite3.Connection:  # a URL cannot hold every path
        return sqlite3.connect(place, timeout=_PATIENCE_SECONDS, check_same_thread=False)

    place, is_open = file.absolute(), False
    try:
        storage = RDBStorage(f"sqlite:///{STUDY_FILE}", engine_kwargs={"creator": connect})
        try:
            for study in storage.get_all_studies():
                storage.get_all_trials(study._study_id, deepcopy=False)
            is_open = True
            yield storage
        finally:
            storage.engine.dispose()
    except Exception as error:
        cause = getattr(error, "orig", None) or getattr(error.__cause__, "orig", error)
        if is_disk_trouble(cause):
            raise cause from None
        if is_open and not isinstance(error, StorageInternalError | DBAPIError):
            raise
        raise _damaged(file, cause) from error


def own_study(storage: RDBStorage) -> int | None:
    """By its mark, not its name: the dashboard renames a study by making a copy with a new id."""
    marked = (each for each in storage.get_all_studies() if "format" in each.user_attrs)
    return min((each._study_id for each in marked), default=None)


class StudyFile:
    """It keeps the trials, and restores them if the study is renamed or deleted meanwhile."""

    def __init__(
        self, storage: RDBStorage, name: str, maximise: bool, measure: str, file: Path
    ) -> None:
        self._storage, self._name, self._file = storage, name, file
        self._measure, self._last_time = measure, datetime.now()
        self._direction = StudyDirection.MAXIMIZE if maximise else StudyDirection.MINIMIZE
        self._id: int | None = None
        self._trials: list[FrozenTrial] = []  # that this command has given
        self._values: list[float | None] = []  # of those in the file
        self._find()

    def _find(self) -> int:
        if (found := own_study(self._storage)) is None:
            names = {each.study_name for each in self._storage.get_all_studies()}
            with quietly():
                name = None if self._name in names else self._name
                optuna.create_study(
                    storage=self._storage, study_name=name, direction=self._direction
                ).set_user_attr("format", FORMAT)
            self._id = None
            return self._find()
        if found != self._id:
            self._storage.set_study_system_attr(found, "study:metric_names", [self._measure])
            stored = self._storage.get_all_trials(found, deepcopy=False)
            self._id, self._values = found, [trial.value for trial in stored]
        return found

    def lacks(self, number: int) -> bool:
        return number >= len(self._values)

    def record(self, number: int, trial: FrozenTrial) -> None:
        """A resumed run gives its trials again. Each has its listing among its attributes."""
        if not trial.duration:  # a generation is made into a trial only once it is over
            trial.datetime_start = self._last_time
        self._last_time = datetime.now()
        self._trials.append(trial)
        if not self.lacks(number) and trial.value != self._values[number]:
            cause = f"trial {number} came out differently this time"
            remedy = "delete this file, or give another --out if the objective has noise"
            raise located(self._file, None, f"{cause}; {remedy}")
        if self.lacks(number + 1):
            try:
                self._catch_up()
            except KeyError:  # the study went at this very moment
                self._catch_up()

    def _catch_up(self) -> None:
        study = self._find()
        # From the last stored trial, since a crash may have come between it and its note.
        for number in range(max(len(self._values) - 1, 0), len(self._trials)):
            if self.lacks(number):
                self._storage.create_new_trial(study, self._trials[number])
                self._values.append(self._trials[number].value)
            elif number < len(self._trials) - 1:
                continue
            self._save_note(study, number)

    def _save_note(self, study: int, number: int) -> None:
        """The dashboard's own `save_note` takes a second to import, and rereads every note."""
        key = self._storage.get_trial_id_from_study_id_trial_number(study, number)
        markdown = f"```\n{self._trials[number].user_attrs['listing']}```"
        for name, value in (("note_str:0", markdown), ("note_ver", 1)):
            self._storage.set_study_system_attr(study, f"dashboard:{key}:{name}", value)

    def note_importances(self, importances: dict[str, float]) -> None:
        self._storage.set_study_system_attr(self._find(), IMPORTANCES, importances)

    def crown(self, champion: FrozenTrial) -> None:
        """Add the champion as the last trial, and make it the study's best.

        A trial whose value is as good lost to it on more runs, so it becomes a pruned one.
        """
        rivals = list(enumerate(self._trials))
        self.record(len(rivals), champion)
        sign = 1 if self._direction == StudyDirection.MAXIMIZE else -1
        change = text("UPDATE trials SET state = 'PRUNED' WHERE study_id = :study AND number = :at")
        study = self._find()
        with self._storage.engine.begin() as database:  # Optuna cannot change a finished trial
            for at, trial in rivals:
                if sign * (trial.value or 0) >= sign * (champion.value or 0):
                    database.execute(change, {"study": study, "at": at})


@contextmanager
def opened_study(folder: Path, name: str, maximise: bool, measure: str) -> Iterator[StudyFile]:
    file = folder / STUDY_FILE
    if not file.exists():
        with replacing(file) as draft, opened_storage(draft) as storage:
            StudyFile(storage, name, maximise, measure, draft)
    with opened_storage(file) as storage:
        yield StudyFile(storage, name, maximise, measure, file)
