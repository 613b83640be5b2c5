"""Reading TSPLIB's files."""

import re
from typing import Any, NamedTuple

import numpy as np

from metaopt.core.family import MAX_ENTRIES
from metaopt.errors import InputError, located, unknown
from metaopt.kinds.permutations.distances import METRICS
from metaopt.problems.documents import Document
from metaopt.problems.tokens import Tokens, Words

MAX_CITIES, MAX_COORDINATE = 2_000_000, 1e11
_KEYWORD = re.compile(r"^[ \t]*([A-Za-z][A-Za-z_]{2,})\b[ \t]*:?[ \t]*(.*)", re.MULTILINE)
_LAYOUTS = [
    f"{side}{diagonal}_{way}"
    for side in ("UPPER", "LOWER")
    for diagonal in ("", "_DIAG")
    for way in ("ROW", "COL")
]
_SECTIONS = ("NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION", "DISPLAY_DATA_SECTION")


class Stated(NamedTuple):
    metric: str
    points: Any  # for EXPLICIT, those to draw or None
    matrix: Any = None
    divisor: int = 1


class _Entry(NamedTuple):
    line: int
    value: str  # its first word, in capitals
    start: int  # of what follows the keyword
    end: int


def resembles(document: Document) -> bool:
    return bool(
        re.search(r"(?im)^\W*(EDGE_WEIGHT_TYPE|NODE_COORD_SECTION)", document.text[:10_000])
    )


class _File:
    def __init__(self, document: Document) -> None:
        self._path, self._text, self.entries = document.path, document.plain, dict[str, _Entry]()
        found = list(_KEYWORD.finditer(self._text))
        line, counted = 1, 0
        for match, end in zip(
            found, [*(each.start() for each in found), len(self._text)][1:], strict=True
        ):
            line, counted = line + self._text.count("\n", counted, match.start()), match.start()
            key, value = match[1].upper(), [*match[2].upper().split(), ""][0]
            if key in self.entries and (key == "DIMENSION" or key in _SECTIONS):
                raise located(self._path, line, f"{key} comes twice; a file holds one instance")
            self.entries[key] = _Entry(line, value, match.start(2), end)

    def error(self, key: str, cause: str) -> InputError:
        return located(self._path, self.entries[key].line if key in self.entries else 1, cause)

    def choice(self, key: str, choices: list[str]) -> str:
        if (value := self._entry(key).value) not in choices:
            raise self.error(key, unknown(key, value, choices))
        return value

    def _entry(self, key: str) -> _Entry:
        if key not in self.entries:
            raise self.error(key, f"this TSPLIB file lacks its {key}")
        return self.entries[key]

    def tokens(self, key: str) -> Tokens:
        line, _, start, end = self._entry(key)
        return Tokens(self._path, Words(self._text, line, start, end))


def read_tsplib(document: Document) -> Stated:
    file = _File(document)
    if "TYPE" in file.entries and (kind := file.entries["TYPE"].value) not in ("TSP", "ATSP"):
        raise file.error("TYPE", f"its TYPE is {kind[:40]}, and only TSP and ATSP can be solved")
    for key in file.entries:
        if key.endswith("_SECTION") and key not in _SECTIONS:
            raise file.error(key, f"{key} changes the problem, and is not supported")
    size = file.tokens("DIMENSION").count("DIMENSION", 2, MAX_CITIES)
    metric = file.choice("EDGE_WEIGHT_TYPE", [*METRICS, "EXPLICIT"])
    if metric != "EXPLICIT":
        if "EDGE_WEIGHT_SECTION" in file.entries:
            raise file.error(
                "EDGE_WEIGHT_SECTION", f"there are weights, but their type is {metric}"
            )
        return Stated(
            metric, _points(file.tokens("NODE_COORD_SECTION"), size, 2 + ("3D" in metric))
        )
    if size * size > MAX_ENTRIES:
        raise file.error("DIMENSION", f"a matrix may have at most {MAX_ENTRIES:,} entries")
    layout = file.choice("EDGE_WEIGHT_FORMAT", ["FULL_MATRIX", *_LAYOUTS])
    is_drawn = "DISPLAY_DATA_SECTION" in file.entries
    points = _points(file.tokens("DISPLAY_DATA_SECTION"), size, 2) if is_drawn else None
    return Stated(metric, points, *_matrix(file.tokens("EDGE_WEIGHT_SECTION"), size, layout))


def _points(tokens: Tokens, size: int, dimensions: int) -> Any:
    """In the order of the cities' numbers, which may start at 0."""
    numbered, *axes = tokens.table(size, 1 + dimensions, "cities")
    tokens.end()
    numbers = tokens.wholes(numbered, "a city's number", 0, size)
    order = np.argsort(numbers, kind="stable")
    for at in order[1:][np.diff(numbers[order]) != 1][:1]:
        cause = f"city {numbers[at]} comes twice, or the one before it is missing"
        raise tokens.error(numbered[at], cause)
    return np.column_stack([tokens.reals(at, "a coordinate", MAX_COORDINATE) for at in axes])[order]


def _matrix(tokens: Tokens, size: int, layout: str) -> tuple[Any, int]:
    """The diagonal holds fillers, so it is passed over."""
    is_listed = np.ones((size, size), bool)
    if layout != "FULL_MATRIX":
        is_listed = np.tri(size, k=0 if "DIAG" in layout else -1, dtype=bool)
        is_listed = is_listed if ("LOWER" in layout) == ("ROW" in layout) else is_listed.T
    tokens.take(int(is_listed.sum()), f"a {layout} of {size:,} cities")
    tokens.end()
    is_edge, matrix = is_listed & ~np.eye(size, dtype=bool), np.zeros((size, size), np.int64)
    at = np.flatnonzero(is_edge[is_listed])
    matrix[is_edge], divisor = tokens.amounts(at, "a distance", signed=True, headroom=8)
    return (matrix if layout == "FULL_MATRIX" else matrix + matrix.T), divisor
