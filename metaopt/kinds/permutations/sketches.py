"""The simple programs that training screens for its first population."""

from collections.abc import Iterator

from metaopt.core.family import Family
from metaopt.operator_file import Operator
from metaopt.parameters import Parameter
from metaopt.solvers.sketching import block, sketch, winner_of

_CONSTANTS = (
    Parameter("draws", 2, search=(1, 24)),
    Parameter("moves", 3, search=(1, 16)),
    Parameter("hops", 3, search=(1, 30)),
    Parameter("reach", 10.0, search=(1, 200)),
    Parameter("length", 2.0, search=(0.5, 30)),
    Parameter("sideways", 1.0, search=(0.3, 20)),
    Parameter("depth", 8.0, search=(2, 40)),
    Parameter("breadth", 4.0, search=(1, 10)),
)
_ALONG = ["Rnd 2", "Scale 2 reach", "PickAlong 3 0 2"]
_PARTNERS = (["PickAny 3"], ["PickClose 3 0"], _ALONG)
_MOVES = (["Swap 0 3"], ["Join 0 3"], ["Noise 2 length", "Carry 0 3 2"])


def _bridges(pick: list[str]) -> Iterator[list[str]]:
    """Its four items are near in the order, or in the instance."""
    hops = [(0, 1), (1, 2), (2, 3)]
    along = [f"Noise 4 reach;PickAlong {to} {start} 4" for start, to in hops]
    close = [f"PickClose {to} {start};Rpt hops 1;PickClose {to} {to}" for start, to in hops]
    for steps in (along, close):
        yield [*pick, *";".join(steps).split(";"), "Bridge 0 1 2 3"]


def _programs(family: Family, expert: bool) -> Iterator[list[str]]:
    roles, scores = family.kernels, ["Idle 1 0", *["Burden 1 0"] * ("burden" in family.kernels)]
    picks = [["PickAny 0"], *(winner_of("PickAny 0", [score]) for score in scores)]
    search = "Chain depth breadth" if "chain" in roles else "Descend sideways"
    descends = expert and "descend" in roles
    for partner in _PARTNERS:
        yield [
            "PickSweep 0",
            *block("Rpt draws", [*partner, "SwapGain 1 0 3", "Offer 3 1"]),
            "Winner 3",
            "Swap 0 3",
        ]
        for move in _MOVES:
            yield ["PickSweep 0", *partner, *move]
            if descends:
                yield [*block("Rpt moves", [*picks[1], *partner, *move]), search]
    for pick in picks:
        if descends:
            yield from ([*kick, search] for kick in _bridges(pick))
        if "best_place" in roles:
            for lift in (
                block("Rpt moves", [*pick, "Lift 0"]),
                [*pick, *block("Rpt moves", [*_ALONG, "Lift 3"])],
            ):
                yield [*lift, "Reinsert"]
                if descends:
                    yield [*lift, search, "Reinsert", search]


def all_sketches(family: Family, expert: bool) -> list[Operator]:
    return [sketch("sketch", lines, _CONSTANTS) for lines in _programs(family, expert)]
