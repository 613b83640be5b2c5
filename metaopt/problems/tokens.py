"""An instance file as a stream of numbers that knows which line each came from."""

import math
import re
from collections.abc import Iterator, Sequence
from decimal import Context, Decimal
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metaopt.core.family import MAX_SIZE
from metaopt.errors import InputError, located
from metaopt.native.blocks import Float64s, Int32s, Int64s

MAX_TOTAL = 2**63 - 1
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?", re.ASCII)
_WORD = re.compile(r"[^\0- ]+")
_DOUBLE_PRECISION = Context(prec=15)
_WIDEST = 18  # digits that always fit 63 bits
_MOST_PLACES = 100
_UNPARSED = -1
_CHARACTERS_AT_ONCE = 1 << 19
_BLANK = re.compile(r"[\0- ]|\Z")
# Rounding may move a number by this share of a small one, and a weight by this of its capacity.
_ROUNDING, _ROUNDING_OF_CAPACITY = 1e-9, 1e-14

Places = Sequence[int] | Int32s | Int64s


class Words:
    """A text's words as arrays, which take a tenth of the memory of strings.

    A number is `digits` over 10 to the power of `places`. Unusual ones are left unparsed.
    """

    def __init__(
        self, text: str, first_line: int = 1, start: int = 0, end: int | None = None
    ) -> None:
        self._text, self._first_line, self._start = text, first_line, start
        stretches = list(self._stretches(len(text) if end is None else end))
        self.count = sum(len(_word_bounds(self._codes(*each))[0]) for each in stretches)
        self._starts, self._lone = np.empty(self.count, np.int32), np.empty(self.count, np.uint8)
        self.digits, self.places = np.zeros(self.count, np.int64), np.zeros(self.count, np.int16)
        done, line_ends = 0, [np.zeros(1, np.int32)]
        for first, last in stretches:
            codes = self._codes(first, last)
            starts, ends = _word_bounds(codes)
            part = slice(done, done + len(starts))
            self._starts[part], self._lone[part] = (
                first + starts,
                codes[starts] * (ends - starts == 1),
            )
            self._parse(codes, part, starts, ends)
            line_ends.append(
                (done + np.searchsorted(starts, _where(codes == ord("\n")))).astype(np.int32)
            )
            done = part.stop
        bounds = np.concatenate([*line_ends, np.full(1, done, np.int32)])
        # Of each line that has any, the first word's index; then the count.
        self.row_starts = bounds[np.r_[True, bounds[1:] > bounds[:-1]]]

    def _stretches(self, end: int) -> Iterator[tuple[int, int]]:
        """Of whole words. Taking a large text piece by piece keeps the temporary arrays small."""
        first = self._start
        while first < end:
            blank = _BLANK.search(self._text, min(first + _CHARACTERS_AT_ONCE, end), end)
            assert blank
            yield first, blank.end()
            first = blank.end()

    def _codes(self, first: int, last: int) -> NDArray[np.uint8]:
        return np.frombuffer(self._text[first:last].encode("ascii", "replace"), np.uint8)

    def _parse(self, text: NDArray[np.uint8], part: slice, starts: Int32s, ends: Int32s) -> None:
        signs = text[starts]
        starts = starts + np.isin(signs, (ord("-"), ord("+")))
        lengths, digits, places = ends - starts, self.digits[part], self.places[part]
        has_point, is_usual = np.zeros(len(starts), bool), np.ones(len(starts), bool)
        for offset in range(min(int(lengths.max(initial=0)), _WIDEST)):
            codes, is_inside = text.take(starts + offset, mode="clip"), offset < lengths
            is_digit = is_inside & (codes >= ord("0")) & (codes <= ord("9"))
            is_point = is_inside & (codes == ord(".")) & ~has_point
            digits[:] = np.where(is_digit, 10 * digits + (codes - ord("0")), digits)
            places += is_digit & has_point
            has_point |= is_point
            is_usual &= is_digit | is_point | ~is_inside
        while (padded := (places > 0) & (digits % 10 == 0)).any():
            digits[padded] //= 10
            places -= padded
        digits[signs == ord("-")] *= -1
        longest = np.where(has_point, _DOUBLE_PRECISION.prec + 1, _WIDEST)
        places[~is_usual | (lengths <= has_point) | (lengths > longest)] = _UNPARSED

    def __getitem__(self, index: int) -> str:
        found = _WORD.match(self._text, self._starts[index])
        return found[0] if found else ""

    def are(self, characters: str) -> NDArray[np.bool_]:
        """Which words are just one of these characters."""
        return np.asarray(np.any([self._lone == code for code in characters.encode()], axis=0))

    def line_of(self, index: int) -> int:
        start = self._starts[min(index, self.count - 1)] if self.count else self._start
        return self._first_line + self._text.count("\n", self._start, start)


