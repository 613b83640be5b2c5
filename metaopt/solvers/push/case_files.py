"""Users' cases: tables and JSON in the PSB layout."""

import difflib
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from metaopt.core.family import Instance
from metaopt.errors import InputError, located, mention, unknown
from metaopt.parameters import Parameter, Values
from metaopt.problems.case_headers import CASE_TITLE, heads_cases
from metaopt.problems.documents import Document
from metaopt.problems.scripts import SCRIPT, running
from metaopt.solvers.push.case_cells import TYPES, inferred_type, typed_column
from metaopt.solvers.push.limits import MAX_OUTPUTS
from metaopt.solvers.push.spelling import parse_values
from metaopt.solvers.push.tasks import PRINTED, Cases, Column, Source, type_of
from metaopt.tables.layout import IsHeader, Row
from metaopt.tables.settings import AUTO
from metaopt.tables.table import Table, read_table
from metaopt.tables.totals import without_totals

MAX_CASES = 100_000
CONSTANTS = Parameter("constants", AUTO, 'Push literals, such as `0 3 5 "Fizz" \\space`')
ERROR = Parameter(
    "error", AUTO, "a function of (answer, expected), as file.py:name", takes_function=True
)


class CaseTable(NamedTuple):
    table: Table  # with input1 for `Input 1:string`, and so on
    declared: dict[str, str]  # types, by those names
    text: str

    def is_case(self, row: Row, kinds: Sequence[str]) -> bool:
        """A row of empty cells is one only if empty strings can be meant."""
        return bool(row.filled) or set(kinds) == {"string"}

    def rows(
        self, sources: Sequence[Source], kinds: Sequence[str]
    ) -> tuple[list[tuple[Any, ...]], tuple[Source, ...]]:
        table = replace(
            self.table, rows=[row for row in self.table.rows if self.is_case(row, kinds)]
        )
        if not 0 < len(table.rows) <= MAX_CASES:
            cause = f"there must be 1 to {MAX_CASES:,} cases, not {len(table.rows):,}"
            raise located(table.path, None, cause)
        read = (typed_column(table, self.text, *each) for each in zip(sources, kinds, strict=True))
        columns, learnt = zip(*read, strict=True)
        return list(zip(*columns, strict=True)), learnt


def _title(name: str) -> str:
    found = CASE_TITLE.fullmatch(name.strip())
    return f"{found[1].lower()}{int(found[2] or 1)}" if found else name


def _json_records(document: Document) -> list[tuple[int, Any]]:
    """One object on each line, or a list of them. Each comes with its line."""
    text, decoder, at, line = document.text, json.JSONDecoder(), 0, 1
    records: list[tuple[int, Any]] = []
    starts = re.compile(r"[^\s,\[\]]")
    while found := starts.search(text, at):
        line += text.count("\n", at, found.start())
        try:
            record, at = decoder.raw_decode(text, found.start())
        except (ValueError, RecursionError) as error:
            cause = f"this is not JSON: {getattr(error, 'msg', error)}"
            raise located(document.path, getattr(error, "lineno", line), cause) from None
        if not isinstance(record, dict) or (records and record.keys() != records[0][1].keys()):
            raise located(document.path, line, "each case must be an object with the same keys")
        records.append((line, record))
        line += text.count("\n", found.start(), at)
    return records


def _json_table(document: Document) -> Table:
    """JSON says which values are strings, and has its own escapes and numbers."""
    records = _json_records(document)
    keys, names = list(records[0][1]), []
    for key in keys:
        is_text = type_of(records[0][1][key]) == "string"
        for line, record in records:
            if isinstance(record[key], str) != is_text:
                raise located(document.path, line, f"{key} is a string in some cases only")
        names.append(f"{key}:string" if is_text and CASE_TITLE.fullmatch(key) else key)
    rows = [Row(line, [_cell(record[key]) for key in keys]) for line, record in records]
    return Table(document.path, names, rows, {"escapes": "false"}, header_line=1)


