"""Finding a user's instance files, and reading them as one family."""

import logging
import os
import re
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from metaopt.core.family import Family, Instance
from metaopt.errors import InputError, located
from metaopt.files import printable
from metaopt.native.memory import release_freed_memory
from metaopt.problems import optima
from metaopt.problems.case_headers import holds_cases
from metaopt.problems.documents import Document
from metaopt.problems.recognition import Recognition, recognise

RUN_FILE = "run.json"  # marks a training folder, which holds no instances
_NOT_INSTANCES = re.compile(
    r"^\.|^__|^(readme|licen[cs]e|copying|notes?|sources|changelog|citation|mkcbres)\b"
    r"|licen[cs]e\.txt$|~$|\.(tour|sln|sol)(\.\w+)?$"
    r"|\.(md|rst|pdf|html?|docx?|xlsx?|png|jpe?g|py|ipynb|sh|rm|toml|ya?ml|db|ini|log)$",
    re.IGNORECASE,
)
_log = logging.getLogger("metaopt")

Opener = Callable[[Path], Document]


class Found(NamedTuple):
    family: Family
    files: dict[Path, list[Instance]]
    optima_tables: list[Document]  # among the files, or above them

    @property
    def instances(self) -> list[Instance]:
        return [instance for instances in self.files.values() for instance in instances]


def read_instances(
    paths: Sequence[Path], opened: Opener, family: Family | None, solver: str | None = None
) -> Found:
    documents, tables = survey(paths, opened)
    family, known = Recognition(family, {}) if family else recognise(documents, solver)
    if family.read is None:
        raise InputError(f"{family.name} problems have no file format")
    tests = _test_files(documents) if family.with_test else {}
    test_paths = {each.path for each in tests.values()}
    waiting = deque(each for each in documents if each.path not in test_paths)
    documents.clear()  # so that each text is freed once it has been read
    root = os.path.commonpath(
        [(each if each.is_dir() else each.parent).absolute() for each in paths]
    )
    files = {}
    while waiting:
        document = waiting.popleft()
        instances = list(known.pop(document, ()) or family.read(document))
        if family.with_test and document.path in tests:
            instances = [family.with_test(instances[0], tests.pop(document.path))]
        name = printable(Path(os.path.relpath(document.path, root)).as_posix())
        for index, instance in enumerate(instances):
            instance.name = f"{name}#{index}" if len(instances) > 1 else name
        files[document.path] = instances
    release_freed_memory()
    found = Found(family, files, tables)
    _log.info(_account(found, family.variant and family.variant(document.settings)))
    return found


def _account(found: Found, variant: Family | None) -> str:
    family, files, first = variant or found.family, found.files, found.instances[0]
    subject = str(next(iter(files))) if len(files) == 1 else f"{len(files):,} files"
    details = f": {family.describe(first)}" if family.describe and len(files) == 1 else ""
    if family.kind:
        details = f" ({family.measure}, {'maximised' if first.maximise else 'minimised'})"
    return f"Read {subject} as {family.name}{details}."


def _test_files(documents: Sequence[Document]) -> dict[Path, Document]:
    """A file x_test.csv beside x_train.csv holds its test cases, and is no instance of its own."""
    by_path = {document.path: document for document in documents}
    tests = {path: path.with_name(re.sub(r"train(ing)?", "test", path.name)) for path in by_path}
    return {path: by_path[test] for path, test in tests.items() if test != path and test in by_path}


def survey(paths: Sequence[Path], opened: Opener) -> tuple[list[Document], list[Document]]:
    """Instance files and tables of optima. Whatever is not an instance is named."""
    documents, tables, skipped = [], [], list[Path]()
    found = [file for path in paths for file in (_walk(path, skipped) if path.is_dir() else [path])]
    for file in sorted({file.resolve(): file for file in found}.values(), key=_natural_order):
        if not file.exists():
            raise located(file, None, "no such file or folder")
        document = opened(file)
        if list(paths) == [file]:
            documents.append(document)
        elif _NOT_INSTANCES.search(file.name) or _is_other_json(document):
            skipped.append(file)
        elif optima.is_optima_table(document):
            tables.append(document)
            skipped.append(file)
        else:
            documents.append(document)
    if skipped:
        _log.warning("Skipped, as not instances: %s", ", ".join(map(str, skipped)))
    if not documents:
        raise located(", ".join(map(str, paths)), None, "no instance files here")
    return documents, tables or _tables_above(documents[0].path, opened)


def _is_other_json(document: Document) -> bool:
    return ".json" in document.suffixes and not holds_cases(document)


def _walk(folder: Path, skipped: list[Path]) -> list[Path]:
    found = []
    for path in sorted(folder.iterdir()):
        if not path.is_dir():
            found.append(path)
        elif (
            path.name.startswith((".", "__"))
            or path.name.endswith(optima.SIBLING_SUFFIX)
            or (path / RUN_FILE).exists()
            or folder.resolve().is_relative_to(path.resolve())  # a link that leads back up
        ):
            skipped.append(path)
        else:
            found += _walk(path, skipped)
    return found


def _natural_order(path: Path) -> list[str]:
    return [re.sub(r"\d+", lambda run: run[0].zfill(20), part) for part in path.absolute().parts]


def _tables_above(file: Path, opened: Opener) -> list[Document]:
    """The nearest `optima.csv`, if it names the file by its path."""
    for folder in file.resolve().parents:
        if os.access(path := folder / "optima.csv", os.R_OK):
            named, table = file.resolve().relative_to(folder).as_posix(), opened(path)
            is_named = named.casefold() in table.text.replace("\\", "/").casefold()
            return [table] if is_named and optima.is_optima_table(table) else []
    return []
