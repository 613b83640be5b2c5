"""The simple variation programs that training screens for its first population.

Each goes to a place in the first parent and makes one sort of edit there, or mixes two sorts.
"""

from collections.abc import Iterator
from itertools import combinations, product

from metaopt.operator_file import Operator
from metaopt.parameters import Parameter
from metaopt.solvers.push.walk import Kind
from metaopt.solvers.sketching import block, sketch

_CONSTANTS = (
    Parameter("edits", 1, search=(1, 8)),
    Parameter("reach", 0.1, search=(0.01, 0.9)),
    Parameter("run", 4.0, search=(1, 30)),
    Parameter("share", 50.0, search=(5, 95)),
    Parameter("divergence", 0.3, search=(0.05, 0.9)),
)
_ANYWHERE = ["Point 0", "Inc 0", "Copy 0"]
_LIVE = ["Live 0 1", "Inc 0", "Copy 0"]
_NEAR_END = ["Length 0", "Set 1 reach", "Gap 1 1", "Sub 0 0 1", "Max 0 0 4", "Copy 0"]
_AT_END = ["Length 0", "Copy 0"]
_DROP_TERM = ["Term 1", "Undo 1"]
_BORROW = ["Rnd 1", "Scale 1 run", "Borrow 1"]
_DELETE_BLOCK = ["Point 0", "Copy 0", "Span 0", "Skip 0", "Again"]
_CLOSE_BLOCKS = ["Depth 2", *block("Loop 2", [f"Put {Kind.BRACKET}"])]
_INPUT, _OPERATOR = f"Put {Kind.INPUT}", f"Put {Kind.OPERATOR}"


def _before(kind: Kind) -> list[str]:
    """The next token of a kind, from a random place."""
    step = [f"Kind 1 {kind}", "Sub 1 3 1", "Copy 1"]
    return ["Set 3 1", "Point 0", "Copy 0", *block("Rpt 24", step)]


def _term_edits(outputs: bool) -> Iterator[list[str]]:
    changes = [
        ["Splice", _OPERATOR],
        [_INPUT, _OPERATOR],
        [*_DROP_TERM, "Splice"],
        [*_DROP_TERM, _INPUT, _INPUT, _OPERATOR],
        [*_DROP_TERM, "Splice", "Splice", _OPERATOR],
        ["Alike"],
    ]
    places = [_ANYWHERE, _LIVE, _NEAR_END, _before(Kind.OUTPUT) if outputs else _AT_END]
    yield from ([*place, *change] for place, change in product(places, changes))
    if outputs:
        for term in (["Splice"], ["Splice", _INPUT, _OPERATOR], ["Splice", "Splice", _OPERATOR]):
            yield [*_AT_END, *term, f"Put {Kind.OUTPUT}"]


def _block_edits() -> Iterator[list[str]]:
    changes = [["Put 9"], ["Alike"], _BORROW, ["Module"], [f"Put {Kind.CONSTANT}"], [_OPERATOR]]
    changes += [[f"Put {Kind.TAGGING}", "Put 9", f"Put {Kind.BRACKET}"]]
    for place, change in product((_ANYWHERE, _NEAR_END, _before(Kind.BRACKET)), changes):
        yield [*place, *change]
    diverge = block("Walk", ["Gap 0 2", "Copy 0", "Alike"])
    yield [
        "Length 1",
        "Copy 1",
        *_CLOSE_BLOCKS,
        "Module",
        "Again",
        "Copy 1",
        "Set 2 divergence",
        *diverge,
    ]
    for body in (["Put 9"], [f"Put {Kind.CONSTANT}"], ["Put 9", "Put 9"]):
        yield [*_AT_END, *_CLOSE_BLOCKS, f"Put {Kind.TAGGING}", *body]
    yield _DELETE_BLOCK[:-1]


def _programs(has_blocks: bool, outputs: bool) -> Iterator[list[str]]:
    edits = list(_block_edits() if has_blocks else _term_edits(outputs))
    for edit in edits:
        yield block("Rpt edits", [*edit, "Again"])
    # A stride spreads the pairs over the places and the changes.
    live = [edit for edit in edits if edit[0] == _LIVE[0]]
    for one, other in [*list(combinations(edits, 2))[::19], *combinations(live, 2)]:
        yield [*block("IfRand share", [*one, "Stp"]), *other]


def all_sketches(*, has_blocks: bool, outputs: bool) -> list[Operator]:
    return [sketch("sketch", lines, _CONSTANTS) for lines in _programs(has_blocks, outputs)]
