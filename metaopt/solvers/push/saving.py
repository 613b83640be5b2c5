"""Push programs as files, with what it takes to run them on new inputs."""

from pathlib import Path
from typing import Any

from metaopt.errors import InputError, located
from metaopt.models import Answers, write_model
from metaopt.problems.documents import Document
from metaopt.solvers.push.bench import Limits
from metaopt.solvers.push.case_cells import TYPES
from metaopt.solvers.push.case_files import case_table
from metaopt.solvers.push.running import Interpreter, score_on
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


def _answer(interpreter: Interpreter, outputs: tuple[Column, ...], at: int, printed: str) -> Any:
    kind = outputs[at].type
    place = sum(column.type == kind for column in outputs[:at])
    if kind == "string" and printed != "never":
        if not place and (printed == "always" or interpreter.printed):
            return interpreter.printed
        place -= printed == "always"
    value = next(iter(interpreter.stack(kind, place + 1)[place:]), None)
    return (
        spell_value(STACK_NAMES.index(kind), value) if value and isinstance(value, list) else value
    )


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
    interpreter = Interpreter(
        program, rows[0][: len(takes)], columns=takes, source=source, **limits._asdict()
    )
    answers, cases = list[list[Any]](), iter(rows)
    for row in found.table.rows:
        if is_case := found.is_case(row, kinds):
            interpreter.reset(next(cases)[: len(takes)]).run()
        answers.append(
            [
                _answer(interpreter, gives, at, printed) if is_case else None
                for at in range(len(gives))
            ]
        )
    if not is_answered:
        return Answers(titles, answers, None)
    errors = score_on([program], Cases(takes, gives, rows, printed=printed), limits, source).errors
    accuracy = float((errors.reshape(len(rows), -1) == 0).all(axis=1).mean())
    return Answers(titles, answers, accuracy)
