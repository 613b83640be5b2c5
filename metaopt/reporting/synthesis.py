"""Programs, formulas and their answers as text."""

import logging
from typing import TYPE_CHECKING

from metaopt.tables.writing import csv_text, is_formula

if TYPE_CHECKING:
    from metaopt.models import Answers


def show_answers(answers: "Answers") -> str:
    """As CSV, so that it can be saved. The accuracy is logged apart."""
    rows = [answers.columns, *answers.rows]
    if any(is_formula(cell) for row in rows for cell in row):
        logging.getLogger("metaopt").warning(
            "Text that a spreadsheet would run as a formula has a ' before it; "
            "--json gives the answers as they are."
        )
    return csv_text(rows).removesuffix("\n")
