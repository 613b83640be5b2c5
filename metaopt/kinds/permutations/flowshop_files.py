"""Reading flow shops: Taillard's layout, VRF's and OR-Library's, bundles and bare matrices."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from metaopt.errors import located
from metaopt.parameters import Parameter
from metaopt.problems.documents import Document
from metaopt.problems.tokens import NUMBER, Tokens, Words

MAX_JOBS, MAX_OPERATIONS = 30_000, 1_000_000
MAX_WORK = 2**31 - 1
ROWS = Parameter("rows_are", "auto", "in a bare matrix of times", ("auto", "jobs", "machines"))
_PLAIN_HEADER, _TAILLARD_HEADER = 2, 5
_WORDY, _FILLED_LINE = re.compile(r"[^\d\s.]"), re.compile(r"\s*\S.*")


class Stated(NamedTuple):
    times: Any  # a row for each job
    divisor: int


def resembles(document: Document) -> bool:
    return document.has_numbers() or "+++++" in document.text[:100_000]


def _is_numeric(line: str) -> bool:
    """Prose may hold numbers, and a row of numbers may be damaged."""
    words = line[:400].split()
    return 2 * sum(bool(NUMBER.fullmatch(word)) for word in words) > len(words)


def _blocks(document: Document) -> Iterator[tuple[int, int, int]]:
    """The first line, the start and the end of each stretch of numbers between lines of prose."""
    text, number, start, at = document.plain + "\n", 1, 0, 0
    while found := _WORDY.search(text, at):
        first, at = text.rfind("\n", 0, found.start()) + 1, text.index("\n", found.start())
        if not _is_numeric(text[first:at]):
            yield number, start, first
            number, start = number + text.count("\n", start, at), at
    yield number, start, len(text) - 1


def _stretches(document: Document) -> Iterator[Tokens]:
    """The first line is checked alone, since large files of other families are tried too."""
    is_first = True
    for number, start, end in _blocks(document):
        if line := _FILLED_LINE.match(document.plain, start, end):
            if is_first:
                _read_header(
                    Tokens(document.path, Words(document.plain, number, start, line.end()))
                )
            is_first = False
            yield Tokens(document.path, Words(document.plain, number, start, end))


def _read_header(tokens: Tokens) -> tuple[int, int, bool]:
    """The jobs, the machines, and whether it is Taillard's."""
    if (width := tokens.widths(1)[0]) not in (_PLAIN_HEADER, _TAILLARD_HEADER):
        raise tokens.error(tokens.at, "an instance must start with a line of jobs and machines")
    jobs = tokens.count("the number of jobs", 2, MAX_JOBS)
    machines = tokens.count("the number of machines", 1, MAX_OPERATIONS // jobs)
    tokens.take(width - _PLAIN_HEADER, "the seed and the bounds")
    return jobs, machines, width == _TAILLARD_HEADER


def read_flowshops(document: Document) -> list[Stated]:
    found, stretches = [], _stretches(document)
    for tokens in stretches:
        while tokens.left:
            jobs, machines, is_taillards = _read_header(tokens)
            tokens = tokens if tokens.left else next(stretches, tokens)
            rows = "machines" if is_taillards else document.settings.get(ROWS.name, "auto")
            found.append(_times(tokens, _operations(tokens, jobs, machines, rows)))
    if not found:
        raise located(document.path, 1, "the file holds no numbers")
    return found


def _operations(tokens: Tokens, jobs: int, machines: int, rows: str) -> Any:
    """For each job and machine, where its time stands."""
    (width,), start = tokens.widths(1), tokens.at
    numbered = np.sort(tokens.words.digits[start : start + 2 * machines : 2])
    is_numbered = any(np.array_equal(numbered, np.arange(machines) + first) for first in (0, 1))
    if width == 2 * machines and (is_numbered or (width != jobs and rows == "auto")):
        return _paired(tokens, jobs, machines)
    if jobs != machines and width in (jobs, machines):
        rows = "machines" if width == jobs else "jobs"
    if rows == "auto":
        cause = f"its rows of {width} times could be jobs or machines; say which"
        raise tokens.error(start, f"{cause}: --set rows_are=jobs or --set rows_are=machines")
    count, length = (jobs, machines) if rows == "jobs" else (machines, jobs)
    columns = np.array(tokens.table(count, length, rows))
    return columns.T if rows == "jobs" else columns


def _paired(tokens: Tokens, jobs: int, machines: int) -> Any:
    cells = np.array(tokens.table(jobs, 2 * machines, "jobs")).T
    route = tokens.wholes(cells[:, ::2].ravel(), "a machine's number", 0, machines).reshape(
        jobs, -1
    )
    for job, step in np.argwhere(route != np.arange(machines) + (route[0, 0] == 1))[:1]:
        cause = "this job does not visit the machines in order, so this is no flow shop"
        raise tokens.error(cells[job, 2 * step], cause)
    return cells[:, 1::2]


def _times(tokens: Tokens, cells: Any) -> Stated:
    times, divisor = tokens.amounts(cells.ravel(), "a time")
    if times.sum() > MAX_WORK:
        cause = f"the times add up to more than {MAX_WORK:,} units of their last digit"
        raise tokens.error(cells.flat[times.argmax()], f"{cause}; round them, or use a larger unit")
    return Stated(times.reshape(cells.shape), divisor)
