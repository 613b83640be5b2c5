"""`solve --save` and `--start` for solutions that are not programs: a file for each instance."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from metaopt.core.family import Family, Instance
from metaopt.errors import InputError, located
from metaopt.files import GivenPath, check_absent, check_writable, write_new
from metaopt.problems.documents import Document
from metaopt.solvers.interface import Run

_SUFFIX = ".sol"


class SolutionFiles:
    """The path is the file itself if there is one instance, and otherwise a folder of them."""

    def __init__(self, path: GivenPath, family: Family, instances: int) -> None:
        self._path, self._family = Path(path), family
        self._is_folder = instances > 1 or self._path.is_dir() or str(path).endswith(("/", os.sep))

    def _file(self, instance: Instance) -> Path:
        if not self._is_folder:
            return self._path
        parts = (re.sub(r'[<>:"\\|?*\0-\37]|^\.*$', "_", part) for part in instance.name.split("/"))
        return self._path / f"{Path(*parts)}{_SUFFIX}"

    def check_unused(self, instances: Sequence[Instance]) -> None:
        """So that a long search is not wasted on files that cannot be written."""
        files = [self._file(instance) for instance in instances]
        for file in files if self._path.is_dir() else [self._path]:
            check_absent(file)
        if len(set(files)) < len(files):
            raise InputError("--save needs instances whose names can be told apart as files")
        check_writable(self._path if self._path.is_dir() else self._path.parent)

    def write(self, instance: Instance, run: Run) -> None:
        assert run.solution is not None and run.best is not None
        text = f"# {self._family.measure} {run.best}\n{run.solution}\n"
        if self._family.solution_file:
            text = self._family.solution_file(instance, run.solution, run.best)
        self._file(instance).parent.mkdir(parents=True, exist_ok=True)
        write_new(self._file(instance), text)

    def read(self, instance: Instance) -> str:
        assert self._family.kind
        if self._is_folder and self._path.is_file():
            raise located(self._path, None, "for several instances, --start takes a folder")
        read = self._family.read_solution or self._family.kind.read_solution
        return read(Document(self._file(instance)), instance)
