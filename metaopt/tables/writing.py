"""Tables as CSV that a spreadsheet can open safely."""

import csv
import io
from collections.abc import Iterable, Sequence

from metaopt.tables.numerals import is_numeral


def is_formula(cell: object) -> bool:
    """Whether a spreadsheet would run it."""
    if not isinstance(cell, str) or len(cell) < 2:
        return False
    return cell.startswith(("=", "+", "-", "@", "\t", "\r")) and not is_numeral(cell)


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    escaped = ([f"'{cell}" if is_formula(cell) else cell for cell in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(escaped)
    return text.getvalue()
