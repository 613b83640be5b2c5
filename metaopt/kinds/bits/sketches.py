"""The simple programs that training screens for its first population."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from metaopt.core.family import Family
from metaopt.operator_file import Operator
from metaopt.parameters import Parameter
from metaopt.solvers.sketching import best_of, block, sketch

_CONSTANTS = (
    Parameter("draws", 4, search=(1, 48)),
    Parameter("flips", 1, search=(1, 6)),
    Parameter("share", 20.0, search=(1, 100)),
    Parameter("blend", 0.5, search=(0.01, 10)),
    Parameter("rounds", 8, search=(1, 64)),
    Parameter("slip", 2.5, search=(0.3, 30)),
    Parameter("patience", 3.0, search=(0.1, 100)),
    Parameter("fade", 1.0, search=(0.01, 30)),
    Parameter("bar", -0.5, search=(-3, 3)),
    Parameter("noise", 2.0, search=(0.1, 20)),
    Parameter("drops", 2, search=(1, 12)),
)


def _first_good(score: list[str]) -> list[str]:
    """Scan on to the first position whose score reaches a bar, and flip that."""
    return [
        "Set 4 bar",
        *block("Rpt 64", ["PickSweep 0", *score, "If 4 1 2", "Flip 0", "Stp"]),
        "Flip 0",
    ]


def _scores(family: Family) -> Iterator[list[str]]:
    for feature, reading, sign in product(family.features, ("Lean", "Feature"), (1, -1)):
        yield [f"{reading} 1 0 {feature} {sign}"]
    yield ["Gain 1 0"]
    yield ["Idle 1 0"]
    yield ["Age 1 0"]
    yield ["Place 1 0"]
    yield ["Place 1 0 -1"]
    yield ["Gain 1 0", "Age 2 0 blend", "Add 1 1 2"]
    yield ["Hint 1 0", "Idle 2 0 patience", "Add 1 1 2"]
    if "disturb" in family.kernels:
        yield ["Hint 1 0", "Unrest 2 0 blend", "Add 1 1 2"]
        yield ["Hint 1 0", "Unrest 2 0 blend", "Add 1 1 2", "Idle 2 0 fade", "Add 1 1 2"]
    if "damage" in family.kernels:
        yield ["Damage 1 0 -1", "Age 2 0 blend", "Add 1 1 2"]
        yield ["Damage 1 0 -1", "Noise 2 noise", "Add 1 1 2"]


def _programs(family: Family, expert: bool) -> Iterator[list[str]]:
    picks = ["PickAny 0", "PickSweep 0"]
    picks += [
        f"{name} 0"
        for name, role in (("PickViolated", "pick_violated"), ("PickNear", "pick_near"))
        if role in family.kernels
    ]
    for pick in picks + [f"PickTop 0 {feature} share" for feature in family.features]:
        yield block("Rpt flips", [pick, "Flip 0"])
        if "repair" in family.kernels and expert:
            yield [*block("Rpt drops", [pick, "Flip 0"]), "Repair"]
    for feature in family.features:
        move = [f"PickBest 0 1 {feature} slip", "Flip 0"]
        yield ["Rnd 1", *move]
        yield [*move, "Dec 1", *move]
        if "slack" in family.kernels:
            yield ["Slack 1", *move]
            yield ["Slack 1 -1", *move]
            kick = block("Rpt drops", ["PickViolated 0", "Flip 0"])
            yield [*kick, "Dec 1", *block("While rounds", move)]
            if "repair" in family.kernels and expert:
                yield [*block("Rpt flips", move), "Dec 1", *block("Rpt drops", move), "Repair"]
    for score in _scores(family):
        for pick in picks:
            yield block("Rpt flips", best_of(pick, score))
        yield _first_good(score)
        drop = best_of("PickOne 0", score)
        yield block("Rpt flips", drop + best_of("PickZero 0", score))
        if "position_at" in family.kernels and expert:  # these are shaped on WalkSAT
            walk = ["PickViolated 0", *block("EachIn 0", [*score, "Offer 0 1"]), "Commit"]
            yield walk
            yield block("Rpt drops", ["PickViolated 0", "Flip 0"]) + block("While rounds", walk)
        if "slack" in family.kernels:
            mend = block("While rounds", best_of("PickViolated 0", score))
            yield block("Rpt flips", best_of("PickViolated 0", score)) + mend
            yield block("Rpt flips", ["PickViolated 0", "Flip 0"]) + mend


def all_sketches(family: Family, expert: bool) -> list[Operator]:
    return [_with_acceptance(lines) for lines in _programs(family, expert)]


def _with_acceptance(lines: list[str]) -> Operator:
    """A walk along a constraint's edge has to cross it, so it needs every move accepted."""
    walks = lines[0].startswith("Slack")
    own = {"acceptance": "always"} if walks else {}
    return replace(sketch("sketch", lines, _CONSTANTS), parameters=own)


def published_operators(size: int) -> list[Operator]:
    """Exact 1/n and one-bit mutation for strings of `size` bits, in the paper's instructions."""
    percent = Parameter("percent", 100 / size, search=(25 / size, min(800 / size, 100)))
    uniform = [f"Rpt {size} 3", "Inc 3", "IfRand percent 1", "Ivt -3"]
    # Register 1 becomes n times a draw from 0..1, by doubling and adding.
    one_point = ["Rnd 0", "If 0 1 1", "Ivt 0"]
    for digit in f"{size:b}":
        one_point += ["Add 1 1 1", "Add 1 1 0"][: 1 + int(digit)]
    one_point += ["Inc 1", "Ivt -1"]
    return [
        sketch("uniform", uniform, (percent,), "general"),
        sketch("one-point", one_point, (), "general"),
    ]
