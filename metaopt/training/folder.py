"""A training's output folder."""

import json
import re
import sqlite3
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

import optuna
from optuna import distributions

from metaopt.errors import located
from metaopt.operator_file import LISTING_NAME, Operator, format_fingerprint, format_operator
from metaopt.parameters import Parameter, Space
from metaopt.problems.folders import RUN_FILE
from metaopt.problems.splits import Pool, Split
from metaopt.tables import write_table
from metaopt.training.trainer import Generation
from metaopt.validation.results import Validation

FORMAT = 1
STUDY_FILE = "study.db"
STUDY_NAME = "generations"
LATEST_FILE = "latest.rm"


class TrainingFolder:
    """Creating one claims the folder, so that two runs can never share it."""

    def __init__(self, path: Path | None, class_name: str, run: dict[str, Any]) -> None:
        self.path = path or _unused_folder(class_name)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            if any(self.path.iterdir()):
                raise FileExistsError
            self._write_json(RUN_FILE, {"version": version("metaopt-operators"), **run})
        except FileExistsError:
            cause = "exists and is not empty, and training overwrites nothing; give another --out"
            raise located(self.path, None, cause) from None
        except OSError as error:
            raise located(self.path, None, error.strerror or str(error)) from None
        self._study: optuna.Study | None = None

    def _write_json(self, name: str, content: dict[str, Any]) -> None:
        with (self.path / name).open("x", encoding="utf-8") as file:
            json.dump({"format": FORMAT, **content}, file, indent=1)

    def add_generation(
        self, generation: Generation, best: Operator, space: Space, maximise: bool
    ) -> None:
        self._study = self._study or self._create_study(maximise)
        parameters = [each for each in space if each.name in best.parameters]
        trial = optuna.trial.create_trial(
            value=generation.mean,
            params=dict(best.parameters),
            distributions={each.name: _distribution(each) for each in parameters},
            user_attrs={"listing": best.listing, "baseline_mean": generation.baseline_mean},
        )
        self._study.add_trial(trial)
        (self.path / LATEST_FILE).write_text(format_operator(best), encoding="utf-8")

    def _create_study(self, maximise: bool) -> optuna.Study:
        # By a connection, because a URL cannot hold every path.
        file = self.path.absolute() / STUDY_FILE
        connect = {"creator": lambda: sqlite3.connect(file, check_same_thread=False)}
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        study = optuna.create_study(
            storage=optuna.storages.RDBStorage("sqlite://", engine_kwargs=connect),
            study_name=STUDY_NAME,
            direction="maximize" if maximise else "minimize",
        )
        optuna.logging.set_verbosity(verbosity)
        study.set_user_attr("format", FORMAT)
        return study

    def save_champion(self, operator: Operator, split: Split) -> None:
        (self.path / LISTING_NAME).write_text(format_operator(operator), encoding="utf-8")
        (self.path / LATEST_FILE).unlink()
        self._write_json("parameters.json", {"parameters": dict(operator.parameters)})
        sides = {
            "training": _members(split.training),
            "validation": _members(split.validation),
            "test": {each.name: format_fingerprint(each.fingerprint) for each in split.test},
        }
        self._write_json("split.json", sides)

    def save_result(self, validation: Validation) -> None:
        entries = validation.entries
        rows = zip(validation.instances, *(entry.values for entry in entries), strict=True)
        write_table(self.path / "results.csv", ["instance", *(each.name for each in entries)], rows)
        self._write_json("result.json", validation.to_json())


def _unused_folder(class_name: str) -> Path:
    stem = re.sub(r"[^\w.-]+", "-", class_name)
    folders = (Path("runs") / f"{stem}-{number}" for number in count(1))
    return next(folder for folder in folders if not folder.exists())


def _members(pool: Pool) -> dict[str, Any]:
    if pool.instances:
        return {each.name: format_fingerprint(each.fingerprint) for each in pool.instances}
    return {"generated": len(pool.drawn)}


def _distribution(parameter: Parameter) -> distributions.BaseDistribution:
    if parameter.choices:
        return distributions.CategoricalDistribution(parameter.choices)
    low, high = parameter.limits
    if isinstance(parameter.default, int):
        return distributions.IntDistribution(int(low), int(high), log=low > 0)
    return distributions.FloatDistribution(low, high, log=low > 0)
