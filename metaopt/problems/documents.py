"""A user's file, read once, in the forms that the families' readers take."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from metaopt.core.family import MAX_SIZE
from metaopt.errors import located
from metaopt.files import read_text
from metaopt.parameters import Values
from metaopt.problems.tokens import NUMBER, Tokens, Words
from metaopt.tables.table import Table, read_table
from metaopt.tables.totals import without_totals

_BLANKS = str.maketrans(',;|"\u00a0\u202f\u3000\u2212', "       -")
_NUMERIC_LINE = r'^[ \t"]*[-+]?\d'
_OTHER_SEPARATOR = re.compile(rf'(?={_NUMERIC_LINE}).*?\d"?(?:[ \t;|]+|",)"?[-+]?\d', re.MULTILINE)
_INNER_COMMA = re.compile(r",(?<=\d,)(?=\d)")  # a search skips quickly to a literal first character
_TITLE_LINES = 30
_MOST_WORDS = 100_000  # that a line is split into, since a whole file may be one line


class Line(NamedTuple):
    number: int
    start: int  # in the document's `plain`
    words: list[str]


@dataclass(eq=False)
class Document:
    path: Path
    target: str | None = None  # the column to predict, in a table
    settings: Values = field(default_factory=dict)  # for the families' readers

    @property
    def suffixes(self) -> list[str]:
        return [suffix.lower() for suffix in self.path.suffixes]

    @property
    def is_spreadsheet(self) -> bool:
        return not {".csv", ".tsv"}.isdisjoint(self.suffixes)

    @cached_property
    def text(self) -> str:
        return read_text(self.path)

    @property
    def is_json(self) -> bool:
        """An object, or a list of them."""
        return bool(re.match(r'\s*\[?\s*\{\s*"', self.text))

    @cached_property
    def table(self) -> Table:
        """Of observations, for classification or regression."""
        if self.is_json:
            raise located(self.path, None, "JSON is read only as cases for Push; save it as CSV")
        return self.table_with([self.target.strip()] if self.target else [])

    def table_with(self, columns: Iterable[str]) -> Table:
        """Its header is the row that names these."""
        wanted = {*map(str.casefold, columns)}
        is_header = (lambda names: wanted <= {*map(str.casefold, names)}) if wanted else None
        return without_totals(read_table(self.path, self.text, self.settings, is_header))

    @cached_property
    def plain(self) -> str:
        """The same lines with decimal points, with blanks between words, and without comments."""
        text = re.sub("#.*", "", self.text)
        if _INNER_COMMA.search(text) and _OTHER_SEPARATOR.search(text):
            text = self._with_decimal_points(text)
        is_plain = not any(chr(code) in text for code in _BLANKS)  # a copy may be large
        return text if is_plain else text.translate(_BLANKS)

    def _with_decimal_points(self, text: str) -> str:
        """Where something else separates the numbers, a comma inside one is a decimal mark."""
        marked = re.search(rf"(?={_NUMERIC_LINE}).*\d,\d.*", text, re.MULTILINE)
        if marked and not re.search(
            rf"(?={_NUMERIC_LINE}).*\d,(?!\d{{3}}\b)\d", text, re.MULTILINE
        ):
            cause = f"the comma in {marked[0].strip()[:40]!r} could mark thousands or decimals"
            line = text.count("\n", 0, marked.start()) + 1
            raise located(self.path, line, f"{cause}; remove it or write a point")
        if mixed := marked and re.search(r"\d(,\d+[.,]|\.\d+,)\d", text[marked.start() :]):
            line = text.count("\n", 0, marked.start() + mixed.start()) + 1
            raise located(self.path, line, "a number has two marks; write it with one point")
        return _INNER_COMMA.sub(".", text)

    def lines(self) -> Iterator[Line]:
        """Those that have any words."""
        for number, found in enumerate(re.finditer(r".*\n|.+", self.plain), 1):
            if words := found[0].split(maxsplit=_MOST_WORDS):
                yield Line(number, found.start(), words)

    def has_numbers(self) -> bool:
        """Whether one of the first lines holds nothing else."""
        lines = islice(re.finditer(r"^.*\S", self.text, re.MULTILINE), _TITLE_LINES)
        rows = (found[0][:1000].partition("#")[0].translate(_BLANKS).split() for found in lines)
        return any(words and all(map(NUMBER.fullmatch, words[:20])) for words in rows)

    def tokens(self) -> Tokens:
        """Everything from the first line that starts with a number; those above are a title."""
        title = None
        for line in self.lines():
            if NUMBER.fullmatch(first := line.words[0]):
                if float(first) > MAX_SIZE:  # every layout starts with a count
                    Tokens(self.path, Words(first, line.number), title).count("the size")
                return Tokens(self.path, Words(self.plain, line.number, line.start), title)
            title = line.number
        raise located(self.path, 1, "the file holds no numbers")
