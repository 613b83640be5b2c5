"""Programs, formulas and their answers as text."""

import csv
import io
from typing import TYPE_CHECKING

from metaopt.tables import inert

if TYPE_CHECKING:
    from metaopt.models import Answers


def show_answers(answers: "Answers") -> str:
    """As CSV, so that it can be saved. The accuracy is logged apart."""
    text = io.StringIO()
    rows = (map(inert, row) for row in (answers.columns, *answers.rows))
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().removesuffix("\n")