def _where(holds: NDArray[np.bool_]) -> Int32s:
    return np.flatnonzero(holds).astype(np.int32)


def _word_bounds(codes: NDArray[np.uint8]) -> tuple[Int32s, Int32s]:
    is_inside = np.pad(codes > ord(" "), 1)
    return _where(is_inside[1:] > is_inside[:-1]), _where(is_inside[1:] < is_inside[:-1])


def _indices(at: Places) -> Any:
    if isinstance(at, range):
        return np.arange(at.start, at.stop, at.step, dtype=np.int32)
    return np.asarray(at, np.int32)


class Tokens:
    def __init__(self, path: Path, words: Words, title_line: int | None = None) -> None:
        self._path, self._title_line = path, title_line
        self.words, self.at = words, 0

    @property
    def left(self) -> int:
        return self.words.count - self.at

    def widths(self, rows: int) -> list[int]:
        """How many numbers each of the next lines holds; 0 past the end."""
        starts = self.words.row_starts
        ends = starts[np.searchsorted(starts, self.at, "right") :][:rows]
        return [*np.diff(ends, prepend=self.at).tolist(), *[0] * rows][:rows]

    def error(self, index: int, cause: str) -> InputError:
        if self._title_line:
            cause += f" (line {self._title_line} was read as a title)"
        return located(self._path, self.words.line_of(index), cause)

    def take(self, count: int, what: str) -> range:
        if count > self.left:
            cause = f"the file ends after {self.left:,} of the {count:,} numbers for {what}"
            raise self.error(self.words.count, cause)
        self.at += count
        return range(self.at - count, self.at)

    def table(self, rows: int, width: int, what: str) -> list[range]:
        """The columns of a table. If its lines are ragged, the first odd one is to blame."""
        starts = self.words.row_starts
        starts = starts[np.searchsorted(starts, self.at) :][: rows + 1]
        widths = np.diff(starts)
        odd = np.flatnonzero(widths != width)
        if len(odd) and 2 * len(odd) <= len(widths) and starts[0] == self.at:
            cause = f"a line of {what} has {width} numbers, but this one has {widths[odd[0]]}"
            raise self.error(starts[odd[0]], cause)
        cells = self.take(rows * width, f"{rows:,} {what}")
        return [cells[column::width] for column in range(width)]

    def count(self, what: str, low: int = 1, high: int = MAX_SIZE) -> int:
        index = self.take(1, what)[0]
        if (
            self.words.places[index] == 0
            and low <= (value := self.words.digits.item(index)) <= high
        ):
            return int(value)
        return int(self.wholes([index], what, low, high)[0])

    def wholes(self, at: Places, what: str, low: int, high: int) -> Int64s:
        indices = _indices(at)
        digits, places = self._decimals(indices, what)
        for index in indices[(places != 0) | (digits < low) | (digits > high)][:1]:
            cause = f"{what} must be a whole number from {low:,} to {high:,}"
            raise self.error(index, f"{cause}, not {self.words[index][:40]}")
        return digits

    def reals(self, at: Places, what: str, limit: float) -> Float64s:
        indices = _indices(at)
        digits, places = self._decimals(indices, what)
        values: Float64s = digits / 10.0 ** places.clip(max=_MOST_PLACES)
        for index in indices[np.abs(values) > limit][:1]:
            cause = f"{what} must be at most {limit:g} in size, not {self.words[index][:40]}"
            raise self.error(index, cause)
        return values

    def amounts(
        self,
        at: Places,
        what: str,
        *,
        signed: bool = False,
        headroom: int = 1,
        ends_in_capacity: bool = False,
    ) -> tuple[Int64s, int]:
        """Numbers as integers that add up exactly, and the power of ten they were scaled by.

        Decimals keep 15 digits, or fewer if `headroom` times their sum would not fit 63 bits.
        """
        indices = _indices(at)
        digits, places = self._decimals(indices, what)
        for index in () if signed else indices[digits < 0][:1]:
            raise self.error(index, f"{what} cannot be negative: {self.words[index]}")
        kept = 0
        if places.any():
            kept = self._places_kept(indices, digits, places, headroom, ends_in_capacity)
            digits = _scaled(digits, kept - places.astype(int))
        sizes = np.abs(digits)
        if _exact_sum(sizes) * headroom >= MAX_TOTAL:
            cause = f"{what} is so large that totals would pass 2^63"
            raise self.error(indices[sizes.argmax()], cause)
        return digits, 10**kept

    def _places_kept(
        self, indices: Int64s, digits: Int64s, places: Any, headroom: int, ends_in_capacity: bool
    ) -> int:
        """As many as fit. Rounding that could change a result is refused."""
        sizes = np.abs(digits) * 0.1 ** places.astype(float)
        room = math.log10(MAX_TOTAL / (2 * headroom)) - math.log10(sizes.sum() or 1)
        kept = min(int(places.max()), max(math.floor(room), 0), _MOST_PLACES)
        if (rounded := places > kept).any():
            tolerance = _ROUNDING * np.quantile(sizes[digits != 0], 0.1, method="lower")
            if ends_in_capacity:
                tolerance = min(tolerance, _ROUNDING_OF_CAPACITY * sizes[-1])
            if 0.1**kept > tolerance:
                index, largest = indices[rounded][0], indices[sizes.argmax()]
                span = f"{self.words[index][:40]} to {self.words[largest][:40]}"
                cause = f"the range from {span} is too wide for exact totals, which have 18 digits"
                raise self.error(index, f"{cause}; use fewer decimals or smaller numbers")
        return kept

    def end(self) -> None:
        if self.left:
            cause = f"{self.left:,} more numbers than the header announces"
            raise self.error(self.at, f"{cause}, starting with {self.words[self.at][:40]!r}")

    def exact(self, index: int, what: str) -> Decimal:
        if not NUMBER.fullmatch(word := self.words[index]) or len(word) > 100:
            raise self.error(index, f"{what} must be a number, not {word[:40]!r}")
        return Decimal(word)

    def _decimals(self, indices: Int64s, what: str) -> tuple[Int64s, NDArray[np.int16]]:
        """As in `Words`, with all parsed. A number too large for 63 bits becomes MAX_TOTAL."""
        digits, places = self.words.digits[indices], self.words.places[indices]
        for at in np.flatnonzero(places == _UNPARSED):
            value = self.exact(indices[at], what)
            value = value if value == int(value) else value.normalize(_DOUBLE_PRECISION)
            places[at] = own = 0 if value == int(value) else -int(value.as_tuple().exponent)
            digits[at] = max(min(int(value.scaleb(own)), MAX_TOTAL), -MAX_TOTAL)
        return digits, places


def _scaled(digits: Int64s, powers: Int64s) -> Any:
    """Times 10 to those powers, with halves rounded to even."""
    factors = 10 ** np.abs(powers).clip(max=_WIDEST)
    whole, rest = np.divmod(digits, factors)
    return np.where(powers >= 0, digits * factors, whole + (2 * rest + whole % 2 > factors))


def _exact_sum(sizes: Int64s) -> int:
    if int(sizes.max(initial=0)) * len(sizes) <= MAX_TOTAL:
        return int(sizes.sum())
    return sum(sizes.tolist())
