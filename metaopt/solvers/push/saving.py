"""Push programs as files, with what it takes to run them on new inputs."""

from pathlib import Path
from typing import Any

from metaopt.errors import InputError, located
from metaopt.models import Answers, write_model
from metaopt.problems.case_files import TYPES, places_of, read_case_grid, titles_of, typed_rows
from metaopt.problems.tasks import Cases, Column
from metaopt.solvers.push.bench import Limits
from metaopt.solvers.push.running import Interpreter, score_on
from metaopt.solvers.push.spelling import spell_value
from metaopt.solvers.push.words import TYPES as STACK_NAMES


def save_program(path: Path, program: str, cases: Cases, limits: Limits) -> None:
    columns = zip(cases.titles, cases.inputs + cases.outputs, strict=True)
    described = [{"column": title, **column._asdict()} for title, column in columns]
    split = len(cases.inputs)
    content = {"inputs": described[:split], "outputs": described[split:]}
    write_model(path, "program", {"program": program, "limits": limits._asdict(), **content})


def _read(content: dict[str, Any], side: str) -> tuple[list[str], tuple[Column, ...]]:
    entries = content[side]
    if not entries or any(each["type"] not in TYPES for each in entries):
        raise InputError(f"each of the {side} needs a type out of {', '.join(TYPES)}")
    columns = tuple(Column(str(each["name"]), each["type"]) for each in entries)
    return [str(each["column"]) for each in entries], columns


def _answer(interpreter: Interpreter, outputs: tuple[Column, ...], at: int) -> Any:
    kind = outputs[at].type
    place = sum(column.type == kind for column in outputs[:at])
    value = next(iter(interpreter.stack(kind, place + 1)[place:]), None)
    return (
        spell_value(STACK_NAMES.index(kind), value) if value and isinstance(value, list) else value
    )


def apply_model(content: dict[str, Any], source: Path, inputs: Path) -> Answers:
    try:
        (titles, takes), (answers, gives) = _read(content, "inputs"), _read(content, "outputs")
        program, limits = str(content["program"]), Limits(**content["limits"]).checked()
    except (KeyError, TypeError, InputError) as error:
        raise located(source, None, f"this saved program is damaged: {error}") from None
    grid = read_case_grid(inputs)
    is_answered = {*map(str.casefold, answers)} <= {*map(str.casefold, titles_of(grid))}
    columns = takes + gives if is_answered else takes
    places = places_of(grid, (titles + answers)[: len(columns)])
    rows = typed_rows(grid, places, [column.type for column in columns])
    interpreter = Interpreter(
        program, rows[0][: len(takes)], columns=takes, source=source, **limits._asdict()
    )
    given = []
    for row in rows:
        interpreter.reset(row[: len(takes)]).run()
        given.append([_answer(interpreter, gives, at) for at in range(len(gives))])
    if not is_answered:
        return Answers(answers, given, None)
    errors = score_on([program], Cases(takes, gives, rows), limits, source).errors
    return Answers(answers, given, float((errors.reshape(len(rows), -1) == 0).all(axis=1).mean()))
