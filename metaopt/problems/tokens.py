"""An instance file as a stream of numbers that knows which line each came from."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Context, Decimal
from pathlib import Path

import numpy as np

from metaopt.errors import InputError, located
from metaopt.native.blocks import Int64s

MAX_SIZE = 5_000_000
MAX_ENTRIES = 50_000_000
MAX_TOTAL = 2**63 - 1
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?", re.ASCII)
_SEPARATORS = str.maketrans(',;|"', "    ")
_COMMA_IN_NUMBER = re.compile(r"\d,(\d+)")
_OTHER_SEPARATOR = re.compile(r'\d"?(?:[ \t;|]+|",)"?[-+]?\d')
_DOUBLE_PRECISION = Context(prec=15)


@dataclass(frozen=True)
class Document:
    path: Path
    text: str
    target: str | None = None  # the column to predict, in a table

    def rows(self) -> list[tuple[int, list[str]]]:
        """The number and words of each line that has any, without `#` comments."""
        lines = self.text.split("\n")
        if "#" in self.text:
            lines = [line.partition("#")[0] for line in lines]
        if "," in self.text:
            lines = self._with_decimal_points(lines)
        split = (line.translate(_SEPARATORS).split() for line in lines)
        return [(number, words) for number, words in enumerate(split, 1) if words]

    def _with_decimal_points(self, lines: list[str]) -> list[str]:
        """Where something else separates the numbers, a comma inside one is a decimal mark."""
        numeric = [line for line in lines if re.match(r'[\s"]*[-+]?\d', line)]
        if not any(_OTHER_SEPARATOR.search(line) for line in numeric):
            return lines
        marked = [line for line in numeric if _COMMA_IN_NUMBER.search(line)]
        if marked and all(
            len(digits) == 3 for line in marked for digits in _COMMA_IN_NUMBER.findall(line)
        ):
            raise located(
                self.path,
                lines.index(marked[0]) + 1,
                f"the comma in {marked[0].strip()[:40]!r} could mark thousands or decimals; "
                "remove it or write a point",
            )
        return [_COMMA_IN_NUMBER.sub(lambda m: m[0].replace(",", "."), line) for line in lines]

    def tokens(self) -> "Tokens":
        """Everything from the first line that starts with a number; those above are a title."""
        rows = self.rows()
        first = next((at for at, (_, words) in enumerate(rows) if NUMBER.fullmatch(words[0])), None)
        if first is None:
            raise located(self.path, rows[0][0] if rows else 1, "the file holds no numbers")
        return Tokens(self.path, rows[first:], title_line=rows[first - 1][0] if first else None)


class Tokens:
    def __init__(
        self, path: Path, rows: Iterable[tuple[int, list[str]]], title_line: int | None = None
    ) -> None:
        self._path, self._title_line = path, title_line
        self.words: list[str] = []
        self._lines: list[int] = []
        self._starts: list[int] = []
        for number, words in rows:
            self._lines.append(number)
            self._starts.append(len(self.words))
            self.words += words
        self.at = 0

    @property
    def left(self) -> int:
        return len(self.words) - self.at

    @property
    def row_count(self) -> int:
        return len(self._starts)

    def row_width(self, row: int) -> int:
        """How many numbers the file's `row`th line of numbers holds; 0 past the end."""
        start, end = [*self._starts[row : row + 2], len(self.words), len(self.words)][:2]
        return end - start

    def error(self, index: int, cause: str) -> InputError:
        if self._title_line:
            cause += f" (line {self._title_line} was read as a title)"
        row = max(bisect_right(self._starts, index) - 1, 0)
        return located(self._path, self._lines[row] if self._lines else 1, cause)

    def take(self, count: int, what: str) -> range:
        if count > self.left:
            cause = f"the file ends after {self.left:,} of the {count:,} numbers for {what}"
            raise self.error(len(self.words), cause)
        self.at += count
        return range(self.at - count, self.at)

    def table(self, rows: int, width: int, what: str) -> list[range]:
        """The columns of a table. If its lines are ragged, the first odd one is to blame."""
        first = bisect_right(self._starts, self.at) - 1
        widths = np.diff([*self._starts[first:], len(self.words)])[:rows]
        odd = np.flatnonzero(widths != width)
        if len(odd) and 2 * len(odd) <= len(widths) and self._starts[first] == self.at:
            cause = f"a line of {what} has {width} numbers, but this one has {widths[odd[0]]}"
            raise self.error(self._starts[first + odd[0]], cause)
        cells = self.take(rows * width, f"{rows:,} {what}")
        return [cells[column::width] for column in range(width)]

    def count(self, what: str, low: int = 1, high: int = MAX_SIZE) -> int:
        return int(self.wholes(self.take(1, what), what, low, high)[0])

    def wholes(self, at: Sequence[int], what: str, low: int, high: int) -> Int64s:
        values = self._plain_integers(at)
        if values is not None and np.all((low <= values) & (values <= high)):
            return values
        exact = [self.exact(index, what) for index in at]
        for index, value in zip(at, exact, strict=True):
            if not low <= value <= high or value != int(value):
                cause = f"{what} must be a whole number from {low:,} to {high:,}"
                raise self.error(index, f"{cause}, not {self.words[index][:40]}")
        return np.array([int(value) for value in exact], np.int64)

    def amounts(
        self, at: Sequence[int], what: str, *, signed: bool = False, headroom: int = 1
    ) -> tuple[Int64s, int]:
        """Numbers as integers that add up exactly, and the power of ten they were scaled by.

        Decimals keep 15 digits, or fewer if `headroom` times their sum would not fit 63 bits.
        """
        values, places = self._plain_integers(at), 0
        if values is None:
            exact = [self.exact(index, what) for index in at]
            exact = [x if x == int(x) else x.normalize(_DOUBLE_PRECISION) for x in exact]
            places = max(0 if x == int(x) else -int(x.as_tuple().exponent) for x in exact)
            size = 2 * headroom * sum(map(abs, exact))
            while places and size * 10**places > MAX_TOTAL:
                places -= 1
            integers = [round(x.scaleb(places)) for x in exact]
        else:
            integers = values.tolist()
        if not signed and integers and min(integers) < 0:
            index = at[integers.index(min(integers))]
            raise self.error(index, f"{what} cannot be negative: {self.words[index]}")
        if sum(map(abs, integers)) * headroom > MAX_TOTAL:
            index = at[integers.index(max(integers, key=abs))]
            raise self.error(index, f"{what} is so large that totals would pass 2^63")
        return np.array(integers, np.int64), 10**places

    def end(self) -> None:
        if self.left:
            cause = f"{self.left:,} more numbers than the header announces"
            raise self.error(self.at, f"{cause}, starting with {self.words[self.at][:40]!r}")

    def _plain_integers(self, at: Sequence[int]) -> Int64s | None:
        try:
            return np.array([self.words[index] for index in at], np.int64)
        except (ValueError, OverflowError):
            return None

    def exact(self, index: int, what: str) -> Decimal:
        if not NUMBER.fullmatch(word := self.words[index]) or len(word) > 100:
            raise self.error(index, f"{what} must be a number, not {word[:40]!r}")
        return Decimal(word)
