"""Reading flow shops: Taillard's layout, VRF's and OR-Library's, bundles and bare matrices."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from metaopt.errors import located
from metaopt.parameters import Parameter
from metaopt.problems.documents import Document, Line
from metaopt.problems.tokens import NUMBER, Tokens, Words

MAX_JOBS, MAX_OPERATIONS = 30_000, 1_000_000
MAX_WORK = 2**31 - 1
ROWS = Parameter("rows_are", "auto", "in a bare matrix of times", ("auto", "jobs", "machines"))
_PLAIN_HEADER, _TAILLARD_HEADER = 2, 5


class Stated(NamedTuple):
    times: Any  # a row for each job
    divisor: int


def resembles(document: Document) -> bool:
    return document.has_numbers() or "+++++" in document.text[:100_000]


def _is_numeric(line: Line) -> bool:
    """Prose may hold numbers, and a row of numbers may be damaged."""
    words = line.words[:20]
    return 2 * sum(bool(NUMBER.fullmatch(word)) for word in words) > len(words)


def _blocks(document: Document) -> Iterator[Tokens]:
    """Each stretch of numeric lines."""
    first = None
    for line in document.lines():
        if _is_numeric(line):
            first = first or line
        elif first:
            yield Tokens(
                document.path, Words(document.plain, first.number, first.start, line.start)
            )
            first = None
    if first:
        yield Tokens(document.path, Words(document.plain, first.number, first.start))


def read_flowshops(document: Document) -> list[Stated]:
    found, blocks = [], _blocks(document)
    for tokens in blocks:
        while tokens.left:
            (width,) = tokens.widths(1)
            if width not in (_PLAIN_HEADER, _TAILLARD_HEADER):
                raise tokens.error(
                    tokens.at, "an instance must start with a line of jobs and machines"
                )
            jobs = tokens.count("the number of jobs", 2, MAX_JOBS)
            machines = tokens.count("the number of machines", 1, MAX_OPERATIONS // jobs)
            tokens.take(width - _PLAIN_HEADER, "the seed and the bounds")
            tokens = tokens if tokens.left else next(blocks, tokens)
            rows = (
                "machines"
                if width == _TAILLARD_HEADER
                else document.settings.get(ROWS.name, "auto")
            )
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
