"""Finding a user's instance files, and reading them as one family."""

import logging
import os
import re
from collections.abc import Sequence
from pathlib import Path

from metaopt.errors import InputError, located
from metaopt.files import read_text
from metaopt.problems import optima
from metaopt.problems.family import Family, Instance, all_families
from metaopt.problems.tokens import Document

RUN_FILE = "run.json"  # marks a training folder, which holds no instances
_NOT_INSTANCES = re.compile(
    r"^\.|^__|^(readme|licen[cs]e|copying|notes?|sources|changelog|citation|mkcbres)\b"
    r"|licen[cs]e\.txt$|~$"
    r"|\.(md|rst|pdf|html?|docx?|xlsx?|png|jpe?g|py|ipynb|sh|rm|toml|json|ya?ml|db|ini|log)$",
    re.IGNORECASE,
)
_FILES_TO_SNIFF = 5
_log = logging.getLogger("metaopt")


def read_instances(
    paths: Sequence[Path],
    family: Family | None,
    optima_table: Path | None = None,
    target: str | None = None,
) -> tuple[Family, list[Instance]]:
    files, tables, skipped = _survey(paths)
    if skipped:
        _log.warning("Skipped, as not instances: %s", ", ".join(map(str, skipped)))
    if not files:
        raise located(", ".join(map(str, paths)), None, "no instance files here")
    family = family or _recognise(files)
    if family.read is None:
        raise InputError(f"{family.name} problems have no file format")
    read = {file: list(family.read(Document(file, read_text(file), target))) for file in files}
    _with_test_files(family, read)
    root = os.path.commonpath(
        [(each if each.is_dir() else each.parent).absolute() for each in paths]
    )
    for file, instances in read.items():
        name = Path(os.path.relpath(file, root)).as_posix()
        for index, instance in enumerate(instances):
            instance.name = f"{name}#{index}" if len(instances) > 1 else name
    optima.apply_siblings(read)
    for table in [optima_table] if optima_table else tables:
        optima.apply_table(table, read)
    return family, [instance for instances in read.values() for instance in instances]


def first_file(paths: Sequence[Path]) -> Path | None:
    return next(iter(_survey(paths)[0]), None)


def _with_test_files(family: Family, read: dict[Path, list[Instance]]) -> None:
    """A file x_test.csv beside x_train.csv holds its test cases, and is no instance of its own."""
    for file in list(read):
        test = file.with_name(re.sub(r"train(ing)?", "test", file.name))
        if family.with_test and test != file and test in read and file in read:
            read[file] = [family.with_test(read[file][0], read.pop(test)[0])]


def _survey(paths: Sequence[Path]) -> tuple[list[Path], list[Path], list[Path]]:
    """Instance files, tables of optima, and everything that is not an instance."""
    files, tables, skipped = [], [], list[Path]()
    found = [file for path in paths for file in (_walk(path, skipped) if path.is_dir() else [path])]
    for file in sorted({file.resolve(): file for file in found}.values(), key=_natural_order):
        if not file.exists():
            raise located(file, None, "no such file or folder")
        if _NOT_INSTANCES.search(file.name) and list(paths) != [file]:
            skipped.append(file)
        elif _is_optima_table(file):
            tables.append(file)
            skipped.append(file)
        else:
            files.append(file)
    return files, tables or _tables_above(files[:1]), skipped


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


def _is_optima_table(file: Path) -> bool:
    tabular = file.suffix.lower() in (".csv", ".tsv") or file.stem.lower() == "optima"
    return tabular and optima.read_optima(file) is not None


def _tables_above(files: list[Path]) -> list[Path]:
    """The nearest `optima.csv`, if it names the file by its path."""
    for file in files:
        for folder in file.resolve().parents:
            if os.access(table := folder / "optima.csv", os.R_OK):
                named = file.resolve().relative_to(folder).as_posix()
                return [table] if named in read_text(table) and _is_optima_table(table) else []
    return []


def _recognise(files: list[Path]) -> Family:
    """The one family that reads the first readable file."""
    families = {
        name: family
        for name, family in all_families().items()
        if family.read and family.recognisable
    }
    by_suffix = {
        suffix: families[each.name] for each in families.values() for suffix in each.suffixes
    }
    failures = []
    for file in files[:_FILES_TO_SNIFF]:
        if named := [suffix for suffix in map(str.lower, file.suffixes) if suffix in by_suffix]:
            return by_suffix[named[-1]]
        document, fitting = Document(file, read_text(file)), []
        for name, family in families.items():
            try:
                if family.read and family.read(document):
                    fitting.append(name)
            except InputError as error:
                failures.append((file == files[0], error.line, name, str(error)))
        if len(fitting) == 1:
            return families[fitting[0]]
        if fitting:
            options = " or ".join(f"--problem {name}" for name in fitting)
            raise located(file, 1, f"the contents fit several problems; say which: {options}")
    _, _, name, message = max(failures, key=lambda failure: failure[:2])
    raise InputError(f"{message} (read as {name}; if it is another problem, give --problem)")
