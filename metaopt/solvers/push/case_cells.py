"""The cells of a table of cases as Push values: each column's type, and its values."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from metaopt.errors import InputError, mention
from metaopt.solvers.push.limits import MAX_LENGTH, MAX_NUMBER, TOO_LARGE, TOO_LONG
from metaopt.solvers.push.tasks import Source
from metaopt.tables.numerals import (
    are_strays,
    is_code,
    is_failed_number,
    is_gap,
    numerals,
    same_number,
    spelt_plainly,
)
from metaopt.tables.settings import AUTO
from metaopt.tables.table import Table

_SCALARS = ("boolean", "integer", "float")
TYPES = (*_SCALARS, "string", *(f"vector_{each}" for each in (*_SCALARS[1:], "boolean", "string")))
_MEMBER = re.compile(r'"(?:[^"\\]|\\.)*"|[^\s,]+')
_LINE_END = "\\n"
_CHANCE_ESCAPES = 0.1  # in random text, fewer of the backslashes than this come before an n


def _scalar(kind: str, text: str, plain: str | None) -> Any:
    """None if the text is not of that type. `plain` is its number, if it is one."""
    if kind == "boolean":
        return {"true": True, "false": False}.get(text.lower())
    if kind == "integer":
        whole = re.fullmatch(r"[-+]?\d{1,30}", plain or "")
        return int(whole[0]) if whole else None
    return float(plain) if plain else None


def _member(kind: str, text: str) -> Any:
    if kind != "string":
        return _scalar(kind, text, spelt_plainly(text))
    try:
        return json.loads(text, strict=False) if text[0] == '"' else None
    except ValueError:
        return None


def _value(kind: str, text: str, plain: Mapping[str, str]) -> Any:
    if kind in _SCALARS:
        return _scalar(kind, text, plain.get(text))
    if not (inside := re.fullmatch(r"\[(.*)\]", text, re.DOTALL)):
        return None
    members = [_member(kind.removeprefix("vector_"), each) for each in _MEMBER.findall(inside[1])]
    return None if None in members else tuple(members)


def _ambiguous_type(table: Table, place: int, cell: str, cause: str, kind: str) -> InputError:
    name = table.names[place]
    return table.fault(place, cell, f"{cause}; head the column {name}:{kind} or {name}:string")


def inferred_type(table: Table, place: int, *, is_output: bool) -> str:
    """The type that most cells have, if nearly all do. Any text can be a string."""
    cells = [cell.strip() for cell in table.column(place) if cell.strip()]
    plain = numerals(dict.fromkeys(cells)).plain
    kind = _commonest_type(cells, plain)
    # An answer must come back as it was written, so its + makes it text too.
    if kind == "integer" and any(is_code(cell) or (is_output and cell[0] == "+") for cell in plain):
        return "string"
    for cell in (each for each in plain if " " in each and kind in _SCALARS):
        raise _ambiguous_type(table, place, cell, f"{cell!r} could be one number or text", kind)
    if kind == "float" and is_output and (twins := same_number(plain)):
        cause = f"{twins[0]} and {twins[1]} are one number but two texts"
        raise _ambiguous_type(table, place, twins[1], cause, kind)
    return kind


def _commonest_type(cells: Sequence[str], plain: Mapping[str, str]) -> str:
    strays = {}
    for kind in (each for each in TYPES if each != "string"):
        strays[kind] = [cell for cell in cells if _value(kind, cell, plain) is None]
        if cells and not strays[kind]:
            return kind
    kind = min(strays, key=lambda each: len(strays[each]))
    count, fitting = len(strays[kind]), len(cells) - len(strays[kind])
    are_gaps = fitting and all(is_gap(cell) or is_failed_number(cell) for cell in strays[kind])
    return kind if are_gaps or are_strays(count, len(cells)) else "string"


def _has_escapes(table: Table, place: int, known: bool | None, text: str) -> bool | None:
    """None if the column does not show. PSB1 writes a line end as \\n, and quotes such cells."""
    if (choice := table.settings.get("escapes", AUTO)) != AUTO:
        return bool(choice == "true")
    cells = table.column(place)
    if known is not None or not (marked := [cell for cell in cells if _LINE_END in cell]):
        return known
    whole = "\0".join(cells)
    share = whole.count(_LINE_END) / whole.count("\\")
    if "\n" in whole or share < _CHANCE_ESCAPES:
        return False
    quoted = ['"{}"'.format(cell.replace('"', '""')) for cell in (table.names[place], *marked[:50])]
    is_needless = any(table.separator not in cell and '"' not in cell for cell in marked)
    if (
        share == 1
        and is_needless
        and quoted[0] not in text
        and all(one in text for one in quoted[1:])
    ):
        note = f"read {_LINE_END} in column {table.names[place]!r} as a line end"
        mention(table.path, f"{note}; --set escapes=false keeps its two characters")
        return True
    cause = f"the {_LINE_END} in this cell could be a line end or two characters"
    raise table.fault(place, marked[0], f"{cause}; give --set escapes=true or --set escapes=false")


def _fault(kind: str, value: Any, text: str) -> str | None:
    if value is None:
        shown = f"{text.strip()[:40]!r} is not" if text.strip() else "this cell is empty, not"
        return f"{shown} of the column's type, {kind}"
    members = value if isinstance(value, tuple) else (value,)
    if any(isinstance(each, str | tuple) and len(each) > MAX_LENGTH for each in (value, *members)):
        return TOO_LONG
    if any(isinstance(each, int | float) and abs(each) > MAX_NUMBER for each in members):
        return TOO_LARGE
    return None


def typed_column(
    table: Table, text: str, source: Source, kind: str
) -> tuple[Sequence[Any], Source]:
    """A column's values, and `source` with what they showed. `text` is the table's file."""
    place = table.place_of(source.title)
    cells = table.column(place)
    if kind == "string":
        source = source._replace(escapes=_has_escapes(table, place, source.escapes, text))
        values = [cell.replace(_LINE_END, "\n") for cell in cells] if source.escapes else cells
    else:
        found = table.numbers(place, source.notation)
        source = source._replace(notation=found.notation)
        values = [_value(kind, cell.strip(), found.plain) for cell in cells]
    for cell, value in zip(cells, values, strict=True):
        if cause := _fault(kind, value, cell):
            if value is None and re.fullmatch(r"(in|out)put\d+", source.title):
                cause += f"; if the column is text, head it {source.title}:string"
            raise table.fault(place, cell, cause)
    return values, source
