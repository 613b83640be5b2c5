"""Rows that sum a table up, and are no data."""

import math
import re
from dataclasses import replace

from metaopt.errors import located, mention
from metaopt.tables.numerals import is_numeral, numerals
from metaopt.tables.settings import AUTO
from metaopt.tables.table import Table

_TOTAL = re.compile(r".*\b(sub)?total\w{0,2}\b.*", re.IGNORECASE)
_SUMMARY = re.compile(
    r"(sum|mean|average|avg|median|sd|std|stdev|min|max|count"
    r"|summe|gesamt\w*|mittelwert|somme|moyenne|suma|media|promedio|totaal)\W*",
    re.IGNORECASE,
)
_FEWEST_TERMS = 3
_FEWEST_BARE_TERMS = 6  # for a row of numbers alone, since 1, 2, 3, 6 is ordinary data


def without_totals(table: Table) -> Table:
    choice, had_totals = table.settings.get("totals", AUTO), False
    while choice != "keep" and (found := _summary_row(table, had_totals)):
        at, is_sure = found
        if not is_sure and choice == AUTO:
            advice = "give --set totals=drop or --set totals=keep"
            cause = f"this row could be totals or data; {advice}"
            raise located(table.path, table.rows[at].line, cause)
        mention(table.path, f"left out line {table.rows[at].line}, a row of totals")
        rows = table.rows[:at] + table.rows[at + 1 :]
        table, had_totals = replace(table, rows=rows).without_empty_end(), True
    return table


def _summary_row(table: Table, had_totals: bool) -> tuple[int, bool] | None:
    """Its index, and whether there is no doubt. Subtotals are looked for only beside totals."""
    if len(table.rows) < _FEWEST_TERMS:
        return None
    last = len(table.rows) - 1
    for at in (last, 0):
        words = _words(table, at)
        numeric = [place for place, cell in enumerate(table.rows[at].cells) if is_numeral(cell)]
        new = [word for place, word in words if table.column(place).count(word) == 1]
        is_named = len(new) == 1 and (
            _TOTAL.fullmatch(new[0]) or _SUMMARY.fullmatch(new[0].strip())
        )
        if is_named and any(_is_sum(table, at, place, _FEWEST_TERMS) for place in numeric):
            return at, True
        if at == last and is_named and len(words) == 1:
            return at, False
        is_bare = len(numeric) == len(table.names)
        fewest = _FEWEST_BARE_TERMS if is_bare else _FEWEST_TERMS
        if at == last and numeric and len(new) == len(words):  # noqa: SIM102
            if all(_is_sum(table, at, place, fewest) for place in numeric):
                return at, False
    for at in range(len(table.rows) if had_totals else 0):
        if len(words := _words(table, at)) == 1 and _TOTAL.fullmatch(words[0][1]):
            return at, False
    return None


def _words(table: Table, at: int) -> list[tuple[int, str]]:
    cells = enumerate(table.rows[at].cells)
    return [(place, cell) for place, cell in cells if cell.strip() and not is_numeral(cell.strip())]


def _is_sum(table: Table, at: int, place: int, fewest_terms: int) -> bool:
    """Of the rest of its column. Fractions may have been rounded."""
    cells = [cell.strip() for cell in table.column(place)]
    plain = numerals(set(cells)).plain
    terms = [float(plain.get(cell, 0)) for cell in cells]
    total, is_whole = terms.pop(at), all(term.is_integer() for term in terms)
    is_close = math.isclose(sum(terms), total, rel_tol=1e-12 if is_whole else 1e-3)
    return is_close and total != 0 and sum(map(bool, terms)) >= fewest_terms
