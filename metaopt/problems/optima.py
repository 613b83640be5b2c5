"""Known optima, from a table or from a sibling folder of one-number files."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from metaopt.errors import located
from metaopt.files import read_text
from metaopt.problems.family import Instance
from metaopt.problems.tokens import NUMBER, Document
from metaopt.tables import Row, read_table

SIBLING_SUFFIX = "-optimum"
_COLUMNS = {
    "file": ("file", "instance", "name", "filename", "file name", "path"),
    "value": ("value", "optimum", "optimal", "opt", "best known", "best", "bks"),
    "meaning": ("meaning",),
}
_UNKNOWN = ("", "?", "-", "na", "n/a", "nan", "null", "none", "unknown")
Files = Mapping[Path, list[Instance]]


def read_optima(path: Path) -> list[Row] | None:
    """None if the file is not a table of optima."""
    return read_table(path, _COLUMNS, optional=["meaning"])


def apply_table(path: Path, files: Files) -> None:
    rows = read_optima(path)
    if rows is None:
        raise located(path, 1, "a table of optima needs a header with `file` and `value` columns")
    by_path = {file.resolve(): instances for file, instances in files.items()}
    by_name = defaultdict(list)
    for file, instances in files.items():
        for name in {file.name, file.stem, file.parent.name}:
            by_name[name.lower()].append(instances)
    for line, row in rows:
        name, index = row["file"].replace("\\", "/"), "0"
        if numbered := re.fullmatch(r"(.*)#(\d+)", name):
            name, index = numbered.groups()
        matches = by_name[name.lower()]
        if (named := path.parent / name).is_file():
            matches = [by_path.get(named.resolve(), [])]
        elif len(matches) > 1:
            raise located(path, line, f"{name!r} fits {len(matches)} files; give its path")
        if matches and int(index) < len(matches[0]):
            _set_optimum(matches[0][int(index)], path, line, row)


def _set_optimum(instance: Instance, path: Path, line: int, row: dict[str, str]) -> None:
    text, meaning = row["value"], row.get("meaning", "").lower()
    if text.lower() in _UNKNOWN or "at most" in meaning:
        return
    value = _number(text, path, line)
    if instance.divisor == 1 and re.fullmatch(r"[-+]?[1-9]\d{0,2}\.(?!000)\d{3}", text):
        cause = f"the point in {text!r} could mark thousands; this instance has whole values"
        raise located(path, line, cause)
    if value == -1 and instance.maximise:  # how Jooken's tables say unsolved
        return
    if re.search(r"\bsatisf", meaning) and hasattr(instance.model, "soft_weight"):
        value = instance.model.soft_weight // instance.divisor - value
    elif re.search(r"\bmin" if instance.maximise else r"\bmax", meaning):
        direction = "maximised" if instance.maximise else "minimised"
        cause = f"{row['file']} is read as {direction}, but its optimum is {row['meaning']!r}"
        raise located(path, line, f"{cause}; check --problem")
    instance.optimum = value


def _number(text: str, path: Path, line: int) -> float:
    if re.fullmatch(r"[-+]?\d{1,3}(,\d{3})+", text):
        raise located(path, line, f"the comma in {text!r} could mark thousands or decimals")
    if not NUMBER.fullmatch(plain := text.replace(",", ".")):
        raise located(path, line, f"an optimum must be a number, not {text[:40]!r}")
    return int(plain) if re.fullmatch(r"[-+]?\d{1,30}", plain) else float(plain)


def apply_siblings(files: Files) -> None:
    """Pisinger keeps the optimum of `x/name` in `x-optimum/name`."""
    for file, instances in files.items():
        sibling = Path(f"{file.absolute().parent}{SIBLING_SUFFIX}") / file.name
        if sibling.is_file():
            words = Document(sibling, read_text(sibling)).tokens().words
            instances[0].optimum = _number(words[0], sibling, 1)
