"""An array's or a data frame's columns. Their values and types are taken as they are given."""

from collections import Counter
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metaopt.errors import InputError
from metaopt.problems.columns import Column, Reading, Scale, number_text, stray_word
from metaopt.tables.numerals import numerals

_DAY = timedelta(days=1)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NUMBER, _DATE, _TEXT = "a number", "a date", "text"


def as_cells(X: Any) -> Any:
    """NumPy would turn a list's numbers into text if any cell were text."""
    if hasattr(X, "astype") and hasattr(X, "columns"):
        return X.astype(object)
    if isinstance(X, np.ndarray) and X.dtype.kind in "mM":
        return X.astype(f"{X.dtype.kind}8[us]").astype(object)
    return np.array(X, object) if isinstance(X, list) else X


def is_gap(cell: Any) -> bool:
    return cell is None or type(cell).__name__ == "NAType" or bool(np.any(cell != cell))


def _kind(cell: object) -> str:
    if isinstance(cell, Real | Decimal | np.bool_ | timedelta):
        return _NUMBER
    is_date = isinstance(cell, date | np.datetime64) or hasattr(cell, "to_timestamp")
    return _DATE if is_date else _TEXT


def _text(cell: Any) -> str:
    return number_text(float(cell)) if isinstance(cell, float | np.floating) else str(cell)


def _number(cell: Any) -> float:
    """Dates and durations count days. A period counts as its start."""
    cell = cell.to_timestamp() if hasattr(cell, "to_timestamp") else cell
    cell = cell.astype("M8[us]").item() if isinstance(cell, np.datetime64) else cell
    if isinstance(cell, date):
        moment = cell if isinstance(cell, datetime) else datetime(cell.year, cell.month, cell.day)
        cell = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH
    return float(cell / _DAY if isinstance(cell, timedelta) else cell)


def reading_of(name: str, cells: NDArray[Any], dtype: Any) -> Reading:
    """What a column holds. `dtype` is the frame's own for it, or None."""
    if (levels := getattr(dtype, "categories", None)) is not None:
        if getattr(dtype, "ordered", False):
            return Reading(True, scale=Scale(tuple(map(_text, levels))))
        return Reading(is_exact=True)
    if cells.dtype.kind in "biuf":
        return Reading(True)
    known = [cell for cell in cells if not is_gap(cell)]
    kinds = {_kind(cell) for cell in known if isinstance(cell, str) or _kind(cell) != _TEXT}
    if len(kinds) > 1:
        usual = Counter(map(_kind, known)).most_common(1)[0][0]
        raise _bad_cell(name, next(cell for cell in known if _kind(cell) != usual), usual)
    if {*map(_kind, known)} in ({_NUMBER}, {_DATE}):
        return Reading(True, scale=Scale(is_date=_DATE in kinds))
    counts = Counter(map(_text, known))
    if word := stray_word(counts, numerals(counts).plain):
        raise _bad_cell(
            name, word, f"{_NUMBER}, as the others spell; clean it, or make it categorical"
        )
    return Reading(is_exact=kinds != {_TEXT})


def column_of(name: str, cells: NDArray[Any], reading: Reading) -> Column:
    if not reading.is_numeric:
        return Column(
            name, np.array([_category(name, cell, reading) for cell in cells], object), reading
        )
    if cells.dtype.kind in "biuf" and reading.scale == Scale():
        numbers = cells.astype(float)
    else:
        numbers = np.array([_measure(name, cell, reading.scale) for cell in cells], float)
    if np.isinf(numbers).any():
        raise InputError(f"column {name} of X contains infinity")
    return Column(name, numbers, reading)


def _category(name: str, cell: Any, reading: Reading) -> str | None:
    """An exact column was declared categorical, so its values may be of any type."""
    if is_gap(cell):
        return None
    if _kind(cell) != _TEXT and not reading.is_exact:
        raise _bad_cell(name, cell, _TEXT)
    return _text(cell)


def _measure(name: str, cell: Any, scale: Scale) -> float:
    if is_gap(cell):
        return np.nan
    if scale.levels:
        if _text(cell) not in scale.levels:
            raise _bad_cell(name, cell, "one of its ordered categories")
        return scale.levels.index(_text(cell))
    if _kind(cell) != (wanted := _DATE if scale.is_date else _NUMBER):
        raise _bad_cell(name, cell, wanted)
    return _number(cell)


def _bad_cell(name: str, cell: object, wanted: str) -> InputError:
    return InputError(f"column {name} of X: {cell!r:.60} is not {wanted}")
