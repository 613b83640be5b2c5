"""What a user's files hold: the one family that fits them, or why none does."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from metaopt.core.family import Family, Instance, all_families
from metaopt.errors import InputError, located
from metaopt.problems.datasets import why_no_table
from metaopt.problems.documents import Document
from metaopt.tables.layout import find_layout
from metaopt.tables.settings import AUTO

_FILES_TO_TRY = 5  # so that a damaged first file gets its own reader's message
_CAUSES_SHOWN = 2


class Recognition(NamedTuple):
    family: Family
    read: dict[Document, Sequence[Instance]]  # what had to be read to tell


class _Failure(NamedTuple):
    """Not the error itself, whose traceback holds all of a file's numbers."""

    family: str
    line: int
    message: str


def recognise(documents: Sequence[Document], solver: str | None) -> Recognition:
    """By the suffix, or as the table that the options ask for, or else by the contents."""
    first, families = documents[0], all_families()
    if not first.target and (named := _by_suffix(first)):
        return Recognition(named, {})
    for family in families.values():
        if family.claims and family.claims(first, solver):
            return Recognition(family, {})
    causes: list[_Failure] = []
    for document in documents[:_FILES_TO_TRY]:
        if named := _by_suffix(document):
            return Recognition(named, {})
        fitting, failures = _readings(document)
        if len(fitting) > 1:
            options = " or ".join(f"--problem {name}" for name in fitting)
            cause = f"the contents fit several problems; say which: {options}"
            raise located(document.path, 1, cause)
        for name, instances in fitting.items():
            return Recognition(families[name], {document: instances})
        causes = failures if document is first else causes
    for family in families.values():
        if family.has_classes and solver == family.solvers[0]:
            if not (fault := why_no_table(first)):
                return Recognition(family, {})
            if _looks_tabular(first):
                raise fault
    raise _nothing_fits(first, causes)


def _by_suffix(document: Document) -> Family | None:
    for suffix in reversed(document.suffixes):
        for name, family in all_families().items():
            if suffix in family.suffixes and name == family.name:
                return family
    return None


def _readings(
    document: Document,
) -> tuple[dict[str, Sequence[Instance]], list[_Failure]]:
    """What each reader makes of a file that resembles its own."""
    fitting, failures = {}, []
    for name, family in all_families().items():
        if family.read and family.resembles and family.resembles(document):
            try:
                fitting[name] = family.read(document)
            except InputError as error:
                failures.append(_Failure(name, error.line, str(error)))
    return fitting, failures


def _looks_tabular(document: Document) -> bool:
    """From its first rows. Words with spaces between them are more often prose."""
    with suppress(InputError):
        separator, first, has_header = find_layout(document.path, document.text, None, AUTO)
        if has_header and first.filled > 1 and (separator != " " or document.has_numbers()):
            return True
    return document.is_spreadsheet


def _nothing_fits(document: Document, causes: list[_Failure]) -> InputError:
    """With the causes that the readers found which got furthest."""
    furthest = sorted(causes, key=lambda cause: -cause.line)[:_CAUSES_SHOWN]
    readable = ", ".join(name for name, family in all_families().items() if family.read)
    lines = ["no format that metaopt reads fits this file"]
    if _looks_tabular(document):
        lines.append("if it is a table, name the column to predict by --target")
    lines += [
        *(f"as {each.family}: {each.message}" for each in furthest),
        f"--problem takes {readable}",
    ]
    return located(document.path, None, "\n  ".join(lines))