def _cell(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def case_table(document: Document, titles: Sequence[str] = ()) -> CaseTable:
    """Its header is the row with all the `titles`, or else with inputs and outputs."""

    def has_titles(names: list[str]) -> bool:
        return {*map(str.casefold, titles)} <= {_title(name).casefold() for name in names}

    path, text = document.path, document.text
    is_header: IsHeader = has_titles if titles else heads_cases
    if document.is_json:
        table = _json_table(document)
    else:
        table = without_totals(read_table(path, text, document.settings, is_header, verbatim=True))
    declared = {}
    for place, found in enumerate(map(CASE_TITLE.fullmatch, table.names)):
        if found and found[3]:
            if (kind := found[3].lower()) not in TYPES:
                cause = f"column {place + 1}: {unknown('type', kind, TYPES)}"
                raise located(path, table.header_line, cause)
            declared[_title(found[0])] = kind
    return CaseTable(replace(table, names=list(map(_title, table.names))), declared, text)


def read_cases(document: Document) -> list[Instance]:
    found = case_table(document)
    table = found.table
    titles = sorted(
        filter(CASE_TITLE.fullmatch, table.names), key=lambda one: (one[0], len(one), one)
    )
    inputs = sum(title.startswith("input") for title in titles)
    if not 0 < inputs < len(titles) <= inputs + MAX_OUTPUTS:
        cause = f"cases need columns input1, input2, ... and 1 to {MAX_OUTPUTS} of output1, ...; "
        cause += "for another table, name the --target column"
        raise located(table.path, table.header_line or 1, cause)
    for stray in (name for name in table.names if name not in titles):
        if difflib.get_close_matches(stray.lower(), titles):
            cause = f"column {stray!r} looks like a misspelt input or output"
            raise located(table.path, table.header_line, cause)
        mention(table.path, f"column {stray!r} is left out")
    kinds = [
        found.declared.get(title)
        or inferred_type(table, table.place_of(title), is_output=at >= inputs)
        for at, title in enumerate(titles)
    ]
    return [as_asked(_cases(found, titles, kinds, inputs), document.settings).instance()]


def _error_function(given: Any) -> Callable[[Any, Any], float]:
    if callable(given):
        return given  # type: ignore[no-any-return]
    script = SCRIPT.fullmatch(given)
    if not script or not script[2]:
        raise InputError(f"error must name a function as file.py:name, not {given!r}")
    with running(Path(script[1]), script[2]) as function:
        if not callable(function):
            raise InputError(f"{script[2]} is not a function")
        return function  # type: ignore[no-any-return]


def as_asked(cases: Cases, settings: Values) -> Cases:
    """The cases with the user's constants, error function and choice of printing.

    Each constant is a pool of its own, so they are all as likely.
    """
    if (text := settings.get(CONSTANTS.name, AUTO)) != AUTO:
        pools = tuple((kind, (value,)) for kind, value in parse_values(text, CONSTANTS.name))
        if cases.squared:
            if any(kind not in ("integer", "float") for kind, _ in pools):
                raise InputError("the constants of a regression are numbers")
            pools = tuple(("float", (float(value),)) for _, (value,) in pools)
        cases = replace(cases, constants=pools)
    if cases.squared:
        return cases
    if (error := settings.get(ERROR.name, AUTO)) != AUTO:
        cases = replace(cases, error=_error_function(error))
    return replace(cases, printed=settings.get(PRINTED.name, PRINTED.default))


def _cases(found: CaseTable, titles: list[str], kinds: list[str], inputs: int) -> Cases:
    rows, sources = found.rows(list(map(Source, titles)), kinds)
    return Cases(
        tuple(Column(f"in{at + 1}", kind) for at, kind in enumerate(kinds[:inputs])),
        tuple(Column(f"out{at + 1}", kind) for at, kind in enumerate(kinds[inputs:])),
        rows,
        sources=sources,
    )


def with_test(training: Instance, test: Document) -> Instance:
    """The test file is read as the training file was."""
    cases: Cases = training.problem
    found = case_table(test, [source.title for source in cases.sources])
    rows, _ = found.rows(cases.sources, [column.type for column in cases.inputs + cases.outputs])
    return replace(cases, rows=[*cases.rows, *rows], held_out=len(rows)).instance()
