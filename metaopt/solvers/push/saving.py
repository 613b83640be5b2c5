"""Push programs as files, with what it takes to run them on new inputs."""

from pathlib import Path
from typing import Any

from metaopt.errors import InputError, located
from metaopt.models import Answers, write_model
from metaopt.problems.documents import Document
from metaopt.solvers.push.bench import Limits
from metaopt.solvers.push.case_cells import TYPES
from metaopt.solvers.push.case_files import case_table
from metaopt.solvers.push.running import answers_of, score_on
from metaopt.solvers.push.spelling import renamed, spell_value
from metaopt.solvers.push.tasks import PRINTED, Cases, Column, Source
from metaopt.solvers.push.words import TYPES as STACK_NAMES
from metaopt.tables.numerals import Notation
from metaopt.tables.settings import CASE_SETTINGS

READ_SETTINGS = CASE_SETTINGS
# Instructions whose meaning changed in format 3, and the names that the old meanings now have.
_RENAMED = {
    "float_sqrt": "float_abssqrt",
    "integer_fromstring": "integer_fromdigits",
    "char_isletter": "char_isasciiletter",
    "char_isdigit": "char_isasciidigit",
    "string_split": "string_splitblanks",
}


def save_program(path: Path, program: str, cases: Cases, limits: Limits) -> None:
    described = list(map(_described, cases.sources, cases.inputs + cases.outputs))
    split = len(cases.inputs)
    content = {"inputs": described[:split], "outputs": described[split:]}
    write_model(
        path,
        "program",
        {"program": program, "printed": cases.printed, "limits": limits._asdict(), **content},
    )


def _described(source: Source, column: Column) -> dict[str, Any]:
    format_of_cells = {**source.notation._asdict(), "escapes": source.escapes}
    shown = {key: value for key, value in format_of_cells.items() if value not in ("", None)}
    return {"column": source.title, **column._asdict(), **shown}


def _read(content: dict[str, Any], side: str) -> tuple[list[Source], tuple[Column, ...]]:
    entries = content[side]
    if not entries or any(each["type"] not in TYPES for each in entries):
        raise InputError(f"each of the {side} needs a type out of {', '.join(TYPES)}")
    escapes = False if content["format"] == 1 else None  # which took every character as it is
    sources = [
        Source(
            str(each["column"]),
            Notation(each.get("decimal", ""), each.get("thousands", "")),
            each.get("escapes", escapes),
        )
        for each in entries
    ]
    return sources, tuple(Column(str(each["name"]), each["type"]) for each in entries)


def _cell(kind: str, value: Any) -> Any:
    is_vector = value and isinstance(value, list)
    return spell_value(STACK_NAMES.index(kind), value) if is_vector else value


def apply_model(content: dict[str, Any], source: Path, inputs: Document) -> Answers:
    try:
        (given, takes), (wanted, gives) = _read(content, "inputs"), _read(content, "outputs")
        program, limits = str(content["program"]), Limits(**content["limits"]).checked()
        printed = PRINTED.check(content.get("printed", "never"))
    except (KeyError, TypeError, InputError) as error:
        raise located(source, None, f"this saved program is damaged: {error}") from None
    program = renamed(program, _RENAMED) if content["format"] < 3 else program
    found, titles = (
        case_table(inputs, [each.title for each in given]),
        [one.title for one in wanted],
    )
    is_answered = None not in map(found.table.find, titles)
    columns = takes + gives if is_answered else takes
    kinds = [column.type for column in columns]
    rows, _ = found.rows((given + wanted)[: len(columns)], kinds)
    cases = Cases(takes, gives, rows, printed=printed)
    results, types = answers_of(program, cases, limits, source), [each.type for each in gives]
    answers = [
        list(map(_cell, types, next(results))) if found.is_case(row, kinds) else [None] * len(gives)
        for row in found.table.rows
    ]
    if not is_answered:
        return Answers(titles, answers, None)
    errors = score_on([program], cases, limits, source).errors
    accuracy = float((errors.reshape(len(rows), -1) == 0).all(axis=1).mean())
    return Answers(titles, answers, accuracy)
