"""The artificial ant: eat every pellet of a trail on a grid that wraps round, in so many steps."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from metaopt.core.family import Family, Instance, endless, task_instance
from metaopt.errors import located
from metaopt.parameters import Parameter
from metaopt.problems.documents import Document
from metaopt.problems.mixing import with_levels
from metaopt.problems.truth_table import Booleans

HEADINGS = ((0, 1), (1, 0), (0, -1), (-1, 0))  # east, south, west and north, as (row, column)
MAX_CELLS = 1 << 20
USUAL_STEPS = 600
_STEPS = Parameter("steps", USUAL_STEPS, "moves and turns allowed", limits=(1, 10**7))
_STARTS = {"S": 0, ">": 0, "v": 1, "<": 2, "^": 3}
_GRID_LINE = re.compile(r"[#.S>v<^ ]*")
_SETTING = re.compile(r"steps\s*[=:\s]\s*(.*)", re.IGNORECASE)
_SHAPE = re.compile(r"(\d{1,7})\s+(\d{1,7})")
_BUDGET = 100_000

# Koza's Santa Fe trail, as the columns of each row's pellets.
_SANTA_FE = (
    (1, 2, 3), (3,), (3, 25, 26, 27), (3, 24, 29), (3, 24, 29),
    (3, 4, 5, 6, 8, 9, 10, 11, 12, 21, 22), (12, 29), (12, 20), (12, 20), (12, 20, 29), (20,),
    (12,), (12, 29), (12, 20), (12, 20, 26, 27, 28), (17, 23), (), (12,), (12, 16, 24),
    (12, 16, 27), (12, 16), (12, 16), (12, 26), (12, 23), (3, 4, 7, 8, 9, 10, 11, 16), (1, 16),
    (1, 16), (1, 8, 9, 10, 11, 12, 13, 14), (1, 7), (7,), (2, 3, 4, 5), (),
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Trail:
    food: Booleans  # by row and column
    start: tuple[int, int] = (0, 0)
    heading: int = 0  # an index into HEADINGS
    steps: int = USUAL_STEPS


def _instance(trail: Trail) -> Instance:
    return task_instance(trail, trail.food, (*trail.start, trail.heading, trail.steps))


def santa_fe(rng: np.random.Generator, steps: int) -> Iterator[Instance]:
    food = np.array([[column in row for column in range(32)] for row in _SANTA_FE])
    trail = Trail(food, steps=steps)
    while True:
        yield _instance(trail)


def _lay(rng: np.random.Generator, food: Booleans, pellets: int) -> tuple[int, int] | None:
    """Gives the path's length and its number of gaps; None if it has run into itself."""
    gaps, bends, rightward = rng.uniform(0.15, 0.45), rng.uniform(0.1, 0.3), rng.uniform(0.2, 0.8)
    side, path, heading = len(food), [(0, 0)], 0
    crowded = set[tuple[int, int]]()

    def beyond(cell: tuple[int, int], way: int) -> tuple[int, int]:
        return (cell[0] + HEADINGS[way][0]) % side, (cell[1] + HEADINGS[way][1]) % side

    left = pellets
    while left:
        turn = 0 if rng.random() >= bends else 1 if rng.random() < rightward else 3
        ways = [(heading + each) % 4 for each in (turn, 0, 1, 3)]
        free = [way for way in ways if beyond(path[-1], way) not in crowded]
        if not free:
            return None
        # A pellet follows every bend, so an ant that looks both ways cannot lose the trail.
        is_food = free[0] != heading or rng.random() >= gaps
        heading = free[0]
        crowded |= {path[-1], *(beyond(path[-1], way) for way in range(4))}
        path.append(beyond(path[-1], heading))
        food[path[-1]], left = is_food, left - is_food
    return len(path) - 1, len(path) - 1 - pellets


def draw_trail(rng: np.random.Generator, size: int) -> Instance:
    side = 2 * size // 3 + 8
    while True:
        food = np.zeros((side, side), bool)
        if laid := _lay(rng, food, size):
            length, gaps = laid
            return _instance(Trail(food, steps=4 * length + 3 * gaps))


def _read_heading(document: Document) -> tuple[int, tuple[int, int] | None, list[tuple[int, str]]]:
    """The steps, the shape if it is declared, and the numbered lines of the grid."""
    steps, shape, lines = USUAL_STEPS, None, list[tuple[int, str]]()
    for number, line in enumerate(document.text.rstrip().split("\n"), 1):
        line = line.rstrip()
        if setting := _SETTING.fullmatch(line.strip()):
            try:
                steps = _STEPS.check(setting[1])
            except ValueError as error:
                raise located(document.path, number, str(error)) from None
        elif not lines and (declared := _SHAPE.fullmatch(line.strip())):
            shape = int(declared[2]), int(declared[1])
        elif _GRID_LINE.fullmatch(line):
            # Only a grid of declared shape may leave its empty cells blank.
            lines += [(number, line if shape else line.replace(" ", ""))] if line or shape else []
        elif lines or not re.search(r"[^\W\d]{2}", line):  # words above the grid are a title
            stray = _GRID_LINE.sub("", line)[0]
            cause = f"{stray!r} is no cell of a trail: write # for food, . for none and S to start"
            raise located(document.path, number, cause)
    return steps, shape, lines


def _resembles_a_trail(document: Document) -> bool:
    lines = document.text[:10_000].split("\n")
    rows = [line for line in lines if line.strip() and _GRID_LINE.fullmatch(line)]
    return 2 * len(rows) >= sum(bool(line.strip()) for line in lines) and "#" in "".join(rows)


def read_trail(document: Document) -> list[Instance]:
    path, (steps, shape, lines) = document.path, _read_heading(document)
    if not any("#" in line for _, line in lines):
        raise located(path, 1, "the trail has no food; write # for each pellet")
    height, width = shape or (len(lines), int(np.median([len(line) for _, line in lines])))
    if height * width > MAX_CELLS:
        raise located(path, 1, f"the grid has more than the limit of {MAX_CELLS:,} cells")
    food, starts = np.zeros((height, width), bool), []
    for row, (number, line) in enumerate(lines):
        if row >= height or len(line) > width or (len(line) < width and not shape):
            cause = f"row {row + 1} has {len(line)} cells, in a grid of {height} rows of {width}"
            raise located(path, number, cause)
        food[row, : len(line)] = [cell == "#" for cell in line]
        starts += [((row, at), _STARTS[cell]) for at, cell in enumerate(line) if cell in _STARTS]
        if len(starts) > 1:
            raise located(path, number, "a second start; a trail has one")
    if not starts and food[0, 0]:
        raise located(path, lines[0][0], "the ant would start on a pellet; mark its cell with S")
    return [_instance(Trail(food, *(starts[0] if starts else ((0, 0), 0)), steps=steps))]


FAMILIES = [
    Family(
        "trail",
        santa_fe,
        (_STEPS,),
        read=read_trail,
        resembles=_resembles_a_trail,
        suffixes=(".trail", ".trl"),
        solvers=("moses",),
        sort="trail",
        budget=_BUDGET,
    ),
    with_levels(
        Family(
            "random-trail",
            endless(draw_trail),
            (Parameter("size", 30, "pellets", limits=(2, 300)),),
            solvers=("moses",),
            sort="trail",
            budget=600,
        ),
        size=20,
    ),
]
