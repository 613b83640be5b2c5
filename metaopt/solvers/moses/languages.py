"""The two kinds of program, as Python sees them: their blocks, their tasks and their text."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from metaopt.native.blocks import Int8s
from metaopt.native.linking import address_of
from metaopt.problems.truth_table import TruthTable, packed
from metaopt.solvers.moses import ant_form
from metaopt.solvers.moses.ant_form import Ants, Grid, reduce_ant
from metaopt.solvers.moses.ant_knobs import build_ant_knobs
from metaopt.solvers.moses.ant_scoring import score_ant
from metaopt.solvers.moses.enf import Formulas, PackedTable, reduce_formula, reduce_node
from metaopt.solvers.moses.families.trails import HEADINGS, Trail
from metaopt.solvers.moses.formula_knobs import build_formula_knobs
from metaopt.solvers.moses.formula_scoring import CHUNK, score_formula
from metaopt.solvers.moses.formulas import Formula
from metaopt.solvers.moses.state import MAX_PROGRAM, TEXT_ROOM, Language

Task = TruthTable | Trail
_KEPT_TASKS = 256
_ANT_WORDS = {
    ant_form.MOVE: "move",
    ant_form.RIGHT: "right",
    ant_form.REVERSE: "reverse",
    ant_form.LEFT: "left",
    ant_form.IF: "if food {",
    ant_form.ELSE: "} else {",
    ant_form.END: "}",
}


def case_count(task: Task) -> int:
    return int(task.food.sum()) if isinstance(task, Trail) else task.training_rows


def case_words(task: Task) -> int:
    """A trail has a spare case, for the pellet that stands for every empty cell."""
    return -(-(case_count(task) + isinstance(task, Trail)) // 64)


@lru_cache(maxsize=_KEPT_TASKS)
def _packed_table(table: TruthTable) -> PackedTable:
    rows = table.training_rows
    return PackedTable(
        variables=table.inputs.shape[1],
        row_words=case_words(table),
        last_mask=(1 << rows % 64) - 1 if rows % 64 else -1,
        columns=packed(table.inputs[:rows]),
        target=packed(table.outputs[:rows]),
    )


@lru_cache(maxsize=_KEPT_TASKS)
def _grid(trail: Trail) -> Grid:
    food, pellets = trail.food.ravel(), case_count(trail)
    cells = np.arange(food.size).reshape(trail.food.shape)
    ahead = [np.roll(cells, (-rows, -columns), (0, 1)) for rows, columns in HEADINGS]
    return Grid(
        steps=trail.steps,
        start=cells[trail.start],
        heading=trail.heading,
        pellets=pellets,
        ahead=np.stack(ahead, axis=-1),
        pellet_at=np.where(food, food.cumsum() - 1, pellets),
    )


def formula_language(words: int = 0) -> Formulas:
    """With room to score tables of so many words; with none, it can only reduce."""
    nodes = ("plain", "negated", "support", "below", "first", "following", "is_reduced")
    return Formulas(
        **dict.fromkeys((*nodes, "path", "opened_at"), TEXT_ROOM),
        changed_end=TEXT_ROOM,
        reduce=address_of(reduce_formula),
        reduce_node=address_of(reduce_node),
        score=words and address_of(score_formula),
        build=words and address_of(build_formula_knobs),
        text=TEXT_ROOM,
        program=2 * TEXT_ROOM,
        wrong=words,
        stack=CHUNK * (MAX_PROGRAM // 2 + 1),
    )


def ant_language(words: int) -> Ants:
    room = 4 * TEXT_ROOM + 1  # reduction may lengthen a program before it shortens it
    return Ants(
        reduce=address_of(reduce_ant),
        score=address_of(score_ant),
        build=address_of(build_ant_knobs),
        text=room,
        program=room,
        wrong=words,
        stack=room,
        jumps=2 * MAX_PROGRAM,
    )


def language_for(tasks: Sequence[Task]) -> Language:
    words = max(map(case_words, tasks))
    return ant_language(words) if isinstance(tasks[0], Trail) else formula_language(words)


def load_task(language: Any, task: Task) -> object:
    """Point the language at the task. Keep the result for as long as it does."""
    language.case_words = case_words(task)
    if isinstance(task, Trail):
        language.grid = grid = _grid(task)
        return grid
    language.table = table = _packed_table(task)
    return table


def program_text(task: Task, tokens: Int8s) -> str:
    if isinstance(task, Trail):
        return " ".join(_ANT_WORDS[token] for token in tokens.tolist()).replace(" else { }", "")
    return Formula.from_tokens(tokens.tolist()).text(task.names)
