"""Children of given or random parents, to show what a variation operator does."""

from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np

from metaopt.native.linking import run_kernel
from metaopt.solvers.push.breeding import Evolution, breed, create
from metaopt.solvers.push.language import Heap
from metaopt.solvers.push.spelling import parse, spell
from metaopt.solvers.push.walk import CLOSE, OPEN
from metaopt.solvers.push.workspace import Workspace

Genome = list[str]
_BRACKETS = {"(": OPEN, ")": CLOSE}


def _create_parents(v: Evolution) -> None:
    for slot in range(2):
        create(v, slot)


def _breed_one(v: Evolution) -> None:
    breed(v, 2, 0, 1)


def sample_children(
    space: Workspace, count: int, parents: tuple[str, str] | None
) -> tuple[list[Genome], list[Genome]]:
    """First parents and their children. Given parents have spaces between all their tokens."""
    evolution, setup = space.evolution, space.bench.setup
    slots = space.walk.tokens[evolution.first_slot :].reshape(-1, evolution.slot_size)
    names = {word: name for name, word in _BRACKETS.items()}

    def genome(slot: int) -> Genome:
        words = slots[slot, : evolution.lengths[slot]].tolist()
        names.update(
            {word: spell(word, setup.language, setup.heap) for word in {*words} - {*names}}
        )
        return [names[word] for word in words]

    for slot, text in enumerate(parents or ()):
        words = [
            _BRACKETS.get(each) or parse(each, setup.language, Heap(), "parent")[0]
            for each in text.split()
        ]
        slots[slot, : len(words)], evolution.lengths[slot] = words, len(words)
    firsts, children = [], []
    for _ in range(count):
        if not parents:
            run_kernel(_create_parents, evolution)
        run_kernel(_breed_one, evolution)
        firsts.append(genome(0))
        children.append(genome(2))
    return firsts, children


def mean_edits(pairs: Sequence[tuple[Genome, Genome]]) -> dict[str, float]:
    """From each first parent to its child."""
    rows = []
    for parent, child in pairs:
        stretches = SequenceMatcher(None, parent, child, autojunk=False).get_matching_blocks()
        kept = sum(stretch.size for stretch in stretches)
        added, removed = len(child) - kept, len(parent) - kept
        rows.append((added + removed, added, removed, len(parent)))
    names = "tokens changed", "tokens added", "tokens removed", "tokens in a random parent"
    return dict(zip(names, np.mean(rows, axis=0).tolist(), strict=True))
