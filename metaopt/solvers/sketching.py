"""Writing the simple programs that solvers offer as starting points for training."""

from metaopt.machine.listing import parse_listing
from metaopt.operator_file import Operator
from metaopt.parameters import Space


def sketch(name: str, lines: list[str], constants: Space, tier: str | None = None) -> Operator:
    words = " ".join(lines).split()
    used = tuple(each for each in constants if each.name in words)
    program = parse_listing("\n".join(lines), name, [each.name for each in used])
    return Operator(name, program, constants=used, tier=tier)


def block(head: str, body: list[str]) -> list[str]:
    return [f"{head} {len(body)}", *body]


def best_of(pick: str, score: list[str], count: str = "Rpt draws") -> list[str]:
    """Sample positions, score each, and flip the best."""
    return [*block(count, [pick, *score, "Offer 0 1"]), "Commit"]


def winner_of(pick: str, score: list[str]) -> list[str]:
    """The same, leaving the best in register 0."""
    return [*best_of(pick, score)[:-1], "Winner 0"]
