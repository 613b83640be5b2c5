"""Known optima, from a table or from a sibling folder of one-number files."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from metaopt.core.family import Instance
from metaopt.errors import located
from metaopt.problems.documents import Document
from metaopt.tables.layout import Row, named_layout
from metaopt.tables.numerals import is_gap, numerals
from metaopt.tables.table import Table, read_table

SIBLING_SUFFIX = "-optimum"
_COLUMNS = {
    "file": ("file", "instance", "name", "filename", "file name", "path"),
    "value": ("value", "optimum", "optimal", "opt", "best known", "best", "bks"),
    "meaning": ("meaning",),
}
_UNKNOWN = ("none", "unknown")
Files = Mapping[Path, list[Instance]]


def _places(names: list[str]) -> dict[str, int]:
    titles = [re.sub(r"[\W_]+", " ", name).strip().lower() for name in names]
    return {
        column: titles.index(found)
        for column, accepted in _COLUMNS.items()
        if (found := next((name for name in accepted if name in titles), None))
    }


def _heads_optima(names: list[str]) -> bool:
    return _places(names).keys() >= {"file", "value"}


def is_optima_table(document: Document) -> bool:
    is_named = document.path.name.lower().startswith("optima")
    if not is_named and (document.target or not document.is_spreadsheet):
        return False
    return named_layout(document.path, document.text, _heads_optima) is not None


def apply_table(document: Document, files: Files) -> int:
    """Gives the number of instances that the table names."""
    path = document.path
    if not named_layout(path, document.text, _heads_optima):
        raise located(path, 1, "a table of optima needs a header with `file` and `value` columns")
    table = read_table(path, document.text, document.settings, _heads_optima, ragged=True)
    places, stated = _places(table.names), dict[Instance, float | None]()
    named = list(_named_instances(table, places["file"], files))
    is_whole = all(instance.divisor == 1 for instance, _ in named)
    numbers = table.numbers(places["value"], whole=is_whole).plain if named else {}
    for instance, (line, cells) in named:
        text = cells[places["value"]]
        meaning = cells[places["meaning"]].lower() if "meaning" in places else ""
        value = None
        if not (is_gap(text) or text.lower() in _UNKNOWN or "at most" in meaning):
            value = _optimum(
                instance, _number(text, numbers, instance, path, line), meaning, path, line
            )
        if stated.setdefault(instance, value) != value:
            raise located(path, line, f"an earlier row gives {instance.name} another optimum")
        instance.optimum = instance.optimum if value is None else value
    return len(stated)


def _named_instances(table: Table, place: int, files: Files) -> Iterator[tuple[Instance, Row]]:
    by_path = {file.resolve(): instances for file, instances in files.items()}
    by_name = defaultdict(list)
    for file, instances in files.items():
        for name in {file.name, file.stem, Path(file.stem).stem, file.parent.name}:
            by_name[name.lower()].append(instances)
    for row in table.rows:
        name, index = row.cells[place].replace("\\", "/"), "0"
        if numbered := re.fullmatch(r"(.*)#(\d+)", name):
            name, index = numbered.groups()
        matches = by_name[name.lower()] if name else []
        if (named := table.path.parent / name).is_file():
            matches = [by_path.get(named.resolve(), [])]
        elif len(matches) > 1:
            cause = f"{name!r} fits {len(matches)} files; give its path"
            raise located(table.path, row.line, cause)
        if matches and int(index) < len(matches[0]):
            yield matches[0][int(index)], row


def _number(
    text: str, numbers: Mapping[str, str], instance: Instance, path: Path, line: int
) -> float:
    if (plain := numbers.get(text)) is None:
        raise located(path, line, f"an optimum must be a number or empty, not {text[:40]!r}")
    value = int(plain) if re.fullmatch(r"[-+]?\d{1,30}", plain) else float(plain)
    if instance.divisor == 1 and value % 1 and numerals([text]).doubtful:
        cause = f"{instance.name} has whole values, so the mark in {text!r} may be for thousands"
        raise located(path, line, f"{cause}; remove it, or give the other --set decimal")
    return value


def _optimum(instance: Instance, value: float, meaning: str, path: Path, line: int) -> float | None:
    if value == -1 and instance.maximise:  # how Jooken's tables say unsolved
        return None
    if re.search(r"\bsatisf", meaning) and hasattr(instance.model, "soft_weight"):
        total, divisor = int(instance.model.soft_weight), instance.divisor
        return total - value if divisor == 1 else (total - round(value * divisor)) / divisor
    if re.search(r"\bmin" if instance.maximise else r"\bmax", meaning):
        direction = "maximised" if instance.maximise else "minimised"
        cause = f"{instance.name} is read as {direction}, but its optimum is {meaning!r}"
        raise located(path, line, f"{cause}; check --problem")
    return value


def apply_siblings(files: Files) -> None:
    """Pisinger keeps the optimum of `x/name` in `x-optimum/name`."""
    for file, instances in files.items():
        sibling = Path(f"{file.absolute().parent}{SIBLING_SUFFIX}") / file.name
        if sibling.is_file():
            text = next((line.words[0] for line in Document(sibling).lines()), "")
            instances[0].optimum = _number(text, numerals([text]).plain, instances[0], sibling, 1)
